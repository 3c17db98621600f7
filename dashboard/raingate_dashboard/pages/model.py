"""The Model page's frame: what to predict, the seed and the Run button. Each kind draws its own choices."""

from functools import partial
from typing import Any

from raingate.data import Record
from raingate.errors import InputError
from raingate_dashboard.pages import section
from raingate_dashboard.pages.data import target_choice
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.fields import box, slot
from raingate_dashboard.ui.layout import beside, button, stack
from raingate_dashboard.ui.views import rebuilt
from raingate_dashboard.workspace import Workspace


def _draw(workspace: Workspace, record: Record) -> Any:
    analysis = workspace.analysis

    def form() -> Any:
        return section("station" if analysis.target_in(record) else "catchment", "model").view(analysis, record)

    name = box(slot(analysis, "title"), label="Name this run", sizing_mode=None, width=190)
    seed = box(slot(analysis, "seed", numeric=True), placeholder="0", sizing_mode=None, width=110)
    run = button("Run the fit", workspace.start_fit, icon="play_arrow", size="large")
    lead = f"How to describe {record.name or 'your record'}. The defaults are sound: you can simply press Run."
    top = beside(text.title("Model", lead), target_choice(analysis, record), name, seed, run)
    return stack(top, rebuilt(lambda: analysis.target_in(record), form))


def view(workspace: Workspace) -> Any:
    def read() -> Record:
        try:
            return workspace.analysis.record()
        except InputError as error:
            raise InputError(f"Put this right on the Data page first. {error}") from None

    return Deferred(read, partial(_draw, workspace), "Looking at the record…")
