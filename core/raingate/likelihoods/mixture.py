"""A weighted mixture of distributions of any families, mixtures included."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Self

import numpy as np
from scipy.special import ndtr, ndtri

from raingate.likelihoods.distribution import Distribution
from raingate.likelihoods.hurdle import Hurdle
from raingate.likelihoods.quantile_curve import REACH, QuantileCurve, trace
from raingate.likelihoods.transformed import Transformed
from raingate.numerics.arrays import Array
from raingate.numerics.jit import kernel
from raingate.numerics.threads import parallel_map

_BLOCK = 2048  # rows traced at a time, which bounds memory
_GUIDES = 3  # components whose quantiles place a curve's first nodes
_MEAN_GROUPS = 8  # of components, which threads share
_STEPS = 64  # per unit of score, in the table of the normal tail
_GRID = np.arange(38 * _STEPS + 1) / _STEPS
_NORMAL = np.stack([ndtr(-_GRID), np.exp(-(_GRID**2) / 2) / math.sqrt(2 * math.pi)], axis=1)


@kernel
def _add_tails(below: Array, above: Array, weights: Array, scores: Array, normal: Array) -> None:
    """Add weight × ndtr(∓score), from a Taylor series about the nearest table entry: relative error under 1e-8."""
    for line in range(scores.shape[0]):
        for t in range(scores.shape[1]):
            score = scores[line, t]
            size = 38.0 if not abs(score) < 38.0 else abs(score)
            entry = np.uint32(size * _STEPS + 0.5)
            z = entry / _STEPS
            d = size - z
            square = z * z
            series = 1 + d * (-z / 2 + d * ((square - 1) / 6 - d * z * (square - 3) / 24))
            tail = score if math.isnan(score) else normal[entry, 0] - normal[entry, 1] * d * series
            lower = 0.5 + math.copysign(0.5, score)  # 1 where the tail is the upper one; this avoids a branch
            signed = math.copysign(tail, score)
            below[line, t] += weights[t] * (lower - signed)
            above[line, t] += weights[t] * (1 - lower + signed)


def _scorer(values: Array) -> Callable[[Distribution], Array]:
    """Gives a distribution's scores of these values. Normal components that share a transform pay for it once."""

    @lru_cache(maxsize=1)
    def transformed(exponent: float, offset: float, censored: bool) -> Array:
        return Transformed(np.asarray(0.0), np.asarray(1.0), exponent, offset, censored).score(values)

    def score_of(part: Distribution) -> Array:
        if isinstance(part, Transformed) and math.isinf(part.dof):
            return (transformed(part.exponent, part.offset, part.censored) - part.location) / part.scale
        return part.score(values)

    return score_of


