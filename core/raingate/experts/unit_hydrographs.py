"""GR4J's two unit hydrographs: one towards the routing store over x4 days, and one direct over 2 × x4 days.

Daily rows take the textbook's ordinates. Shorter rows would need hundreds, so there each hydrograph is a cascade of
linear stores with the same mean delay and nearly the same spread, whose cost does not depend on x4.
"""

from math import sqrt
from typing import Any, NamedTuple

from raingate.numerics.jit import inline
from raingate.numerics.lanes import SCRATCH_SIZE, largest

LONGEST = 30.0  # days of x4: the direct hydrograph's ordinates then fit in a scratch array
_SLOW_MEAN = 5 / 7  # of the slow hydrograph's delay, in units of x4. The direct one's is 1.
_SLOW_STORES = 11  # mean² / variance of each hydrograph's delay
_DIRECT_STORES = 8


@inline
def _delivered_slowly(time: Any) -> Any:
    """The S-curve of the first unit hydrograph, at ``time`` in units of x4."""
    time = min(max(time, 0.0), 1.0)
    return time * time * sqrt(time)


@inline
def _delivered_directly(time: Any) -> Any:
    return 0.5 * (_delivered_slowly(time) + 1.0 - _delivered_slowly(2.0 - time))


@inline
def _convolve(pending: Any, ordinates: Any, days: int, inflow: Any) -> Any:
    """Spread today's inflow over the coming days, and return what is due today."""
    due = pending[0] + ordinates[0] * inflow
    for lag in range(1, days):
        pending[lag - 1] = pending[lag] + ordinates[lag] * inflow
    return due


@inline
def _coefficients(delay: Any, stores: int) -> tuple[Any, Any, Any]:
    """Each store's outflow is c0 × inflow + c1 × last inflow + c2 × last outflow, as in Muskingum routing.

    The coefficients follow the trapezoidal rule, as far as that keeps them from going negative. Rain falls on average
    in the middle of its row, which takes half a row off the mean ``delay`` (in rows).
    Returns c1 / c0, c2, and the product of every store's c0.
    """
    own_delay = max(delay - 0.5, 0.0) / stores
    c2 = max((own_delay - 0.5) / (own_delay + 0.5), 0.0)
    c0 = 1.0 - own_delay * (1.0 - c2)
    c1 = 1.0 - c0 - c2
    return c1 / c0, c2, c0 ** float(stores)


@inline
def _cascade(memory: Any, stores: int, coefficients: tuple[Any, Any, Any], inflow: Any) -> Any:
    """With c0 taken out and applied once at the end, a store costs two multiplications."""
    lagged, kept, gain = coefficients
    for store in range(stores):
        before = memory[store]
        memory[store] = inflow + kept * before
        inflow = memory[store] + lagged * before
    return gain * inflow


class UnitHydrographs(NamedTuple):
    """Both hydrographs of a model, and the water on its way through them."""

    daily: bool
    direct_share: Any
    slow: Any  # the ordinates of daily rows
    direct: Any
    slow_days: int
    direct_days: int
    slow_cascade: Any  # the coefficients of shorter rows
    direct_cascade: Any
    slow_pending: Any
    direct_pending: Any


@inline
def unit_hydrographs(x4: Any, direct_share: Any, step: float, spaces: tuple[Any, Any, Any, Any]) -> UnitHydrographs:
    """``spaces`` are four scratch arrays, which must belong to the caller."""
    slow, direct, slow_pending, direct_pending = spaces
    slow_days = min(int(largest(x4)) + 1, SCRATCH_SIZE)
    direct_days = min(int(2.0 * largest(x4)) + 1, SCRATCH_SIZE)
    for lag in range(direct_days):
        slow[lag] = (1.0 - direct_share) * (_delivered_slowly((lag + 1) / x4) - _delivered_slowly(lag / x4))
        direct[lag] = direct_share * (_delivered_directly((lag + 1) / x4) - _delivered_directly(lag / x4))
    slow_cascade = _coefficients(_SLOW_MEAN * x4 / step, _SLOW_STORES)
    direct_cascade = _coefficients(x4 / step, _DIRECT_STORES)
    return UnitHydrographs(
        step == 1.0,
        direct_share,
        slow,
        direct,
        slow_days,
        direct_days,
        slow_cascade,
        direct_cascade,
        slow_pending,
        direct_pending,
    )


@inline
def delay(paths: UnitHydrographs, inflow: Any) -> tuple[Any, Any]:
    """Take in a row's effective rain (mm), and give what now reaches the routing store and the river."""
    if paths.daily:
        to_store = _convolve(paths.slow_pending, paths.slow, paths.slow_days, inflow)
        to_river = _convolve(paths.direct_pending, paths.direct, paths.direct_days, inflow)
    else:
        direct = paths.direct_share * inflow
        to_store = _cascade(paths.slow_pending, _SLOW_STORES, paths.slow_cascade, inflow - direct)
        to_river = _cascade(paths.direct_pending, _DIRECT_STORES, paths.direct_cascade, direct)
    return to_store, to_river
