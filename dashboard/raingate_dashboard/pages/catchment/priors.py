"""A box for each parameter's prior, generated from the model's parameter tables."""

from itertools import groupby
from typing import Any

from raingate.catchment import CatchmentModel
from raingate.data import Record, with_unit
from raingate.experts import PRIOR_FORMS, ModelParameter
from raingate_dashboard.analysis.node import Form
from raingate_dashboard.analysis.tree import Analysis
from raingate_dashboard.plots.posterior import owner_heading
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.fields import Slot, box
from raingate_dashboard.ui.layout import card, grid, stack


def _box(form: Form, entry: ModelParameter) -> Any:
    """A prior given for a bare name, such as x1, serves every expert that has not been given its own."""

    def prior() -> str:
        priors = form.priors or {}
        return priors.get(entry.name, priors.get(entry.parameter.name, str(entry.prior)))

    def change(typed: str) -> None:
        form.priors = (form.priors or {}) | {entry.name: typed}

    where = Slot(prior, change, with_unit(entry.parameter.name, entry.parameter.unit))
    return box(where, placeholder=str(entry.prior), helper_text=entry.parameter.meaning)


def priors_view(analysis: Analysis, record: Record) -> Any:
    def usual_model() -> CatchmentModel:
        return CatchmentModel(record, analysis.catchment_settings(record).replace(priors={}))

    def draw(model: CatchmentModel) -> Any:
        cards = []
        for owner, group in groupby(model.parameters, lambda entry: entry.owner):
            boxes = [_box(analysis.catchment, entry) for entry in group]
            cards.append(card(owner_heading(model, owner), grid(*boxes, least=250, fill=False)))
        return stack(*cards)

    lead = f"Write {PRIOR_FORMS}. A number fixes the parameter, and an empty box takes the default."
    return stack(text.heading("What is plausible before seeing the flow", lead), Deferred(usual_model, draw))
