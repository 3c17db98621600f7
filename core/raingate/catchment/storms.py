"""Input uncertainty: each storm's rain is multiplied by exp(spread × z), with z standard normal."""

from math import exp

import numpy as np

from raingate.experts.parameters import Parameter
from raingate.numerics.arrays import Array
from raingate.numerics.program import Common, Stage, Varied

SPREAD = Parameter("spread", "", "Standard deviation of the log storm multipliers", "uniform(0, 1)", (0.0, 3.0))
PROBES = 4
_WET = 1.0  # mm/day
_LONGEST = 5  # days


def storm_numbers(rain: Array, step: float = 1.0) -> Array:
    """Each row's storm. One starts on a wet day after a dry one, or five wet days into the last.

    Dry days go with the storm before them. Rows of ``step`` days are judged a day's worth at a time.
    """
    day_of_row = np.arange(len(rain)) // round(1 / step)
    wet = np.bincount(day_of_row, rain) * step >= _WET
    days = np.arange(len(wet))
    days_wet = days - np.maximum.accumulate(np.where(wet, -1, days))
    return np.cumsum(wet & (days_wet % _LONGEST == 1))[day_of_row]


def probes(rain: Array, step: float) -> Array:
    """(PROBES, rows) values of z. Each probe moves every fourth storm up or down by one standard deviation.

    The squared responses of the flow to the probes add up to the variance that the multipliers cause.
    """
    storms = storm_numbers(rain, step)
    signs = np.where(np.random.default_rng(0).random(storms[-1] + 1) < 0.5, -1.0, 1.0)
    return signs[storms] * (storms % PROBES == np.arange(PROBES)[:, None])


@Stage
def perturb(p: Varied, z: Common, rain: Varied, perturbed: Varied) -> None:
    up, down = exp(p[0]), exp(-p[0])
    for t in range(len(rain)):
        perturbed[t] = rain[t] * (up if z[t] > 0 else down if z[t] < 0 else 1.0)
