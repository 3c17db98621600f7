"""The Risk page: say what does harm and what it costs, and watch the distribution of losses fill in."""

from functools import partial
from typing import Any

from raingate_dashboard.pages.risk.assessor import Assessor
from raingate_dashboard.ui import text
from raingate_dashboard.ui.layout import Text, button, row, stack
from raingate_dashboard.workspace import Workspace


def view(workspace: Workspace) -> Any:
    assert workspace.run is not None and workspace.job is not None
    stations = [job for job in workspace.jobs if job.has_run and job.about.kind == "station"]
    assessor = workspace.risk = Assessor(workspace.run, stations)
    lead = f"{workspace.job.about.name}: {workspace.run.title}. Say what does harm and what it costs."
    title = Text(text.title("Risk", lead), styles={"flex": "1 1 320px"})
    columns = stack(
        stack(*assessor.controls.cards(), styles={"flex": "1 1 280px"}),
        stack(assessor.example, assessor.results, assessor.options_card, styles={"flex": "100 1 560px"}),
        styles={"flex-flow": "row wrap", "align-items": "flex-start"},
    )
    share = button("Share these results", partial(workspace.go, "share"), icon="share", variant="outlined")
    return stack(row(title, share), columns)
