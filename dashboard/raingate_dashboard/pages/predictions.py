"""The Predictions page: scores, bands, checks and downloads for any run, and each kind's own tabs."""

from functools import partial
from typing import Any

import pandas as pd
import panel_material_ui as pmui
from bokeh import plotting

from raingate.prediction import diagnostics
from raingate.prediction.prediction import Prediction
from raingate.runs.periods import FITTING, HELD_OUT
from raingate.runs.run import Run
from raingate_dashboard.pages import section
from raingate_dashboard.plots import calibration
from raingate_dashboard.plots.bands import Bands, BandView, axis_label
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import card, grid, row, stack, tabs
from raingate_dashboard.ui.transfer import download, table_downloads
from raingate_dashboard.workspace import Workspace

MOST_DRAWS = 200


def score_tiles(scores: dict[str, float], unit: str) -> str:
    covered = scores["coverage90"]
    return text.tiles(
        [
            text.Tile(
                "90% band holds", f"{covered:.0%}", "of observations", None if 0.83 < covered < 0.96 else "warning"
            ),
            text.Tile(
                "CRPS", text.number(scores["crps"]), f"typical miss{f', {unit}' if unit else ''}; lower is better"
            ),
            text.Tile("NLPD", text.number(scores["nlpd"]), "surprise at the data; lower is better"),
            text.Tile("NSE", text.number(scores["nse"], 2), "variance explained; 1 is perfect"),
            text.Tile("KGE", text.number(scores["kge"], 2), "timing, spread and mean; 1 is perfect"),
            text.Tile(
                "Volume bias", f"{scores['volume_bias']:+.1%}".replace("-", "−"), "predicted total against observed"
            ),
        ]
    )


def scores_note(run: Run, scores: dict[str, float]) -> str:
    if run.test_scores:
        return f"Scores on {scores['n']:,} held-out observations, which the fit never saw."
    return "Nothing was held out, so these scores are of the fitting period, and flatter the model."


def _overview(run: Run) -> Any:
    def work() -> tuple[Bands, dict[str, float]]:
        return Bands.of(run.prediction), run.test_scores or run.prediction.scores()

    def draw(found: tuple[Bands, dict[str, float]]) -> Any:
        bands, scores = found
        rain = run.record.values("precip") if run.settings.kind == "catchment" else None
        about = scores_note(run, scores)
        return stack(
            text.note(about), score_tiles(scores, run.prediction.unit), card("", BandView(bands, rain)), gap=10
        )

    return Deferred(work, draw, "Working out the bands and scores…")


def check_tables(prediction: Prediction) -> dict[str, pd.DataFrame]:
    checks = ("pit_histogram", "pit_qq", "coverage_by_range", "coverage_by_season", "autocorrelation", "duration_curve")
    return {name: getattr(diagnostics, name)(prediction) for name in checks}


def check_figures(run: Run, tables: dict[str, pd.DataFrame]) -> list[tuple[str, plotting.figure, str]]:
    """For each of `check_tables`: a title, its figure, and how to read it."""
    daily = run.settings.kind == "catchment"
    return [
        (
            "PIT histogram",
            calibration.pit_histogram(tables["pit_histogram"]),
            "Flat is right. A U means bands too narrow, a hump too wide, a slope bias.",
        ),
        (
            "PIT quantile plot",
            calibration.pit_qq(tables["pit_qq"]),
            "On the diagonal, stated probabilities come true as often as they should.",
        ),
        (
            "Flow-duration curve" if daily else "Duration curve",
            calibration.duration_curve(tables["duration_curve"], axis_label(run.prediction)),
            "The observed curve should lie inside the band of simulated series.",
        ),
        (
            "Coverage from low to high",
            calibration.coverage(tables["coverage_by_range"], "Predicted value"),
            "Each bar should reach its dashed line, at low and high values alike.",
        ),
        (
            "Coverage by season",
            calibration.coverage(tables["coverage_by_season"], "Months"),
            "A short bar marks a time of year when the model is too sure of itself.",
        ),
        (
            "Persistence of errors",
            calibration.autocorrelation(tables["autocorrelation"], "days" if daily else "steps"),
            "Errors linger. Simulated series should linger in the same way.",
        ),
    ]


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

    def table() -> pd.DataFrame:
        return run.prediction.to_frame(draws=min(draws.value or 0, MOST_DRAWS))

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
    methods = Deferred(run.methods, lambda lines: text.Text(*map(text.paragraph, lines)))
    return stack(grid(predictions, whole), card("Methods", methods))


def view(workspace: Workspace) -> Any:
    run, job = workspace.run, workspace.job
    assert run is not None and job is not None
    own = {name: partial(build, workspace) for name, build in section(run.settings.kind, "predictions").TABS.items()}
    shared = {"Bands": partial(_overview, run), "Checks": partial(_checks, run)}
    doubt = "" if run.converged else text.notice(run.verdict, "warning")
    heading = text.title("Predictions", f"{job.about.name}: {run.title}")
    return stack(heading, doubt, tabs(shared | own | {"Download": partial(_downloads, run, job.about.name)}), gap=10)
