"""A heavy-tailed mixture fitted to draws, from which whole jumps and local steps are proposed."""

from dataclasses import dataclass
from functools import cached_property
from math import exp, lgamma, log, pi
from typing import NamedTuple, Self

import numpy as np

from raingate.numerics.arrays import Array
from raingate.numerics.jit import kernel

DOF = 7.0
_MOST_COMPONENTS = 12
_MOST_ROUNDS = 8


class _Whitening(NamedTuple):
    """Takes a point to every component's standard axes. They run by axis, and within that by component."""

    matrix: Array  # (dimension, dimension × components)
    shift: Array  # (dimension × components,)
    log_peaks: Array  # each component's weighted log density at its mean


class _Membership(NamedTuple):
    log_density: Array  # (points,)
    shares: Array  # (points, components), of each point's density
    distances: Array  # (points, components), squared Mahalanobis


@kernel
def _measure(points: Array, whitening: _Whitening) -> _Membership:
    matrix, shift, log_peaks = whitening
    count, dimension = points.shape
    components = np.uint64(len(log_peaks))
    size = np.uint64(len(shift))
    log_density = np.empty(count)
    whitened = np.empty(len(shift))
    shares = np.empty((count, len(log_peaks)))
    distances = np.zeros((count, len(log_peaks)))
    for point in range(count):
        for place in range(size):
            whitened[place] = -shift[place]
        for axis in range(dimension):
            first = np.uint64(axis) * components
            value = points[point, axis]
            for place in range(first, size):  # the factors are triangular
                whitened[place] += value * matrix[axis, place]
            for k in range(components):
                distances[point, k] += whitened[first + k] ** 2
        peak = -np.inf
        total = 0.0
        for k in range(components):
            shares[point, k] = log_peaks[k] - (DOF + dimension) / 2 * log(1.0 + distances[point, k] / DOF)
            peak = max(peak, shares[point, k])
        for k in range(components):
            shares[point, k] = exp(shares[point, k] - peak)
            total += shares[point, k]
        for k in range(components):
            shares[point, k] /= total
        log_density[point] = peak + log(total)
    return _Membership(log_density, shares, distances)


@dataclass(frozen=True, eq=False)
class StudentMixture:
    weights: Array  # (components,)
    means: Array  # (components, dimension)
    roots: Array  # (components, dimension, dimension) Cholesky factors

    @classmethod
    def fit(cls, points: Array, ess: float, rng: np.random.Generator) -> Self:
        """By EM, from points of this effective sample size. Few points give few components, shrunk to one shape."""
        count, dimension = points.shape
        ess = min(ess, count)
        components = int(np.clip(ess / (6 * dimension + 12), 2, _MOST_COMPONENTS))
        middle = points.mean(axis=0)
        spread = points.std(axis=0) + 1e-9
        points = np.ascontiguousarray((points - middle) / spread)
        seeds = points[rng.choice(count, components, replace=False)]
        shares = np.eye(components)[(np.square(seeds).sum(axis=1) - 2 * points @ seeds.T).argmin(axis=1)]
        for _ in range(min(2 + components, _MOST_ROUNDS)):
            shares = shares[:, shares.sum(axis=0) > 1.5]
            mixture = cls._from_shares(points, shares, (dimension + 2) * count / ess)
            shares = _measure(points, mixture._whitening).shares
        return cls(mixture.weights, middle + spread * mixture.means, spread[:, None] * mixture.roots)

    @classmethod
    def _from_shares(cls, points: Array, shares: Array, shrinkage: float) -> Self:
        sizes = shares.sum(axis=0)
        means = shares.T @ points / sizes[:, None]
        scatter = np.array([(points.T * share) @ points for share in shares.T])
        scatter -= sizes[:, None, None] * means[:, :, None] * means[:, None, :]
        pooled = scatter.sum(axis=0) / sizes.sum()
        pooled += np.diag(1e-3 * np.diag(pooled) + 1e-8)
        covariances = (scatter + shrinkage * pooled) / (sizes + shrinkage)[:, None, None]
        return cls(sizes / sizes.sum(), means, np.linalg.cholesky(covariances))

    @classmethod
    def join(cls, parts: list[Self], shares: list[float]) -> Self:
        weights = np.concatenate([share * part.weights for part, share in zip(parts, shares, strict=True)])
        means = np.concatenate([p.means for p in parts])
        roots = np.concatenate([p.roots for p in parts])
        return cls(weights / weights.sum(), means, roots)

    def log_density(self, points: Array) -> Array:
        return _measure(points, self._whitening).log_density

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        chosen = rng.choice(len(self.weights), count, p=self.weights)
        return self.means[chosen] + self._noise(chosen, np.sqrt(DOF / rng.chisquare(DOF, count)), rng)

    def step_from(self, points: Array, size: float, rng: np.random.Generator) -> tuple[Array, Array]:
        """A Crank-Nicolson step within a component, which leaves the mixture as it is. ``size`` 1 forgets the start.

        Returns the new points and the log Hastings ratio.
        """
        before, shares, distances = _measure(points, self._whitening)
        chosen = (shares[:, :-1].cumsum(axis=1) < rng.random((len(points), 1))).sum(axis=1)
        distance = distances[np.arange(len(points)), chosen]
        scale = size * np.sqrt((DOF + distance) / rng.chisquare(DOF + points.shape[1], len(points)))
        means = self.means[chosen]
        moved = means + np.sqrt(1 - size**2) * (points - means) + self._noise(chosen, scale, rng)
        return moved, before - self.log_density(moved)

    def _noise(self, chosen: Array, scale: Array, rng: np.random.Generator) -> Array:
        noise = rng.standard_normal((len(chosen), self.means.shape[1], 1))
        return scale[:, None] * (self.roots[chosen] @ noise)[:, :, 0]

    @cached_property
    def _whitening(self) -> _Whitening:
        inverses = np.linalg.inv(self.roots)
        dimension = self.means.shape[1]
        constant = lgamma((DOF + dimension) / 2) - lgamma(DOF / 2) - dimension / 2 * log(DOF * pi)
        log_peaks = constant + np.log(self.weights) - np.log(np.diagonal(self.roots, axis1=1, axis2=2)).sum(axis=1)
        shift = (inverses @ self.means[:, :, None])[:, :, 0]
        return _Whitening(inverses.T.reshape(dimension, -1).copy(), shift.T.ravel(), log_peaks)
