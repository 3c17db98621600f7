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


def damage_from(settings: LossSettings, threshold: float) -> Damage:
    """Past a table's last row, the loss stays at that row's."""
    terms = settings.deductible, math.inf if settings.cap is None else settings.cap
    if not settings.damage:
        fixed = 1.0 if settings.fixed is None and settings.rate is None else settings.fixed or 0.0
        return Damage(np.zeros(1), np.array([fixed]), settings.rate or 0.0, *terms)
    levels, losses = np.array(settings.damage_rows()).T
    excess = (threshold - levels) if settings.below else (levels - threshold)
    knots = np.append(0.0, excess[excess > 0])
    return Damage(knots, np.interp(knots, excess, losses), 0.0, *terms)
