"""The Risk page: say what does harm and what it costs, and watch the distribution of losses fill in."""

from typing import Any

import panel as pn

from raingate.errors import InputError
from raingate_dashboard.pages.risk.alternatives import Alternatives
from raingate_dashboard.pages.risk.controls import Controls
from raingate_dashboard.pages.risk.results import Results
from raingate_dashboard.pages.risk.simulation import Outcome, Simulator
from raingate_dashboard.ui import text
from raingate_dashboard.ui.layout import stack
from raingate_dashboard.workspace import Workspace


class RiskPage(pn.viewable.Viewer):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        assert workspace.run is not None
        self._controls, self._results = Controls(workspace, self._restart), Results()
        self._simulator = Simulator(workspace.run, self._show, self._results.fail)
        self._alternatives = Alternatives(workspace.run, self._simulator)
        self._restart()

    def _restart(self) -> None:
        self._alternatives.set_baseline(None)
        try:
            request = self._controls.request()
        except InputError as error:
            self._simulator.cancel()
            self._results.fail(str(error))
        else:
            if not self._simulator.is_ready_for(request):  # otherwise the first answer comes as soon as a notice would
                self._results.wait("Preparing the generator…")
            self._simulator.start(request)

    def _show(self, outcome: Outcome) -> None:
        self._controls.reflect(outcome)
        self._results.show(outcome)
        if outcome.assessment.finished:
            self._alternatives.set_baseline(outcome)

    def __panel__(self) -> Any:
        lead = "Say what does harm and what it costs. The fitted model then replays the period many thousands of times."
        columns = stack(
            stack(self._controls, styles={"flex": "1 1 280px"}),
            stack(self._results, self._alternatives, styles={"flex": "100 1 560px"}),
            styles={"flex-flow": "row wrap", "align-items": "flex-start"},
        )
        return stack(text.title("Risk", lead), columns)


def view(workspace: Workspace) -> RiskPage:
    return RiskPage(workspace)
