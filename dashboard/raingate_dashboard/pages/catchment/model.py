"""Choosing a catchment model."""

from functools import partial
from typing import Any

from raingate.catchment import (
    AUTOCORRELATIONS,
    ERROR_MODELS,
    MAX_EXPERTS,
    PREDICTORS,
    RECOMMENDED_EXPERTS,
    SAMPLERS,
    USUAL_GATE,
    CatchmentModel,
    gate,
)
from raingate.data import Record
from raingate.experts import all_experts
from raingate_dashboard.analysis.node import Form
from raingate_dashboard.analysis.tree import Analysis
from raingate_dashboard.labels import LABELS
from raingate_dashboard.pages.catchment.priors import priors_view
from raingate_dashboard.plots import palette
from raingate_dashboard.ui import text
from raingate_dashboard.ui.fields import Slot, box, buttons, choice, several, slot, switch, tabs
from raingate_dashboard.ui.layout import beside, card, grid, stack
from raingate_dashboard.ui.views import derived, live_text, only_when, rebuilt

PERSISTENCE = {"Allow for it (recommended)": "scaled", "Ignore it": "none", "Fit it: AR(1)": "ar1"}
SAMPLER_TITLES = {
    "adaptive": "Adaptive, with jumps (recommended)",
    "haario": "Adaptive Metropolis alone",
    "block": "Fixed block random walk",
    "one-at-a-time": "One parameter at a time",
}
_RAIN_ERRORS = {"Rain is exact": "none", "Infer its error": "infer"}
_RAIN_ERRORS |= {f"About ±{spread:.0%}": str(spread) for spread in (0.1, 0.2, 0.3, 0.5)}


def _model(analysis: Analysis, record: Record) -> CatchmentModel:
    return CatchmentModel(record, analysis.catchment_settings(record))


def _names(form: Form) -> list[str]:
    return form.experts or list(RECOMMENDED_EXPERTS)


def _expert(form: Form, position: int) -> Any:
    experts = all_experts()

    def name() -> str:
        return _names(form)[min(position, len(_names(form)) - 1)]

    def swap(new: str) -> None:
        form.experts = [new if place == position else old for place, old in enumerate(_names(form))]

    def about() -> str:
        expert = experts.get(name())
        return text.note(expert.description) + text.formulas(expert.equations) if expert else ""

    menu = choice(Slot(name, swap, f"Expert {position + 1}"), {expert.title: key for key, expert in experts.items()})
    edge = {"border-top": f"4px solid {palette.expert_colour(position)}", "padding-top": "12px"}
    return stack(menu, live_text(about), gap=8, styles=edge)


def _structure(form: Form, record: Record) -> Any:
    def count() -> int:
        return len(_names(form))

    def recount(number: int) -> None:
        form.experts = (_names(form) + _names(form)[-1:] * MAX_EXPERTS)[:number]

    def likelihood() -> str:
        return form.likelihood or ("boxcox" if form.experts else "two-stage")

    def about_errors() -> str:
        errors = ERROR_MODELS[likelihood()]
        return text.note(errors.description) + text.formulas(errors.equations)

    lead = "An expert is a simple runoff model. With several, a gate learns which one to believe on each day."
    counts = buttons(Slot(count, recount), {text.counted(n, "expert"): n for n in range(1, MAX_EXPERTS + 1)})
    columns = rebuilt(count, lambda: grid(*(_expert(form, position) for position in range(count())), least=270))
    errors = card(
        "Errors",
        choice(
            slot(form, "likelihood")._replace(get=likelihood), {one.title: name for name, one in ERROR_MODELS.items()}
        ),
        live_text(about_errors),
        choice(slot(form, "autocorrelation"), PERSISTENCE),
        live_text(lambda: text.note(AUTOCORRELATIONS[form.autocorrelation or "scaled"])),
        lead="How observed flow scatters about a model's flow. This sets the error bars.",
    )
    own = {f"Column: {name}": name for name, column in record.columns.items() if column.role != "flow"}
    seen = Slot(lambda: form.gate or None, lambda names: form.param.update(gate=names or ["none"]), LABELS["gate"])
    gating = card(
        "Gate",
        several(seen, {title: name for name, title in PREDICTORS.items()} | own, USUAL_GATE),
        only_when(lambda: count() > 2, switch(slot(form, "hierarchy"))),
        text.formulas(gate.EQUATIONS),
        lead="It shares each day among the experts, without seeing observed flow.",
    )
    return stack(
        card("", beside(text.heading("Experts", lead), counts), columns),
        grid(errors, only_when(lambda: count() > 1, gating)),
    )


def _further(form: Form) -> Any:
    spreads = _RAIN_ERRORS | (
        {} if form.rain_error in (None, *_RAIN_ERRORS.values()) else {form.rain_error: form.rain_error}
    )
    return grid(
        card(
            "Uncertain rain",
            choice(slot(form, "rain_error"), spreads),
            lead="Gauges misjudge storms. Each storm can get a random multiplier, which is carried into the bands.",
        ),
        card(
            "Snow, warm-up and low flow",
            choice(slot(form, "snow"), {"Where temperature shows a need": None, "On": True, "Off": False}),
            box(slot(form, "warm_up")),
            box(slot(form, "offset"), placeholder="1% of the mean flow"),
        ),
        card(
            "Sampler",
            choice(slot(form, "sampler"), {SAMPLER_TITLES[name]: name for name in SAMPLERS}),
            live_text(lambda: text.note(SAMPLERS[form.sampler or "adaptive"])),
            box(slot(form, "budget")),
            lead="The fit ends when it has converged, or when its budget is spent.",
        ),
        card(
            "Topographic index",
            box(slot(form, "histogram"), rows=4),
            lead="Used by TOPMODEL experts only. Left empty, a gamma distribution is assumed.",
        ),
    )


def view(analysis: Analysis, record: Record) -> Any:
    def summary(model: CatchmentModel) -> str:
        return text.notice(f"{model.title}: {text.counted(len(model.free), 'parameter')} to fit.")

    sections = {
        "Experts and errors": partial(_structure, analysis.catchment, record),
        "Priors": partial(priors_view, analysis, record),
        "Inputs and sampler": partial(_further, analysis.catchment),
    }
    standing = derived(analysis.fit_state, partial(_model, analysis, record), summary, "Checking the model…")
    return stack(standing, tabs(slot(analysis, "model_tab"), sections), gap=6)
