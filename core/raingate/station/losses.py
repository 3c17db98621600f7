"""Negative log-likelihoods of the standardised target, with their slopes in each network output.

Each is written for one row and runs on many at once (see `numerics.lanes`). ``row`` holds the network's outputs,
then the target at `TARGET` and whether it is above zero at `WET`. ``slopes`` gets the loss at `LOSS`.
"""

from math import exp, log, sqrt
from typing import Any

from raingate.numerics.jit import inline
from raingate.numerics.lanes import where
from raingate.numerics.program import Common, Varied
from raingate.numerics.special import LOG_ROOT_TWO_PI
from raingate.numerics.tiles import SLOTS

TARGET = SLOTS - 1
WET = SLOTS - 2
LOSS = SLOTS - 1
_SCRATCH = SLOTS - 8  # a mixture's components keep their weights from here up
AMOUNT_OUTPUTS, FLOOR, FLOOR_RISE, FLOOR_RATE, FLOOR_LIMIT = range(5)  # places in ``constants``
LEAST_TAIL = 0.5
TAIL_RANGE = 1.0
LARGEST_SKEW = 1.0


@inline
def least_spread(level: Any, constants: Any) -> Any:
    """The floor on the spread, where ``level`` is exp(FLOOR_RATE × location)."""
    return constants[FLOOR] + constants[FLOOR_RISE] / (level + constants[FLOOR_LIMIT])


@inline
def _spread(location: Any, output: Any, constants: Any) -> tuple[Any, Any, Any]:
    """The squared spread, floor² + exp(2 output), and the slopes of the log spread in the location and the output."""
    free = exp(2.0 * output)
    if constants[FLOOR_RISE] == 0.0:
        square = free + constants[FLOOR] ** 2
        return square, 0.0 * free, free / square
    level = exp(constants[FLOOR_RATE] * location)
    floor = least_spread(level, constants)
    square = free + floor * floor
    floor_slope = (constants[FLOOR] - floor) * constants[FLOOR_RATE] * level / (level + constants[FLOOR_LIMIT])
    return square, floor_slope * floor / square, free / square


@inline
def _normal(target: Any, location: Any, output: Any, constants: Any) -> tuple[Any, Any, Any]:
    variance, by_location, by_output = _spread(location, output, constants)
    pull = (target - location) / variance
    misfit = pull * (target - location)
    loss = 0.5 * (misfit + log(variance)) + LOG_ROOT_TWO_PI
    return loss, (1.0 - misfit) * by_location - pull, (1.0 - misfit) * by_output


@inline
def _gamma(target: Any, location: Any, output: Any, constants: Any) -> tuple[Any, Any, Any]:
    """The target is log y, the location the log of the mean, and the spread the coefficient of variation."""
    variation, by_location, by_output = _spread(location, output, constants)
    shape = 1.0 / variation
    ratio = exp(target - location)
    # Stirling's series at shape + 4, brought back down by the recurrence.
    first = shape * (shape + 3.0)
    second = (shape + 1.0) * (shape + 2.0)
    inverse = 1.0 / (shape + 4.0)
    square = inverse * inverse
    growth = log(1.0 + 4.0 * variation)
    series = inverse * (1 / 12 - square * (1 / 360 - square / 1260))
    raised = (shape + 4.0) * (shape + 4.0)
    falling = log(raised * raised * inverse / (first * second) * sqrt(shape + 4.0))
    excess = shape * growth + falling - 4.0 + LOG_ROOT_TWO_PI + series  # log Γ(k) - k log k + k
    digamma = growth - 0.5 * inverse - square * (1 / 12 - square * (1 / 120 - square / 252))
    digamma = digamma - (2.0 * shape + 3.0) * (first + second) / (first * second)  # ψ(k) - log k
    deviance = ratio - 1.0 - (target - location)
    by_spread = -2.0 * shape * (digamma + deviance)
    return excess + shape * deviance, shape * (1.0 - ratio) + by_spread * by_location, by_spread * by_output


@inline
def _logistic(value: Any) -> Any:
    return 1.0 / (1.0 + exp(-value))


@inline
def skew_and_tail(lean: Any, thin: Any) -> tuple[Any, Any]:
    """From two numbers between 0 and 1. At one half each, the distribution is normal."""
    return LARGEST_SKEW * (2.0 * lean - 1.0), LEAST_TAIL + TAIL_RANGE * thin


def normal(row: Varied, constants: Common, slopes: Varied) -> None:
    """Outputs: location, log spread."""
    slopes[LOSS], slopes[0], slopes[1] = _normal(row[TARGET], row[0], row[1], constants)


