"""Whether a run deserves belief, in words for someone who has never heard of a sampler."""

from dataclasses import replace
from typing import Literal, NamedTuple

from raingate.data.periods import FITTING, HELD_OUT
from raingate.data.quality import checks
from raingate.prediction.diagnostics import RANGES, coverage_by_range
from raingate.prediction.prediction import Prediction
from raingate.risk.results import Assessment
from raingate.runs.run import Run

Level = Literal["success", "warning", "error"]

# Shares of observations inside the 90% band, unless said otherwise.
FAR_TOO_FEW = 0.75
TOO_FEW = 0.83
TOO_MANY = 0.96
TOO_FEW_AT_THE_TOP = 0.7
HALF_BAND_TOLERANCE = 0.2  # of the 50% band's share
FEWEST_CHECKED = 100
IMPOSSIBLE_RUNOFF_RATIO = 2.0  # gauges that miss some rain or snow can explain a ratio a little over 1
_FEWEST_AT_THE_TOP = 30
_HEADLINES: dict[Level, str] = {
    "error": "Do not rely on these figures.",
    "warning": "Use these figures with care.",
    "success": "The model passed its checks.",
}


class Trust(NamedTuple):
    level: Level
    reasons: list[str]

    @property
    def headline(self) -> str:
        return _HEADLINES[self.level]

    def given(self, losses: Assessment | None) -> "Trust":
        """A model can be right about most days, and still be wrong about the few that do harm."""
        if not (losses and losses.observed) or losses.total_range[0] <= losses.observed.total <= losses.total_range[2]:
            return self
        above = losses.observed.total > losses.total_range[2]
        reason = (
            f"The loss in the real record lies {'above' if above else 'below'} the range that the model expects, so it "
            f"may {'understate' if above else 'overstate'} this risk."
        )
        return self.doubting([reason])

    def doubting(self, reasons: list[str], grave: bool = False) -> "Trust":
        """With more reasons for care or, if they are ``grave``, for disbelief. The weightiest reasons come first."""
        if not reasons:
            return self
        if grave or self.level == "success":
            return Trust("error" if grave else "warning", [*reasons, *self.reasons])
        return Trust(self.level, [*self.reasons, *reasons])


def trust(run: Run) -> Trust:
    """Judged on the checks of the data, and on the held-out period or, without one, the fitting period."""
    tested = run.test_scores is not None
    prediction = run.prediction.during(HELD_OUT if tested else FITTING)
    found = judge(run.converged, tested, prediction, run.test_scores or prediction.scores())
    doubts = [
        f"A check of the data raised a doubt. {doubt.text}"
        for doubt in checks(run.record)
        if doubt.option != "negative"  # that one only tells of dew
    ]
    makes_water = (run.runoff_ratio or 0) > IMPOSSIBLE_RUNOFF_RATIO  # good scores cannot excuse that
    return found.doubting(doubts, grave=makes_water)


def judge(converged: bool, tested: bool, prediction: Prediction, scores: dict[str, float]) -> Trust:
    fair = replace(prediction.scored(), split_ties=True)  # or dry days would make any band look too wide
    (half, most) = fair.covered(0.5, 0.9).mean(axis=1)
    held = scores["coverage90"]
    top = coverage_by_range(prediction).set_index("group").reindex([list(RANGES)[-1]]).iloc[0]
    narrow = f"The model is too sure of itself: its 90% range held only {held:.0%} of the real values."
    errors = {
        "The fit did not converge: the computer had not settled on an answer, so another try could give different "
        "figures.": not converged,
        f"{narrow} Real losses could be far larger than those shown.": held < FAR_TOO_FEW,
    }
    warnings = {
        "The model was never tested on data that it had not seen, so it may do worse than it seems to.": not tested,
        f"It was checked on only {scores['n']:,} values, too few to be sure of.": scores["n"] < FEWEST_CHECKED,
        narrow: FAR_TOO_FEW <= held < TOO_FEW,
        f"The model is too cautious: its 90% range held {most:.0%} of the real values.": most > TOO_MANY,
        f"Its ranges have the wrong shape: the middle one held {half:.0%} of the real values, and should hold half.": (
            abs(half - 0.5) > HALF_BAND_TOLERANCE and held >= TOO_FEW and most <= TOO_MANY
        ),
        f"Where it predicted the highest values, its 90% range held only {top['coverage90']:.0%} of the real ones.": (
            top["n"] >= _FEWEST_AT_THE_TOP and top["coverage90"] < TOO_FEW_AT_THE_TOP and held >= FAR_TOO_FEW
        ),
        "Its best guess was further from the real values than their plain average.": scores["nse"] < 0,
    }
    grave, lesser = ([reason for reason, found in table.items() if found] for table in (errors, warnings))
    if grave or lesser:
        return Trust("error" if grave else "warning", grave + lesser)
    return Trust("success", [f"Of {scores['n']:,} real values that it had not seen, {held:.0%} fell in its 90% range."])
