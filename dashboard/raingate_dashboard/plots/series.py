"""Time series that stay quick over centuries: the browser holds every row, and draws only what can be seen."""

from collections.abc import Iterable, Sequence
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd
from bokeh.models import ColumnDataSource, CustomJS, DataRange1d, GlyphRenderer, Range1d, WheelZoomTool

from raingate.data import HELD_OUT, WARM_UP
from raingate.numerics import Array
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.house import Figure, arranged, band, framed, line, shade

Rows = tuple[int, int]  # the first and the last in view

_DRAWN_WHOLE = 1500  # rows
_OPENING_DAYS = 365

# Of the rows in view, keep each bucket's first and those where a column peaks or dips.
# Rows stay whole, so hover tells the truth.
_THIN = """
const {x, ...others} = full.data, columns = Object.values(others)
let first = 0, last = x.length - 1
while (first < last && x[first + 1] < range.start) first++
while (last > first && x[last - 1] > range.end) last--
const size = last - first < 1500 ? 1 : Math.ceil((last - first) / 300), rows = []
for (let start = first; start <= last; start += size) {
  const kept = new Set([start]), end = Math.min(start + size, last + 1)
  if (size > 1) for (const values of columns) {
    let low = start, high = start
    for (let row = start + 1; row < end; row++) {
      if (values[row] < values[low] || isNaN(values[low])) low = row
      if (values[row] > values[high] || isNaN(values[high])) high = row
    }
    kept.add(low).add(high)
  }
  rows.push(...[...kept].sort((a, b) => a - b))
}
shown.data = Object.fromEntries(
  Object.entries(full.data).map(([name, values]) => [name, Float64Array.from(rows, (row) => values[row])]))
"""


def positions(index: Any) -> Array:
    """Where rows lie on a Bokeh axis: milliseconds for dates, or else the row numbers."""
    values = np.asarray(index)
    return (values.astype("datetime64[ms]") if values.dtype.kind == "M" else values).astype(np.float64)


def opening_rows(index: pd.Index, period: Array, days: int = _OPENING_DAYS) -> Rows:
    """A stretch short enough to show single events: the start of the held-out period, or else the record's end."""
    sub_daily = isinstance(index, pd.DatetimeIndex) and len(index) > 1 and (index[1] - index[0]).days < 1
    count = days * 4 if sub_daily else days
    held_out = np.flatnonzero(period == HELD_OUT)
    first = max(0, min(held_out[0] if len(held_out) else len(period), len(period) - count))
    return int(first), int(min(first + count, len(period)) - 1)


def log_floor(values: Array) -> float | None:
    """Where a log axis ends, or None if the values do not suit one."""
    positive = values[values > 0]
    if not len(positive) or (values < 0).any():
        return None
    return float(max(positive.min() / 2, np.quantile(positive, 0.002) / 10))  # a stray trickle must not set the scale


def _thin(plot: Any) -> None:
    for source in (renderer.data_source for renderer in plot.renderers if isinstance(renderer, GlyphRenderer)):
        if len(source.data.get("x", ())) > _DRAWN_WHOLE and "x1" not in source.data:
            columns = {name: positions(values).astype(np.float32) for name, values in source.data.items()}
            full = ColumnDataSource(columns | {"x": positions(source.data["x"])}, syncable=False)
            source.update(data={name: values[:2] for name, values in full.data.items()}, syncable=False)
            thin = CustomJS(args={"full": full, "shown": source, "range": plot.x_range}, code=_THIN)
            plot.js_on_change("inner_width", thin)
            plot.x_range.js_on_change("start", thin)
            plot.x_range.js_on_change("end", thin)


def through_time(
    index: pd.Index, layers: Iterable[Any], y_label: str, height: int, rows: Rows | None = None, **options: Any
) -> hv.Overlay:
    """Drag to pan, and Ctrl+scroll to zoom. Unless it is given limits, the y axis follows what is in view."""
    first, last = index[list(rows or (0, -1))].to_numpy()

    limits = options.get("ylim")

    def hook(plot: Any, _: Any) -> None:
        figure = plot.state
        figure.min_border_left = 68  # so that stacked figures line up
        figure.x_range.syncable = False
        if len(index) > 1:
            figure.x_range.bounds = tuple(positions(index[[0, -1]]))
        flipped = options.get("invert_yaxis", False)
        if limits:  # either way it is a range of its own, which HoloViews would share with the figures beside it
            figure.y_range = Range1d(*limits[:: -1 if flipped else 1], syncable=False)
        else:
            figure.y_range = DataRange1d(range_padding=0.06, flipped=flipped, syncable=False)
        figure.toolbar.active_scroll = zoom = WheelZoomTool(dimensions="width", modifiers={"ctrl": True})
        figure.add_tools(zoom)
        _thin(figure)

    x_label = "" if isinstance(index, pd.DatetimeIndex) else "Row"
    usual: dict[str, Any] = {"drag": "xpan", "shared_axes": True, "xlim": (first, last)}
    return framed(layers, x_label, y_label, height, [hook], **usual | options)


def one_above_another(figures: Sequence[hv.Overlay]) -> Figure:
    """They move together, and only the lowest shows the dates."""
    for upper in figures[:-1]:
        upper.opts(xaxis=None, backend="bokeh")
    return arranged(figures, shared_axes=True) if len(figures) > 1 else figures[0]


def rain_strip(index: pd.Index, rain: Array, rows: Rows | None = None) -> hv.Overlay:
    """Rain hanging from the top, to stand above a hydrograph."""
    x = index.to_numpy()
    layers = band(x, 0.0, rain, palette.RAIN, alpha=0.9), line(x, rain, palette.RAIN, line_width=0.8)
    return through_time(index, layers, "Rain (mm/day)", 110, rows, invert_yaxis=True, yticks=3)


def period_shades(index: pd.Index, period: Array) -> list[Any]:
    colours = {WARM_UP: palette.WARM_UP_SHADE, HELD_OUT: palette.HELD_OUT_SHADE}
    spans = {label: index[period == label].to_numpy() for label in colours}
    return [shade(x[0], x[-1], colours[label], f"{label.capitalize()} period") for label, x in spans.items() if len(x)]
