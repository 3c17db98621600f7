"""A record before any fit: its series with the periods shaded, and its gaps."""

import holoviews as hv
import numpy as np
import pandas as pd

from raingate.data import Periods, Record, names_with, runs, with_unit
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.house import Figure, boxes, dots, line, named_rows
from raingate_dashboard.plots.series import one_above_another, period_shades, rain_strip, through_time

MOST_POINTS = 200_000
MOST_GAPS = 1_000  # in one column


def peaks(column: pd.Series) -> pd.Series:
    """A long series cut down to the rows that hold its peaks and dips."""
    size = -(-2 * len(column) // MOST_POINTS)
    if size <= 2:
        return column
    values = np.pad(column.to_numpy(), (0, -len(column) % size), constant_values=np.nan).reshape(-1, size)
    high = np.nan_to_num(values, nan=-np.inf).argmax(axis=1)
    low = np.nan_to_num(values, nan=np.inf).argmin(axis=1)
    return column.iloc[np.unique(np.array([high, low]) + size * np.arange(len(values)))]


def series(record: Record, name: str, periods: Periods) -> Figure:
    """One column, under the rain if it is a catchment's flow."""
    index = record.frame.index
    column = record.columns[name]
    shown = peaks(record.frame[name])
    x = shown.index.to_numpy()
    draw = line if isinstance(index, pd.DatetimeIndex) else dots
    layers = [draw(x, shown, palette.BAND, tips={"When": x, "Observed": shown}), *period_shades(index, periods.labels)]
    figures = [through_time(index, layers, with_unit("Flow" if column.role == "flow" else name[:40], column.unit), 260)]
    rains = [rain for rain in names_with(record, "precip") if record.columns[rain].unit == "mm/day"]
    if column.role == "flow" and rains:
        rain = peaks(record.frame[rains[0]])
        figures.insert(0, rain_strip(rain.index, rain.to_numpy()))
    return one_above_another(figures)


def gap_spans(record: Record, name: str) -> pd.DataFrame:
    """The longest stretches with no value, whether their rows are blank or absent."""
    x = record.frame.index.to_numpy()
    step = np.median(np.diff(x)) if len(x) > 1 else x[0] - x[0]
    first, last = np.array(runs(record.frame[name].isna().to_numpy()), int).reshape(-1, 2).T
    skips = np.flatnonzero((np.diff(x) > 1.5 * step) & (record.calendar == "standard"))
    left = np.append(x[first], x[skips] + step).astype(x.dtype)
    right = np.append(x[last - 1] + step, x[skips + 1]).astype(x.dtype)
    return pd.DataFrame({"left": left, "right": right, "rows": np.round((right - left) / step)}).nlargest(
        MOST_GAPS, "rows"
    )


def gaps(index: pd.Index, spans: dict[str, pd.DataFrame]) -> hv.Overlay:
    """A bar for each column, marked where it has no values."""
    y = np.arange(len(spans))
    first, last = index[[0, -1]].to_numpy()
    holes = pd.concat(one.assign(y=row) for row, one in enumerate(spans.values()))
    corners = holes["left"], holes["y"] - 0.3, holes["right"], holes["y"] + 0.3
    layers = [
        boxes((first, y - 0.3, last, y + 0.3), palette.BAND, "Has values", alpha=0.25),
        boxes(corners, palette.TRUTH, "Missing", {"Rows": holes["rows"]}, line_alpha=1, line_color=palette.TRUTH),
    ]
    return through_time(index, layers, "", 50 + 24 * len(spans), **named_rows(list(spans)))
