"""Live traces, each with its marginal distribution at the right. One small message redraws them all."""

from collections.abc import Mapping, Sequence

import numpy as np
from bokeh.models import ColumnDataSource, DataRange1d, PlainText, Range1d, Span, Title

from raingate.catchment.model import CatchmentModel
from raingate.numerics.arrays import Array
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.figures import figure
from raingate_dashboard.plots.posterior import TRUE_VALUE, label, owner_colour

CHAINS_SHOWN = 4
_BINS = 24
_MARGINAL_START, _MARGINAL_WIDTH = 1.03, 0.22  # in widths of the trace


class Traces:
    """Figures for some of the model's free parameters, given by position."""

    def __init__(self, model: CatchmentModel, columns: Sequence[int], truth: Mapping[str, float]) -> None:
        self._columns = list(columns)
        self._room = 0.0
        self._range = Range1d(0, 1)
        empty = {name: [] for column in columns for name in (f"p{column}", f"x{column}")}
        self._lines = ColumnDataSource({"x": [], "colour": []} | {f"p{c}": [] for c in columns}, name="traces")
        self._marginals = ColumnDataSource(empty)
        self.figures = []
        for column in columns:
            unknown = model.free[column]
            y_range = DataRange1d(range_padding=0.1)
            plot = figure(
                height=148, x_range=self._range, y_range=y_range, tools="save", min_border_left=44, min_border_right=0
            )
            plot.title = Title(text=PlainText(label(unknown)), standoff=2)
            plot.multi_line("x", f"p{column}", source=self._lines, color="colour", line_width=1, alpha=0.85)
            fill = {"color": owner_colour(model, unknown.owner), "line_color": None}
            plot.patch(f"x{column}", f"p{column}", source=self._marginals, **fill)
            plot.axis.ticker.desired_num_ticks = 3
            plot.xgrid.visible = False
            if unknown.name in truth:
                plot.add_layout(Span(location=truth[unknown.name], dimension="width", **TRUE_VALUE))
            self.figures.append(plot)

    def update(self, steps: Array, values: Array, sample: Array) -> None:
        """``values`` is (chains, steps, parameters), and ``sample`` is (draws, parameters)."""
        self._make_room(steps[-1])
        values = values[:CHAINS_SHOWN].astype(np.float32)
        lines = {
            "x": [steps.astype(np.float32)] * len(values),
            "colour": list(map(palette.chain_colour, range(len(values)))),
        }
        self._lines.data = lines | {f"p{column}": list(values[:, :, column].copy()) for column in self._columns}
        outlines = {}
        for column in self._columns:
            counts, edges = np.histogram(sample[:, column], _BINS)
            heights = np.concatenate([[0], np.repeat(counts / counts.max(), 2), [0]])
            outlines[f"x{column}"] = (self._room * (_MARGINAL_START + _MARGINAL_WIDTH * heights)).astype(np.float32)
            outlines[f"p{column}"] = np.repeat(edges, 2).astype(np.float32)
        self._marginals.data = outlines

    def _make_room(self, last: float) -> None:
        """The axis grows in jumps, so that traces are seen to run along it."""
        room = 20 * 1.5 ** np.ceil(np.log(max(last, 20) / 20) / np.log(1.5))
        if room != self._room:
            self._room = room
            self._range.end = room * (_MARGINAL_START + _MARGINAL_WIDTH + 0.01)
            for plot in self.figures:
                plot.xaxis.bounds = (0, room)
