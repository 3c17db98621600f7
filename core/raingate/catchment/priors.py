"""Map standard normal coordinates to parameter values, so that every prior integrates to 1 whatever its constraints.

A parameter in an order or a set of shares has its prior cut to the room that the earlier ones leave.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from raingate.errors import InputError
from raingate.experts.parameters import Parameter, Prior
from raingate.numerics.arrays import Array


@dataclass(frozen=True)
class Unknown:
    """A parameter in its place in a model."""

    name: str  # e.g. "x1", "expert2.x1", "gate.rain3"
    owner: str  # the part before the dot
    parameter: Parameter
    prior: Prior


def _working_scale(prior: Prior, values: Array | float) -> Array:
    return np.log(np.maximum(values, 1e-300)) if prior.logarithmic else np.asarray(values)


def _quantile(prior: Prior, coordinates: Array, low: Array | float, high: Array | float) -> Array:
    centre, low, high = (_working_scale(prior, value) for value in (prior.a, low, high))
    if prior.flat:
        values = low + (high - low) * ndtr(coordinates)
    else:
        below, above = ndtr((low - centre) / prior.b), ndtr((centre - high) / prior.b)
        # Work in the nearer tail, where probabilities keep their precision.
        inside = np.minimum(ndtr((high - centre) / prior.b) - below, 1 - below - above + 1e-16)
        lower, upper = below + inside * ndtr(coordinates), above + inside * ndtr(-coordinates)
        values = np.clip(centre + prior.b * np.where(lower < upper, ndtri(lower), -ndtri(upper)), low, high)
    return np.exp(values) if prior.logarithmic else values


class PriorMap:
    def __init__(self, unknowns: Sequence[Unknown]) -> None:
        self._unknowns = unknowns
        self.free = [column for column, unknown in enumerate(unknowns) if not unknown.prior.fixed]
        self._low = np.array([max(u.prior.support[0], u.parameter.limits[0]) for u in unknowns])
        self._high = np.array([min(u.prior.support[1], u.parameter.limits[1]) for u in unknowns])
        for unknown, low, high in zip(unknowns, self._low, self._high, strict=True):
            if low > high or (low == high and not unknown.prior.fixed):
                limits = "{:g} to {:g}".format(*unknown.parameter.limits)
                raise InputError(f"{unknown.name} can run from {limits}, which leaves no room for {unknown.prior}.")
        self._after = [self._earlier(column, "ordered") for column in range(len(unknowns))]
        self._shares_with = [self._earlier(column, "shares") for column in range(len(unknowns))]
        self._share_left = np.ones(len(unknowns))
        self._leave_room()
        self._plan()

    def bounds(self, column: int) -> tuple[float, float]:
        return float(self._low[column]), float(self._high[column])

    def values(self, points: Array) -> Array:
        """(n, free parameters) coordinates to (n, all parameters) values."""
        values = np.empty((len(points), len(self._unknowns)))
        values[:] = self._low
        direct = points[:, self._direct_coordinates]
        direct = self._start + self._width * np.where(self._flat, ndtr(direct), direct)
        values[:, self._direct] = np.exp(direct, out=direct, where=self._logarithmic)
        for coordinate, column in self._cut:
            low, high = self._low[column], self._high[column]
            if self._after[column]:
                low = np.maximum(low, values[:, self._after[column][-1]])
            if self._unknowns[column].parameter.shares:
                high = np.minimum(high, self._share_left[column] - values[:, self._shares_with[column]].sum(axis=1))
            values[:, column] = _quantile(self._unknowns[column].prior, points[:, coordinate], low, high)
        return values

    def _earlier(self, column: int, relation: str) -> list[int]:
        keys = [(unknown.owner, getattr(unknown.parameter, relation)) for unknown in self._unknowns]
        return [other for other in range(column) if keys[column][1] and keys[other] == keys[column]]

    def _leave_room(self) -> None:
        """Keep each parameter where the later ones of its order or shares can still fit."""
        for column, unknown in enumerate(self._unknowns):
            for other in self._after[column]:
                self._high[other] = min(self._high[other], self._high[column])
                if self._low[other] > self._high[other]:
                    raise InputError(f"{self._unknowns[other].name} must be below {unknown.name}. Change their priors.")
            self._share_left[self._shares_with[column]] -= self._low[column]
            if unknown.parameter.shares and self._low[[*self._shares_with[column], column]].sum() > 1:
                raise InputError(f"The shares up to {unknown.name} add up to more than 1. Change their priors.")

    def _plan(self) -> None:
        """Most priors are a shift and scale of ndtr(coordinate) or of the coordinate, so they go together."""
        self._cut, direct = [], []
        for coordinate, column in enumerate(self.free):
            unknown, (low, high) = self._unknowns[column], self.bounds(column)
            prior = unknown.prior
            centre, low, high = _working_scale(prior, np.array([prior.a, low, high]))
            # A limit nine standard deviations out changes nothing.
            untouched = prior.flat or low + 9 * prior.b < centre < high - 9 * prior.b
            if self._after[column] or unknown.parameter.shares or not untouched:
                self._cut.append((coordinate, column))
            else:
                start, width = (low, high - low) if prior.flat else (centre, prior.b)
                direct.append((coordinate, column, start, width, prior.flat, prior.logarithmic))
        table = np.array(direct, np.float64).reshape(-1, 6).T
        self._direct_coordinates, self._direct = table[:2].astype(int)
        self._start, self._width = table[2:4]
        self._flat, self._logarithmic = table[4:].astype(bool)
