"""The gamma distribution."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from raingate.likelihoods.distribution import Distribution
from raingate.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Gamma(Distribution):
    """Density y^(shape - 1) exp(-y / scale) / (Γ(shape) scale^shape), for y > 0."""

    shape: Array
    scale: Array

    def log_density(self, values: Array) -> Array:
        ratio = values / self.scale
        with np.errstate(divide="ignore", invalid="ignore"):
            density = (self.shape - 1) * np.log(ratio) - ratio - special.gammaln(self.shape) - np.log(self.scale)
        return np.where(ratio <= 0, -np.inf, density)

    def score(self, values: Array) -> Array:
        shape, ratio = np.broadcast_arrays(self.shape, np.maximum(values / self.scale, 0.0))
        upper = ratio > shape + 1
        tail = np.empty(ratio.shape)
        tail[upper] = special.gammaincc(shape[upper], ratio[upper])
        tail[~upper] = special.gammainc(shape[~upper], ratio[~upper])
        return np.where(upper, -1, 1) * special.ndtri(tail)

    def value(self, scores: Array) -> Array:
        shape, scores = np.broadcast_arrays(self.shape, scores)
        upper, ratio = scores > 0, special.ndtr(-np.abs(scores))
        ratio[upper] = special.gammainccinv(shape[upper], ratio[upper])
        ratio[~upper] = special.gammaincinv(shape[~upper], ratio[~upper])
        return ratio * self.scale

    def mean(self) -> Array:
        return self.shape * self.scale
