"""The Risk page's answers: headlines, figures and tables."""

from functools import partial
from typing import Any

from raingate.risk import Assessment, wording
from raingate_dashboard.pages.risk.simulation import Outcome, Simulator
from raingate_dashboard.plots import risk as figures
from raingate_dashboard.summaries.plain import example_notice
from raingate_dashboard.summaries.risk import EXCEEDANCE_LEAD, summary_tiles
from raingate_dashboard.ui import text
from raingate_dashboard.ui.fields import slot, switch
from raingate_dashboard.ui.layout import Text, card, grid, plot, row, stack
from raingate_dashboard.ui.transfer import table_downloads
from raingate_dashboard.ui.views import later, live_text, rebuilt, ticking


def _status(simulator: Simulator) -> str:
    if simulator.fault:
        return text.notice(simulator.fault, "error")
    if not simulator.latest:
        return text.note("Simulating…") + text.progress()
    done = len(simulator.latest.assessment.totals)
    wanted = simulator.latest.assessment.settings.series
    if done == wanted:
        return text.note(f"{done:,} series simulated")
    return text.note(f"Refining: {done:,} of {wanted:,} series") + text.progress(done / wanted)


def _everyday_notice(outcome: Outcome) -> str:
    assessment = outcome.assessment
    passed = assessment.settings.sign * (outcome.levels - assessment.threshold) > 0
    if not (len(passed) and passed.mean() > 0.5):
        return ""
    level = wording.level(assessment, assessment.threshold)
    words = f"The threshold, {level}, is passed {passed.mean():.0%} of the time. Check it against Days and Measure."
    return text.notice(words, "warning")


def headline(simulator: Simulator) -> Any:
    """This part keeps the simulation going."""

    def outcome() -> Outcome | None:
        return simulator.finished or simulator.first

    def draw() -> Any:
        if not (found := outcome()):
            return None
        assessment = found.assessment
        return stack(
            example_notice(simulator.place.run, assessment.settings),
            *(text.notice(doubt, "warning") for doubt in found.source.doubts),
            _everyday_notice(found),
            summary_tiles(assessment),
            card("", Text(*map(text.paragraph, wording.headlines(assessment)))),
        )

    status = live_text(lambda: _status(simulator), styles={"min-height": "32px"})
    return ticking(stack(status, rebuilt(outcome, draw), gap=8), simulator.tick)


def _details(assessment: Assessment) -> Any:
    periods = wording.return_period_table(assessment)
    downloads = row(
        table_downloads("exceedance", lambda: assessment.labelled(assessment.curve), "Curves"),
        table_downloads("events", lambda: assessment.labelled(assessment.events()), "Observed events"),
    )
    costs = card("What one event costs", plot(figures.loss_curve(assessment)))
    events = card("Events in the record", plot(figures.events(assessment)))
    cautions = Text(*map(text.note, wording.cautions(assessment)))
    return stack(
        grid(costs, events, least=380),
        card("Return periods", text.table(periods) if len(periods) else "", cautions, downloads),
    )


def figures_view(simulator: Simulator) -> Any:
    """Drawn for the first answer, and again for the last."""
    place = simulator.place

    def draw() -> Any:
        if not (outcome := simulator.finished or simulator.first):
            return None
        assessment = outcome.assessment

        def bars() -> Any:
            return rebuilt(lambda: place.yearly, lambda: plot(figures.histogram(assessment, place.yearly)))

        histogram = later(bars, 0.05, 340)
        curves = later(lambda: plot(figures.exceedance(assessment)), height=340)
        losses = card("How much could be lost?", histogram)
        often = card("How often?", curves, text.note(EXCEEDANCE_LEAD))
        return stack(
            grid(losses, often, least=380), later(partial(_details, assessment), 1.0) if assessment.finished else ""
        )

    yearly = switch(slot(place, "yearly"), "Show the losses of single years")
    return stack(yearly, rebuilt(lambda: simulator.finished or simulator.first, draw), gap=8)
