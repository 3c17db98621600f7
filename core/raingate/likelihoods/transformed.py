"""Normal or Student-t noise on a Box-Cox scale. The Gaussian and the log-normal are special cases."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import special

from raingate.likelihoods.distribution import Distribution
from raingate.numerics.arrays import Array
from raingate.numerics.box_cox import forward, inverse, transform_for
from raingate.numerics.special import LOG_ROOT_TWO_PI

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(28)
_SCORE_RANGE = 7.0  # the mean integrates over these normal scores, where it has no closed form


def box_cox(values: Array, exponent: float, offset: float) -> Array:
    """((y + offset)^exponent - 1) / exponent, or log(y + offset) at 0. At exponent 1, y itself."""
    with np.errstate(divide="ignore"):
        in_range = values if exponent == 1 else np.maximum(values, -offset)
        return forward(in_range, exponent, offset, transform_for(exponent))


@dataclass(frozen=True, eq=False)
class Transformed(Distribution):
    """box_cox(Y) = location + scale × noise. If ``censored``, whatever falls below zero is a mass at zero."""

    location: Array
    scale: Array
    exponent: float = 1.0
    offset: float = 0.0
    censored: bool = False
    dof: float = math.inf

    @property
    def mass_at_zero(self) -> bool:
        return self.censored

    def log_density(self, values: Array) -> Array:
        noise = self._noise(values)
        density = self._noise_log_density(noise) - np.log(self.scale)
        if self.exponent != 1:
            with np.errstate(divide="ignore", invalid="ignore"):
                jacobian = (self.exponent - 1) * np.log(values + self.offset)
                density = np.where(values + self.offset <= 0, -np.inf, density + jacobian)
        if self.censored:
            values = np.broadcast_to(values, density.shape)
            dry = values == 0
            density[dry] = special.log_ndtr(self._normal_score(noise[dry]))
            density[values < 0] = -np.inf
        return density

    def score(self, values: Array) -> Array:
        scores = self._normal_score(self._noise(values))
        if self.censored or self.exponent != 1:
            return np.where(values < (0.0 if self.censored else -self.offset), -np.inf, scores)
        return scores

    def value(self, scores: Array) -> Array:
        if math.isfinite(self.dof):
            scores = np.copysign(special.stdtrit(self.dof, special.ndtr(-np.abs(scores))), scores)
        with np.errstate(divide="ignore"):
            values = inverse(
                self.location + self.scale * scores, self.exponent, self.offset, transform_for(self.exponent)
            )
        return np.maximum(values, 0.0) if self.censored else values

    def single(self) -> Self:
        """In single precision, which is several times quicker."""
        return replace(self, location=self.location.astype(np.float32), scale=self.scale.astype(np.float32))

    def mean(self) -> Array:
        floor = self._noise(np.float64(0.0 if self.censored else -self.offset))
        if self.exponent == 1:
            if not self.censored:
                return self.location + np.zeros_like(self.scale)
            tail = (self.dof + floor**2) / (self.dof - 1) if math.isfinite(self.dof) else 1.0
            above = special.ndtr(-self._normal_score(floor))
            return self.location * above + self.scale * tail * np.exp(self._noise_log_density(floor))
        if math.isinf(self.dof) and self.exponent == 0:
            moment = np.exp(self.location + self.scale**2 / 2) * special.ndtr(self.scale - floor)
            return np.maximum(moment - self.offset * special.ndtr(-floor), 0.0 if self.censored else -np.inf)
        if math.isinf(self.dof) and self.exponent >= 0.1 and (1 / self.exponent).is_integer():
            return self._polynomial_mean(floor)
        low = np.clip(self._normal_score(floor), -_SCORE_RANGE, _SCORE_RANGE)
        half = (_SCORE_RANGE - low) / 2
        total = 0.0 if self.censored else -self.offset * special.ndtr(low)
        quick = self.single()
        for node, weight in zip(_NODES, _WEIGHTS, strict=True):
            scores = (low + half * (node + 1)).astype(np.float32)
            total = total + weight * half * np.exp(-(scores**2) / 2 - LOG_ROOT_TWO_PI) * quick.value(scores)
        return np.asarray(total)

    def _polynomial_mean(self, floor: Array) -> Array:
        """Y + offset is a whole power of a normal variable, whose moments above a floor obey a recurrence."""
        centre = 1 + self.exponent * self.location
        spread = self.exponent * self.scale
        edge = centre + spread * floor
        height = spread * np.exp(self._noise_log_density(floor))
        above = special.ndtr(-floor)
        before = np.zeros_like(above)
        moment = above
        for order in range(round(1 / self.exponent)):
            before, moment = moment, centre * moment + order * spread**2 * before + height
            height = height * edge
        return np.maximum(moment - self.offset * above, 0.0) if self.censored else moment - self.offset

    def _noise(self, values: Array | np.float64) -> Array:
        return (box_cox(np.asarray(values), self.exponent, self.offset) - self.location) / self.scale

    def _noise_log_density(self, noise: Array) -> Array:
        if math.isinf(self.dof):
            return -0.5 * noise * noise - LOG_ROOT_TWO_PI
        constant = -special.betaln(self.dof / 2, 0.5) - 0.5 * math.log(self.dof)
        return constant - (self.dof + 1) / 2 * np.log1p(noise * noise / self.dof)

    def _normal_score(self, noise: Array) -> Array:
        if math.isinf(self.dof):
            return noise
        return np.copysign(special.ndtri(special.stdtr(self.dof, -np.abs(noise))), noise)
