"""Fit how the error's spread varies, for each draw of the runoff model in turn.

Fitted together, a spread that widens in floods lets the runoff model give up on them, and its predictions suffer.
So the second stage learns from the first, and never the other way.
"""

from collections.abc import Callable
from functools import partial

import numpy as np
import scipy

from raingate.catchment.error_models import REFINEMENT
from raingate.catchment.likelihood import Likelihood
from raingate.catchment.model import CatchmentModel
from raingate.catchment.scaling import block_sums
from raingate.numerics.arrays import Array

_COUNT = len(REFINEMENT)
_RIDGE = 1e-3  # a row: keeps a coefficient near zero where the data say nothing about it
_LIMIT = 3.0  # on the size of a coefficient
_GRADIENT_STEP = 1e-6
_HESSIAN_STEP = 1e-3
_STARTING_DRAWS = 8
_SANDWICH_DRAWS = 128
_SETS_AT_ONCE = 96  # whose rows' densities are held in memory
_MOST_STEPS = 12
_TOLERANCE = 1e-4  # log likelihood a row that another step may still promise

# Takes coefficients shaped (draws, trials, coefficients). Gives (draws, trials, ...) values.
Objective = Callable[[Array], Array]


class SecondStage:
    """The coefficients of `REFINEMENT`, given ``draws``: rows of all the first stage's parameters."""

    def __init__(self, model: CatchmentModel, draws: Array) -> None:
        self._draws = draws
        self._likelihood = Likelihood(model, first_stage=False)
        self._seen = np.isfinite(model.forcing.flow[model.fitting])
        self._rows = int(self._seen.sum())
        self.modes = self._find_modes()  # (draws, coefficients)

    def covariance(self) -> Array:
        """Of the coefficients about a draw's mode: the sandwich H⁻¹JH⁻¹, since errors persist.

        H is the Hessian and J the variance of the score over blocks of days. Both are averaged over some draws.
        Where the likelihood already models the persistence, J is H without the penalty's part.
        """
        draws = self._draws[:_SANDWICH_DRAWS]
        modes = self.modes[:_SANDWICH_DRAWS]
        inverse = _inverse_hessian(partial(self._cost, draws), modes)
        if self._likelihood.model.correlated:
            return (inverse - 2 * _RIDGE * inverse @ inverse) / self._rows

        def block_costs(trials: Array) -> Array:
            rows = _paired(draws, trials)
            batches = (rows[first : first + _SETS_AT_ONCE] for first in range(0, len(rows), _SETS_AT_ONCE))
            step = self._likelihood.model.step
            blocks = np.vstack([block_sums(self._likelihood.by_row(batch)[:, self._seen], step) for batch in batches])
            return -blocks.reshape(*trials.shape[:2], -1) / self._rows

        scores = _gradient(block_costs, modes)[1]  # (draws, coefficients, blocks)
        variance = scores.shape[2] * np.mean([np.cov(own) for own in scores], axis=0)
        return inverse @ variance @ inverse

    def sample(self, scores: Array) -> Array:
        """A draw of the coefficients for each draw, from uncorrelated standard ``scores`` shaped like `modes`."""
        variances, axes = np.linalg.eigh(self.covariance())
        root = axes * np.sqrt(variances.clip(0)) @ axes.T
        return np.clip(self.modes + scores @ root, -_LIMIT, _LIMIT)

    def _cost(self, draws: Array, trials: Array) -> Array:
        """The penalised negative log likelihood a row."""
        return _penalty(trials) - self._likelihood(_paired(draws, trials)).reshape(trials.shape[:2]) / self._rows

    def _shared_mode(self, draws: Array) -> Array:
        def mean_cost(coefficients: Array) -> tuple[float, Array]:
            costs, gradients = _gradient(partial(self._cost, draws), np.tile(coefficients, (len(draws), 1)))
            return costs.mean(), gradients.mean(axis=0)

        bounds = [(-_LIMIT, _LIMIT)] * _COUNT
        start = np.zeros(_COUNT)
        return scipy.optimize.minimize(mean_cost, start, jac=True, bounds=bounds, options={"ftol": 1e-6}).x

    def _find_modes(self) -> Array:
        """Newton's method from a shared start, with a shared Hessian. A step that does not help is shortened."""
        untouched = np.zeros((len(self._draws), 1, _COUNT))
        moving = np.flatnonzero(np.isfinite(self._cost(self._draws, untouched)))  # an early draw may be impossible
        if not len(moving):
            return untouched[:, 0]
        few = self._draws[moving[:_STARTING_DRAWS]]
        modes = np.tile(self._shared_mode(few), (len(self._draws), 1))
        inverse = _inverse_hessian(partial(self._cost, few), modes[: len(few)])
        lengths = np.ones(len(modes))
        for _ in range(_MOST_STEPS):
            cost = partial(self._cost, self._draws[moving])
            before, gradients = _gradient(cost, modes[moving])
            steps = -lengths[moving, None] * (gradients @ inverse)
            trials = np.clip(modes[moving] + steps, -_LIMIT, _LIMIT)
            helped = cost(trials[:, None])[:, 0] < before
            modes[moving[helped]] = trials[helped]
            lengths[moving[~helped]] /= 3
            moving = moving[-0.5 * (gradients * steps).sum(axis=1) > _TOLERANCE]
            if not len(moving):
                break
        return modes


def _penalty(coefficients: Array) -> Array:
    return _RIDGE * np.square(coefficients).sum(axis=-1)


def _paired(draws: Array, trials: Array) -> Array:
    """Rows for a `Likelihood`: each draw with each of its trials."""
    return np.hstack([np.repeat(draws, trials.shape[1], axis=0), trials.reshape(-1, _COUNT)])


def _gradient(objective: Objective, points: Array) -> tuple[Array, Array]:
    """The value at each point, and its gradient by forward differences."""
    stencil = _GRADIENT_STEP * np.vstack([np.zeros(_COUNT), np.eye(_COUNT)])
    values = objective(points[:, None] + stencil)
    return values[:, 0], (values[:, 1:] - values[:, :1]) / _GRADIENT_STEP


def _inverse_hessian(cost: Objective, points: Array) -> Array:
    """Of the mean cost over the points. No direction is taken to be flatter than the penalty alone makes it."""
    here = _gradient(cost, points)[1]
    nearby = np.array([_gradient(cost, points + step)[1] for step in _HESSIAN_STEP * np.eye(_COUNT)])
    hessian = (nearby - here).mean(axis=1) / _HESSIAN_STEP
    curvatures, axes = np.linalg.eigh((hessian + hessian.T) / 2)
    return axes / curvatures.clip(2 * _RIDGE) @ axes.T
