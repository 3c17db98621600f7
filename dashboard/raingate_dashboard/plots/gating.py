"""Which expert speaks when."""

import numpy as np
import pandas as pd
from bokeh import plotting
from bokeh.models import FixedTicker, NumeralTickFormatter, Range1d

from raingate.numerics import Array
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.figures import figure
from raingate_dashboard.plots.series import FOLLOWER, Series, time_figure

TRUE_GATE = "#1d2733"  # drawn on the experts' colours, which are the same in light and dark
_SCATTER_DAYS = 2500


def expert_key(labels: list[str]) -> dict[str, str]:
    return {label: palette.expert_colour(k) for k, label in enumerate(labels)}


def _percent_axis(plot: plotting.figure) -> None:
    plot.yaxis.formatter = NumeralTickFormatter(format="0%")
    plot.yaxis.ticker = FixedTicker(ticks=[0, 0.5, 1])


class Shares:
    """Probabilities that sum to 1, stacked through time with expert 1 at the bottom."""

    def __init__(
        self, index: pd.Index, shares: Array, y_label: str, x_range: Range1d, truth: Array | None = None
    ) -> None:
        self.figure = time_figure(index, y_label, 150, x_range, y_range=Range1d(0, 1), **FOLLOWER)
        _percent_axis(self.figure)
        known = {} if truth is None else {"truth": truth}
        self._series = Series(self.figure, index, **self._columns(shares), **known)
        for k in range(len(shares)):
            self._series.band(f"top{k - 1}" if k else 0, f"top{k}", palette.expert_colour(k), 0.85)
        if known:
            self._series.line("truth", TRUE_GATE, line_width=1.5, line_dash="dashed")
        guide = self._series.line("top0", palette.OBSERVED, alpha=0)
        self._series.hover(guide, {f"Expert {k + 1}": f"share{k}" for k in range(len(shares))})

    def update(self, shares: Array) -> None:
        self._series.update(**self._columns(shares))

    @staticmethod
    def _columns(shares: Array) -> dict[str, Array]:
        tops = np.nan_to_num(np.cumsum(shares, axis=0))  # a day without flow has no responsibilities, and stays blank
        return {f"{name}{k}": rows[k] for name, rows in (("top", tops), ("share", shares)) for k in range(len(shares))}


def gate_against(predictor: Array, gate: Array, x_label: str, truth: Array | None = None) -> plotting.figure:
    """A dot a day for each expert."""
    plot = figure(x_label, "Gate probability", 240, y_range=(-0.03, 1.03))
    days = slice(None, None, max(1, len(predictor) // _SCATTER_DAYS))
    x = predictor[days].astype(np.float32)
    for k, chances in enumerate(gate):
        colour = palette.expert_colour(k)
        plot.scatter(x, chances[days].astype(np.float32), size=3, color=colour, alpha=0.4, line_color=None)
    if truth is not None:
        order = np.argsort(x)
        plot.line(x[order], truth[days][order], color=palette.TRUTH, line_dash="dashed", line_width=2)
    _percent_axis(plot)
    return plot


def shares_by_condition(conditions: pd.DataFrame) -> plotting.figure:
    """From `raingate.catchment.criticism.conditions`: a stacked bar for each kind of day."""
    kinds = [kind.capitalize() for kind in conditions["condition"].unique()]
    plot = figure(height=200, x_range=(0, 1.02), y_range=kinds[::-1], tools="save")
    left = np.zeros(len(kinds))
    for k, (_, rows) in enumerate(conditions.groupby("expert", sort=False)):
        right = left + rows["gate"].to_numpy()
        plot.hbar(kinds, 0.7, right, left, color=palette.expert_colour(k), line_color=None)
        left = right
    plot.xaxis.formatter = NumeralTickFormatter(format="0%")
    plot.ygrid.visible = False
    return plot
