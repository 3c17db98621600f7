"""A station fit, live. Losses and pruning follow every snapshot; the band and gate are worked out on a thread."""

import time
from typing import Any

import numpy as np
import pandas as pd
import panel as pn
from bokeh.models import Range1d

from raingate.data import Record, split, with_unit
from raingate.numerics import Array
from raingate.station import (
    LIKELIHOODS,
    TUNING_DRAWS,
    Model,
    StationSettings,
    StationSnapshot,
    evaluate,
    explain,
    observations,
    true_band,
)
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.bands import BAND_KEY, QUANTILES, draw_band, opening_rows
from raingate_dashboard.plots.gating import Shares, expert_key
from raingate_dashboard.plots.series import Series, time_figure, time_range
from raingate_dashboard.plots.station import TRUE_KEY, Bars, Curve, Lines
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import in_background
from raingate_dashboard.ui.layout import Text, card, grid, stack

_PREVIEW_ROWS = 180
_PREVIEW_REST = 3  # after a preview, leave the fit this many times as long as it took
_MOST_BARS = 24


class Preview:
    """The band and the gate: against the predictor if there is only one, and otherwise through time."""

    def __init__(self, record: Record, settings: StationSettings, model: Model) -> None:
        target, table = settings.target, evaluate(model.features, record)
        observed, unit = observations(record, target), record.columns[target].unit
        label, key = with_unit(target, unit), dict(BAND_KEY)
        periods = split(record.frame.index, observed, settings.test_from)
        height = 250 if any(committee.form.components > 1 for committee in model.committees) else 370
        self._band: Curve | Series
        if len(model.features) == 1:
            x, y = table[: periods.test_start, 0], observed[: periods.test_start]
            line = np.linspace(np.nanmin(x), np.nanmax(x), _PREVIEW_ROWS)
            self._table, index, x_label = line[:, None], pd.Index(line), model.features[0].label
            self._band = Curve(line, x_label, label, height, min_border_left=68)
            self._band.dots(x, y)
            if (truth := true_band(record, target, line)) is not None:
                self._band.truth(truth)
                key |= TRUE_KEY
            lead = "The dots are the rows being fitted."
        else:
            usable = np.flatnonzero(~np.isnan(observed + table.sum(axis=1)))
            rows = usable[opening_rows(periods.labels[usable], _PREVIEW_ROWS)]
            self._table, index = table[rows], record.frame.index[rows]
            plot, blank = time_figure(index, label, height, time_range(index)), np.full(len(rows), np.nan)
            self._band = Series(plot, index, floor=None, observed=observed[rows], **dict.fromkeys(QUANTILES, blank))
            draw_band(self._band)
            x_label = plot.xaxis[0].axis_label.text if plot.xaxis[0].axis_label else ""
            held_out = rows[0] >= periods.test_start
            lead = "Held-out rows, which training never sees." if held_out else "The last rows of the record."
        figures, self._gate, title = [self._band.figure], None, "Predictions"
        if gate := model.gate(self._table):
            self._gate = Shares(index, gate[1], "Gate", self._band.figure.x_range)
            self._gate.figure.xaxis.axis_label = self._band.figure.xaxis[0].axis_label if x_label else None
            self._band.figure.xaxis.visible = False
            figures.append(self._gate.figure)
            key, title = key | expert_key(gate[0]), "Predictions and gating probabilities"
            lead += " Below, the chance of each component of the mixture."
        self.view = card(title, stack(*figures, gap=0), text.key(key), lead=lead)

    def work(self, model: Model) -> tuple[dict[str, Array], tuple[list[str], Array] | None]:
        return explain.band(model.distribution(self._table)), model.gate(self._table)

    def show(self, band: dict[str, Array], gate: tuple[list[str], Array] | None) -> None:
        self._band.update(**{name: band[name] for name in QUANTILES})
        if self._gate and gate:
            self._gate.update(gate[1])


