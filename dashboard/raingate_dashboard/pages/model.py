"""The Model page's frame: what kind of fit, the seed and the Run button. Each kind draws its own choices."""

from typing import Any

import panel_material_ui as pmui

from raingate_dashboard.jobs.store import MAX_NAME
from raingate_dashboard.pages import section
from raingate_dashboard.ui import text
from raingate_dashboard.ui.layout import Text, button, row, stack
from raingate_dashboard.workspace import Workspace

_KINDS = {"Catchment": "catchment", "Station": "station"}
_SHARED = ("seed", "test_from")  # the options that outlast a change of kind


def view(workspace: Workspace) -> Any:
    record = workspace.record
    assert record is not None
    roles = {column.role for column in record.columns.values()}
    body = stack()

    def show(kind: str) -> None:
        if kind != workspace.kind:
            workspace.options = {name: value for name, value in workspace.options.items() if name in _SHARED}
            workspace.choose(target=record.frame.columns[0] if kind == "station" else None)
        body.objects = [section(kind, "model").view(workspace)]

    first = workspace.kind if "flow" in roles else "station"
    kind = pmui.RadioButtonGroup(options=_KINDS, value=first, size="small", variant="outlined")
    kind.visible = "flow" in roles
    kind.param.watch(lambda event: show(event.new), "value")
    seed = pmui.IntInput(label="Seed", value=workspace.options.get("seed", 0), start=0, size="small", width=120)
    seed.param.watch(lambda event: workspace.choose(seed=event.new), "value")
    name = pmui.TextInput(label="Name this run", value=workspace.run_name, max_length=MAX_NAME, size="small", width=190)
    name.param.watch(lambda event: setattr(workspace, "run_name", event.new), "value")
    show(first)
    lead = f"How to describe {record.name or 'your record'}. The defaults are sound: you can simply press Run."
    title = Text(text.title("Model", lead), styles={"flex": "1 1 320px"})
    run = button("Run the fit", workspace.start_fit, icon="play_arrow", size="large")
    return stack(row(title, kind, name, seed, run), body)
