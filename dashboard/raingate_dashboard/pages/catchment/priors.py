"""A text box for each parameter's prior, generated from the model's parameter tables."""

from collections.abc import Callable
from functools import partial
from itertools import groupby
from typing import Any

import panel as pn
import panel_material_ui as pmui

from raingate.catchment import CatchmentModel
from raingate.experts import PRIOR_FORMS, ModelParameter
from raingate_dashboard.plots.posterior import owner_heading
from raingate_dashboard.ui import text
from raingate_dashboard.ui.layout import card, grid, stack
from raingate_dashboard.workspace import Workspace


class PriorEditor(pn.viewable.Viewer):
    """Its boxes are made only once it is on show."""

    def __init__(self, workspace: Workspace, change: Callable[..., None]) -> None:
        super().__init__()
        self._workspace, self._change = workspace, change
        self._model: CatchmentModel | None = None
        self._boxes: dict[ModelParameter, Any] = {}
        self._cards = stack()
        self._on_show = False

    def show(self, model: CatchmentModel) -> None:
        before, self._model = self._model, model
        if not self._on_show:
            return
        if before and self._boxes and _layout(before) == _layout(model):
            for box, unknown in zip(self._boxes.values(), model.parameters, strict=True):
                box.value = box.value or str(unknown.prior)
            return
        self._boxes = {unknown: self._box(unknown) for unknown in model.parameters}
        self._cards.objects = [
            card(owner_heading(model, owner), grid(*(self._boxes[unknown] for unknown in group), least=250, fill=False))
            for owner, group in groupby(model.parameters, lambda unknown: unknown.owner)
        ]

    def _box(self, unknown: ModelParameter) -> Any:
        parameter = unknown.parameter
        box = pmui.TextInput(
            label=f"{parameter.name} ({parameter.unit})" if parameter.unit else parameter.name,
            value=str(unknown.prior),
            helper_text=parameter.meaning,
            size="small",
            sizing_mode="stretch_width",
            margin=(4, 0, 0, 0),
        )
        box.param.watch(partial(self._edit, unknown.name), "value")
        return box

    def _edit(self, name: str, event: Any) -> None:
        priors = self._workspace.options.get("priors", {}) | {name: event.new.strip()}
        self._change(priors={name: prior for name, prior in priors.items() if prior})

    def __panel__(self) -> Any:
        self._on_show = True
        if self._model:
            self.show(self._model)
        lead = f"Write {PRIOR_FORMS}. A number fixes the parameter, and an empty box restores the default."
        return stack(text.heading("What is plausible before seeing the flow", lead), self._cards)


def _layout(model: CatchmentModel) -> object:
    return [(unknown.name, unknown.parameter) for unknown in model.parameters]
