"""TOPMODEL. Drainage and recession are stepped implicitly or exactly, since an explicit daily step overshoots."""

from collections.abc import Sequence
from math import exp, log

import numpy as np
from scipy.special import gammainc, gammaincinv

from raingate.errors import InputError
from raingate.experts.expert import FRACTION, POSITIVE, Expert, kept_over
from raingate.experts.parameters import Parameter
from raingate.numerics.lanes import SCRATCH_SIZE, scratch
from raingate.numerics.program import Common, Varied

PARAMETERS = (
    Parameter("m", "mm", "Deficit over which baseflow falls by a factor of e", "loguniform(2, 250)", POSITIVE),
    Parameter("q0", "mm/day", "Baseflow at zero mean deficit", "loguniform(0.1, 3000)", POSITIVE),
    Parameter("sr_max", "mm", "Capacity of the root zone", "loguniform(5, 1500)", POSITIVE),
    Parameter("td", "day/mm", "Delay in the unsaturated zone per mm of deficit", "loguniform(0.001, 10)"),
    Parameter("k_route", "", "Share of the channel store kept each day", "uniform(0, 0.9)", FRACTION),
)
_FIRST_CLASS = 7
_ASSUMED_SHAPE = 4.0
_ASSUMED_CLASSES = 16


def simulate(p: Varied, rain: Varied, pet: Common, flow: Varied, soil: Varied, routing: Varied, step: float) -> None:
    m, q0, sr_max, td = p[0], p[1], p[2], p[3]
    k_route = kept_over(step, p[4])
    first_baseflow = p[5]
    root_deficit = p[6]
    classes = (len(p) - _FIRST_CLASS) // 2  # each has its index less the mean index, then its area
    unsaturated = scratch(m)
    deficit = m * log(q0 / first_baseflow)
    channel = 0.0
    for t in range(len(pet)):
        excess = max(rain[t] * step - root_deficit, 0.0)
        root_deficit = max(root_deficit - rain[t] * step, 0.0)
        root_deficit = min(root_deficit + pet[t] * step * (1.0 - root_deficit / sr_max), sr_max)

        overland = recharge = held = 0.0
        for j in range(classes):
            index, area = p[_FIRST_CLASS + 2 * j], p[_FIRST_CLASS + 2 * j + 1]
            local_deficit = max(deficit - m * index, 0.0)
            water = unsaturated[j] + excess
            kept = min(water, local_deficit)
            drained = kept / (1.0 + local_deficit * (td / step))
            unsaturated[j] = kept - drained
            overland += area * (water - kept)
            recharge += area * drained
            held += area * (kept - drained)

        deficit -= recharge
        baseflow = m * log(1.0 + q0 * step * exp(-deficit / m) / m)
        deficit += baseflow
        channel += overland + baseflow
        flow[t] = (1.0 - k_route) / step * channel
        channel *= k_route
        soil[t] = sr_max - root_deficit + held
        routing[t] = channel - deficit


def _assumed_histogram() -> list[float]:
    """Classes of 3 + Gamma(4, 1), narrower where the index is high, since those saturate first."""
    above = np.linspace(1, 0, _ASSUMED_CLASSES + 1) ** 2
    edges = gammaincinv(_ASSUMED_SHAPE, 1 - above)
    areas = -np.diff(above)
    means = 3 + _ASSUMED_SHAPE * np.diff(gammainc(_ASSUMED_SHAPE + 1, edges)) / areas
    return np.column_stack([means, areas]).ravel().tolist()


def topmodel(histogram: Sequence[float] = (), first_baseflow: float = 1.0, first_root_deficit: float = 0.0) -> Expert:
    """``histogram`` lists each class's topographic index and then its area, in any unit of area."""
    table = np.array(histogram or _assumed_histogram())
    if len(table) % 2 or not np.isfinite(table).all() or table[1::2].min() < 0 or table[1::2].sum() <= 0:
        raise InputError("The topographic index needs two numbers a class: the index, and an area of zero or more.")
    if len(table) > 2 * SCRATCH_SIZE:
        raise InputError(f"The topographic index has {len(table) // 2} classes. The limit is {SCRATCH_SIZE}.")
    if not first_baseflow > 0:
        raise InputError(f"first_baseflow must be above zero, not {first_baseflow:g}.")
    index = table[::2]
    area = table[1::2] / table[1::2].sum()
    return Expert(
        "topmodel",
        "TOPMODEL" if histogram else "TOPMODEL (assumed index)",
        PARAMETERS,
        simulate,
        "Rain runs off where the water table reaches the surface, which a topographic index predicts. "
        + ("The index is yours." if histogram else "With no histogram given, it is assumed to be gamma-distributed."),
        (
            "local deficit D(j) = max(D + m × (mean index − index(j)), 0)",
            "evaporation = PET × (1 − root deficit / sr_max)",
            "unsaturated water U(j) spills above D(j), and drains at U(j) / (D(j) × td)",
            "baseflow = q0 × exp(−D/m), integrated over the time step",
            "flow = (1 − k_route) × channel store",
        ),
        (first_baseflow, first_root_deficit, *np.column_stack([index - index @ area, area]).ravel().tolist()),
    )
