"""Lesson: Gaussian against Box-Cox errors, and GLUE against Bayes."""

from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from raingate import glue
from raingate.catchment import CatchmentRun, CatchmentSettings, Glue
from raingate.data import HELD_OUT, Record
from raingate.prediction import pit_histogram
from raingate.runs import Run
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.pages.catchment.glue import glue_view
from raingate_dashboard.pages.lessons.lesson import (
    FittedLesson,
    Trial,
    Values,
    calibration_tiles,
    doubts,
    first_years,
    runs_of,
    slider,
)
from raingate_dashboard.plots import calibration
from raingate_dashboard.plots.units import Unit
from raingate_dashboard.ui import text
from raingate_dashboard.ui.layout import card, grid, plot, stack

GAUSSIAN, BOX_COX = "Gaussian errors", "Box-Cox errors"
_GLUE_SAMPLES = 4000


class Found(NamedTuple):
    runs: dict[str, Run]
    scores: dict[str, dict[str, float]]
    pits: dict[str, pd.DataFrame]
    glue: Glue


def _record() -> Record:
    return first_years("leaf-river", 8)


class Errors(FittedLesson):
    title = "Check the error bars"
    summary = "Gaussian against Box-Cox errors in the PIT plot, and GLUE against Bayes."
    idea = (
        "If a prediction is honest, the observation is as likely to fall in any one tenth of it as in another. "
        "The PIT histogram counts where the observations fell, so it should be flat. Here one runoff model, GR4J, "
        "is fitted to the Leaf River under two ideas about its errors, and tested on two later years."
    )
    steps = (
        "Run the fits, and compare the two histograms.",
        "Below them is GLUE, which has no model of the errors. It keeps the parameter sets that pass a threshold.",
        "Move the threshold from 0.3 to 0.8, and watch how much of the record GLUE's band holds.",
    )
    equations = (
        r"\text{PIT}_t = F_t(y_t)",
        r"\text{Gaussian:} \quad y_t \sim N(Q_t,\ \sigma^2)",
        r"\text{Box-Cox:} \quad g(y_t) \sim N(g(Q_t),\ \sigma^2), \quad g(y) = \frac{(y + c)^{0.2} - 1}{0.2}",
        r"\text{GLUE:} \quad w(\theta) \propto \max(\text{NSE}(\theta) - \text{threshold},\ 0)",
    )
    symbols = (
        "y is the observed flow, Q the model's flow, F the predicted chance of that flow or less, and c an offset."
    )
    question = "Both 90% bands hold about nine days in ten. Why is the Gaussian one still wrong? Is GLUE's band right?"
    answer = (
        "One σ must serve both floods and droughts, so it is far too wide on the many quiet days and too narrow in "
        "floods. The hump in its histogram shows this, and its 50% band holds far more than half. Box-Cox errors grow "
        "with the flow. GLUE's band holds whatever share your threshold makes it hold, so its 90% is not a probability."
    )

    def make_controls(self) -> dict[str, Any]:
        return {"threshold": slider("GLUE's threshold (NSE)", 0.5, 0.3, 0.8, 0.05)} | super().make_controls()

    @staticmethod
    def trials(values: Values) -> dict[str, Trial]:
        shared = {"experts": ("gr4j",), "autocorrelation": "none", "seed": values["seed"]}
        errors = {GAUSSIAN: "gaussian", BOX_COX: "boxcox"}
        return {name: Trial(_record, CatchmentSettings(likelihood=kind, **shared)) for name, kind in errors.items()}

    @staticmethod
    def work(values: Values, jobs: dict[str, Job]) -> Found:
        runs = runs_of(jobs)
        return Found(
            runs,
            {name: run.test_scores or {} for name, run in runs.items()},
            {name: pit_histogram(run.prediction.during(HELD_OUT), 10) for name, run in runs.items()},
            glue(runs[BOX_COX], samples=_GLUE_SAMPLES, threshold=values["threshold"]),
        )

    def draw(self, found: Found) -> Any:
        run, tallest = found.runs[BOX_COX], max(table["density"].max() for table in found.pits.values())
        assert isinstance(run, CatchmentRun)

        def histogram(name: str) -> Any:
            return plot(calibration.pit_histogram(found.pits[name]).opts(ylim=(0, 1.08 * tallest)))

        cards = [
            card(name, self.later(partial(histogram, name), 260), calibration_tiles(found.scores[name]))
            for name in found.pits
        ]
        beside = self.later(partial(glue_view, run, Unit.of(run.prediction), found.glue), 400)
        lead = f"Of {_GLUE_SAMPLES:,} random parameter sets, those with an NSE over {found.glue.settings.threshold:g}."
        return stack(doubts(found.runs), grid(*cards), text.heading("GLUE beside Bayes", lead), beside)
