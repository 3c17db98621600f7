"""The Experts tab: each expert's hydrograph, the gate and the responsibilities."""

from typing import Any

from raingate.catchment import CatchmentRun, describe, true_gate
from raingate_dashboard.pages.catchment import criticism
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.bands import opening_range
from raingate_dashboard.plots.gating import TRUE_GATE, Shares, expert_key, gate_against
from raingate_dashboard.plots.series import Series, rain_figure, time_figure
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import card, grid, stack
from raingate_dashboard.workspace import Workspace


def through_time(run: CatchmentRun) -> Any:
    model, parts = run.model, run.breakdown
    index, truth = model.forcing.index, true_gate(run.record)
    x_range = opening_range(index, model.periods.labels)
    plot = time_figure(index, "Flow (mm/day)", 260, x_range)
    series = Series(plot, index, observed=model.forcing.flow, **{f"flow{k}": flow for k, flow in enumerate(parts.flow)})
    lines = [series.line(f"flow{k}", palette.expert_colour(k), line_width=1.6) for k in range(len(parts.flow))]
    series.dots("observed")
    series.hover(lines[0], {"Observed": "observed"} | {f"Expert {k + 1}": f"flow{k}" for k in range(len(lines))})
    figures = [rain_figure(index, model.forcing.precip, x_range), plot]
    key = {"Observed": palette.OBSERVED} | expert_key(model.expert_labels)
    if len(lines) > 1:
        figures.append(Shares(index, parts.gate, "Gate", x_range, truth).figure)
        figures.append(Shares(index, parts.responsibility, "Responsibility", x_range).figure)
        key |= {} if truth is None else {"True gate (dashed)": TRUE_GATE}
        lead = (
            "Every expert runs every day. The gate is the chance of each before the day's flow is seen, and is what "
            "predicts. Responsibility has seen the flow, so it only tells who turned out right."
        )
    else:
        lead = "The model's flow, without its errors. Fit two or more experts to see a gate."
        stores = time_figure(index, "Stored (mm)", 170, x_range)
        levels = Series(stores, index, soil=parts.soil[0], routing=parts.routing[0])
        levels.line("soil", palette.BAND)
        levels.line("routing", palette.RAIN, line_dash="dashed")
        figures.append(stores)
        key |= {"Soil stores": palette.BAND, "Routing stores (dashed)": palette.RAIN}
    for upper in figures[:-1]:
        upper.xaxis.visible, upper.min_border_bottom = False, 10
    return card("Each expert's hydrograph", text.key(key), stack(*figures, gap=0), lead=lead)


def against_predictors(run: CatchmentRun) -> Any:
    parts, truth = run.breakdown, true_gate(run.record)
    figures = [
        gate_against(values.to_numpy(), parts.gate, describe(term), truth if term == "rain15" else None)
        for term, values in parts.predictors.items()
    ]
    lead = "A dot for each day and expert. Predictors are in standard deviations from their mean."
    lead += " The dashed line is the true gate." * (truth is not None and "rain15" in parts.predictors)
    return card("What moves the gate", grid(*figures, least=320), lead=lead)


def view(workspace: Workspace) -> Any:
    run = workspace.run
    assert isinstance(run, CatchmentRun)

    def draw(found: criticism.Criticism) -> Any:
        critique = [criticism.cards(run, found)] if len(run.model.experts) > 1 else []
        return stack(through_time(run), *critique, *([against_predictors(run)] if run.model.terms else []))

    return Deferred(lambda: criticism.work_out(run), draw, "Running the experts…")
