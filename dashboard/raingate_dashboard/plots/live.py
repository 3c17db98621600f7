"""Bokeh figures that are updated in place while a fit runs or a slider moves, which HoloViews is too slow for."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from bokeh import plotting
from bokeh.models import ColumnDataSource, DataRange1d, FixedTicker, NumeralTickFormatter, PlainText, Range1d

from raingate.numerics import Array
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.bands import QUANTILES
from raingate_dashboard.plots.figures import figure
from raingate_dashboard.plots.house import per_cent, short
from raingate_dashboard.plots.series import positions

BAND_KEY = {
    "Observed": palette.OBSERVED,
    "Median": palette.BAND,
    "50% band": f"{palette.BAND}88",
    "90% band": f"{palette.BAND}40",
}


def time_range(index: pd.Index, first: int = 0, last: int = -1) -> Range1d:
    """A range for figures that move together. It opens on these rows."""
    x = positions(index)
    return Range1d(x[first], x[last], bounds=(x[0], x[-1]))


class Series:
    """Columns of numbers through time. On a log axis, values below ``floor`` are drawn at it."""

    def __init__(
        self,
        index: pd.Index,
        y_label: str,
        height: int,
        x_range: Range1d,
        floor: float | None = None,
        x_label: str = "",
        **options: Any,
    ) -> None:
        dated = isinstance(index, pd.DatetimeIndex)
        style = {
            "tools": "xpan,xbox_zoom,reset,save",
            "x_axis_type": "datetime" if dated else "linear",
            "min_border_left": 68,
        }
        scale = {"y_axis_type": "log"} if floor else {}
        self.figure = figure(
            x_label or ("" if dated else "Row"), y_label, height, x_range=x_range, **style | scale | options
        )
        self._floor = floor or -np.inf
        self._source = ColumnDataSource({"x": positions(index)})

    def update(self, **columns: Array) -> None:
        self._source.data.update({name: np.maximum(y, self._floor).astype(np.float32) for name, y in columns.items()})

    def line(self, column: str, colour: str, **style: Any) -> None:
        self.figure.line("x", column, source=self._source, color=colour, **{"line_width": 1.3} | style)

    def dots(self, column: str) -> None:
        self.figure.scatter("x", column, source=self._source, color=palette.OBSERVED, line_color=None, size=3.5)

    def band(self, lower: str | float, upper: str, colour: str = palette.BAND, alpha: float = 0.28) -> None:
        self.figure.varea("x", lower, upper, source=self._source, color=colour, alpha=alpha)

    def draw_bands(self, observed: Array) -> None:
        """They are blank until `update` gives the columns of `QUANTILES`."""
        self.update(observed=observed, **dict.fromkeys(QUANTILES, np.full(len(observed), np.nan)))
        self.band("q05", "q95")
        self.band("q25", "q75", alpha=0.35)
        self.line("q50", palette.BAND)
        self.dots("observed")


class Shares(Series):
    """Probabilities that sum to 1, stacked under another series."""

    def __init__(self, index: pd.Index, count: int, above: Series) -> None:
        super().__init__(index, "Gate", 150, above.figure.x_range, y_range=Range1d(0, 1))
        self.figure.xaxis.axis_label = above.figure.xaxis[0].axis_label
        self.figure.yaxis.update(formatter=per_cent(), ticker=[0, 0.5, 1])
        above.figure.xaxis.visible = False
        self.show(np.full((count, len(index)), 1 / count))
        for k in range(count):
            self.band(f"top{k - 1}" if k else 0, f"top{k}", palette.expert_colour(k), 0.85)

    def show(self, chances: Array) -> None:
        self.update(**{f"top{k}": top for k, top in enumerate(np.cumsum(chances, axis=0))})


def rain_figure(index: pd.Index, rain: Array, x_range: Range1d) -> plotting.figure:
    series = Series(index, "Rain (mm/day)", 100, x_range, y_range=DataRange1d(flipped=True, range_padding=0.04))
    series.figure.segment(positions(index), 0, positions(index), rain, color=palette.RAIN, line_width=1.5)
    series.figure.xaxis.visible = False
    series.figure.yaxis.ticker.desired_num_ticks = 3
    return series.figure


class Lines:
    """Many lines on one figure, redrawn in one message."""

    def __init__(self, x_label: str, y_label: str, height: int = 220, **options: Any) -> None:
        self.figure = figure(x_label, y_label, height, tools="save", x_range=DataRange1d(range_padding=0.02), **options)
        self.figure.xaxis.ticker.min_interval = 1
        self._source = ColumnDataSource({"x": [], "y": [], "colour": []})
        self.figure.multi_line("x", "y", source=self._source, color="colour", line_width=1.2, alpha=0.7)
        self._dots = ColumnDataSource({"x": [], "y": [], "colour": []})
        self.figure.scatter("x", "y", source=self._dots, color="colour", size=8)

    def update(
        self, lines: Sequence[Array], colours: Sequence[str], marked: Sequence[int] = (), first: int = 1
    ) -> None:
        """``marked`` gives each line a dot at that position, unless it is negative."""
        dots = [
            (first + at, line[at], colour) for at, line, colour in zip(marked, lines, colours, strict=False) if at >= 0
        ]
        self._dots.data = {name: [dot[k] for dot in dots] for k, name in enumerate(("x", "y", "colour"))}
        steps = [np.arange(first, first + len(line), dtype=np.float32) for line in lines]
        self._source.data = {"x": steps, "y": [line.astype(np.float32) for line in lines], "colour": list(colours)}


class Bars:
    """A horizontal bar for each name, the first at the top."""

    def __init__(self, names: Sequence[str], x_label: str, shares: bool = False) -> None:
        count = len(names)
        x_range = Range1d(0, 1.04) if shares else DataRange1d(start=0)
        self.figure = plot = figure(
            x_label, "", 70 + 20 * count, x_range=x_range, y_range=(count - 0.4, -0.6), tools="save"
        )
        plot.yaxis.ticker, plot.ygrid.visible = FixedTicker(ticks=list(range(count))), False
        plot.yaxis.major_label_overrides = {place: PlainText(short(name)) for place, name in enumerate(names)}
        if shares:
            plot.xaxis.formatter = NumeralTickFormatter(format="0%")
        self._source = ColumnDataSource({"y": np.arange(count), "size": np.zeros(count)})
        plot.hbar("y", 0.7, "size", source=self._source, color=palette.BAND, line_color=None)

    def update(self, sizes: Array) -> None:
        self._source.data.update(size=np.maximum(sizes, 0.0))
