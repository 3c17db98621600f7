"""The one page that a read-only link opens. Its analysis is its reader's alone, and is never saved."""

from functools import partial
from typing import Any

import panel as pn
import panel_material_ui as pmui

from raingate.errors import InputError
from raingate.prediction import Timeline
from raingate.risk import money
from raingate.workflows import Trust, trust
from raingate_dashboard.analysis.place import Place
from raingate_dashboard.analysis.saved import Saved
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.jobs.queue import shared_queue
from raingate_dashboard.pages.risk import controls, results
from raingate_dashboard.pages.risk.alternatives import options_card
from raingate_dashboard.pages.risk.simulation import Simulator
from raingate_dashboard.pages.share import loss_arguments
from raingate_dashboard.pages.units import unit_controls
from raingate_dashboard.plots.bands import bands, quantiles
from raingate_dashboard.report import report
from raingate_dashboard.shell import Browser, frame, keep_refreshed
from raingate_dashboard.summaries import plain
from raingate_dashboard.ui import link, text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import Text, beside, card, grid, plot, stack
from raingate_dashboard.ui.transfer import download
from raingate_dashboard.ui.views import live_text, on_change, rebuilt

_GONE = "This link no longer opens anything. It may have been withdrawn, or cut short. Ask the sender for a new one."
_BAND_LEAD = (
    "Nine in ten of the real values, the dots, should lie inside the pale band, and half inside the darker one."
)


def _job(token: str) -> Job:
    if not (job := shared_queue().store.find_shared(token)):
        raise InputError(_GONE)
    if not job.has_run:
        raise InputError("This analysis has no result yet. Try again later.")
    return job


def _open(token: str, settings: str, options: str) -> tuple[Place, Trust]:
    run = _job(token).load_run()
    place = Place(Saved(), "", run)
    if carried := link.carried(settings):
        place.risk.take(carried, link.carried(options), run.record.area)
        place.param.update(unit=place.risk.level_unit or run.prediction.unit, area=place.risk.catchment_area or "")
    quantiles(run.prediction)
    return place, trust(run)


def _reply(simulator: Simulator) -> str:
    """For a layout in which the results are out of sight of the controls."""
    if not simulator.latest:
        return text.notice(simulator.fault, "warning") if simulator.fault else text.notice("Simulating…")
    assessment = simulator.latest.assessment
    amount = money(assessment.expected_annual, assessment.settings.currency)
    return text.notice(f"With these figures, the expected loss is {amount} a year.")


def _draw(token: str, opened: tuple[Place, Trust]) -> Any:
    place, found = opened
    run = place.run
    name = _job(token).about.name
    simulator = Simulator(place)
    losses = []
    if Timeline.of(run.prediction.index).dated:
        place.risk.begin(run, place.shown)
        invitation = text.heading("Try your own figures", "The answers change for you alone. Nothing is saved.")
        losses = [
            results.headline(simulator),
            beside(invitation, *unit_controls(place)),
            grid(controls.harm_card(place, simulator), controls.cost_card(place, simulator), least=300),
            live_text(lambda: _reply(simulator)),
            options_card(simulator),
            results.figures_view(simulator),
        ]

    def make_report() -> bytes:
        _job(token)
        return report(run, title=name, unit=place.shown, **loss_arguments(place)).encode()

    def verdict() -> str:
        return plain.trust_notice(found.given(simulator.finished.assessment if simulator.finished else None))

    title = text.title(name, "A read-only brief. Its figures are chances, not a forecast.")
    ranges = rebuilt(lambda: place.shown, lambda: plot(bands(run.prediction, place.shown, height=280, drag="")))
    return stack(
        beside(title, download("Full report", f"{name} report", ".html", make_report, size="medium")),
        rebuilt(lambda: simulator.finished, verdict),
        *losses,
        card("The model beside what happened", ranges, lead=_BAND_LEAD),
        card("Assumptions and limits", Text(*map(text.paragraph, (*plain.provenance(run), *plain.LIMITS)))),
    )


def brief_page(token: str, settings: str, options: str) -> pmui.Page:
    loaded: list[bool] = []

    def state() -> object:
        return bool(loaded), shared_queue().store.find_shared(token)  # once it is withdrawn, the page goes too

    def content() -> Any:
        return (
            Deferred(partial(_open, token, settings, options), partial(_draw, token), "Opening the brief…")
            if loaded
            else None
        )

    def follow_device() -> None:
        page.dark_theme = browser.device_dark

    def begin() -> None:
        loaded.append(True)
        keep_refreshed(page)

    page = frame(rebuilt(state, content), main_width=1100)
    browser = Browser()
    page.header = [on_change(browser, lambda: browser.device_dark, follow_device)]
    pn.state.onload(begin)
    return page
