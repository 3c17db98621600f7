"""The Predictions page: scores, bands, checks and downloads for any run, and each kind's own tabs."""

from functools import partial
from typing import Any

import pandas as pd

from raingate.data import FITTING, HELD_OUT
from raingate.errors import InputError
from raingate.workflows import Trust, trust
from raingate_dashboard.pages import section
from raingate_dashboard.pages.units import band_view, unit_controls
from raingate_dashboard.plots.calibration import check_tables, checks
from raingate_dashboard.summaries.predictions import score_tiles, scores_note
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.fields import box, buttons, slot, tabs
from raingate_dashboard.ui.layout import Text, beside, card, grid, plot, row, stack
from raingate_dashboard.ui.transfer import download, table_downloads
from raingate_dashboard.ui.views import derived, later, live_text
from raingate_dashboard.workspace import Workspace

MOST_DRAWS = 200


def _overview(workspace: Workspace) -> Any:
    place = workspace.place
    run = place.run

    def draw(scores: dict[str, float]) -> Any:
        return stack(text.note(scores_note(run, scores)), live_text(lambda: score_tiles(scores, place.shown)), gap=10)

    figure = card("", band_view(place, run.prediction, run.record.values("precip") if run.prediction.is_flow else None))
    return stack(Deferred(lambda: run.test_scores or run.prediction.scores(), draw, "Scoring…"), figure, gap=10)


def _checks(workspace: Workspace) -> Any:
    place = workspace.place
    prediction = place.run.prediction
    periods = ({"Held-out period": HELD_OUT} if HELD_OUT in prediction.period else {}) | {"Fitting period": FITTING}

    def period() -> str:
        return place.checked_period if place.checked_period in periods.values() else next(iter(periods.values()))

    def draw(tables: dict[str, pd.DataFrame]) -> Any:
        first, *others = checks(tables, place.shown, prediction.step)
        cards = [card(title, later(partial(plot, figure), height=260), lead=lead) for title, figure, lead in others]
        return grid(card(first.title, plot(first.figure), lead=first.lead), *cards, least=370)

    return stack(
        beside(text.heading("Can the error bars be believed?"), buttons(slot(place, "checked_period"), periods)),
        derived(lambda: (period(), place.shown), lambda: check_tables(prediction.during(period())), draw, "Checking…"),
    )


def _downloads(workspace: Workspace, name: str) -> Any:
    place = workspace.place
    run = place.run

    def table() -> pd.DataFrame:
        if (draws := place.number("draws") or 0) not in range(MOST_DRAWS + 1):
            raise InputError(f"Ask for a whole number of series, from 0 to {MOST_DRAWS}.")
        return place.shown.table(run.prediction, int(draws))

    draws = box(slot(place, "draws", numeric=True), placeholder="0", sizing_mode=None, width=170)
    predictions = card(
        "Predictions",
        row(draws, table_downloads(f"{name} predictions", table)),
        lead="Each row's observation, mean and 5%, 50% and 95% points, with as many simulated series as you ask for.",
    )
    whole = card(
        "The whole run",
        download("Run file", name, ".nc", run.to_bytes),
        lead="Data, settings and result in one NetCDF file, for Raingate or ArviZ. Figures save from their toolbars.",
    )
    methods = Deferred(run.methods, lambda lines: Text(*map(text.paragraph, lines)))
    return stack(grid(predictions, whole), card("Methods", methods))


def _cautions(found: Trust) -> str | None:
    return None if found.level == "success" else text.notice(" ".join([found.headline, *found.reasons]), "warning")


def view(workspace: Workspace) -> Any:
    run = workspace.place.run
    assert workspace.job is not None
    name = workspace.job.about.name
    builders = {"Bands": _overview, "Checks": _checks, **section(run.settings.kind, "predictions").TABS}
    builders["Download"] = partial(_downloads, name=name)
    return stack(
        beside(text.title("Predictions", f"{name}: {run.title}"), *unit_controls(workspace.place)),
        Deferred(partial(trust, run), _cautions, "Checking the run…"),
        tabs(
            slot(workspace.analysis, "predictions_tab"),
            {tab: partial(build, workspace) for tab, build in builders.items()},
        ),
        gap=10,
    )
