"""A record before any fit: its series with the periods shaded, and its gaps."""

import numpy as np
import pandas as pd
from bokeh import plotting
from bokeh.models import BoxAnnotation, ColumnDataSource, CustomJSTickFormatter, FixedTicker, HoverTool, Range1d

from raingate.data import Periods, Record, row_label, runs, step_seconds
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.series import Series, positions, time_figure

MOST_POINTS = 200_000
MOST_GAPS = 1_000  # in one column
GAP = palette.TRUTH


def peaks(column: pd.Series) -> pd.Series:
    """A long series cut down to the rows that hold its peaks and dips."""
    size = -(-2 * len(column) // MOST_POINTS)
    if size <= 2:
        return column
    values = np.pad(column.to_numpy(), (0, -len(column) % size), constant_values=np.nan).reshape(-1, size)
    high, low = np.nan_to_num(values, nan=-np.inf).argmax(axis=1), np.nan_to_num(values, nan=np.inf).argmin(axis=1)
    return column.iloc[np.unique(np.array([high, low]) + size * np.arange(len(values)))]


def series_figure(column: pd.Series, label: str, x_range: Range1d) -> plotting.figure:
    plot = time_figure(column.index, label, 260, x_range)
    series = Series(plot, column.index, value=column.to_numpy())
    line = series.line("value", palette.BAND, visible=isinstance(column.index, pd.DatetimeIndex))
    if line.visible:
        series.hover(line, {"Observed": "value"})
    else:
        series.dots("value", palette.BAND, size=4)
    return plot


class Shading:
    """Tints for the warm-up and held-out rows, which move without the figures being drawn again."""

    def __init__(self, index: pd.Index, *plots: plotting.figure) -> None:
        self._index = index
        style = {"fill_alpha": 0.13, "line_alpha": 0, "level": "underlay", "visible": False}
        colours = palette.WARM_UP_SHADE, palette.HELD_OUT_SHADE
        self._boxes = [[BoxAnnotation(fill_color=colour, **style) for colour in colours] for _ in plots]
        for plot, boxes in zip(plots, self._boxes, strict=True):
            plot.center.extend(boxes)

    def show(self, periods: Periods) -> None:
        spans = (0, periods.fit_start), (periods.test_start, periods.rows)
        for (start, end), *boxes in zip(spans, *self._boxes, strict=True):
            left, right = positions(self._index[np.minimum([start, end], periods.rows - 1)])
            for box in boxes:
                box.update(left=left, right=right, visible=end > start)


def gap_spans(record: Record, name: str) -> pd.DataFrame:
    """The longest stretches with no value, whether their rows are blank or absent."""
    index, missing = record.frame.index, record.frame[name].isna().to_numpy()
    x, step = positions(index), 1000 * (step_seconds(index) or 0.001)
    first, last = np.array(runs(missing), int).reshape(-1, 2).T
    left, right = x[first], x[last - 1] + step
    if record.calendar == "standard":
        skips = np.flatnonzero(np.diff(x) > 1.5 * step)
        left, right = np.append(left, x[skips] + step), np.append(right, x[skips + 1])
    spans = pd.DataFrame({"left": left, "right": right, "steps": np.round((right - left) / step)})
    spans = spans.nlargest(MOST_GAPS, "steps")
    starts = pd.Index(
        pd.to_datetime(spans.left, unit="ms") if isinstance(index, pd.DatetimeIndex) else spans.left.astype(int)
    )
    return spans.assign(start=[row_label(starts, row) for row in range(len(spans))])


def gap_figure(index: pd.Index, gaps: dict[str, pd.DataFrame], x_range: Range1d) -> plotting.figure:
    """A bar for each column, marked where it has no values."""
    rows = list(range(len(gaps)))
    plot = time_figure(index, "", 44 + 24 * len(rows), x_range, y_range=Range1d(len(rows) - 0.4, -0.6))
    labels = [name if len(name) <= 24 else f"{name[:11]}…{name[-12:]}" for name in gaps]
    # The space keeps Bokeh from reading a name in dollar signs as mathematics.
    names = CustomJSTickFormatter(args={"names": labels}, code="return ` ${names[tick]}`")
    plot.yaxis.update(ticker=FixedTicker(ticks=rows), formatter=names, major_tick_line_color=None)
    plot.ygrid.visible = plot.toolbar.visible = False
    start, end = positions(index[[0, -1]])
    plot.hbar(y=rows, left=start, right=end, height=0.6, color=palette.BAND, alpha=0.25, line_color=None)
    spans = pd.concat(one.assign(row=row) for row, one in enumerate(gaps.values()))
    source = ColumnDataSource({name: spans[name].tolist() for name in spans})
    marks = plot.hbar(y="row", left="left", right="right", height=0.6, color=GAP, source=source)
    plot.add_tools(HoverTool(renderers=[marks], tooltips=[("Gap from", "@start"), ("Rows", "@steps{0,0}")]))
    return plot
