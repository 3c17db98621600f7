"""Lesson: error bars and pruning on the SYNTHETIC benchmark."""

from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from raingate.data import HELD_OUT
from raingate.station import StationRun, StationSettings, explain, synthetic_station, true_distribution
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.pages.lessons.lesson import (
    FittedLesson,
    Trial,
    Values,
    calibration_tiles,
    choice,
    doubts,
    runs_of,
)
from raingate_dashboard.plots.station import pruning, response
from raingate_dashboard.ui import text
from raingate_dashboard.ui.layout import card, grid, plot, stack

CONSTANT, VARYING = "One spread for every x", "A spread that depends on x"


class Found(NamedTuple):
    runs: dict[str, StationRun]
    scores: dict[str, dict[str, float]]
    responses: dict[str, pd.DataFrame]
    true_nlpd: float


class ErrorBars(FittedLesson):
    title = "Learn the error bars"
    summary = "A network that predicts its own spread, and prunes the weights that it does not need."
    idea = (
        "A network trained on squared errors gives one spread everywhere. Give it a second output, train it on the "
        "likelihood, and it learns where it is unsure. A Laplace prior then drives spare weights to exactly zero. "
        "The data are the SYNTHETIC benchmark, whose true mean and spread are known."
    )
    steps = (
        "Run the fits, and compare each band with the dashed truth.",
        "Give the network 64 hidden units, and see how many of its weights survive.",
        "Fit only 64 rows, and see what happens to the weights and to the band.",
    )
    equations = (
        r"y \sim N \left(\sin(2.5x)\, \sin(1.5x),\ \ 0.01 + 0.25\, (1 - \sin(2.5x))^2 \right)",
        r"E = \sum_i \left( \log\, \sigma(x_i) + \frac{(y_i - \mu(x_i))^2}{2\, \sigma(x_i)^2} \right)",
        r"\text{minimise} \quad E + W\, \log\, \sum_j |w_j|",
    )
    symbols = (
        "The first line is the truth, with its variance. μ and σ are the network's outputs, and w its weights, of "
        "which W are not zero. Each layer has such a term."
    )
    question = "With four times as many hidden units, why does the network not chase the noise?"
    answer = (
        "The prior charges for every weight, and a weight that does not lower the misfit by more than that is set "
        "to zero. So the number that survive depends far more on how much the data can support than on how many "
        "there were at the start. With fewer rows, fewer survive, and the band follows the truth less well, so its "
        "NLPD is further from the true one. Whether it comes out too wide or too narrow changes with the seed."
    )

    def make_controls(self) -> dict[str, Any]:
        return {
            "units": choice({f"{units} hidden units": units for units in (16, 64)}, 16),
            "rows": choice({f"{rows} rows": rows for rows in (64, 256, 768)}, 256),
        } | super().make_controls()

    @staticmethod
    def trials(values: Values) -> dict[str, Trial]:
        shared = {"target": "y", "restarts": 5, "calibrate": False, "seed": values["seed"]}
        shared |= {"hidden_units": values["units"], "test_from": values["rows"] + 1}
        kinds = {CONSTANT: "sum-of-squares", VARYING: "gaussian"}
        return {
            name: Trial(synthetic_station, StationSettings(likelihood=kind, **shared)) for name, kind in kinds.items()
        }

    @staticmethod
    def work(values: Values, jobs: dict[str, Job]) -> Found:
        runs = {name: run for name, run in runs_of(jobs).items() if isinstance(run, StationRun)}
        held_out = runs[VARYING].record.frame[runs[VARYING].periods == HELD_OUT]
        truth = true_distribution(held_out["x"].to_numpy()).log_density(held_out["y"].to_numpy())
        responses = {name: explain.response(run, "x") for name, run in runs.items()}
        return Found(runs, {name: run.test_scores or {} for name, run in runs.items()}, responses, -truth.mean())

    def draw(self, found: Found) -> Any:
        bands = []
        for name, run in found.runs.items():
            curve = self.later(partial(plot, response(run, found.responses[name])), 300)
            bands.append(card(name, curve, calibration_tiles(found.scores[name])))
        run = found.runs[VARYING]
        alive, total = run.model.committees[0].weight_counts
        title = f"Pruning: {alive:,.0f} of {total:,} weights survive"
        lead = "A line for each of the five networks behind the second band. The dashed line is their mean at the end."
        best = text.note(f"The true distribution has an NLPD of {found.true_nlpd:.3f} on the same held-out rows.")
        return stack(
            doubts(found.runs),
            grid(*bands),
            best,
            card(title, plot(pruning(run.histories["gaussian"][:, 1], alive)), lead=lead),
        )
