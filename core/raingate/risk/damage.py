"""What an event costs."""

import math
from typing import NamedTuple

import numpy as np

from raingate.numerics.arrays import Array
from raingate.numerics.jit import inline
from raingate.risk.settings import LossSettings


class Damage(NamedTuple):
    """Loss against the excess over the threshold: straight between knots, then rising at ``rate``."""

    excess: Array
    loss: Array
    rate: float
    deductible: float
    cap: float


@inline
def charge(damage: Damage, excess: float) -> float:
    """The loss from one event, whose excess is above zero."""
    knot = np.searchsorted(damage.excess, excess, side="right") - 1
    slope = damage.rate
    if knot + 1 < len(damage.excess):
        slope = (damage.loss[knot + 1] - damage.loss[knot]) / (damage.excess[knot + 1] - damage.excess[knot])
    return min(max(damage.loss[knot] + slope * (excess - damage.excess[knot]) - damage.deductible, 0.0), damage.cap)


def table_start(settings: LossSettings) -> float:
    """The level at which a damage table's losses begin."""
    rows = settings.damage_rows()
    return [rows[0][0], *(level for level, loss in rows if loss == 0)][-1]


def damage_from(settings: LossSettings, threshold: float, start: float) -> Damage:
    """The settings' curve, moved to begin at ``start``, for events past ``threshold``. Both are levels.

    A threshold beyond the start is a defence: it stops smaller events, and leaves the cost of larger ones as it was.
    Past a table's last row, the loss stays at that row's.
    """
    terms = settings.deductible, math.inf if settings.cap is None else settings.cap
    protected = abs(threshold - start)
    if not settings.damage:
        fixed = 1.0 if settings.fixed is None and settings.rate is None else settings.fixed or 0.0
        rate = settings.rate or 0.0
        return Damage(np.zeros(1), np.array([fixed + rate * protected]), rate, *terms)
    levels, losses = np.array(settings.damage_rows()).T
    excess = settings.sign * (levels - table_start(settings)) - protected
    knots = np.append(0.0, excess[excess > 0])
    return Damage(knots, np.interp(knots, excess, losses), 0.0, *terms)
