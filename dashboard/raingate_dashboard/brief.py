"""The one page that a read-only link opens. It is given a result and a name, and nothing that could change a run."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import panel as pn
import panel_material_ui as pmui
from bokeh.models import NoOverlap

from raingate.errors import InputError
from raingate.prediction import Timeline
from raingate.risk import Assessment
from raingate.runs import Run
from raingate.workflows import Trust, trust
from raingate_dashboard.jobs.queue import shared_queue
from raingate_dashboard.pages.risk.assessor import Assessor
from raingate_dashboard.plots.bands import BAND_KEY, Bands, band_figures, opening_range
from raingate_dashboard.report import report
from raingate_dashboard.shell import frame
from raingate_dashboard.summaries import plain
from raingate_dashboard.ui import link, text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import Text, card, grid, row, stack
from raingate_dashboard.ui.transfer import download

_GONE = "This link no longer opens anything. It may have been withdrawn, or cut short. Ask the sender for a new one."
_BAND_LEAD = (
    "Nine in ten of the real values, the dots, should lie inside the pale band, and half inside the darker one."
)


class Shared(NamedTuple):
    name: str
    run: Run
    trust: Trust
    settings: Mapping[str, Any]
    options: Mapping[str, Any]


def _open(token: str, settings: str, options: str) -> Shared:
    if not (job := shared_queue().store.find_shared(token)):
        raise InputError(_GONE)
    if not job.has_run:
        raise InputError("This analysis has no result yet. Try again later.")
    run = job.load_run()
    return Shared(job.about.name, run, trust(run), link.carried(settings), link.carried(options))


def _let_fingers_scroll(layout: Any) -> Any:
    """A figure whose drag tool is on takes the swipes that were meant for the page."""
    for pane in layout.select(pn.pane.Bokeh):
        pane.object.toolbar.update(active_drag=None, active_scroll=None)
    return layout


def _bands(bands: Bands) -> Any:
    prediction = bands.prediction
    series = band_figures(bands, opening_range(prediction.index, prediction.period), 280)["linear"]
    series.figure.xaxis.major_label_policy = NoOverlap(min_distance=12)
    return _let_fingers_scroll(
        card("The model beside what happened", text.key(BAND_KEY), series.figure, lead=_BAND_LEAD)
    )


def _draw(shared: Shared) -> Any:
    run, assessor, losses = shared.run, None, []
    verdict = Text(plain.trust_notice(shared.trust))

    def finished(assessment: Assessment) -> None:
        verdict.show(plain.trust_notice(shared.trust.given(assessment)))
        _let_fingers_scroll(results.figures)

    if Timeline.of(run.prediction.index).dated:
        assessor = Assessor(run, (), shared.settings, finished, shared.options)
        harm, cost, _ = assessor.controls.cards()
        invitation = text.heading("Try your own figures", "The answers change for you alone. Nothing is saved.")
        controls = grid(harm, cost, least=300)
        results = assessor.results
        losses = [assessor.example, results.headline, invitation, controls, assessor.reply]
        losses += [assessor.options_card, results.figures]

    def make_report() -> bytes:
        return report(run, title=shared.name, **assessor.report_arguments() if assessor else {}).encode()

    title = text.title(shared.name, "A read-only brief. Its figures are chances, not a forecast.")
    save = download("Full report", f"{shared.name} report", ".html", make_report, size="medium")
    return stack(
        row(Text(title, styles={"flex": "1 1 320px"}), save),
        verdict,
        *losses,
        Deferred(partial(Bands.of, run.prediction), _bands, "Drawing the model's ranges…"),
        card("Assumptions and limits", Text(*map(text.paragraph, (*plain.provenance(run), *plain.LIMITS)))),
    )


def brief_page(token: str, settings: str, options: str) -> pmui.Page:
    content: Deferred[Shared] = Deferred(None, _draw, "Opening the brief…")
    pn.state.onload(lambda: content.run(partial(_open, token, settings, options)))
    return frame(content, main_width=1100)
