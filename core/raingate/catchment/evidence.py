"""When a run's evidence may be stated: only if it is the marginal likelihood of the model that predicts."""

TWO_STAGES = "Two-stage errors have no evidence, because the error bars that predict are fitted after the sampling."
SCALED = (
    "A scaled likelihood has no evidence, because each model counts a day for a different amount. "
    "Autocorrelation of ar1 or none gives one."
)
UNCONVERGED = "A fit that did not converge has no reliable evidence."


def why_no_evidence(two_stage: bool, likelihood_weight: float, converged: bool) -> str:
    """The reason in a sentence, or an empty string if such a fit has valid evidence."""
    if two_stage:
        return TWO_STAGES
    if likelihood_weight != 1:
        return SCALED
    return "" if converged else UNCONVERGED
