"""What every predictive family offers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import ndtr

from raingate.numerics.arrays import Array
from raingate.numerics.special import LOG_ROOT_TWO_PI

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(20)
_REACH = 5.5  # of the normal scores that a partial mean covers


@dataclass(frozen=True, eq=False)
class Distribution(ABC):
    """One distribution for each of T rows: array fields have shape (T,), and arguments broadcast as (..., T).

    The CDF and its inverse work in normal scores, ndtri(probability), which keeps both tails exact.
    A family may put a point mass at zero and nothing below it. NaN in gives NaN out.
    """

    @abstractmethod
    def log_density(self, values: Array) -> Array:
        """Per unit of the measurement. At a point mass, the log of its probability."""

    @abstractmethod
    def score(self, values: Array) -> Array:
        """ndtri(P(Y <= value))."""

    @abstractmethod
    def value(self, scores: Array) -> Array:
        """The quantile at probability ndtr(score)."""

    @abstractmethod
    def mean(self) -> Array: ...

    @property
    def mass_at_zero(self) -> bool:
        return False

    def cdf(self, values: Array) -> Array:
        return ndtr(self.score(values))

    def rough_value(self, scores: Array) -> Array:
        """A quick guess at `value`, for a family in which that takes a search."""
        return self.value(scores)

    def partial_mean(self, limits: Array) -> Array:
        """The integral of y × density up to each row's limit, by quadrature over normal scores."""
        half = (self.score(limits).clip(-_REACH, _REACH) + _REACH) / 2
        total = np.zeros_like(half)
        for node, weight in zip(_NODES, _WEIGHTS, strict=True):
            scores = half * (node + 1) - _REACH
            total += weight * np.exp(-(scores**2) / 2 - LOG_ROOT_TWO_PI) * self.value(scores)
        return half * total

    def take(self, rows: Array | slice) -> Self:
        """The distributions of some rows."""
        own = vars(self).items()
        return type(self)(**{name: value[rows] if isinstance(value, np.ndarray) else value for name, value in own})
