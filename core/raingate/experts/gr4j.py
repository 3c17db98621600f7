"""GR4J. The production store starts 30% full and the routing store half full, as in airGR."""

from math import inf, sqrt, tanh
from typing import Any

from raingate.experts.expert import POSITIVE, Expert
from raingate.experts.parameters import Parameter
from raingate.experts.unit_hydrographs import LONGEST, delay, unit_hydrographs
from raingate.numerics.jit import inline
from raingate.numerics.lanes import scratch, where
from raingate.numerics.program import Common, Varied

PARAMETERS = (
    Parameter("x1", "mm", "Capacity of the production (soil) store", "lognormal(350, 1)", POSITIVE),
    Parameter("x2", "mm/day", "Groundwater exchange: negative is a loss", "normal(0, 3)", (-inf, inf)),
    Parameter("x3", "mm", "Capacity of the routing store", "lognormal(60, 1.2)", POSITIVE),
    Parameter(
        "x4", "days", "Time base of the unit hydrograph", "loguniform(0.5, 12)", (0.1, LONGEST), resolved_by_step=True
    ),
)


@inline
def drained(filled: Any, rate: Any, step: float) -> Any:
    """The share of a store that is full after leaking for ``step`` days as the fifth power of its content.

    Over part of a day the leak is small, and a Padé approximant stands in for the slow fourth root.
    """
    leak = (filled * rate) ** 4
    if step == 1.0:
        return filled / sqrt(sqrt(1.0 + leak))
    return filled * (1.0 + 3 / 8 * step * leak) / (1.0 + 5 / 8 * step * leak)


@inline
def route(filled: Any, to_store: Any, to_river: Any, x2: Any, x3: Any, step: float) -> tuple[Any, Any]:
    """A step of the routing store: the share of it that is then full, and the runoff in mm."""
    # Within a day the store can overfill, and the exchange must not then feed on itself.
    level = filled if step == 1.0 else min(filled, 1.0)
    exchange = x2 * step * level**3 * sqrt(level)
    before = max(filled + (to_store + exchange) / x3, 0.0)
    filled = drained(before, 1.0, step)
    return filled, (before - filled) * x3 + max(to_river + exchange, 0.0)


def simulate(p: Varied, rain: Varied, pet: Common, flow: Varied, soil: Varied, routing: Varied, step: float) -> None:
    x1, x2, x3, x4 = p

    # Production store. Until the routing below, `flow` holds the effective rain in mm.
    filled = 0.3
    for t in range(len(pet)):
        net_rain = (rain[t] - pet[t]) * step
        demand = tanh(net_rain / x1)  # negative under net evaporation
        wet = net_rain > 0.0
        change = where(wet, 1.0 - filled * filled, filled * (2.0 - filled)) * demand
        change /= 1.0 + where(wet, filled, filled - 1.0) * demand
        before = filled + change
        filled = drained(before, 4 / 9, step)  # percolation
        flow[t] = where(wet, max(net_rain - change * x1, 0.0), 0.0) + (before - filled) * x1
        soil[t] = filled * x1

    paths = unit_hydrographs(x4, 0.1, step, (scratch(x4), scratch(x4), scratch(x4), scratch(x4)))
    filled = 0.5
    in_transit = 0.0
    for t in range(len(pet)):
        to_store, to_river = delay(paths, flow[t])
        in_transit += flow[t] - to_store - to_river
        filled, runoff = route(filled, to_store, to_river, x2, x3, step)
        flow[t] = runoff / step
        routing[t] = filled * x3 + in_transit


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
