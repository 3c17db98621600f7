"""A mass at zero, and a positive amount otherwise. With a gamma amount, this is Williams's Bernoulli-gamma."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from raingate.likelihoods.distribution import Distribution
from raingate.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Hurdle(Distribution):
    """P(Y > y) = wet × P(amount > y), for y ≥ 0."""

    wet: Array
    amount: Distribution

    @property
    def mass_at_zero(self) -> bool:
        return True

    def take(self, rows: Array | slice) -> Self:
        return type(self)(self.wet[rows], self.amount.take(rows))

    def log_density(self, values: Array) -> Array:
        with np.errstate(divide="ignore"):
            return np.where(values == 0, np.log1p(-self.wet), np.log(self.wet) + self.amount.log_density(values))

    def score(self, values: Array) -> Array:
        own = self.amount.score(values)
        tail = self.wet * ndtr(-np.abs(own))
        above = np.where(own > 0, tail, self.wet - tail)
        below = np.where(own > 0, 1 - tail, 1 - self.wet + tail)
        return np.where(values < 0, -np.inf, np.copysign(ndtri(np.minimum(above, below)), below - above))

    def value(self, scores: Array) -> Array:
        return self.amount.value(self._amount_scores(scores))

    def rough_value(self, scores: Array) -> Array:
        return self.amount.rough_value(self._amount_scores(scores))

    def _amount_scores(self, scores: Array) -> Array:
        return -ndtri(np.minimum(ndtr(-scores) / self.wet, 1.0))

    def mean(self) -> Array:
        return self.wet * self.amount.mean()
