"""A catchment fit, live. Traces follow every snapshot; the band, gate and R-hat are worked out on a thread."""

import time
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Self

import numpy as np
import panel as pn
import panel_material_ui as pmui
from bokeh.models import Range1d

from raingate.catchment import CatchmentModel, CatchmentSettings, CatchmentSnapshot, true_gate, true_parameters
from raingate.data import Record
from raingate.numerics import Array
from raingate.sampling import LEAST_ESS, MOST_RHAT, Mixing, rhat_text
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.bands import QUANTILES
from raingate_dashboard.plots.live import BAND_KEY, Series, Shares, rain_figure, time_range
from raingate_dashboard.plots.posterior import owner_title
from raingate_dashboard.plots.series import log_floor, opening_rows
from raingate_dashboard.plots.traces import CHAINS_SHOWN, Traces
from raingate_dashboard.plots.units import Unit
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import in_background
from raingate_dashboard.ui.layout import Text, card, grid, row, stack

TRACE_POINTS = 160  # at least, and under twice as many
OVERVIEW_SIZE = 6
PREVIEW_DAYS = 730
PREVIEW_REST = 4  # after a preview, leave the fit this many times as long as it took


@dataclass(frozen=True)
class Preview:
    band: dict[str, Array]
    gate: Array | None
    mixing: Mixing | None

    @classmethod
    def of(cls, snapshot: CatchmentSnapshot, days: slice) -> Self:
        ensemble = snapshot.ensemble()
        band = ensemble.predict().take(days).quantiles(list(QUANTILES.values()))
        gate = ensemble.breakdown().gate[:, days] if len(snapshot.model.experts) > 1 else None
        return cls(dict(zip(QUANTILES, band, strict=True)), gate, snapshot.mixing)


def parameter_groups(model: CatchmentModel) -> dict[str, list[int]]:
    """Sets of traces to choose from. The first takes parameters from each part of the model in turn."""
    groups: dict[str, list[int]] = {}
    for column, unknown in enumerate(model.free):
        groups.setdefault(owner_title(model, unknown.owner), []).append(column)
    mixed = [column for rank in zip_longest(*groups.values()) for column in rank if column is not None]
    if len(mixed) <= OVERVIEW_SIZE + 2:
        return {"All parameters": sorted(mixed)}
    return {"A few of each part": sorted(mixed[:OVERVIEW_SIZE]), **groups, "All parameters": sorted(mixed)}


def _status_tiles(snapshot: CatchmentSnapshot, mixing: Mixing | None) -> str:
    def judged(good: bool) -> Any:
        return "success" if good else "warning"

    rhat = text.Tile("R-hat", "–", f"chains agree below {MOST_RHAT}")
    ess = text.Tile("Effective draws (ESS)", "–", f"enough above {LEAST_ESS}")
    searches = text.Tile("Searches that agree", "–", "at least 2 are needed")
    if mixing and len(snapshot.history):
        worst, least = mixing.rhat.max(), min(mixing.ess_bulk.min(), mixing.ess_tail.min())
        rhat = rhat._replace(value=rhat_text(worst), tone=judged(worst < MOST_RHAT))
        ess = ess._replace(value=text.number(np.round(least), 1), tone=judged(least > LEAST_ESS))
    if len(snapshot.history):
        count = f"{snapshot.agreeing} of {len(snapshot.populations)}"
        searches = searches._replace(value=count, tone=judged(snapshot.agreeing >= 2))
    accepted = " · ".join(f"{share:.0%}" for share in snapshot.acceptance) or "–"
    return text.tiles(
        [
            text.Tile("Model runs", f"{snapshot.evaluations:,}", f"of a budget of {snapshot.model.settings.budget:,}"),
            text.Tile("Acceptance", accepted, "of steps · of jumps" if len(snapshot.acceptance) > 1 else "of steps"),
            searches,
            rhat,
            ess,
        ]
    )


