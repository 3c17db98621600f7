"""The Predictions page: scores, bands, checks and downloads for any run, and each kind's own tabs."""

from functools import partial
from typing import Any

import pandas as pd
import panel_material_ui as pmui

from raingate.data import FITTING, FLOW_UNITS, HELD_OUT
from raingate.prediction import labelled
from raingate.runs import Run
from raingate.workflows import Trust, trust
from raingate_dashboard.pages import section
from raingate_dashboard.plots.bands import Bands, usual_discharge
from raingate_dashboard.summaries.predictions import check_figures, check_tables, score_tiles, scores_note
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.band_view import BandView
from raingate_dashboard.ui.layout import Text, card, grid, row, stack, tabs
from raingate_dashboard.ui.transfer import download, table_downloads
from raingate_dashboard.workspace import Workspace

MOST_DRAWS = 200


def _overview(run: Run) -> Any:
    def work() -> tuple[Bands, dict[str, float]]:
        return Bands.opening(run.prediction), run.test_scores or run.prediction.scores()

    def draw(found: tuple[Bands, dict[str, float]]) -> Any:
        bands, scores = found
        rain = run.record.values("precip") if run.prediction.is_flow else None
        about = scores_note(run, scores)
        return stack(
            text.note(about),
            score_tiles(scores, run.prediction.unit),
            card("", BandView(bands, rain, usual_discharge(run))),
            gap=10,
        )

    return Deferred(work, draw, "Working out the bands and scores…")


def _checks(run: Run) -> Any:
    def draw(tables: dict[str, pd.DataFrame]) -> Any:
        return grid(*(card(title, plot, lead=lead) for title, plot, lead in check_figures(run, tables)), least=370)

    def work(period: str) -> Any:
        return lambda: check_tables(run.prediction.during(period))

    periods = {"Held-out period": HELD_OUT, "Fitting period": FITTING}
    first = FITTING if run.settings.test_from == "none" else HELD_OUT
    figures = Deferred(work(first), draw, "Checking the error bars…")
    choice = pmui.RadioButtonGroup(options=periods, value=first, size="small", variant="outlined")
    choice.param.watch(lambda event: figures.run(work(event.new)), "value")
    return stack(row(text.heading("Can the error bars be believed?"), choice), figures)


def _downloads(run: Run, name: str) -> Any:
    draws = pmui.IntInput(label="Simulated series", value=0, start=0, end=MOST_DRAWS, size="small", width=170)

    units = {FLOW_UNITS[0]: ""} | {name: name for name in FLOW_UNITS[1:]}
    unit = pmui.Select(label="Unit", options=units, value="", size="small", width=130)
    unit.visible = bool(usual_discharge(run))

    def table() -> pd.DataFrame:
        frame = run.prediction.to_frame(min(draws.value or 0, MOST_DRAWS), flow_unit=unit.value or None)
        return labelled(frame, run.prediction)

    predictions = card(
        "Predictions",
        row(draws, unit, table_downloads(f"{name} predictions", table)),
        lead="Each row's observation, mean and 5%, 50% and 95% points, with as many simulated series as you ask for.",
    )
    whole = card(
        "The whole run",
        download("Run file", name, ".nc", run.to_bytes),
        lead="Data, settings and result in one NetCDF file, for Raingate or ArviZ. Figures save from their toolbars.",
    )
    methods = Deferred(run.methods, lambda lines: Text(*map(text.paragraph, lines)))
    return stack(grid(predictions, whole), card("Methods", methods))


def _cautions(found: Trust) -> str:
    return "" if found.level == "success" else text.notice(" ".join([found.headline, *found.reasons]), "warning")


def view(workspace: Workspace) -> Any:
    run, job = workspace.run, workspace.job
    assert run is not None and job is not None
    own = {name: partial(build, workspace) for name, build in section(run.settings.kind, "predictions").TABS.items()}
    shared = {"Bands": partial(_overview, run), "Checks": partial(_checks, run)}
    doubt = Deferred(partial(trust, run), _cautions, "Checking the run…")
    heading = text.title("Predictions", f"{job.about.name}: {run.title}")
    return stack(heading, doubt, tabs(shared | own | {"Download": partial(_downloads, run, job.about.name)}), gap=10)
