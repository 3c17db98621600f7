"""The Experts and Residuals tabs: each expert's hydrograph, the gate and the responsibilities."""

from typing import Any

from raingate.catchment import CatchmentRun
from raingate_dashboard.pages.catchment import criticism
from raingate_dashboard.plots import gating
from raingate_dashboard.plots.units import Unit
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import card, grid, plot, stack
from raingate_dashboard.ui.views import derived, later, rebuilt
from raingate_dashboard.workspace import Workspace


def catchment_of(workspace: Workspace) -> CatchmentRun:
    assert isinstance(workspace.run, CatchmentRun)
    return workspace.run


def through_time(run: CatchmentRun, unit: Unit) -> Any:
    lead = "The model's flow, without its errors. Fit two or more experts to see a gate."
    if len(run.model.experts) > 1:
        lead = (
            "Every expert runs every day. The gate is the chance of each before the day's flow is seen, and is what "
            "predicts. Responsibility has seen the flow, so it only tells who turned out right."
        )
    return card("Each expert's hydrograph", plot(gating.experts(run, unit)), lead=lead)


def against_predictors(run: CatchmentRun) -> Any:
    lead = "A dot for each day and expert. Predictors are in standard deviations from their mean."
    return card("What moves the gate", grid(*map(plot, gating.against_predictors(run)), least=320), lead=lead)


def view(workspace: Workspace) -> Any:
    run = catchment_of(workspace)
    place = workspace.place

    def draw(found: criticism.Criticism) -> Any:
        def below() -> Any:
            return stack(criticism.cards(run, found), against_predictors(run) if run.model.terms else "")

        figure = rebuilt(lambda: place.shown, lambda: through_time(run, place.shown))
        return stack(figure, later(below)) if len(run.model.experts) > 1 else figure

    return Deferred(lambda: criticism.work_out(run), draw, "Running the experts…")


def residuals_view(workspace: Workspace) -> Any:
    run = catchment_of(workspace)
    place = workspace.place
    lead = "Drag across the hydrograph to choose days. Their residuals should scatter evenly between −2 and 2."

    def draw(_: object) -> Any:
        above, *below = map(plot, gating.brushed_days(run, place.shown))
        return card("Which days does the model miss?", above, grid(*below), lead=lead)

    return derived(lambda: place.shown, lambda: run.breakdown, draw, "Running the experts…")
