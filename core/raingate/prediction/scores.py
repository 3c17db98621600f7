"""How well a predictive distribution matches observations. Every row given here has an observation."""

import math

import numpy as np
from scipy.special import ndtr

from raingate.likelihoods.distribution import Distribution
from raingate.likelihoods.mixture import Mixture
from raingate.likelihoods.quantile_curve import QuantileCurve
from raingate.numerics.arrays import Array

_LOW, _HIGH = -3.5, 4.5  # the scores that the CRPS integrates over; skewed variables need more above
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(3)


def crps(distribution: Mixture, observed: Array) -> Array:
    """The continuous ranked probability score of each row, in the unit of the observations.

    It is twice the pinball loss, (1{y < Q(p)} - p)(Q(p) - y), integrated over p. The integral is taken in
    normal scores, between the curve's nodes and the observation's own score, where the loss has a kink.
    """
    kinks = distribution.score(observed)

    def integrate(rows: slice, curve: QuantileCurve) -> Array:
        seen = observed[rows, None]
        start = np.clip(curve.lowest_scores, _LOW, _HIGH)[:, None]
        edges = np.sort(np.hstack([curve.knots(), kinks[rows, None], np.full_like(start, _HIGH)]).clip(start, _HIGH))
        errors = curve.values(edges[:, [0, -1]]) - seen  # beyond the ends, the quantile is held constant
        below = ndtr(start[:, 0])
        halves = np.diff(edges) / 2
        total = errors[:, 0] * below * ((errors[:, 0] > 0) - below / 2) - errors[:, 1].clip(max=0) * ndtr(-_HIGH)
        for node, weight in zip(_NODES, _WEIGHTS, strict=True):
            scores = edges[:, :-1] + halves * (node + 1)
            errors = curve.values(scores) - seen
            loss = ((errors > 0) - ndtr(scores)) * errors * np.exp(-(scores**2) / 2) / math.sqrt(2 * math.pi)
            total += weight * (halves * loss).sum(axis=1)
        return 2 * total

    return distribution.along_curves(integrate, _LOW + 1, _HIGH - 1, 2e-2)


def pit_range(distribution: Distribution, observed: Array, resolution: float = 0.0) -> tuple[Array, Array]:
    """The range of probabilities that each observation stands for: wide at a mass at zero or a rounded value."""
    upper = distribution.cdf(observed + resolution / 2)
    lower = distribution.cdf(observed - resolution / 2) if resolution else upper
    return (np.where(observed <= 0, 0.0, lower) if distribution.mass_at_zero else lower), upper


def share_below(lower: Array, upper: Array, probability: Array | float) -> Array:
    """How much of each PIT range lies below a probability."""
    return np.clip((probability - lower) / np.maximum(upper - lower, 1e-300), 0.0, 1.0)


def covered(lower: Array, upper: Array, level: float, split_ties: bool) -> Array:
    """Whether each observation is in the central interval. With ``split_ties``, the share of its PIT range that is."""
    low = (1 - level) / 2
    high = (1 + level) / 2
    if split_ties:
        return share_below(lower, upper, high) - share_below(lower, upper, low)
    return ((upper >= low) & (lower <= high)).astype(float)


def mean_scores(mean: Array, observed: Array) -> dict[str, float]:
    """Scores of a single series. One that is undefined, as for constant observations, is NaN."""
    with np.errstate(divide="ignore", invalid="ignore"):
        nmse = np.mean((mean - observed) ** 2) / observed.var()
        correlation = np.mean((mean - mean.mean()) * (observed - observed.mean())) / (mean.std() * observed.std())
        volume = mean.mean() / observed.mean()
        kge = 1 - np.sqrt((correlation - 1) ** 2 + (mean.std() / observed.std() - 1) ** 2 + (volume - 1) ** 2)
    scores = {"nse": 1 - nmse, "kge": kge, "volume_bias": volume - 1, "nmse": nmse}
    return {name: float(score) if np.isfinite(score) else math.nan for name, score in scores.items()}
