"""The simplified AWBM of Marshall, Sharma and Nott: one soil store, and no surface routing."""

from raingate.experts.awbm import BFI
from raingate.experts.expert import FRACTION, Expert, kept_over
from raingate.experts.parameters import Parameter
from raingate.numerics.program import Common, Varied

PARAMETERS = (
    Parameter("s_max", "mm", "Capacity of the soil store", "loguniform(1, 1500)"),
    BFI,
    Parameter("k", "", "Share of the baseflow store kept each day", "uniform(0, 1)", FRACTION),
)


def simulate(p: Varied, rain: Varied, pet: Common, flow: Varied, soil: Varied, routing: Varied, step: float) -> None:
    s_max, bfi, daily_k = p
    k = kept_over(step, daily_k)
    level = base = 0.0
    for t in range(len(pet)):
        water = max(level + (rain[t] - pet[t]) * step, 0.0)
        level = min(water, s_max)
        spill = water - level
        base += bfi * spill
        flow[t] = ((1.0 - bfi) * spill + (1.0 - k) * base) / step
        base *= k
        soil[t] = level
        routing[t] = base


SIMPLE_AWBM = Expert(
    "simple-awbm",
    "Simplified AWBM",
    PARAMETERS,
    simulate,
    "One soil store. Part of its spill leaves the same day, and the rest drains slowly.",
    (
        "u = max(S + rain − PET, 0),  S = min(u, s_max),  spill = u − S",
        "B ← B + bfi × spill",
        "flow = (1 − bfi) × spill + (1 − k) × B",
    ),
)
