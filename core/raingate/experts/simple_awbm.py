"""The simplified AWBM of Marshall, Sharma and Nott: one soil store, and no surface routing."""

from raingate.experts.awbm import BFI
from raingate.experts.expert import FRACTION, Expert
from raingate.experts.parameters import Parameter
from raingate.numerics.program import Common, Varied

PARAMETERS = (
    Parameter("s_max", "mm", "Capacity of the soil store", "loguniform(1, 1500)"),
    BFI,
    Parameter("k", "", "Share of the baseflow store kept each day", "uniform(0, 1)", FRACTION),
)


def simulate(p: Varied, rain: Varied, pet: Common, flow: Varied, soil: Varied, routing: Varied, step: float) -> None:
    s_max, bfi, k = p[0], p[1], p[2]
    level = base = 0.0
    for day in range(len(pet)):
        water = max(level + (rain[day] - pet[day]), 0.0)
        level = min(water, s_max)
        spill = water - level
        base += bfi * spill
        flow[day] = (1.0 - bfi) * spill + (1.0 - k) * base
        base *= k
        soil[day], routing[day] = level, base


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
