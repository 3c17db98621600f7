"""Map standard normal coordinates to parameter values, so that every prior integrates to 1 whatever its constraints.

A parameter in an order or a set of shares has its prior cut to the room that the earlier ones leave.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import erfc, exp, log, sqrt

import numpy as np

from raingate.errors import InputError
from raingate.experts.parameters import Parameter, Prior
from raingate.numerics.arrays import Array
from raingate.numerics.jit import inline, kernel
from raingate.numerics.special import normal_score


@dataclass(frozen=True)
class ModelParameter:
    """A parameter in its place in a model."""

    name: str  # e.g. "x1", "expert2.x1", "gate.rain3"
    owner: str  # the part before the dot
    parameter: Parameter
    prior: Prior


# A row of the table that `_map` reads. Centre, low and high are logs where the prior is logarithmic.
_COORDINATE, _FLAT, _LOGARITHMIC, _CENTRE, _SPREAD, _LOW, _HIGH, _AFTER, _SHARES_AFTER, _SHARE_LEFT = range(10)


@inline
def _below(score: float) -> float:
    return 0.5 * erfc(-score / sqrt(2.0))


@inline
def _cut_normal(score: float, low: float, high: float) -> float:
    """The same quantile of a standard normal that is cut to low and high."""
    if low < -9.0 and high > 9.0:  # limits that far out change nothing
        return min(max(score, low), high)
    below, above = _below(low), _below(-high)
    inside = _below(-low) - above if low > 0.0 else _below(high) - below  # the nearer tail keeps its precision
    return min(max(normal_score(below + inside * _below(score), above + inside * _below(-score)), low), high)


@kernel
def _map(points: Array, table: Array, fixed: Array) -> Array:
    values = np.empty((len(points), len(table)))
    shared = np.zeros(len(table))
    for point in range(len(points)):
        for column in range(len(table)):
            rule = table[column]
            value = fixed[column]
            taken = shared[int(rule[_SHARES_AFTER])] if rule[_SHARES_AFTER] >= 0 else 0.0
            if rule[_COORDINATE] >= 0:
                score = points[point, int(rule[_COORDINATE])]
                low = rule[_LOW]
                high = rule[_HIGH]
                if rule[_AFTER] >= 0:
                    floor = values[point, int(rule[_AFTER])]
                    low = max(low, log(max(floor, 1e-300)) if rule[_LOGARITHMIC] else floor)
                if rule[_SHARE_LEFT] >= 0:
                    room = rule[_SHARE_LEFT] - taken
                    high = min(high, log(max(room, 1e-300)) if rule[_LOGARITHMIC] else room)
                if rule[_FLAT]:
                    value = low + (high - low) * _below(score)
                else:
                    centre, spread = rule[_CENTRE], rule[_SPREAD]
                    value = centre + spread * _cut_normal(score, (low - centre) / spread, (high - centre) / spread)
                    value = min(max(value, low), high)
                value = exp(value) if rule[_LOGARITHMIC] else value
            values[point, column] = value
            shared[column] = taken + value
    return values


class PriorMap:
    def __init__(self, entries: Sequence[ModelParameter]) -> None:
        self._parameters = entries
        self.free = [column for column, entry in enumerate(entries) if not entry.prior.fixed]
        self._low = np.array([max(p.prior.support[0], p.parameter.limits[0]) for p in entries])
        self._high = np.array([min(p.prior.support[1], p.parameter.limits[1]) for p in entries])
        for entry, low, high in zip(entries, self._low, self._high, strict=True):
            if low > high or (low == high and not entry.prior.fixed):
                limits = "{:g} to {:g}".format(*entry.parameter.limits)
                raise InputError(f"{entry.name} can run from {limits}, which leaves no room for {entry.prior}.")
        self._after = [self._earlier(column, "ordered") for column in range(len(entries))]
        self._shares_with = [self._earlier(column, "shares") for column in range(len(entries))]
        self._share_left = np.ones(len(entries))
        self._leave_room()
        self._table = np.array([self._rule(column) for column in range(len(entries))])

    def bounds(self, column: int) -> tuple[float, float]:
        return float(self._low[column]), float(self._high[column])

    def values(self, points: Array) -> Array:
        """(n, free parameters) coordinates to (n, all parameters) values."""
        return _map(np.ascontiguousarray(points), self._table, self._low)

    def _earlier(self, column: int, relation: str) -> list[int]:
        keys = [(entry.owner, getattr(entry.parameter, relation)) for entry in self._parameters]
        return [other for other in range(column) if keys[column][1] and keys[other] == keys[column]]

    def _leave_room(self) -> None:
        """Keep each parameter where the later ones of its order or shares can still fit."""
        for column, entry in enumerate(self._parameters):
            for other in self._after[column]:
                self._high[other] = min(self._high[other], self._high[column])
                if self._low[other] > self._high[other]:
                    raise InputError(f"{self._parameters[other].name} must be below {entry.name}. Change their priors.")
            self._share_left[self._shares_with[column]] -= self._low[column]
            if entry.parameter.shares and self._low[[*self._shares_with[column], column]].sum() > 1:
                raise InputError(f"The shares up to {entry.name} add up to more than 1. Change their priors.")

    def _rule(self, column: int) -> list[float]:
        prior = self._parameters[column].prior
        numbers = np.array([self._parameters[column].prior.a, *self.bounds(column)])
        centre, low, high = np.log(np.maximum(numbers, 1e-300)) if prior.logarithmic else numbers
        coordinate = -1 if prior.fixed else self.free.index(column)
        after, shares_after = (max(earlier[column], default=-1) for earlier in (self._after, self._shares_with))
        left = max(self._share_left[column], 0.0) if self._parameters[column].parameter.shares else -1.0
        return [coordinate, prior.flat, prior.logarithmic, centre, prior.b, low, high, after, shares_after, left]
