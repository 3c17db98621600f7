"""The gate: which expert speaks on which day."""

from math import exp, inf, log
from typing import Any

import numpy as np

from raingate.catchment.error_models import FIRST_DAY
from raingate.catchment.predictors import describe
from raingate.experts.parameters import Parameter
from raingate.numerics.arrays import Array
from raingate.numerics.jit import inline
from raingate.numerics.lanes import where
from raingate.numerics.program import Common, Stage, Varied
from raingate.numerics.special import normal_score, normal_tail

EQUATIONS = (
    "logit = intercept + Σ coefficient × standardised predictor",
    "two experts: P(expert 1) = 1 / (1 + exp(−logit)); more: a softmax of one logit each",
    "p(observed) = Σ P(expert k) × p(observed | expert k)",
)


def contrasts(experts: int, hierarchy: bool) -> Array:
    """A row per logit: +1 for the experts that it favours, and -1 for those that it weighs them against."""
    if hierarchy:
        return np.array([[1, 1, -1, -1], [1, -1, 0, 0], [0, 0, 1, -1]])[: experts - 1, :experts]
    return np.eye(experts, dtype=int) if experts > 2 else np.array([[1, -1]])[: experts - 1, :experts]


def parameters(contrast: Array, terms: tuple[str, ...]) -> tuple[Parameter, ...]:
    favoured = "expert " + " or ".join(str(k + 1) for k in np.flatnonzero(contrast > 0))
    meanings = {"intercept": f"Log odds for {favoured} on an average day"}
    meanings |= {term: f"Effect on the log odds for {favoured} of: {describe(term)}" for term in terms}
    return tuple(Parameter(name, "", meaning, "normal(0, 2)", (-inf, inf)) for name, meaning in meanings.items())


@Stage
def start_logit(p: Varied, predictors: Common, logit: Varied) -> None:
    """The intercept, plus the predictors that all parameter sets share, which are stored a day at a time."""
    count = len(p) - 1
    for day in range(len(logit)):
        total = p[0]
        for term in range(count):
            total += p[1 + term] * predictors[day * count + term]
        logit[day] = total


@Stage
def add_to_logit(p: Varied, moments: Varied, predictor: Varied, logit: Varied) -> None:
    mean, slope = moments[0], p[0] / moments[1]
    for day in range(len(logit)):
        logit[day] += slope * (predictor[day] - mean)


@inline
def _softplus(x: Any) -> Any:
    return max(x, 0.0) + log(1.0 + exp(-abs(x)))


@Stage
def flatten_hierarchy(facts: Common, logits: Varied) -> None:
    """Turn the logits between and within pairs into one softmax logit an expert. ``facts`` holds their number."""
    step = len(logits) + 1
    for day in range(len(logits)):
        between, first = logits[day], logits[step + day]
        logits[step + day] = between - _softplus(first)
        logits[day] = logits[step + day] + first
        if facts[0] == 4:
            second = logits[2 * step + day]
            logits[3 * step + day] = -_softplus(second)
            logits[2 * step + day] = logits[3 * step + day] + second


@inline
def _pair(one: Any, other: Any) -> tuple[Any, Any]:
    """exp(one) + exp(other), as a peak and a total: total × exp(peak)."""
    return max(one, other), 1.0 + exp(-abs(one - other))


@inline
def _accumulate(peak: Any, total: Any, term: Any) -> tuple[Any, Any]:
    """Add exp(term) to such a sum."""
    smaller = exp(-abs(term - peak))
    return max(peak, term), where(term > peak, total * smaller + 1.0, total + smaller)


@Stage
def mix(facts: Common, count: Common, logits: Varied, densities: Varied, mixed: Varied) -> None:
    """The log density of the mixture, with the choice of expert summed out.

    ``count`` holds the number of experts, and of days that share one logarithm. If that is above 1, only the sum holds.
    """
    step, span = len(mixed) + 1, int(count[1])
    product = gate_product = 1.0 + 0.0 * logits[0]
    waiting = span
    for day in range(int(facts[FIRST_DAY]), len(mixed)):
        gate_peak, gate_total = _pair(logits[day], logits[step + day])
        peak, total = _pair(logits[day] + densities[day], logits[step + day] + densities[step + day])
        for expert in range(2, int(count[0])):
            row = expert * step + day
            gate_peak, gate_total = _accumulate(gate_peak, gate_total, logits[row])
            peak, total = _accumulate(peak, total, logits[row] + densities[row])
        product, gate_product, waiting = product * total, gate_product * gate_total, waiting - 1
        mixed[day] = peak - gate_peak
        if not waiting or day == len(mixed) - 1:
            mixed[day] += log(product / gate_product)
            product, gate_product, waiting = 1.0, 1.0, span


@Stage
def mix_scores(facts: Common, count: Common, logits: Varied, scores: Varied, mixed: Varied) -> None:
    """The normal score of the observation under the mixture."""
    step = len(mixed) + 1
    for day in range(int(facts[FIRST_DAY]), len(mixed)):
        below = above = 0.0
        for expert in range(int(count[0])):
            row = expert * step + day
            weight, tail = exp(min(logits[row] - logits[day], 300.0)), normal_tail(scores[row])
            below += weight * where(scores[row] < 0.0, tail, 1.0 - tail)
            above += weight * where(scores[row] < 0.0, 1.0 - tail, tail)
        mixed[day] = normal_score(below / (below + above), above / (below + above))
