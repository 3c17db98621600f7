"""The gate: which expert speaks on which day."""

from math import exp, inf, log
from typing import Any, NamedTuple

import numpy as np

from raingate.catchment.predictors import describe
from raingate.experts.parameters import Parameter
from raingate.numerics.arrays import Array
from raingate.numerics.jit import inline
from raingate.numerics.lanes import where
from raingate.numerics.program import Common, Stage, Varied
from raingate.numerics.series import layer
from raingate.numerics.special import normal_score, normal_tail

EQUATIONS = (
    "logit = intercept + Σ coefficient × standardised predictor",
    "two experts: P(expert 1) = 1 / (1 + exp(−logit)); more: a softmax of one logit each",
    "p(observed) = Σ P(expert k) × p(observed | expert k)",
)


class GateForm(NamedTuple):
    experts: int
    first_row: int = 0
    rows_a_log: int = 1  # how many rows share one logarithm. Above 1, only the sum of their densities holds.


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
    """The intercept, plus the predictors that all parameter sets share, which are stored a row at a time."""
    count = len(p) - 1
    for t in range(len(logit)):
        total = p[0]
        for term in range(count):
            total += p[1 + term] * predictors[t * count + term]
        logit[t] = total


@Stage
def add_to_logit(p: Varied, moments: Varied, predictor: Varied, logit: Varied) -> None:
    mean = moments[0]
    slope = p[0] / moments[1]
    for t in range(len(logit)):
        logit[t] += slope * (predictor[t] - mean)


@inline
def _softplus(x: Any) -> Any:
    return max(x, 0.0) + log(1.0 + exp(-abs(x)))


@Stage
def flatten_hierarchy(form: GateForm, logits: Varied) -> None:
    """Turn the logits between and within pairs into one softmax logit an expert."""
    first, second, third, fourth = layer(logits, 0), layer(logits, 1), layer(logits, 2), layer(logits, 3)
    for t in range(len(logits)):
        between_pairs = first[t]
        within_pair = second[t]
        second[t] = between_pairs - _softplus(within_pair)
        first[t] = second[t] + within_pair
        if form.experts == 4:
            within_pair = third[t]
            fourth[t] = -_softplus(within_pair)
            third[t] = fourth[t] + within_pair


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
def mix(form: GateForm, logits: Varied, densities: Varied, mixed: Varied) -> None:
    """The log density of the mixture, with the choice of expert summed out."""
    experts = form.experts
    span = form.rows_a_log
    first_logit, second_logit = layer(logits, 0), layer(logits, 1)
    first_density, second_density = layer(densities, 0), layer(densities, 1)
    product = gate_product = 1.0 + 0.0 * logits[0]
    waiting = span
    for t in range(form.first_row, len(mixed)):
        gate_peak, gate_total = _pair(first_logit[t], second_logit[t])
        peak, total = _pair(first_logit[t] + first_density[t], second_logit[t] + second_density[t])
        for k in range(2, experts):
            logit = layer(logits, k)[t]
            gate_peak, gate_total = _accumulate(gate_peak, gate_total, logit)
            peak, total = _accumulate(peak, total, logit + layer(densities, k)[t])
        product *= total
        gate_product *= gate_total
        waiting -= 1
        mixed[t] = peak - gate_peak
        if not waiting or t == len(mixed) - 1:
            mixed[t] += log(product / gate_product)
            product = gate_product = 1.0
            waiting = span


@Stage
def mix_scores(form: GateForm, logits: Varied, scores: Varied, mixed: Varied) -> None:
    """The normal score of the observation under the mixture."""
    for t in range(form.first_row, len(mixed)):
        below = above = 0.0
        for k in range(form.experts):
            score = layer(scores, k)[t]
            odds = exp(min(layer(logits, k)[t] - logits[t], 300.0))
            tail = normal_tail(score)
            below += odds * where(score < 0.0, tail, 1.0 - tail)
            above += odds * where(score < 0.0, 1.0 - tail, tail)
        mixed[t] = normal_score(below / (below + above), above / (below + above))
