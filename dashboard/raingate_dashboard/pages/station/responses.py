"""The Predictors tab: which survived pruning, and how the prediction responds to each."""

from functools import partial
from typing import Any

import pandas as pd

from raingate.station import StationRun, explain as explaining
from raingate_dashboard.analysis.place import Place
from raingate_dashboard.plots import station
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.fields import choice, slot
from raingate_dashboard.ui.layout import card, grid, plot
from raingate_dashboard.ui.transfer import table_downloads
from raingate_dashboard.ui.views import derived
from raingate_dashboard.workspace import Workspace

_MOST_BARS = 24


def station_of(workspace: Workspace) -> StationRun:
    assert isinstance(workspace.run, StationRun)
    return workspace.run


def _draw(run: StationRun, place: Place, survival: pd.DataFrame) -> Any:
    pruned = ", ".join(survival.index[survival["survived"] == 0])
    ranking = card(
        "Which predictors survived",
        plot(station.importance(survival.head(_MOST_BARS))),
        text.note(f"Pruned from every network: {pruned}." if pruned else "No predictor was pruned from every network."),
        table_downloads("predictors", lambda: survival),
        lead="A longer bar matters more. Beside each name is the share of networks in which it survived pruning.",
    )

    def name() -> str:
        return place.predictor if place.predictor in survival.index else survival.index[0]

    def draw(table: pd.DataFrame) -> Any:
        return plot(station.response(run, table))

    curve = derived(name, lambda: explaining.response(run, name()), draw, "Tracing the response…")
    lead = "The prediction as one predictor changes."
    if len(survival) == 1:
        return card("Response curve", curve, lead=lead)
    menu = choice(slot(place, "predictor")._replace(label="Predictor"), {name: name for name in survival.index})
    return grid(
        ranking, card("Response curve", menu, curve, lead=f"{lead} The others stay at their medians."), least=460
    )


def view(workspace: Workspace) -> Any:
    run = station_of(workspace)
    return Deferred(partial(explaining.survival, run), partial(_draw, run, workspace.place), "Weighing the predictors…")
