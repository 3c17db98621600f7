"""Time series that stay quick over centuries: the browser holds every row, and draws only what can be seen."""

from collections.abc import Mapping
from copy import copy
from typing import Any, Self

import numpy as np
import pandas as pd
from bokeh import plotting
from bokeh.models import BoxAnnotation, ColumnDataSource, CustomJS, CustomJSTransform, DataRange1d, HoverTool, Range1d
from bokeh.transform import transform

from raingate.data import HELD_OUT, WARM_UP
from raingate.numerics import Array
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.figures import figure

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

FOLLOWER = {"tools": "xpan,xwheel_zoom,save"}  # enough for a strip that moves with a larger figure


def positions(index: pd.Index) -> Array:
    """Where rows lie on a Bokeh axis: milliseconds for dates, or else the row numbers."""
    if isinstance(index, pd.DatetimeIndex):
        return index.to_numpy("datetime64[ms]").astype(np.float64)
    return index.to_numpy(np.float64)


def time_range(index: pd.Index, first: int = 0, last: int = -1) -> Range1d:
    """A range for figures that zoom together. It opens on these rows and reaches the whole record."""
    x = positions(index)
    return Range1d(x[first], x[last], bounds=(x[0], x[-1]) if len(x) > 1 else None)


def move(x_range: Range1d, start: float, end: float) -> None:
    """Show this span. The server never hears of panning, so the range must be seen to change."""
    nudge = (end - start) * 1e-9 if x_range.start == start else 0.0
    x_range.update(start=start + nudge, end=end - nudge)


def time_figure(
    index: pd.Index, y_label: str, height: int = 260, x_range: Range1d | None = None, **options: Any
) -> plotting.figure:
    """Drag to pan, and Ctrl+scroll or the toolbar to zoom. The y axis follows what is in view."""
    dated = isinstance(index, pd.DatetimeIndex)
    style = {
        "x_axis_type": "datetime" if dated else "linear",
        "y_range": DataRange1d(range_padding=0.06, only_visible=True),
        "tools": "xpan,xbox_zoom,xwheel_zoom,xzoom_in,xzoom_out,reset,save",
        "active_drag": "xpan",
        "active_scroll": "xwheel_zoom",
        "min_border_left": 68,  # so that stacked figures line up
    }
    plot = figure("" if dated else "Row", y_label, height, x_range=x_range or time_range(index), **style | options)
    plot.toolbar.active_scroll.modifiers = {"ctrl": True}
    return plot


class Series:
    """Columns of numbers on a `time_figure`. Glyphs draw from ``source``, in which "x" is the time."""

    def __init__(self, plot: plotting.figure, index: pd.Index, *, floor: Any = None, **columns: Array) -> None:
        """For a log axis, values below ``floor`` are drawn at it."""
        self._floor = floor
        self.figure, self._dated = plot, isinstance(index, pd.DatetimeIndex)
        self._full = ColumnDataSource({"x": positions(index)} | _compact(columns))
        self.source = ColumnDataSource({name: values[:2] for name, values in self._full.data.items()}, syncable=False)
        thin = CustomJS(args={"full": self._full, "shown": self.source, "range": plot.x_range}, code=_THIN)
        for model, name in (
            (plot, "inner_width"),
            (plot.x_range, "start"),
            (plot.x_range, "end"),
            (self._full, "data"),
        ):
            model.js_on_change(name, thin)

    def on(self, plot: plotting.figure, floor: float | None = None) -> Self:
        """The same columns on another figure with the same x range."""
        other = copy(self)
        other.figure, other._floor = plot, floor
        return other

    def update(self, **columns: Array) -> None:
        """Replace some columns, and send only those."""
        self._full.data.update(_compact(columns))

    def _y(self, column: str | float) -> Any:
        if self._floor is None:
            return column
        lift = CustomJSTransform(args={"floor": self._floor}, v_func="return xs.map((y) => Math.max(y, floor))")
        return transform(column, lift)

    def line(self, column: str, colour: str, **style: Any) -> Any:
        return self.figure.line("x", self._y(column), source=self.source, color=colour, **{"line_width": 1.3} | style)

    def dots(self, column: str, colour: str = palette.OBSERVED, **style: Any) -> Any:
        return self.figure.scatter(
            "x", self._y(column), source=self.source, color=colour, line_color=None, **{"size": 3.5} | style
        )

    def band(
        self, lower: str | float, upper: str, colour: str = palette.BAND, alpha: float = 0.25, **style: Any
    ) -> Any:
        return self.figure.varea(
            "x", self._y(lower), self._y(upper), source=self.source, color=colour, alpha=alpha, **style
        )

    def bars(self, column: str, colour: str = palette.RAIN, **style: Any) -> Any:
        return self.figure.segment("x", 0, "x", column, source=self.source, color=colour, **{"line_width": 1.5} | style)

    def hover(self, renderer: Any, labels: Mapping[str, str]) -> None:
        """Show ``{label: column}`` for the row under the pointer. ``renderer`` is a line without gaps."""
        rows = [("Date", "@x{%F}") if self._dated else ("Row", "@x{0}")]
        rows += [(label, f"@{column}{{0,0.[000]}}") for label, column in labels.items()]
        where = {"mode": "vline", "line_policy": "nearest", "limit": 1, "visible": False}
        self.figure.add_tools(HoverTool(renderers=[renderer], tooltips=rows, formatters={"@x": "datetime"}, **where))


def _compact(columns: Mapping[str, Array]) -> dict[str, Array]:
    return {name: np.array(values, np.float32) for name, values in columns.items()}


def rain_figure(index: pd.Index, rain: Array, x_range: Range1d, height: int = 90) -> plotting.figure:
    """Rain hanging from the top, to stand above a hydrograph."""
    hanging = DataRange1d(flipped=True, range_padding=0.04)
    plot = time_figure(index, "Rain (mm)", height, x_range, y_range=hanging, **FOLLOWER)
    plot.xaxis.visible = False
    plot.yaxis.ticker.desired_num_ticks = 3
    Series(plot, index, rain=rain).bars("rain")
    return plot


def shade_periods(plot: plotting.figure, index: pd.Index, labels: Array) -> None:
    """Tint the warm-up and held-out rows."""
    x = positions(index)
    for label, colour in ((WARM_UP, palette.WARM_UP_SHADE), (HELD_OUT, palette.HELD_OUT_SHADE)):
        if len(span := x[labels == label]):
            shade = {"fill_color": colour, "fill_alpha": 0.07, "line_alpha": 0, "level": "underlay"}
            plot.add_layout(BoxAnnotation(left=span[0], right=span[-1], **shade))