class Live(pn.viewable.Viewer):
    def __init__(self, record: Record, settings: CatchmentSettings) -> None:
        super().__init__()
        self._model = model = CatchmentModel(record, settings)
        self._unit = Unit.of_record(record)
        self._truth = true_parameters(model)
        self._snapshot: CatchmentSnapshot | None = None
        self._previewed: CatchmentSnapshot | None = None
        self._preview_at = 0.0
        self._mixing: Mixing | None = None
        self._particles: list[Array] = []  # a few from each frame of the warm-up
        self._tiles, self._caption, self._wait = Text(), Text(), Text()
        self._groups = parameter_groups(model)
        self._choice = pmui.Select(label="Show", options=list(self._groups), size="small", width=210)
        self._choice.visible = len(self._groups) > 1
        self._choice.param.watch(self._choose, "value")
        self._traces = Traces(model, self._truth)
        self._choose()
        lead = "Settled chains overlap in one flat band. Beside each is its distribution."
        heading = Text(text.heading("Parameters", lead), styles={"flex": "1 1 220px"})
        chains = card("", row(heading, self._choice), self._traces.figure, self._caption)
        self._view = stack(self._tiles, grid(chains, self._hydrograph(), least=500))

    def _hydrograph(self) -> Any:
        model, forcing = self._model, self._model.forcing
        first, last = opening_rows(forcing.index, model.periods.labels, PREVIEW_DAYS)
        self._days = days = slice(first, last + 1)
        index = forcing.index[days]
        flow = self._unit.factor * forcing.flow[days]
        x_range = time_range(index, 0, len(index) // 2)
        in_view = flow[: len(flow) // 2] if np.nansum(flow[: len(flow) // 2]) > 0 else self._unit.factor * forcing.flow
        floor = log_floor(in_view) or model.offset  # a log axis, on which the band shows at low flow too
        count = len(model.experts)
        y_range = Range1d(floor, 2 * np.nanmax(in_view))
        self._band = Series(index, self._unit.label, 250 if count > 1 else 400, x_range, floor, y_range=y_range)
        self._band.draw_bands(flow)
        figures = [rain_figure(index, forcing.precip[days], x_range), self._band.figure]
        key = dict(BAND_KEY)
        self._gate = Shares(index, count, self._band) if count > 1 else None
        if self._gate:
            key |= {label: palette.expert_colour(k) for k, label in enumerate(model.expert_labels)}
            if (truth := true_gate(model.record)) is not None:
                self._gate.update(truth=truth[days])
                self._gate.line("truth", palette.TRUE_GATE, line_dash="dashed")
                key["True gate (dashed)"] = palette.TRUE_GATE
            figures.append(self._gate.figure)
        lead = "The band tightens as the fit learns." + " Below it, the chance of each expert." * bool(self._gate)
        title = "Flow and gating probabilities" if self._gate else "Flow"
        return card(title, stack(*figures, gap=0), text.key(key), self._wait, lead=lead)

    def _choose(self, *_: object) -> None:
        self._traces.choose(self._groups[self._choice.value])
        if self._snapshot:
            self._draw_traces(self._snapshot)

    def update(self, snapshot: CatchmentSnapshot) -> None:
        self._snapshot = snapshot
        self._draw_traces(snapshot)
        self._tiles.show(_status_tiles(snapshot, self._mixing))

    def _draw_traces(self, snapshot: CatchmentSnapshot) -> None:
        sample, stored = snapshot.sample(600), len(snapshot.history)
        if stored:
            every = 2 ** int(np.log2(max(1, stored // TRACE_POINTS)))
            steps = np.arange(0, stored, every) * snapshot.stride
            self._traces.update(steps, snapshot.traces(slice(None, None, every)), sample)
            caption = f"{CHAINS_SHOWN} of {snapshot.history.shape[1]} chains, by sweep. The first third is discarded."
        else:
            before = self._particles[-TRACE_POINTS:] if snapshot.populations else []
            self._particles = [*before, sample[:CHAINS_SHOWN].copy()]
            self._traces.update(np.arange(len(self._particles)), np.stack(self._particles, axis=1), sample)
            caption = "Trial values in each frame of the warm-up, narrowing from the prior. The chains start next."
        truth = text.key({"True value (dashed)": palette.TRUTH}) if self._truth else ""
        self._caption.show(text.note(caption), truth)

    def tick(self) -> None:
        snapshot, began = self._snapshot, time.monotonic()
        if not snapshot or not snapshot.populations or snapshot is self._previewed or began < self._preview_at:
            return
        if not self._previewed:
            self._wait.show(text.note("Preparing the band…"))
        self._previewed, self._preview_at = snapshot, np.inf

        def show(preview: Preview) -> None:
            now = time.monotonic()
            self._preview_at, self._mixing = now + min(PREVIEW_REST * (now - began), 3.0), preview.mixing
            self._wait.show()
            self._band.update(**{name: self._unit.factor * values for name, values in preview.band.items()})
            if self._gate and preview.gate is not None:
                self._gate.show(preview.gate)
            self._tiles.show(_status_tiles(self._snapshot or snapshot, self._mixing))

        in_background(
            lambda: Preview.of(snapshot, self._days), show, lambda why: self._wait.show(text.notice(why, "error"))
        )

    def __panel__(self) -> Any:
        return self._view
