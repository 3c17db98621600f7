"""The gamma distribution. Its CDF and quantiles are lane kernels, since SciPy's would be most of a rain page's wait."""

from dataclasses import dataclass
from math import exp, log, sqrt
from typing import Any

import numpy as np
from scipy.special import gammaln

from raingate.likelihoods.distribution import Distribution
from raingate.numerics.arrays import Array
from raingate.numerics.jit import inline
from raingate.numerics.lanes import largest, where
from raingate.numerics.program import Stage, Varied, elementwise
from raingate.numerics.special import LOG_ROOT_TWO_PI, log_normal_cdf, normal_score

_MOST_TERMS = 100_000
_MOST_STEPS = 40
_REACH = 33.0  # the furthest score that a quantile is found for


@inline
def _excess(shape: Any) -> Any:
    """log Γ(shape) - shape log(shape) + shape, from Stirling's series at shape + 8."""
    raised = shape + 8.0
    product = 1.0
    for step in range(8):
        product *= (shape + step) / raised
    square = 1.0 / (raised * raised)
    series = (1 / 12 - square * (1 / 360 - square * (1 / 1260 - square * (1 / 1680 - square / 1188)))) / raised
    return shape * log(raised / shape) - 8.0 - log(product * sqrt(raised)) + LOG_ROOT_TWO_PI + series


@inline
def _score(shape: Any, excess: Any, x: Any, log_ratio: Any) -> tuple[Any, Any]:
    """The normal score of x, and the log of x times its density. ``log_ratio`` is log(x / shape).

    The lower tail is a power series, and the upper one Legendre's continued fraction, summed as a series too.
    """
    upper = where(x > shape + 4.0, 1.0, 0.0)
    lower = 1.0 - upper
    gap = x - shape
    term = total = 1.0 + 0.0 * x
    ratio = 0.0 * x
    for n in range(1, _MOST_TERMS):
        pull = upper * (n * (shape - n)) * (1.0 + ratio)
        ratio = (lower * x - pull) / (lower * (shape + n) + upper * ((gap + 2.0 * n) ** 2 - 1.0) + pull)
        term = term * ratio + 1e-30  # which keeps lanes that have finished clear of the slow subnormal numbers
        total += term
        if n % 4 == 0 and not largest(abs(term)) > 1e-13:
            break
    log_height = shape * log_ratio - gap - excess
    tail = exp(log_height) * total / (lower * shape + upper * (gap + 1.0))
    score = normal_score(tail, 1.0 - tail)
    return (lower - upper) * score, log_height


@Stage
def _scores(p: Varied, result: Varied) -> None:
    shape, x = p[0], p[1]
    result[0] = _score(shape, _excess(shape), x, log(x / shape))[0]


@Stage
def _log_ratios(p: Varied, result: Varied) -> None:
    """log(quantile / shape), by Newton's method from Wilson and Hilferty's guess, kept between two sure bounds."""
    shape = p[0]
    excess = _excess(p[0])
    wanted = p[1]
    rarity = -log_normal_cdf(-wanted) / shape
    low = (log_normal_cdf(wanted) + excess + log(shape)) / shape - 1.0
    high = log(1.0 + sqrt(2.0 * max(rarity, 0.0)) + rarity)
    guess = 3.0 * log(max(1.0 - 1.0 / (9.0 * shape) + wanted / (3.0 * sqrt(shape)), 1e-300))
    guess = min(max(guess, low), high)
    for _ in range(_MOST_STEPS):
        score, log_height = _score(shape, excess, shape * exp(guess), guess)
        step = (wanted - score) * exp(-0.5 * score * score - LOG_ROOT_TWO_PI - log_height)
        guess = min(max(guess + step, low), high)
        if not largest(abs(wanted - score)) > 1e-5:  # the step just taken squares this
            break
    result[0] = guess


@dataclass(frozen=True, eq=False)
class Gamma(Distribution):
    """Density y^(shape - 1) exp(-y / scale) / (Γ(shape) scale^shape), for y > 0."""

    shape: Array
    scale: Array

    def log_density(self, values: Array) -> Array:
        ratio = values / self.scale
        with np.errstate(divide="ignore", invalid="ignore"):
            density = (self.shape - 1) * np.log(ratio) - ratio - gammaln(self.shape) - np.log(self.scale)
        return np.where(ratio <= 0, -np.inf, density)

    def score(self, values: Array) -> Array:
        x = values / self.scale
        scores = elementwise(_scores, self.shape, x.clip(1e-300, 1e100))
        return np.where(x <= 0, -np.inf, np.where(x == np.inf, np.inf, scores))

    def value(self, scores: Array) -> Array:
        ratios = np.exp(elementwise(_log_ratios, self.shape, np.clip(scores, -_REACH, _REACH)))
        return self.mean() * np.where(np.isinf(scores), np.maximum(scores, 0.0), ratios)

    def mean(self) -> Array:
        return self.shape * self.scale

    def partial_mean(self, limits: Array) -> Array:
        return self.mean() * Gamma(self.shape + 1, self.scale).cdf(limits)
