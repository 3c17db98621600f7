"""A target that becomes standard normal through a warp with its own skew and tail weight on each row."""

from dataclasses import dataclass

import numpy as np

from raingate.likelihoods.distribution import Distribution
from raingate.numerics.arrays import Array
from raingate.numerics.special import LOG_ROOT_TWO_PI

_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(40)


def straighten(values: Array, knee: float) -> Array:
    """log(exp(y / knee) - 1): a logarithm well below the knee, and a straight line above. With no knee, y itself."""
    if not knee:
        return values
    ratio = np.maximum(values / knee, 0.0)
    with np.errstate(divide="ignore"):
        return ratio + np.log(-np.expm1(-ratio))


def straighten_log_slope(values: Array, knee: float) -> Array:
    return -np.log(-knee * np.expm1(-values / knee)) if knee else np.zeros(np.shape(values))


@dataclass(frozen=True, eq=False)
class Warped(Distribution):
    """sinh(tail × asinh(z) - skew) is standard normal, for z = (straighten(Y, knee) - location) / scale.

    A tail under 1 is heavier than normal. With no skew or tail, z itself is normal.
    """

    location: Array
    scale: Array
    knee: float = 0.0
    skew: Array | None = None
    tail: Array | None = None

    def log_density(self, values: Array) -> Array:
        with np.errstate(all="ignore"):
            z = self._standard(values)
            score = self.score(values)
            density = straighten_log_slope(values, self.knee) - np.log(self.scale) - score**2 / 2 - LOG_ROOT_TWO_PI
            if self.tail is not None:
                density = density + np.log(self.tail * np.sqrt((1 + score**2) / (1 + z**2)))
        return np.where(np.isinf(z), -np.inf, density)

    def score(self, values: Array) -> Array:
        z = self._standard(values)
        return z if self.tail is None else np.sinh(self.tail * np.arcsinh(z) - self.skew)

    def value(self, scores: Array) -> Array:
        z = scores if self.tail is None else np.sinh((np.arcsinh(scores) + self.skew) / self.tail)
        line = self.location + self.scale * z
        return self.knee * (np.maximum(line, 0.0) + np.log1p(np.exp(-np.abs(line)))) if self.knee else line

    def mean(self) -> Array:
        terms = (
            weight * self.value(np.array(node)) for node, weight in zip(_NODES, _WEIGHTS, strict=True) if abs(node) < 7
        )
        return np.asarray(sum(terms) / _WEIGHTS.sum())

    def _standard(self, values: Array) -> Array:
        return (straighten(values, self.knee) - self.location) / self.scale
