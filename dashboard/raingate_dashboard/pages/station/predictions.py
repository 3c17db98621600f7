"""A station's own tabs of the Predictions page."""

from collections.abc import Callable
from typing import Any

from raingate.station import StationRun
from raingate_dashboard.pages import scenarios
from raingate_dashboard.pages.station.baselines import baselines_view
from raingate_dashboard.pages.station.extremes import Extremes
from raingate_dashboard.pages.station.responses import responses_view
from raingate_dashboard.workspace import Workspace


def _of_run(build: Callable[[StationRun], Any]) -> Callable[[Workspace], Any]:
    def view(workspace: Workspace) -> Any:
        assert isinstance(workspace.run, StationRun)
        return build(workspace.run)

    return view


TABS = {
    "Predictors": _of_run(responses_view),
    "Density and exceedance": _of_run(Extremes),
    "Baselines": _of_run(baselines_view),
    "New predictors": scenarios.view,
}
