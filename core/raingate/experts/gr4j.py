"""GR4J. The production store starts 30% full and the routing store half full, as in airGR."""

from math import inf, sqrt, tanh
from typing import Any

from raingate.experts.expert import POSITIVE, Expert
from raingate.experts.parameters import Parameter
from raingate.numerics.jit import inline
from raingate.numerics.lanes import largest, scratch, where
from raingate.numerics.program import Common, Varied

PARAMETERS = (
    Parameter("x1", "mm", "Capacity of the production (soil) store", "lognormal(350, 1)", POSITIVE),
    Parameter("x2", "mm/day", "Groundwater exchange: negative is a loss", "normal(0, 3)", (-inf, inf)),
    Parameter("x3", "mm", "Capacity of the routing store", "lognormal(60, 1.2)", POSITIVE),
    Parameter("x4", "days", "Time base of the unit hydrograph", "loguniform(0.5, 12)", (0.1, 30.0)),
)


@inline
def _delivered_slowly(time: Any) -> Any:
    """The S-curve of the first unit hydrograph, at ``time`` in units of x4."""
    time = min(max(time, 0.0), 1.0)
    return time * time * sqrt(time)


@inline
def _delivered_directly(time: Any) -> Any:
    return 0.5 * (_delivered_slowly(time) + 1.0 - _delivered_slowly(2.0 - time))


@inline
def unit_hydrographs(x4: Any, direct_share: Any, slow: Any, direct: Any) -> tuple[int, int]:
    """Fill in the ordinates, and return how many days each hydrograph lasts."""
    slow_days, direct_days = int(largest(x4)) + 1, int(2.0 * largest(x4)) + 1
    for lag in range(direct_days):
        slow[lag] = (1.0 - direct_share) * (_delivered_slowly((lag + 1) / x4) - _delivered_slowly(lag / x4))
        direct[lag] = direct_share * (_delivered_directly((lag + 1) / x4) - _delivered_directly(lag / x4))
    return slow_days, direct_days


@inline
def pass_through(pending: Any, ordinates: Any, days: int, inflow: Any) -> Any:
    """Spread today's inflow over the coming days, and return what is due today."""
    due = pending[0] + ordinates[0] * inflow
    for lag in range(1, days):
        pending[lag - 1] = pending[lag] + ordinates[lag] * inflow
    return due


@inline
def drained(filled: Any, rate: Any) -> Any:
    """The share of a store that is full after a day of leaking as the fifth power of its content."""
    return filled / sqrt(sqrt(1.0 + (filled * rate) ** 4))


@inline
def route(filled: Any, to_store: Any, to_river: Any, x2: Any, x3: Any) -> tuple[Any, Any]:
    """A day of the routing store: the share of it that is then full, and the flow."""
    exchange = x2 * filled**3 * sqrt(filled)
    before = max(filled + (to_store + exchange) / x3, 0.0)
    filled = drained(before, 1.0)
    return filled, (before - filled) * x3 + max(to_river + exchange, 0.0)


def simulate(p: Varied, rain: Varied, pet: Common, flow: Varied, soil: Varied, routing: Varied, step: float) -> None:
    x1, x2, x3, x4 = p[0], p[1], p[2], p[3]

    # Production store. Until the routing below, `flow` holds the effective rain.
    filled = 0.3
    for day in range(len(pet)):
        net_rain = rain[day] - pet[day]
        demand = tanh(net_rain / x1)  # negative on a day of net evaporation
        wet = net_rain > 0.0
        change = where(wet, 1.0 - filled * filled, filled * (2.0 - filled)) * demand
        change /= 1.0 + where(wet, filled, filled - 1.0) * demand
        before = filled + change
        filled = drained(before, 4 / 9)  # percolation
        flow[day] = where(wet, max(net_rain - change * x1, 0.0), 0.0) + (before - filled) * x1
        soil[day] = filled * x1

    slow, direct, slow_pending, direct_pending = scratch(x4), scratch(x4), scratch(x4), scratch(x4)
    slow_days, direct_days = unit_hydrographs(x4, 0.1, slow, direct)
    filled, in_transit = 0.5, 0.0
    for day in range(len(pet)):
        to_store = pass_through(slow_pending, slow, slow_days, flow[day])
        to_river = pass_through(direct_pending, direct, direct_days, flow[day])
        in_transit += flow[day] - to_store - to_river
        filled, flow[day] = route(filled, to_store, to_river, x2, x3)
        routing[day] = filled * x3 + in_transit


GR4J = Expert(
    "gr4j",
    "GR4J",
    PARAMETERS,
    simulate,
    "A smooth soil store, two unit hydrographs and a non-linear routing store that can gain or lose groundwater.",
    (
        "net rain fills the store S at the rate 1 − (S/x1)², and net PET empties it at (S/x1)(2 − S/x1)",
        "percolation = S × [1 − (1 + (4S / 9x1)⁴)^−¼]",
        "90% of effective rain reaches the store R over x4 days, and 10% the river over 2 × x4 days",
        "exchange = x2 × (R/x3)^3.5, added to both paths",
        "flow = R × [1 − (1 + (R/x3)⁴)^−¼] + direct flow",
    ),
)
