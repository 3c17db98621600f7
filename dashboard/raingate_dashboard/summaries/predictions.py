"""A prediction's scores, and the checks on its error bars."""

import pandas as pd
from bokeh import plotting

from raingate.prediction import Prediction, diagnostics
from raingate.runs import Run
from raingate_dashboard.plots import calibration
from raingate_dashboard.plots.bands import axis_label
from raingate_dashboard.ui import text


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
            "Flat is right. A U means bands too narrow, a hump too wide, and a tall left side predictions too high.",
        ),
        (
            "PIT quantile plot",
            calibration.pit_qq(tables["pit_qq"]),
            "On the diagonal is right. Above it the model predicts too much, and below it too little.",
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
