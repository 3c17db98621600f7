"""When a run's evidence may be stated: only if it is the marginal likelihood of the model that predicts."""

from typing import TYPE_CHECKING

from raingate.sampling.evidence import Evidence

if TYPE_CHECKING:
    from raingate.catchment.run import CatchmentRun

TWO_STAGES = "Two-stage errors have no evidence, because the error bars that predict are fitted after the sampling."
SCALED = (
    "A scaled likelihood has no evidence, because each model counts a day for a different amount. "
    "Autocorrelation of ar1 or none gives one."
)
UNCONVERGED = "A fit that did not converge has no reliable evidence."


def why_no_evidence(run: "CatchmentRun") -> str:
    """The reason in a sentence, or an empty string if the run has valid evidence."""
    if run.model.two_stage:
        return TWO_STAGES
    if run.sampling.weight != 1:
        return SCALED
    return "" if run.converged else UNCONVERGED


def valid_evidence(run: "CatchmentRun") -> Evidence | None:
    """The sampler's estimate, if it is valid. It belongs to the run alone, and can be compared with any other's."""
    return None if why_no_evidence(run) else run.evidence
