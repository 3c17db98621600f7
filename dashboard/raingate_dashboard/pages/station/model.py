"""Choosing a station model: from what to predict, and with which form of distribution."""

from typing import Any

from raingate.data import Record
from raingate.station import LIKELIHOODS, STACKED, UNCERTAINTIES, Problem
from raingate_dashboard.analysis.tree import Analysis
from raingate_dashboard.labels import with_labels
from raingate_dashboard.ui import text
from raingate_dashboard.ui.fields import box, choice, several, slot, switch
from raingate_dashboard.ui.layout import Text, card, grid, stack
from raingate_dashboard.ui.views import derived, live_text, only_when

_UNCERTAINTY_TITLES = {"Ensemble (recommended)": "ensemble", "Ensemble, then MCMC": "mcmc", "One network": "none"}
_STACKED = "Three forms that suit the target are trained, and weighed by how well they predict rows they have not seen."


def _plan(problem: Problem) -> Any:
    forms = ", ".join(form.likelihood.title for form in problem.forms)
    inputs = text.counted(len(problem.features), "input")
    plan = f"{forms}: predicts {problem.settings.target} from {inputs}, on {len(problem.values):,} rows."
    return Text(text.notice(plan), *(text.notice(with_labels(note), "warning") for note in problem.notes))


def view(analysis: Analysis, record: Record) -> Any:
    form = analysis.station
    target = analysis.target_in(record)

    def problem() -> Problem:
        return Problem.of(record, analysis.station_settings(record, target))

    def about_likelihood() -> str:
        chosen = LIKELIHOODS.get(form.likelihood)
        return text.note(f"{chosen.description}." if chosen else _STACKED)

    others = [name for name in record.frame if name != analysis.target_in(record)]
    inputs = card(
        "Predictors",
        several(slot(form, "predictors"), dict(zip(others, others, strict=True)), others),
        choice(slot(form, "season"), {"Where the record covers two cycles": None, "On": True, "Off": False}),
        *(box(slot(form, name), placeholder="As in 1, 2, 7") for name in ("lags", "rolling", "target_lags")),
        switch(slot(form, "straddle")),
        lead="Offer every predictor that will be known when you predict. Those that do not help are pruned.",
    )
    titles = {"Let the data choose (recommended)": STACKED} | {one.title: name for name, one in LIKELIHOODS.items()}
    distribution = card(
        "Distribution",
        choice(slot(form, "likelihood"), titles),
        live_text(about_likelihood),
        only_when(lambda: form.likelihood == "mixture", box(slot(form, "components"))),
        lead="The network predicts a whole distribution for each row. This is its form.",
    )
    networks = card(
        "Networks",
        choice(slot(form, "uncertainty"), _UNCERTAINTY_TITLES),
        live_text(lambda: text.note(f"{UNCERTAINTIES[form.uncertainty or 'ensemble']}.")),
        grid(box(slot(form, "hidden_units")), box(slot(form, "restarts"), placeholder="Automatic"), least=150),
        only_when(lambda: form.uncertainty != "none", switch(slot(form, "calibrate"))),
    )
    plan = derived(analysis.fit_state, problem, _plan, "Checking the predictors…")
    return stack(grid(inputs, stack(distribution, networks)), plan)
