"""Live traces, each with its marginal distribution at the right.

All the panels are drawn on one figure, a unit square each, since a figure apiece is slow to open.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from bokeh.models import ColumnDataSource

from raingate.catchment import CatchmentModel
from raingate.numerics import Array
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.panels import GRID, LETTERING, panel_figure, place, round_ticks, tick_text
from raingate_dashboard.plots.posterior import TRUE_VALUE, label, owner_colour

CHAINS_SHOWN = 4
_ACROSS, _PANEL_PIXELS, _BINS = 2, 155, 24
_TRACE, _MARGINAL, _HEIGHT = (0.17, 0.78), (0.80, 0.97), (0.19, 0.82)  # within a panel


def _columns(rows: Sequence[tuple[Any, ...]], *names: str) -> dict[str, list[Any]]:
    return {name: [row[position] for row in rows] for position, name in enumerate(names)}


class Traces:
    def __init__(self, model: CatchmentModel, truth: Mapping[str, float]) -> None:
        self._model, self._truth = model, truth
        self._shown: Sequence[int] = ()
        self._lines = ColumnDataSource(_columns([], "x", "y", "colour"), name="traces")
        self._marginals = ColumnDataSource(_columns([], "x", "y", "colour"))
        self._labels = ColumnDataSource(_columns([], "x", "y", "text", "align"))
        self._truths = ColumnDataSource(_columns([], "x", "y"))
        self.figure = plot = panel_figure(_ACROSS, 1, _PANEL_PIXELS)
        plot.multi_line("x", "y", source=self._lines, color="colour", line_width=1)
        plot.patches("x", "y", source=self._marginals, color="colour", line_color=None)
        plot.multi_line("x", "y", source=self._truths, **TRUE_VALUE)
        plot.text(source=self._labels, **LETTERING)

    def choose(self, columns: Sequence[int]) -> None:
        """Which of the model's free parameters to show, by position."""
        self._shown, rows = columns, -(-len(columns) // _ACROSS)
        self.figure.height, self.figure.y_range.start = rows * _PANEL_PIXELS, -rows

    def update(self, steps: Array, values: Array, sample: Array) -> None:
        """``values`` is (chains, steps, parameters), and ``sample`` is (draws, parameters)."""
        room = 20 * 1.5 ** np.ceil(np.log(max(steps[-1], 20) / 20) / np.log(1.5))  # in jumps, so traces are seen to run
        lines, grid, marginals, labels, truths = [], [], [], [], []
        for panel, column in enumerate(self._shown):
            unknown, chains = self._model.free[column], values[:CHAINS_SHOWN, :, column]
            true = [self._truth[unknown.name]] if unknown.name in self._truth else []
            counts, edges = np.histogram(sample[:, column], _BINS)
            extent = min(chains.min(), edges[0], *true), max(chains.max(), edges[-1], *true)
            left, bottom = panel % _ACROSS, -(panel // _ACROSS) - 1
            along, beside, up = np.add(_TRACE, left), np.add(_MARGINAL, left), np.add(_HEIGHT, bottom)

            x = place(steps, (0, room), along)
            lines += [(x, place(chain, extent, up), palette.chain_colour(k)) for k, chain in enumerate(chains)]
            outline = place(np.pad(np.repeat(counts, 2), 1), (0, counts.max()), beside)
            marginals.append(
                (outline, place(np.repeat(edges, 2), extent, up), owner_colour(self._model, unknown.owner))
            )
            truths += [([along[0], beside[1]], place([value, value], extent, up)) for value in true]

            labels.append((along[0], bottom + 0.92, label(unknown), "left"))
            ticks = round_ticks(*extent)
            for tick, y in zip(ticks, place(ticks, extent, up).tolist(), strict=True):
                grid.append((along.tolist(), [y, y], GRID))
                labels.append((along[0] - 0.02, y, tick_text(tick), "right"))
            for tick in round_ticks(0, room):
                labels.append((np.interp(tick, (0, room), along), bottom + 0.11, f"{tick:,.0f}", "center"))
        self._lines.data = _columns(lines + grid, "x", "y", "colour")
        self._marginals.data = _columns(marginals, "x", "y", "colour")
        self._labels.data = _columns(labels, "x", "y", "text", "align")
        self._truths.data = _columns(truths, "x", "y")
