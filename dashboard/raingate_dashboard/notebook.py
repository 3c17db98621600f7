"""The dashboard's figures and tables in a notebook: ``.plot``, HTML reprs, and a fit's live traces."""

import time
from collections.abc import Sequence
from functools import cache
from typing import Any

import holoviews as hv
import numpy as np
from markupsafe import Markup

from raingate import Fit, Run
from raingate.catchment import CatchmentRun, CatchmentSnapshot
from raingate.data import FITTING, HELD_OUT
from raingate.display import in_notebook
from raingate.risk import Assessment, wording
from raingate.station import StationRun, StationSnapshot, explain
from raingate.workflows import Comparison, trust
from raingate_dashboard.plots import bands, calibration, gating, palette, posterior, risk, station
from raingate_dashboard.plots.house import Figure, arranged
from raingate_dashboard.plots.units import Unit, own_unit
from raingate_dashboard.summaries import comparison, plain
from raingate_dashboard.summaries.predictions import score_tiles, scores_note
from raingate_dashboard.summaries.risk import summary_tiles
from raingate_dashboard.ui import text
from raingate_dashboard.ui.theme import TEXT_CSS

_SECONDS_BETWEEN_FRAMES = 0.5
_MOST_TRACES = 8
_TRACE_POINTS = 120
_COLOURS = "--mui-palette-divider:#8884;--mui-palette-success-main:#2e7d32;--mui-palette-warning-main:#c75b00;"
_COLOURS += "--mui-palette-error-main:#b3261e;--mui-palette-info-main:#0288d1;--mui-palette-primary-main:#2f8ad0"


class RunPlots:
    """``unit`` is a unit of flow, such as "m3/s". By default it is that of the run's file."""

    def __init__(self, run: Any) -> None:
        self._run = run

    def _unit(self, unit: str | None) -> Unit:
        return Unit.of(self._run.prediction, unit or own_unit(self._run))

    def bands(self, unit: str | None = None, log: bool = False) -> Figure:
        """The predictive bands beside the observations."""
        rain = self._run.record.values("precip") if self._run.prediction.is_flow else None
        return bands.bands(self._run.prediction, self._unit(unit), log=log, rain=rain)

    def checks(self, unit: str | None = None) -> Figure:
        """Six checks of the error bars, on the held-out period if there is one."""
        prediction = self._run.prediction.during(HELD_OUT if self._run.test_scores else FITTING)
        found = calibration.checks(calibration.check_tables(prediction), self._unit(unit), prediction.step)
        return arranged([check.figure.opts(title=check.title) for check in found], 2)


class CatchmentPlots(RunPlots):
    def traces(self, names: Sequence[str] | None = None) -> Figure:
        """A few chains of these parameters, or of all."""
        return posterior.traces(self._run, names or list(self._run.posterior))

    def gate(self, unit: str | None = None) -> Figure:
        """Each expert's hydrograph, above the gate or a single expert's stores."""
        return gating.experts(self._run, self._unit(unit))

    def pairs(self, names: Sequence[str] | None = None, unit: str | None = None) -> Figure:
        """Pairs of parameters. Brush some draws to see their hydrographs."""
        panels, flows = posterior.pairs(
            self._run, names or posterior.most_entangled(self._run.posterior), self._unit(unit)
        )
        return arranged([*panels, flows], 2)

    def residuals(self, unit: str | None = None) -> Figure:
        """The hydrograph. Brush some days to see their residuals and gate."""
        return arranged(gating.brushed_days(self._run, self._unit(unit)))


class StationPlots(RunPlots):
    def traces(self) -> Figure:
        """How each likelihood's networks were pruned."""
        used = self._run.model.used
        return arranged(station.pruning(self._run.histories[one.form.name][:, 1], one.weight_counts[0]) for one in used)

    def importance(self) -> Figure:
        """How much each predictor matters."""
        return station.importance(explain.survival(self._run))

    def response(self, predictor: str) -> Figure:
        """The band as one predictor changes."""
        return station.response(self._run, explain.response(self._run, predictor))


