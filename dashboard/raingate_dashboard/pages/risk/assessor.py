"""Controls, simulation and results wired together, for the Risk page and the stakeholders' brief to lay out."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import raingate
from raingate.data.sources import Upload
from raingate.errors import InputError
from raingate.risk.hazard import find_threshold
from raingate.risk.results import Assessment
from raingate.risk.wording import money
from raingate.runs.run import Run
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.pages.risk.alternatives import Alternatives
from raingate_dashboard.pages.risk.controls import Controls
from raingate_dashboard.pages.risk.results import Results
from raingate_dashboard.pages.risk.simulation import Outcome, Simulator
from raingate_dashboard.ui import text
from raingate_dashboard.ui.plain import example_notice


class Assessor:
    """``start`` holds loss options to begin with, and ``finished`` hears each complete answer."""

    def __init__(
        self,
        run: Run,
        stations: Sequence[Job] = (),
        start: Mapping[str, Any] | None = None,
        finished: Callable[[Assessment], object] = lambda _: None,
    ) -> None:
        self._finished = finished
        self.latest: Assessment | None = None
        self.run, self.controls, self.results = run, Controls(run, self._restart, stations), Results()
        self._simulator = Simulator(run, self._show, self._fail)
        self.alternatives, self.example = Alternatives(run, self._simulator), text.Text()
        self.reply = text.Text()  # for a layout in which the results are out of sight of the controls
        self.controls.restore(start or {})
        self._restart()

    def report_arguments(self) -> dict[str, Any]:
        """What makes `report` repeat the answers on show. Slow if an option has files."""
        request = self.controls.request()
        rain, options = request.rain.load_run() if request.rain else None, {}
        reading = {"daily": False} if (rain or self.run).settings.kind == "station" else {}
        for name, option in self.alternatives.added.copy().items():
            files = [Upload(*file) for file in option.files]
            options[name] = option.changes(find_threshold(self.run.prediction, request.settings))
            options[name] |= {"cost": option.cost} | ({"record": raingate.read(files, **reading)} if files else {})
        return {"risk": request.settings.to_dict(), "rain": rain, "options": options}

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
            self.example.show(example_notice(self.run, outcome.assessment.settings))
        if outcome.assessment.finished:
            self.latest = outcome.assessment
            self.alternatives.set_baseline(outcome)
            self._finished(outcome.assessment)
