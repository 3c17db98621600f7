"""Controls, simulation and results wired together, for the Risk page and the stakeholders' brief to lay out."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from raingate.errors import InputError
from raingate.prediction import Scenario
from raingate.risk import Assessment, money
from raingate.runs import Run
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.pages.risk.alternatives import Alternative, Alternatives
from raingate_dashboard.pages.risk.controls import Controls
from raingate_dashboard.pages.risk.results import Results
from raingate_dashboard.pages.risk.simulation import Outcome, Simulator
from raingate_dashboard.summaries.plain import example_notice
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import after_drawing
from raingate_dashboard.ui.layout import Text, stack


class Assessor:
    """``start`` holds loss options to begin with, and ``options`` a link's. ``finished`` hears each complete answer."""

    def __init__(
        self,
        run: Run,
        stations: Sequence[Job] = (),
        start: Mapping[str, Any] | None = None,
        finished: Callable[[Assessment], object] = lambda _: None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        self._finished = finished
        self.latest: Assessment | None = None
        self.run, self.controls, self.results = run, Controls(run, self._restart, stations), Results()
        self._simulator = Simulator(run, self._show, self._fail)
        self.alternatives, self.example = Alternatives(run, options or {}), Text()
        self.options_card = stack()  # filled once there is a baseline
        self.reply = Text()  # for a layout in which the results are out of sight of the controls
        self.controls.restore(start or {})
        self._restart()

    def report_arguments(self) -> dict[str, Any]:
        """What makes `report` repeat the answers on show."""
        request, added = self.controls.request(), self.alternatives.added.copy()
        options = {name: option.changes(self.run.prediction, request.settings) for name, option in added.items()}
        rain = request.rain.load_run() if request.rain else None
        return {"risk": request.settings.to_dict(), "rain": rain, "options": options}

    def take_up(self, scenario: Scenario) -> None:
        """Add a scenario from another page, and bring the options to the top."""
        if Alternative(scenario) not in self.alternatives.added.values():
            self.alternatives.add(scenario.name, Alternative(scenario))
        self._offer_options()
        self.options_card.styles = self.options_card.styles | {"order": "-1"}

    def _offer_options(self) -> None:
        if not self.options_card.objects:
            self.options_card.objects = [self.alternatives]

    def _restart(self) -> None:
        self.alternatives.set_baseline(None)
        try:
            request = self.controls.request()
        except InputError as error:
            self._simulator.cancel()
            self._fail(str(error))
        else:
            if not self._simulator.is_ready_for(request):  # otherwise the first answer comes as soon as a notice would
                self.results.wait("Preparing the simulation…")
            self._simulator.start(request)

    def _fail(self, message: str) -> None:
        self.results.fail(message)
        self.reply.show(text.notice(message, "warning"))

    def _show(self, outcome: Outcome) -> None:
        amount = money(outcome.assessment.expected_annual, outcome.assessment.settings.currency)
        self.reply.show(text.notice(f"With these figures, the expected loss is {amount} a year."))
        self.controls.reflect(outcome)
        self.results.show(outcome)
        if outcome.first:
            self.alternatives.reflect(outcome)
            after_drawing(self._offer_options)
            self.example.show(example_notice(self.run, outcome.assessment.settings))
        if outcome.assessment.finished:
            self.latest = outcome.assessment
            self.alternatives.set_baseline(outcome)
            self._finished(outcome.assessment)