class LossPlots:
    def __init__(self, losses: Assessment) -> None:
        self._losses = losses

    def histogram(self, yearly: bool = False) -> Figure:
        """Simulated losses over the whole period, or in single years."""
        return risk.histogram(self._losses, yearly)

    def exceedance(self) -> Figure:
        """Loss against return period."""
        return risk.exceedance(self._losses)

    def curve(self) -> Figure:
        """What one event costs."""
        return risk.loss_curve(self._losses)

    def events(self) -> Figure:
        """The hazard through time."""
        return risk.events(self._losses)


@cache
def _load_scripts() -> None:
    if in_notebook():
        hv.extension("bokeh", inline=True, logo=False)


def plots_of(result: Any) -> Any:
    _load_scripts()
    return {CatchmentRun: CatchmentPlots, StationRun: StationPlots, Assessment: LossPlots}[type(result)](result)


def _styled(*pieces: str) -> Markup:
    """The pages' styles, kept to this one output."""
    page = Markup("<div class='raingate' style='{}'><style>.raingate{{{}}}</style>{}</div>")
    return page.format(_COLOURS, Markup(TEXT_CSS), Markup().join(pieces))


def html_of(result: Any) -> Markup:
    if isinstance(result, Run):
        scores = result.test_scores or result.prediction.scores()
        tiles = score_tiles(scores, Unit.of(result.prediction, own_unit(result)))
        heading = text.heading(f"{result.record.name or 'Run'}: {result.title}", result.verdict)
        return _styled(heading, plain.trust_notice(trust(result)), text.note(scores_note(result, scores)), tiles)
    if isinstance(result, Comparison):
        return _styled(comparison.headline(result), comparison.ranking_table(comparison.ranked_rows(result)))
    periods = text.table(wording.return_period_table(result))
    return _styled(summary_tiles(result), *map(text.paragraph, wording.headlines(result)), periods)


def _sketch(name: str, lines: Any) -> Markup:
    """(lines, steps) values as a small SVG figure, which a notebook can replace without running any script."""
    lines = lines[:, :: lines.shape[1] // _TRACE_POINTS + 1]
    low, high = np.nanmin(lines), np.nanmax(lines)
    x = np.linspace(0, 220, lines.shape[1])
    paths = ""
    for k, line in enumerate(58 - 56 * (lines - low) / (high - low or 1)):
        points = " ".join(f"{across:.0f},{down:.1f}" for across, down in zip(x, line, strict=True))
        paths += f"<polyline points='{points}' fill='none' stroke='{palette.chain_colour(k)}'/>"
    figure = Markup(
        "<span style='display:inline-block;margin:0 16px 8px 0'>{}<svg width='220' height='60'>{}</svg></span>"
    )
    return figure.format(text.note(f"{name}: {text.number(low)} to {text.number(high)}"), Markup(paths))


def _traces(snapshot: Any) -> dict[str, Any]:
    if isinstance(snapshot, StationSnapshot):
        return {f"Loss, {name}": history[:, 0].T for name, history in snapshot.histories.items() if len(history)}
    if isinstance(snapshot, CatchmentSnapshot) and len(snapshot.history):
        chains = snapshot.traces(slice(None, None, len(snapshot.history) // _TRACE_POINTS + 1))[:4]
        return {posterior.label(entry): chains[:, :, k] for k, entry in enumerate(snapshot.model.free[:_MOST_TRACES])}
    return {}


class LiveTraces:
    """One output cell, redrawn as a fit goes on."""

    def __init__(self) -> None:
        from IPython.display import display

        self._output = display({"text/plain": "Starting…"}, raw=True, display_id=True)
        self._shown_at = 0.0

    def show(self, fit: Fit) -> None:
        if fit.done or time.monotonic() > self._shown_at + _SECONDS_BETWEEN_FRAMES:
            self._shown_at = time.monotonic()
            snapshot = fit.snapshot()
            standing = (
                "" if fit.done else text.heading(snapshot.phase, snapshot.message) + text.progress(snapshot.progress)
            )
            sketches = (_sketch(name, lines) for name, lines in _traces(snapshot).items())
            self._output.update({"text/html": str(_styled(standing, *sketches))}, raw=True)
