"""What a sampler is given: a likelihood over coordinates whose prior is standard normal."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from raingate.numerics.arrays import Array


@dataclass(frozen=True)
class Symmetries:
    """Relabellings that change nothing: the g-th maps x to ``x[orders[g]] * signs[g]``. The first is x itself."""

    orders: Array
    signs: Array
    leading: tuple[int, ...] = ()  # the preferred labelling makes these coordinates largest, in turn

    @classmethod
    def none(cls, dimension: int) -> Self:
        return cls(np.arange(dimension)[None], np.ones((1, dimension)))

    def images(self, points: Array) -> Array:
        """(n, labellings, dimension)."""
        return points[:, self.orders] * self.signs

    def nearest(self, points: Array, anchor: Array) -> Array:
        """Which labelling of each point is closest to an anchor, which holds a centre and a scale."""
        if len(self.orders) == 1:
            return np.zeros(len(points), int)
        centre, scale = anchor
        return np.square((self.images(points) - centre) / scale).sum(axis=2).argmin(axis=1)

    def fold(self, points: Array, anchor: Array) -> Array:
        return self.images(points)[np.arange(len(points)), self.nearest(points, anchor)]

    def anchor(self, points: Array, start: Array) -> Array:
        """A centre and scale that bring the points to one labelling, refined from that of the point ``start``."""
        anchor = np.array([start, points.std(axis=0) + 1e-9])
        for _ in range(4 if len(self.orders) > 1 else 0):
            folded = self.fold(points, anchor)
            anchor = np.array([folded.mean(axis=0), folded.std(axis=0) + 1e-9])
        return anchor

    def preferred_anchor(self, points: Array, start: Array) -> Array:
        """The anchor of the preferred labelling, so that every seed names the parts alike."""
        centre, scale = self.anchor(points, start)
        images = self.images(centre[None])[0]
        best = max(range(len(images)), key=lambda g: tuple(images[g, list(self.leading)]))
        return np.array([images[best], scale[self.orders[best]]])


@dataclass(frozen=True)
class Target:
    dimension: int
    log_likelihood: Callable[[Array], Array]  # of (n, dimension) points; -inf where impossible, never NaN
    symmetries: Symmetries
    values: Callable[[Array], Array] = np.asarray  # points as users see them, which is where convergence is judged
    extra_precision: Array | float = 0.0  # of each coordinate's prior, which fades as the warm-up tempers
    unbounded: Array | bool = True  # whether each coordinate's prior has tails, in which a mode might hide

    def widened(self, width: float) -> Self:
        """With negative extra precision, so that the warm-up starts from unbounded priors ``width`` times as wide."""
        return replace(self, extra_precision=self.extra_precision + (width**-2 - 1) * self.unbounded)

    def penalty(self, points: Array) -> Array:
        """How much the extra precision lowers the log density of (n, dimension) points."""
        return 0.5 * (self.extra_precision * points * points).sum(axis=1)

    def within(self, anchor: Array, points: Array) -> Array:
        """The log likelihood, kept to the labelling nearest an anchor."""
        log_likelihood = self.log_likelihood(points)
        if len(self.symmetries.orders) > 1:
            log_likelihood[self.symmetries.nearest(points, anchor) > 0] = -np.inf
        return log_likelihood


def log_prior(points: Array) -> Array:
    """The standard normal log density of points shaped (..., dimension)."""
    return -0.5 * (np.einsum("...i,...i", points, points) + points.shape[-1] * np.log(2 * np.pi))
