"""Figures for station models: training, what the networks learned, and single distributions."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from bokeh import plotting
from bokeh.models import ColumnDataSource, DataRange1d, FixedTicker, NumeralTickFormatter, PlainText, Range1d, Span

from raingate.numerics import Array
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.calibration import IDEAL
from raingate_dashboard.plots.figures import figure

TRUE_KEY = {"True median and 90% band (dashed)": palette.TRUTH}
_MOST_DOTS = 1500
_LONGEST_LABEL = 28


class Lines:
    """Many lines on one figure, redrawn in one message."""

    def __init__(self, x_label: str, y_label: str, height: int = 220, **options: Any) -> None:
        self.figure = figure(x_label, y_label, height, tools="save", x_range=DataRange1d(range_padding=0.02), **options)
        self.figure.xaxis.ticker.min_interval = 1
        self._source = ColumnDataSource({"x": [], "y": [], "colour": []})
        self.figure.multi_line("x", "y", source=self._source, color="colour", line_width=1.2, alpha=0.7)

    def update(self, lines: Sequence[Array], colours: Sequence[str], first: int = 1) -> None:
        steps = [np.arange(first, first + len(line), dtype=np.float32) for line in lines]
        self._source.data = {"x": steps, "y": [line.astype(np.float32) for line in lines], "colour": list(colours)}


class Curve:
    """A predictive band against one predictor. Its columns are those of `explain.band`."""

    def __init__(self, x: Array, x_label: str, y_label: str, height: int = 260, **options: Any) -> None:
        self.figure, self._x = figure(x_label, y_label, height, x_range=(x[0], x[-1]), **options), x
        empty = dict.fromkeys(("q05", "q25", "q50", "q75", "q95"), np.full(len(x), np.nan))
        self._source = ColumnDataSource({"x": x} | empty)
        for low, high, alpha in (("q05", "q95", 0.28), ("q25", "q75", 0.35)):
            self.figure.varea("x", low, high, source=self._source, color=palette.BAND, alpha=alpha)
        self.figure.line("x", "q50", source=self._source, color=palette.BAND, line_width=2)

    def update(self, **columns: Array) -> None:
        self._source.data = {"x": self._x} | columns

    def dots(self, x: Array, y: Array) -> None:
        some = slice(None, None, len(x) // _MOST_DOTS + 1)
        self.figure.scatter(x[some], y[some], size=3.5, color=palette.OBSERVED, line_color=None, alpha=0.8)

    def truth(self, quantiles: Array) -> None:
        for line in quantiles:
            self.figure.line(self._x, line, color=palette.TRUTH, line_dash="dashed", line_width=1.5)


class Bars:
    """A horizontal bar for each name, the first at the top."""

    def __init__(self, names: Sequence[str], x_label: str, shares: bool = False) -> None:
        count = len(names)
        x_range = Range1d(0, 1.04) if shares else DataRange1d(start=0)
        self.figure = plot = figure(
            x_label, "", 70 + 20 * count, x_range=x_range, y_range=(count - 0.4, -0.6), tools="save"
        )
        plot.yaxis.ticker, plot.ygrid.visible = FixedTicker(ticks=list(range(count))), False
        plot.yaxis.major_label_overrides = {place: _tick(name) for place, name in enumerate(names)}
        if shares:
            plot.xaxis.formatter = NumeralTickFormatter(format="0%")
        self._source = ColumnDataSource({"y": np.arange(count), "size": np.zeros(count)})
        plot.hbar("y", 0.7, "size", source=self._source, color=palette.BAND, line_color=None)

    def update(self, sizes: Array) -> None:
        self._source.data.update(size=np.maximum(sizes, 0.0))


def _tick(name: str) -> PlainText:
    half = _LONGEST_LABEL // 2
    return PlainText(name if len(name) <= _LONGEST_LABEL else f"{name[:half]}…{name[-half:]}")


def density_figure(density: pd.Series, marks: Mapping[str, float], x_label: str) -> plotting.figure:
    """``marks`` gives the value of each vertical line, by its colour."""
    x, y = density.index.to_numpy(), density.to_numpy()
    top = min(y.max(), 2 * y[x > x[0] + 0.02 * np.ptp(x)].max() or np.inf)  # drizzle can have an endless density
    plot = figure(x_label, "Probability density", 250, y_range=(0, 1.08 * top))
    plot.varea(x, 0, y, color=palette.BAND, alpha=0.3)
    plot.line(x, y, color=palette.BAND, line_width=2)
    for colour, value in marks.items():
        plot.add_layout(Span(location=value, dimension="height", line_color=colour, line_width=2))
    return plot


def reliability_figure(table: pd.DataFrame) -> plotting.figure:
    """From `diagnostics.reliability`."""
    top = np.clip(1.15 * table[["forecast", "observed"]].max(axis=None), 0.05, 1.0)
    plot = figure(
        "Predicted chance", "How often it happened", 250, x_range=(0, 1.03 * top), y_range=(-0.02 * top, 1.03 * top)
    )
    plot.line([0, 1], [0, 1], **IDEAL)
    plot.segment(table["forecast"], table["low"], table["forecast"], table["high"], color=palette.BAND, alpha=0.6)
    plot.scatter(table["forecast"], table["observed"], size=8, color=palette.BAND)
    plot.axis.formatter = NumeralTickFormatter(format="0.[0]%")
    return plot
