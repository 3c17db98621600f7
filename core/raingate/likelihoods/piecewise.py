"""A distribution given by a set of quantiles, as in the predictive uncertainty challenges."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import log_ndtr, ndtr, ndtri, ndtri_exp

from raingate.likelihoods.distribution import Distribution
from raingate.numerics.arrays import Array


def _between(x: Array, known: Array, wanted: Array) -> tuple[Array, Array]:
    """Each row's own linear interpolation, and its slope. The knots are (Q, T), and may be tied."""
    segment = sum((x >= knot for knot in known[1:-1]), np.zeros(np.broadcast(x, known[0]).shape, np.int16))
    rows = np.arange(known.shape[1])
    start = known[segment, rows]
    low = wanted[segment, rows]
    with np.errstate(divide="ignore", invalid="ignore"):
        slope = (wanted[segment + 1, rows] - low) / (known[segment + 1, rows] - start)
        return low + slope * (x - start), slope


@dataclass(frozen=True, eq=False)
class Piecewise(Distribution):
    """Even between the quantiles, (Q, T), with an exponential tail through the last two at each end.

    With a ``resolution``, the density is averaged over a box that wide, so nothing is gained by a narrower spike.
    If ``censored``, whatever falls below zero is a mass at zero.
    """

    probabilities: Array
    quantiles: Array
    resolution: float = 0.0
    censored: bool = False

    @property
    def mass_at_zero(self) -> bool:
        return self.censored

    def take(self, rows: Array | slice) -> Self:
        return replace(self, probabilities=self.probabilities[:, rows], quantiles=self.quantiles[:, rows])

    @cached_property
    def _tail_scales(self) -> tuple[Array, Array]:
        p = self.probabilities
        q = self.quantiles
        least = np.maximum(self.resolution / 2, 1e-3 * (q[-1] - q[0]) + 1e-12)
        low = (q[1] - q[0]) / np.log(p[1] / p[0])
        high = (q[-1] - q[-2]) / np.log((1 - p[-2]) / (1 - p[-1]))
        return np.maximum(low, least), np.maximum(high, least)

    def _log_tails(self, values: Array) -> tuple[Array, Array]:
        """log P(Y ≤ y) below the first quantile, and log P(Y > y) above the last."""
        p = self.probabilities
        q = self.quantiles
        (low, high) = self._tail_scales
        return np.log(p[0]) + (values - q[0]) / low, np.log1p(-p[-1]) - (values - q[-1]) / high

    def score(self, values: Array) -> Array:
        scores = ndtri(_between(values, self.quantiles, self.probabilities)[0])
        (below, above) = self._log_tails(values)
        under = values < self.quantiles[0]
        over = values >= self.quantiles[-1]
        scores[under] = ndtri_exp(below[under])
        scores[over] = -ndtri_exp(above[over])
        return np.where(values < 0, -np.inf, scores) if self.censored else scores

    def value(self, scores: Array) -> Array:
        p = self.probabilities
        q = self.quantiles
        (low, high) = self._tail_scales
        wanted = ndtr(scores)
        values = np.where(wanted < p[0], q[0] + low * (log_ndtr(scores) - np.log(p[0])), _between(wanted, p, q)[0])
        values = np.where(wanted > p[-1], q[-1] - high * (log_ndtr(-scores) - np.log1p(-p[-1])), values)
        return np.maximum(values, 0.0) if self.censored else values

    def log_density(self, values: Array) -> Array:
        half = self.resolution / 2
        with np.errstate(divide="ignore", invalid="ignore"):
            if half:
                lower, upper = self.score(values - half), self.score(values + half)
                outer, inner = (log_ndtr(np.where(lower > 0, -a, b)) for a, b in ((upper, lower), (lower, upper)))
                density = inner + np.log(-np.expm1(outer - inner) / self.resolution)
            else:
                (below, above) = self._log_tails(values)
                (low, high) = self._tail_scales
                density = np.log(_between(values, self.quantiles, self.probabilities)[1])
                density = np.where(values < self.quantiles[0], below - np.log(low), density)
                density = np.where(values >= self.quantiles[-1], above - np.log(high), density)
        if self.censored:
            density = np.where(values == 0, log_ndtr(self.score(values + half)), np.where(values < 0, -np.inf, density))
        return np.where(np.isnan(values), np.nan, density)

    def mean(self) -> Array:
        p = self.probabilities
        q = self.quantiles
        (low, high) = self._tail_scales
        mean = p[0] * (q[0] - low) + (1 - p[-1]) * (q[-1] + high) + (np.diff(p, axis=0) * (q[1:] + q[:-1]) / 2).sum(0)
        if not self.censored:
            return mean
        # Add back what lies below zero: the area under the CDF up to there.
        cut = np.minimum(q, 0.0)
        dry = ndtr(self.score(np.zeros(q.shape[1])))
        heights = np.minimum(p, dry)
        area = (np.diff(cut, axis=0) * (heights[1:] + heights[:-1]) / 2).sum(0) + low * heights[0]
        return mean + area - cut[-1] - high * np.maximum(dry - p[-1], 0.0)
