"""The Risk page: say what does harm and what it costs, and see the distribution of losses."""

from functools import partial
from typing import Any

from raingate_dashboard.pages.risk import controls, results
from raingate_dashboard.pages.risk.alternatives import options_card
from raingate_dashboard.pages.risk.simulation import Simulator
from raingate_dashboard.pages.units import unit_controls
from raingate_dashboard.ui import text
from raingate_dashboard.ui.layout import beside, button, stack
from raingate_dashboard.workspace import Workspace


def view(workspace: Workspace) -> Any:
    assert workspace.job is not None
    place = workspace.place
    place.risk.begin(place.run, place.shown)
    simulator = Simulator(place, workspace.queue.store.find)
    questions = [
        controls.harm_card(place, simulator),
        controls.cost_card(place, simulator),
        controls.simulation_card(workspace),
    ]
    answers = [results.headline(simulator), options_card(simulator, workspace), results.figures_view(simulator)]
    columns = stack(
        stack(*questions, styles={"flex": "1 1 280px"}),
        stack(*answers, styles={"flex": "100 1 560px"}),
        styles={"flex-flow": "row wrap", "align-items": "flex-start"},
    )
    lead = f"{workspace.job.about.name}: {place.run.title}. Say what does harm and what it costs."
    share = button("Share these results", partial(workspace.go, "share"), icon="share", variant="outlined")
    return stack(beside(text.title("Risk", lead), *unit_controls(place), share), columns)