class Live(pn.viewable.Viewer):
    def __init__(self, record: Record, settings: StationSettings) -> None:
        super().__init__()
        self._record, self._settings = record, settings
        self._model: Model | None = None
        self._previewed: Model | None = None
        self._preview_at = 0.0
        self._tiles, self._key, self._fault = Text(), Text(), Text()
        self._loss_range = Range1d(0, 1)
        self._losses = Lines("Round", "Loss a row (NLPD)", 200, y_range=self._loss_range, min_border_left=60)
        self._weights = Lines("Round", "Surviving weights", 170, min_border_left=60)
        self._weights.figure.y_range.start, self._losses.figure.xaxis.visible = 0, False
        self._traces = [Lines("Iteration", name, 190) for name in ("Log likelihood", "Mean for a typical row")]
        lead = "Four chains for the weightiest likelihood. Settled chains overlap in one flat band."
        figures = grid(*(lines.figure for lines in self._traces))
        self._chains = card(
            "MCMC traces", figures, lead=f"{lead} The first {TUNING_DRAWS} iterations are discarded.", visible=False
        )
        self._view = stack()

    def _build(self, model: Model) -> None:
        self._preview = Preview(self._record, self._settings, model)
        lead = "A line for each restart. The prior strengthens in stages, and the stages that predict best are kept."
        if not self._settings.calibrate:
            lead = "A line for each restart. The prior prunes weights to exactly zero."
        cards = [card("Training", stack(self._losses.figure, self._weights.figure, gap=0), self._key, lead=lead)]
        self._bars = Bars(list(explain.predictors(model))[:_MOST_BARS], "Networks that still use it", shares=True)
        below = [card("Surviving predictors", self._bars.figure)] if len(model.features) > 1 else []
        self._view.objects = [
            self._tiles,
            self._fault,
            self._chains,
            grid(*cards, self._preview.view, least=480),
            *below,
        ]

    def update(self, snapshot: StationSnapshot) -> None:
        if (model := snapshot.model) is None:
            return
        if self._model is None:
            self._build(model)
        self._model, histories = model, snapshot.histories
        colours = {name: palette.series_colour(place) for place, name in enumerate(histories)}
        by_line = [colours[name] for name, history in histories.items() for _ in range(history.shape[2])]
        for part, lines in enumerate((self._losses, self._weights)):
            lines.update([line for history in histories.values() for line in history[:, part].T], by_line)
        low, high = np.quantile(np.concatenate([history[:, 0].ravel() for history in histories.values()]), [0, 0.99])
        self._loss_range.update(start=low - 0.05 * (high - low), end=high + 0.05 * (high - low) + 1e-6)
        self._key.show(text.key({LIKELIHOODS[name].title: colour for name, colour in colours.items()}))
        self._bars.update(explain.survivors(model).to_numpy()[:_MOST_BARS])
        self._tiles.show(_tiles(model, weighed=snapshot.weighed))
        traces = snapshot.traces.get(max(model.committees, key=lambda committee: committee.share).form.name)
        self._chains.visible = traces is not None and traces.shape[1] > 1
        if traces is not None:
            for column, lines in zip((0, 2), self._traces, strict=True):
                lines.update(list(traces[:, :, column]), list(map(palette.chain_colour, range(len(traces)))))

    def tick(self) -> None:
        model, began = self._model, time.monotonic()
        if model is None or model is self._previewed or began < self._preview_at:
            return
        self._previewed, self._preview_at = model, np.inf

        def show(found: tuple[Any, Any]) -> None:
            now = time.monotonic()
            self._preview_at = now + min(_PREVIEW_REST * (now - began), 2.0)
            self._preview.show(*found)

        in_background(lambda: self._preview.work(model), show, lambda why: self._fault.show(text.notice(why, "error")))

    def __panel__(self) -> Any:
        return self._view


def _tiles(model: Model, weighed: bool) -> str:
    tiles = []
    for committee in model.committees:
        alive, total = committee.weight_counts
        value, hint = f"{alive:,.0f} of {total:,} weights", "survive in a network"
        if np.isfinite(committee.out_of_fold):
            hint += f" · out-of-fold NLPD {text.number(committee.out_of_fold, 4)}"
        share = f": {committee.share:.0%} of the stack" if weighed and len(model.committees) > 1 else ""
        tiles.append(text.Tile(committee.form.likelihood.title + share, value, hint))
    return text.tiles(tiles)
