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
from raingate_dashboard.plots.bands import QUANTILES
from raingate_dashboard.plots.house import MOST_DOTS
from raingate_dashboard.plots.live import BAND_KEY, Bars, Lines, Series, Shares, time_range
from raingate_dashboard.plots.series import opening_rows
from raingate_dashboard.plots.station import TRUE_BAND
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
        if len(model.features) == 1:
            line = np.linspace(
                np.nanmin(table[: periods.test_start]), np.nanmax(table[: periods.test_start]), _PREVIEW_ROWS
            )
            self._table = line[:, None]
            index = pd.Index(line)
            self._band = Series(index, label, height, time_range(index), x_label=model.features[0].label)
            some = slice(None, periods.test_start, periods.test_start // MOST_DOTS + 1)
            self._band.figure.scatter(table[some, 0], observed[some], size=3.5, color=palette.OBSERVED, line_color=None)
            if (truth := true_band(record, target, line)) is not None:
                self._band.figure.multi_line([line] * len(truth), list(truth), color=palette.TRUTH, line_dash="dashed")
                key[TRUE_BAND] = palette.TRUTH
            seen = np.full(len(line), np.nan)
            lead = "The dots are the rows being fitted."
        else:
            usable = np.flatnonzero(~np.isnan(observed + table.sum(axis=1)))
            first, last = opening_rows(pd.Index(usable), periods.labels[usable], _PREVIEW_ROWS)
            rows = usable[first : last + 1]
            self._table = table[rows]
            index = record.frame.index[rows]
            self._band = Series(index, label, height, time_range(index))
            seen = observed[rows]
            held_out = rows[0] >= periods.test_start
            lead = "Held-out rows, which training never sees." if held_out else "The last rows of the record."
        self._band.draw_bands(seen)
        figures = [self._band.figure]
        title = "Predictions"
        self._gate = None
        if gate := model.gate(self._table):
            self._gate = Shares(index, len(gate[0]), self._band)
            figures.append(self._gate.figure)
            key |= {name: palette.expert_colour(k) for k, name in enumerate(gate[0])}
            title = "Predictions and gating probabilities"
            lead += " Below, the chance of each component of the mixture."
        self.view = card(title, stack(*figures, gap=0), text.key(key), lead=lead)

    def work(self, model: Model) -> tuple[dict[str, Array], tuple[list[str], Array] | None]:
        return explain.band(model.distribution(self._table)), model.gate(self._table)

    def show(self, band: dict[str, Array], gate: tuple[list[str], Array] | None) -> None:
        self._band.update(**{name: band[name] for name in QUANTILES})
        if self._gate and gate:
            self._gate.show(gate[1])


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
        kept = [number for name in histories for number in snapshot.kept_rounds[name]]
        by_line = [colours[name] for name, history in histories.items() for _ in range(history.shape[2])]
        for part, lines in enumerate((self._losses, self._weights)):
            lines.update([line for history in histories.values() for line in history[:, part].T], by_line, kept)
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