def gamma(row: Varied, constants: Common, slopes: Varied) -> None:
    """Outputs: log mean, log coefficient of variation."""
    slopes[LOSS], slopes[0], slopes[1] = _gamma(row[TARGET], row[0], row[1], constants)


def sinh_arcsinh(row: Varied, constants: Common, slopes: Varied) -> None:
    """sinh(tail × asinh(z) - skew) is standard normal, for z = (target - location) / (spread × tail).

    Outputs: location, log spread, and the logits of the skew and of the tail within their ranges.
    """
    square, by_location, by_output = _spread(row[0], row[1], constants)
    lean, thin = _logistic(row[2]), _logistic(row[3])
    skew, tail = skew_and_tail(lean, thin)
    inverse = 1.0 / (sqrt(square) * tail)
    z = (row[TARGET] - row[0]) * inverse
    root = sqrt(1.0 + z * z)
    size = log(abs(z) + root)
    angle = where(z < 0.0, -size, size)
    rising = exp(tail * angle - skew)
    sinh = 0.5 * (rising - 1.0 / rising)
    cosh = 0.5 * (rising + 1.0 / rising)
    slopes[LOSS] = 0.5 * sinh * sinh + LOG_ROOT_TWO_PI - log(cosh * tail * inverse / root)
    by_angle = sinh * cosh - sinh / cosh
    by_z = (by_angle * tail + z / root) / root
    slopes[0] = (1.0 - by_z * z) * by_location - by_z * inverse
    slopes[1] = (1.0 - by_z * z) * by_output
    slopes[2] = -by_angle * 2.0 * LARGEST_SKEW * lean * (1.0 - lean)
    slopes[3] = (by_angle * angle - by_z * z / tail) * TAIL_RANGE * thin * (1.0 - thin)


@inline
def _mix(row: Any, slopes: Any, count: int) -> None:
    """Turn the losses and slopes of separate components into those of their mixture.

    Outputs: each component's location and log spread, then a gate logit for each but the first.
    """
    least = slopes[_SCRATCH]
    gates = 1.0 + 0.0 * row[0]
    for k in range(1, count):
        logit = min(row[2 * count + k - 1], 500.0)  # beyond this exp saturates, and the loss would fall without end
        slopes[_SCRATCH + k] -= logit
        slopes[2 * count + k - 1] = exp(logit)
        least = min(least, slopes[_SCRATCH + k])
        gates = gates + slopes[2 * count + k - 1]
    total = 0.0 * least
    for k in range(count):
        slopes[_SCRATCH + k] = exp(least - slopes[_SCRATCH + k])
        total += slopes[_SCRATCH + k]
    for k in range(count):
        responsibility = slopes[_SCRATCH + k] / total
        responsibility = where(responsibility > 1e-20, responsibility, 0.0)  # subnormal slopes are slow
        slopes[2 * k] *= responsibility
        slopes[2 * k + 1] *= responsibility
        if k:
            slopes[2 * count + k - 1] = slopes[2 * count + k - 1] / gates - responsibility
    slopes[LOSS] = least + log(gates / total)


def normal_mixture(row: Varied, constants: Common, slopes: Varied) -> None:
    count = (int(constants[AMOUNT_OUTPUTS]) + 1) // 3
    for k in range(count):
        component = _normal(row[TARGET], row[2 * k], row[2 * k + 1], constants)
        slopes[_SCRATCH + k], slopes[2 * k], slopes[2 * k + 1] = component
    _mix(row, slopes, count)


def gamma_and_lognormal(row: Varied, constants: Common, slopes: Varied) -> None:
    slopes[_SCRATCH], slopes[0], slopes[1] = _gamma(row[TARGET], row[0], row[1], constants)
    slopes[_SCRATCH + 1], slopes[2], slopes[3] = _normal(row[TARGET], row[2], row[3], constants)
    _mix(row, slopes, 2)


def occurrence(row: Varied, constants: Common, slopes: Varied) -> None:
    """Runs after a loss for the amount, which then counts on wet rows only. Output: the logit of being wet."""
    last = int(constants[AMOUNT_OUTPUTS])
    wet = row[WET] > 0.5
    for output in range(last):
        slopes[output] = where(wet, slopes[output], 0.0)
    logit = row[last]
    odds = 1.0 + exp(-abs(logit))
    slopes[last] = where(logit > 0.0, 1.0 / odds, 1.0 - 1.0 / odds) - row[WET]
    slopes[LOSS] = log(odds) + where(wet, slopes[LOSS] + max(-logit, 0.0), max(logit, 0.0))
