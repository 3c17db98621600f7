"""Williams's Laplace prior with its scales integrated out, and an optimiser that reaches exact zeros.

The penalty is the sum over weight classes of W log Σ|w|, where W counts the class's non-zero weights. Its tangent
is an L1 penalty at the rate W / Σ|w|, so training alternates between setting the rates and descending under them.
"""

import numpy as np

from raingate.numerics.arrays import Array
from raingate.numerics.jit import kernel
from raingate.station.network import BIAS
from raingate.station.propagation import Workspace, loss_and_gradient

_MEMORY = 12
_HALVINGS = 25


def _counts_and_sums(weights: Array, classes: Array) -> tuple[Array, Array]:
    return np.bincount(classes - BIAS, weights != 0)[1:], np.bincount(classes - BIAS, np.abs(weights))[1:]


def penalty(weights: Array, classes: Array) -> float:
    counts, sums = _counts_and_sums(weights, classes)
    return float(counts[counts > 0] @ np.log(sums[counts > 0]))


def rates(weights: Array, classes: Array, ceiling: float) -> Array:
    """The L1 rate of each weight. A class that empties would have an infinite rate: it gets the ceiling."""
    counts, sums = _counts_and_sums(weights, classes)
    by_class = np.minimum(np.divide(counts, sums, out=np.full(len(sums), ceiling), where=counts > 0), ceiling)
    return np.r_[0.0, by_class][classes - BIAS]


def imbalance(weights: Array, gradient: Array, rates: Array) -> Array:
    """How far each weight is from the pruning condition: |slope| = rate if it survives, and no more if it does not."""
    return np.where(weights != 0, np.abs(gradient + rates * np.sign(weights)), np.maximum(np.abs(gradient) - rates, 0))


@kernel(reorder=True)
def _dot(first: Array, second: Array) -> float:
    total = 0.0
    for i in range(len(first)):
        total += first[i] * second[i]
    return total


@kernel
def _add_scaled(total: Array, factor: float, values: Array) -> None:
    for i in range(len(total)):
        total[i] += factor * values[i]


@kernel(reorder=True)
def _add_decay(weights: Array, decays: Array, gradient: Array) -> float:
    total = 0.0
    for i in range(len(weights)):
        gradient[i] += decays[i] * weights[i]
        total += decays[i] * weights[i] ** 2 / 2
    return total


@kernel(reorder=True)
def descend(
    work: Workspace, weights: Array, rates: Array, decays: Array, start: int, stop: int, iterations: int
) -> tuple[float, float]:
    """Orthant-wise L-BFGS on loss + Σ (rate |w| + decay w² / 2), in place, leaving out rows start:stop.

    A weight that would change sign stops at zero, and leaves zero only when its slope exceeds its rate.
    Returns the loss, and how far the whole objective fell.
    """
    size = len(weights)
    space = np.empty((2 * _MEMORY + 5, size))
    gradient, steepest, direction, trial, trial_gradient = space[-1], space[-2], space[-3], space[-4], space[-5]
    curvatures, shares = np.empty(_MEMORY), np.empty(_MEMORY)
    loss = loss_and_gradient(work, weights, start, stop, gradient)
    objective = loss + _add_decay(weights, decays, gradient)
    for i in range(size):
        objective += rates[i] * abs(weights[i])
    pairs = 0
    scale = 0.0
    at_first = objective
    for _ in range(iterations):
        for i in range(size):
            up = gradient[i] + rates[i]
            down = gradient[i] - rates[i]
            rising = weights[i] > 0.0 or (weights[i] == 0.0 and up < 0.0)
            steepest[i] = direction[i] = -up if rising else -down if weights[i] < 0.0 or down > 0.0 else 0.0
        if pairs == 0:
            scale = 0.1 / (np.sqrt(_dot(steepest, steepest)) + 1e-9)
        oldest = max(pairs - _MEMORY, 0)
        for age in range(pairs - 1, oldest - 1, -1):
            k = age % _MEMORY
            shares[k] = _dot(space[k], direction) / curvatures[k]
            _add_scaled(direction, -shares[k], space[_MEMORY + k])
        for i in range(size):
            direction[i] = scale * direction[i] if steepest[i] != 0.0 else 0.0
        for age in range(oldest, pairs):
            k = age % _MEMORY
            _add_scaled(direction, shares[k] - _dot(space[_MEMORY + k], direction) / curvatures[k], space[k])

        step = 1.0
        accepted = False
        for _ in range(_HALVINGS):
            promised = trial_penalty = 0.0
            for i in range(size):
                moved = weights[i] + step * direction[i]
                side = weights[i] if weights[i] != 0.0 else steepest[i]
                trial[i] = moved if rates[i] == 0.0 or moved * side > 0.0 else 0.0
                promised += steepest[i] * (trial[i] - weights[i])
                trial_penalty += rates[i] * abs(trial[i])
            if promised > 0.0:
                trial_loss = loss_and_gradient(work, trial, start, stop, trial_gradient)
                trial_penalty += _add_decay(trial, decays, trial_gradient)
                if trial_loss + trial_penalty < objective - 1e-4 * promised:
                    loss = trial_loss
                    objective = trial_loss + trial_penalty
                    accepted = True
                    break
            step *= 0.4
        if not accepted:
            if pairs == 0:
                break
            pairs = 0
            continue

        for i in range(size):
            direction[i] = trial[i] - weights[i]
            steepest[i] = trial_gradient[i] - gradient[i] if trial[i] != 0.0 or weights[i] != 0.0 else 0.0
            weights[i] = trial[i]
            gradient[i] = trial_gradient[i]
        curvature, change = _dot(direction, steepest), _dot(steepest, steepest)
        if curvature > 1e-10 * change:
            k = pairs % _MEMORY
            for i in range(size):
                space[k, i] = direction[i]
                space[_MEMORY + k, i] = steepest[i]
            curvatures[k] = curvature
            scale = curvature / change
            pairs = pairs + 1
    return loss, at_first - objective