@dataclass(frozen=True, eq=False)
class Mixture(Distribution):
    """``weights`` has shape (K,) or (K, T), and sums to 1 over the K components."""

    components: tuple[Distribution, ...]
    weights: Array

    @property
    def mass_at_zero(self) -> bool:
        return any(component.mass_at_zero for component in self.components)

    def take(self, rows: Array | slice) -> Self:
        weights = np.asarray(self.weights)
        return type(self)(
            tuple(component.take(rows) for component in self.components),
            weights[:, rows] if weights.ndim == 2 else weights,
        )

    def log_density(self, values: Array) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return reduce(np.logaddexp, (np.log(weight) + part.log_density(values) for weight, part in self._parts()))

    def score(self, values: Array) -> Array:
        parts = list(self._parts())
        if len(parts) == 1 and not isinstance(parts[0][1], Hurdle):
            return parts[0][1].score(values)
        score_of = _scorer(values)
        dry = 0.0
        for position, (weight, part) in enumerate(parts):
            if isinstance(part, Hurdle):  # its own score would only be turned back into these tails
                dry = dry + weight * (1 - part.wet)
                weight = weight * part.wet
                part = part.amount
            scores = score_of(part)
            lines = np.ascontiguousarray(scores).reshape(math.prod(scores.shape[:-1]), scores.shape[-1])
            if position == 0:
                below, above = np.zeros_like(lines), np.zeros_like(lines)
            _add_tails(below, above, np.full(lines.shape[1], weight), lines, _NORMAL)
        if np.ndim(dry):
            negative = np.broadcast_to(values < 0, scores.shape).reshape(lines.shape)
            below = below + dry * ~negative
            above = above + dry * negative
        tail = np.minimum(below, above)
        return np.copysign(ndtri(np.where(tail < 1e-300, 0.0, tail)), below - above).reshape(scores.shape)

    def value(self, scores: Array) -> Array:
        from scipy.optimize.elementwise import find_root  # slow to import, and seldom needed

        parts = list(self._parts())
        if len(parts) == 1:
            return parts[0][1].value(scores)
        low, high = np.asarray(np.inf), np.asarray(-np.inf)  # a mixture's quantile lies between its components'
        for _, part in parts:
            own = part.value(scores)
            low = np.minimum(low, own)
            high = np.maximum(high, own)
        values = np.array(low)
        wanted = np.broadcast_to(scores, np.shape(low))
        unsolved = np.nonzero(self.score(values) < wanted)

        def miss(value: Array, row: Array, score: Array) -> Array:
            return np.clip(self.take(row).score(value), -50.0, 50.0) - score

        bracket = values[unsolved], np.asarray(high)[unsolved]
        root = find_root(miss, bracket, args=(unsolved[-1], wanted[unsolved]), tolerances={"fatol": 1e-9})
        values[unsolved] = np.where(np.isnan(root.x), bracket[1], root.x)  # rounding can put the root at the very end
        return values

    def rough_value(self, scores: Array) -> Array:
        return np.asarray(sum(weight * part.rough_value(scores) for weight, part in self._parts()))

    def partial_mean(self, limits: Array) -> Array:
        return np.asarray(sum(weight * part.partial_mean(limits) for weight, part in self._parts()))

    def quantiles(self, scores: Array) -> Array:
        """`value` at a few scores (N,) for every row, several times sooner, and to within 0.001 in score."""

        def solve(rows: slice, curve: QuantileCurve) -> Array:
            block = self.take(rows)
            values = curve.values(np.tile(scores, (len(curve.counts), 1))).T
            misses = block.score(values) - scores[:, None]
            line, row = np.nonzero((misses < -1e-3) | ((misses > 1e-3) & (values != 0)))
            if len(row):
                values[line, row] = block.take(row).value(scores[line])
            return values.T

        if len(list(self._parts())) == 1:
            return self.value(scores[:, None])
        return self.along_curves(solve, scores.min(), scores.max(), 6e-3).T

    def mean(self) -> Array:
        def total(parts: list[tuple[Array, Distribution]]) -> Array:
            return np.asarray(sum(weight * part.mean() for weight, part in parts))

        parts = list(self._parts())
        return np.asarray(sum(parallel_map(total, (parts[first::_MEAN_GROUPS] for first in range(_MEAN_GROUPS)))))

    @property
    def size(self) -> int:
        """The number of rows."""
        weight, part = next(self._parts())
        return np.broadcast(weight, part.score(np.asarray(np.nan))).size

    def along_curves(
        self, use: Callable[[slice, QuantileCurve], Array], low: float, high: float, tolerance: float
    ) -> Array:
        """Trace the quantile curves a block of rows at a time, and join ``use(rows, curve)`` along the first axis."""

        def block(start: int) -> Array:
            rows = slice(start, start + _BLOCK)
            mixture = self.take(rows)
            return use(rows, trace(mixture, mixture._landmarks(low, high), low, high, tolerance))

        return np.concatenate(parallel_map(block, range(0, max(self.size, 1), _BLOCK)))

    def _parts(self) -> Iterator[tuple[Array, Distribution]]:
        """Every component that is not itself a mixture, with its overall weight."""
        for weight, component in zip(self.weights, self.components, strict=True):
            if isinstance(component, Mixture):
                yield from ((weight * inner, part) for inner, part in component._parts())
            else:
                yield weight, component

    def _landmarks(self, low: float, high: float) -> Array:
        """Rising values for each row, whose ends span the scores from low to high."""
        parts = list(self._parts())
        size = self.size
        low = max(low - 0.25, -REACH)
        high = min(high + 0.25, REACH)
        top = reduce(np.maximum, (part.value(np.full(1, high)) for _, part in parts))
        if self.mass_at_zero:
            bottom = np.zeros(size)
            start = np.clip(self.score(bottom), low, high)
        else:
            bottom = reduce(np.minimum, (part.value(np.full(1, low)) for _, part in parts))
            start = np.full(1, low)
        count = 3 + int(np.nansum(high - start) / max(len(start), 1) / 3.0)
        scores = start + (high - start) * np.linspace(0, 1, count)[1:-1, None]
        guides = [(weight + 1e-9, part) for weight, part in parts[:_GUIDES]]
        inner = sum(weight * part.rough_value(scores) for weight, part in guides) / sum(weight for weight, _ in guides)
        return np.vstack([bottom, np.clip(inner, bottom, top), top])
