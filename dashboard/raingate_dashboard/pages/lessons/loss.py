"""Lesson: why the mean understates flood loss."""

from typing import Any

from raingate.data import Record
from raingate.risk import Assessment, loss, wording
from raingate.station import StationSettings
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.pages.lessons.lesson import FittedLesson, Trial, Values, doubts, first_years, runs_of, slider
from raingate_dashboard.plots.risk import events, histogram as loss_histogram
from raingate_dashboard.ui import text
from raingate_dashboard.ui.layout import Text, card, grid, plot, stack

_FIT = "Cascades rain"
_DAMAGE: dict[str, Any] = {"window": 3, "fixed": 10_000, "rate": 1000, "currency": "$", "series": 5000}


def _record() -> Record:
    return first_years("cascades-rain", 15)


class Loss(FittedLesson):
    title = "Why the mean misses floods"
    summary = "The loss from the mean rain is not the mean of the losses."
    idea = (
        "A network predicts each day's rain in the Cascades as a whole distribution. Suppose that a flood begins when "
        "three days' rain passes a threshold, and costs $10,000, plus $1,000 for each further millimetre. We can "
        "work out the loss from the mean prediction alone, or from 5,000 series drawn from the distribution."
    )
    steps = (
        "Run the fit, and compare the three yearly losses.",
        "Find storms in the record where the mean stays under the threshold and the real rain does not.",
        "Raise the threshold, as a higher levee would, and watch the share that the mean accounts for.",
    )
    equations = (
        r"L(R) = f + r\, (R - T) \ \text{if} \ R > T, \quad \text{and otherwise} \ 0",
        r"E[L(R)] \approx \frac{1}{n} \sum_{s=1}^{n} L(R_s) \quad \text{is not} \quad L(E[R])",
    )
    symbols = (
        "R is the largest three-day total of a storm, T the threshold, f the fixed cost and r the cost of a "
        "millimetre. E is the average, and s counts the n simulated series."
    )
    question = (
        "The mean gets the total rain about right. Why does it get the loss so wrong, and worse for rarer floods?"
    )
    answer = (
        "Loss is lopsided. A storm that turns out drier than expected cannot cost less than nothing, and one that "
        "turns out wetter can cost a great deal, so the errors do not cancel. The mean averages those wetter "
        "outcomes away before the loss is counted. The higher the threshold, the more of the loss comes from them."
    )

    def make_controls(self) -> dict[str, Any]:
        return {"threshold": slider("Threshold (mm in three days)", 50, 20, 90, 5)} | super().make_controls()

    @staticmethod
    def trials(values: Values) -> dict[str, Trial]:
        network = {"likelihood": "bernoulli-gamma", "restarts": 3, "hidden_units": 4, "seed": values["seed"]}
        return {_FIT: Trial(_record, StationSettings(target="precip", **network))}

    @staticmethod
    def work(values: Values, jobs: dict[str, Job]) -> tuple[str, Assessment]:
        runs = runs_of(jobs)
        return doubts(runs), loss(runs[_FIT], threshold=values["threshold"], seed=values["seed"], **_DAMAGE)

    def draw(self, found: tuple[str, Assessment]) -> Any:
        warning, a = found
        share = f"{a.mean_only_annual / a.expected_annual:.0%} of the expected loss"
        tiles = [
            text.Tile("From the mean alone", wording.money(a.mean_only_annual, "$"), f"a year: {share}", "warning"),
            text.Tile("From the whole distribution", wording.money(a.expected_annual, "$"), "a year, on average"),
            text.Tile("From the rain that fell", wording.money(a.observed_annual or 0, "$"), "a year"),
        ]
        histogram = self.later(lambda: plot(loss_histogram(a)), 300)
        series = self.later(lambda: plot(events(a, 300)), 300)
        losses = card("How much could be lost?", histogram)
        storms = card("Storms in the record", series)
        words = card("In words", Text(*map(text.paragraph, wording.headlines(a))))
        return stack(warning, text.tiles(tiles), grid(losses, storms), words)
