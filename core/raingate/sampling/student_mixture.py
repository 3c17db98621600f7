"""A heavy-tailed mixture fitted to draws, from which whole jumps and local steps are proposed."""

from dataclasses import dataclass
from functools import cached_property
from math import lgamma, log, pi
from typing import Self

import numpy as np

from raingate.numerics.arrays import Array

DOF = 7.0
_MOST_COMPONENTS, _MOST_ROUNDS = 12, 8


def _pick(log_weights: Array, rng: np.random.Generator) -> Array:
    return (log_weights + rng.gumbel(size=log_weights.shape)).argmax(axis=1)


def _log_sum(terms: Array) -> Array:
    peak = terms.max(axis=1)
    return peak + np.log(np.exp(terms - peak[:, None]).sum(axis=1))


@dataclass(frozen=True, eq=False)
class StudentMixture:
    weights: Array  # (components,)
    means: Array  # (components, dimension)
    roots: Array  # (components, dimension, dimension) Cholesky factors

    @classmethod
    def fit(cls, points: Array, worth: float, rng: np.random.Generator) -> Self:
        """By EM, from points worth so many independent ones. Few points give few components, shrunk to one shape."""
        count, dimension = points.shape
        worth = min(worth, count)
        components = int(np.clip(worth / (6 * dimension + 12), 2, _MOST_COMPONENTS))
        middle, spread = points.mean(axis=0), points.std(axis=0) + 1e-9
        points = (points - middle) / spread
        seeds = points[rng.choice(count, components, replace=False)]
        shares = np.eye(components)[(np.square(seeds).sum(axis=1) - 2 * points @ seeds.T).argmin(axis=1)]
        for _ in range(min(2 + components, _MOST_ROUNDS)):
            shares = shares[:, shares.sum(axis=0) > 1.5]
            mixture = cls._from_shares(points, shares, (dimension + 2) * count / worth)
            terms = mixture._terms(mixture._distances(points))
            shares = np.exp(terms - _log_sum(terms)[:, None])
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
        means, roots = np.concatenate([p.means for p in parts]), np.concatenate([p.roots for p in parts])
        return cls(weights / weights.sum(), means, roots)

    def log_density(self, points: Array) -> Array:
        return _log_sum(self._terms(self._distances(points)))

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        chosen = rng.choice(len(self.weights), count, p=self.weights)
        return self.means[chosen] + self._noise(chosen, np.sqrt(DOF / rng.chisquare(DOF, count)), rng)

    def step_from(self, points: Array, size: float, rng: np.random.Generator) -> tuple[Array, Array]:
        """A Crank-Nicolson step within a component, which leaves the mixture as it is. ``size`` 1 forgets the start.

        Returns the new points and the log Hastings ratio.
        """
        distances = self._distances(points)
        terms = self._terms(distances)
        chosen, dimension = _pick(terms, rng), points.shape[1]
        distance = distances[np.arange(len(points)), chosen]
        scale = size * np.sqrt((DOF + distance) / rng.chisquare(DOF + dimension, len(points)))
        means = self.means[chosen]
        moved = means + np.sqrt(1 - size**2) * (points - means) + self._noise(chosen, scale, rng)
        return moved, _log_sum(terms) - self.log_density(moved)

    def _noise(self, chosen: Array, scale: Array, rng: np.random.Generator) -> Array:
        noise = rng.standard_normal((len(chosen), self.means.shape[1], 1))
        return scale[:, None] * (self.roots[chosen] @ noise)[:, :, 0]

    @cached_property
    def _whitening(self) -> tuple[Array, Array, Array]:
        inverses, dimension = np.linalg.inv(self.roots), self.means.shape[1]
        constant = lgamma((DOF + dimension) / 2) - lgamma(DOF / 2) - dimension / 2 * log(DOF * pi)
        heights = constant + np.log(self.weights) - np.log(np.diagonal(self.roots, axis1=1, axis2=2)).sum(axis=1)
        return inverses.reshape(-1, dimension).T.copy(), (inverses @ self.means[:, :, None]).ravel(), heights

    def _distances(self, points: Array) -> Array:
        """(points, components) squared Mahalanobis distances."""
        matrix, shift, _ = self._whitening
        whitened = points @ matrix
        whitened -= shift
        whitened = whitened.reshape(len(points), *self.means.shape)
        return np.einsum("nkd,nkd->nk", whitened, whitened)

    def _terms(self, distances: Array) -> Array:
        return self._whitening[2] - (DOF + self.means.shape[1]) / 2 * np.log1p(distances / DOF)
