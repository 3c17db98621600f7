"""Input uncertainty: each storm's rain is multiplied by exp(spread × z), with z standard normal."""

from math import exp

import numpy as np

from raingate.experts.parameters import Parameter
from raingate.numerics.arrays import Array
from raingate.numerics.program import Common, Stage, Varied

SPREAD = Parameter("spread", "", "Standard deviation of the log storm multipliers", "uniform(0, 1)", (0.0, 3.0))
PROBES = 4
_WET, _LONGEST = 1.0, 5  # mm/day; days


def storm_numbers(rain: Array) -> Array:
    """A storm starts on a wet day after a dry one, or five wet days into the last. Dry days go with the last."""
    days, wet = np.arange(len(rain)), rain >= _WET
    days_wet = days - np.maximum.accumulate(np.where(wet, -1, days))
    return np.cumsum(wet & (days_wet % _LONGEST == 1))


def probes(rain: Array) -> Array:
    """(PROBES, days) values of z. Each probe moves every fourth storm up or down by one standard deviation.

    The squared responses of the flow to the probes add up to the variance that the multipliers cause.
    """
    storms = storm_numbers(rain)
    signs = np.where(np.random.default_rng(0).random(storms[-1] + 1) < 0.5, -1.0, 1.0)
    return signs[storms] * (storms % PROBES == np.arange(PROBES)[:, None])


@Stage
def perturb(p: Varied, z: Common, rain: Varied, perturbed: Varied) -> None:
    up, down = exp(p[0]), exp(-p[0])
    for day in range(len(rain)):
        perturbed[day] = rain[day] * (up if z[day] > 0 else down if z[day] < 0 else 1.0)


@Stage
def clear(series: Varied) -> None:
    for day in range(len(series)):
        series[day] = 0.0
