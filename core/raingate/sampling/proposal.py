"""A proposal fitted to draws: a map that straightens curved ridges, and then a Student-t mixture."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from raingate.numerics.arrays import Array
from raingate.numerics.jit import kernel
from raingate.sampling.student_mixture import StudentMixture

_MOST_POINTS = 4000
_MOST_BENDING = 16
_PATCHED_SHARE = 0.06
_REACH = 3.5  # standard deviations, beyond which the map stops bending


def _layout(dimension: int) -> tuple[Array, Array, list[tuple[int, int]]]:
    """The pairs of axes that bend the others, widest first, and the blocks of axes that are bent together."""
    first, second = np.tril_indices(min(dimension - 1, _MOST_BENDING))
    edges = sorted({max(1, round(share * dimension)) for share in (0.35, 0.6, 0.8, 0.92, 1)} | {max(1, dimension - 1)})
    return first, second, list(pairwise(edges))


@kernel
def _bend(points: Array, bends: Array, undo: bool) -> None:
    """Take each pair's product from the narrower axes or, to undo that, put it back: widest first, in place."""
    dimension = points.shape[1]
    sizes = np.empty(dimension)
    change = np.empty(dimension)
    for point in range(len(points)):
        pair = 0
        for axis in range(dimension):
            change[axis] = 0.0
        for first in range(dimension):
            sizes[first] = min(max(points[point, first] + undo * change[first], -_REACH), _REACH)
            points[point, first] += change[first] if undo else -change[first]
            for second in range(first + 1 if pair < len(bends) else 0):
                for axis in range(dimension):
                    change[axis] += sizes[first] * sizes[second] * bends[pair, axis]
                pair += 1


@dataclass(frozen=True, eq=False)
class Straightening:
    """Turn to principal axes, widest first. Then take from each narrow axis a quadratic in the wider ones."""

    centre: Array
    axes: Array  # (dimension, dimension): points @ axes have unit variance
    bends: Array  # (pairs, dimension)

    @classmethod
    def fit(cls, points: Array) -> Self:
        """Each bend is shrunk by how well one half of the points predicts the other, so noise bends nothing."""
        centre = points.mean(axis=0)
        dimension = points.shape[1]
        variances, directions = np.linalg.eigh(np.atleast_2d(np.cov(points.T)))
        axes = (directions / np.sqrt(np.maximum(variances, 1e-12)))[:, ::-1]
        turned = (points - centre) @ axes
        first, second, blocks = _layout(dimension)
        sizes = turned.T.clip(-_REACH, _REACH, order="C")
        products = (sizes[first] * sizes[second]).T
        bends = np.zeros((len(first), dimension))
        products -= products.mean(axis=0)
        halves = zip(np.array_split(products, 2), np.array_split(turned, 2), strict=True)
        grams, crosses = map(np.array, zip(*((x.T @ x, x.T @ y) for x, y in halves), strict=True))
        for start, end in blocks:
            used = int((first < start).sum())
            gram = grams[:, :used, :used]
            cross = crosses[:, :used, start:end]
            ridge = (used + 0.01 * len(points)) * np.eye(used)
            own = np.linalg.solve(gram + ridge, cross)
            trust = (own * cross[::-1]).sum(axis=(0, 1)) / ((own * (gram[::-1] @ own)).sum(axis=(0, 1)) + 1e-300)
            whole = np.linalg.solve(gram.sum(axis=0) + ridge, cross.sum(axis=0))
            bends[:used, start:end] = whole * np.clip(2 * trust / (1 + abs(trust)), 0, 1)
        return cls(centre, axes, bends)

    def forward(self, points: Array) -> Array:
        _bend(turned := (points - self.centre) @ self.axes, self.bends, False)
        return turned

    def back(self, straight: Array) -> Array:
        _bend(turned := straight.copy(), self.bends, True)
        return self.centre + turned @ self.inverse

    @cached_property
    def inverse(self) -> Array:
        return np.linalg.inv(self.axes)

    @cached_property
    def log_jacobian(self) -> float:
        return float(np.linalg.slogdet(self.axes)[1])


class Sample(NamedTuple):
    points: Array  # (n, dimension)
    ess: float  # their effective sample size


@dataclass(frozen=True, eq=False)
class Proposal:
    """A density close to the posterior, over (n, dimension) points."""

    straightening: Straightening
    mixture: StudentMixture

    @classmethod
    def fit(cls, samples: Sequence[tuple[Array, float]], rng: np.random.Generator) -> Self:
        """From each `Sample` in proportion to its ESS, but with at least a ninth of the largest share."""
        thinned = [Sample(points[:: 1 + len(points) // _MOST_POINTS], ess) for points, ess in samples]
        largest = max(thinned, key=lambda sample: sample.ess)
        straightening = Straightening.fit(largest.points)
        parts = [StudentMixture.fit(straightening.forward(points), ess, rng) for points, ess in thinned]
        shares = [max(sample.ess, largest.ess / 9) for sample in thinned]
        return cls(straightening, StudentMixture.join(parts, shares))

    def patched(self, points: Array, log_posterior: Array, ess: float, rng: np.random.Generator) -> Self:
        """With more components where the posterior most outweighs this proposal, which is where chains stick."""
        every = 1 + len(points) // (4 * _MOST_POINTS)
        points = points[::every]
        log_posterior = log_posterior[::every]
        worst = np.argsort(self.log_density(points) - log_posterior)[: round(_PATCHED_SHARE * len(points))]
        patch = StudentMixture.fit(self.straightening.forward(points[worst]), _PATCHED_SHARE * ess, rng)
        return type(self)(self.straightening, StudentMixture.join([self.mixture, patch], [0.75, 0.25]))

    def log_density(self, points: Array) -> Array:
        return self.mixture.log_density(self.straightening.forward(points)) + self.straightening.log_jacobian

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        return self.straightening.back(self.mixture.draw(count, rng))

    def step_from(self, points: Array, size: float, rng: np.random.Generator) -> tuple[Array, Array]:
        """As `StudentMixture.step_from`."""
        moved, hastings = self.mixture.step_from(self.straightening.forward(points), size, rng)
        return self.straightening.back(moved), hastings
