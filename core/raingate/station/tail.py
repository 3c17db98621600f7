"""Give a positive target an extreme-value tail, set by the rows that each network left out.

A form's parameters are decided by the many ordinary rows, so its own far tail is an accident of its algebra:
too thin for a gamma, and absurd for a log-normal. Only the largest amounts have a say in this one.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import scipy
from scipy.special import ndtri

from raingate.likelihoods.distribution import Distribution
from raingate.likelihoods.pareto_tailed import JOIN, TAIL_SHARE, ParetoTailed, pareto_log_density
from raingate.numerics.arrays import Array

_USUAL_SHAPE, _SHAPE_SD = 0.1, 0.1  # the normal prior on the shape
_SHAPES = (0.001, 0.45)  # no amount is impossible, and the variance is finite
_LOG_STRETCH_SD = 0.3
_OUTER_SHARE = 0.03  # the body's quantile here, less the threshold, measures how wide its tail is
_WILD = 30.0  # an excess counts as at most so many widths, so that one false reading does not set the shape


def threshold_and_width(body: Distribution) -> tuple[Array, Array]:
    """Where each row's tail starts, and the scale of the exponential tail that matches the body just above it."""
    threshold, outer = body.value(np.array([[JOIN], [-ndtri(_OUTER_SHARE)]]))
    return threshold, np.maximum(outer - threshold, 1e-300) / math.log(TAIL_SHARE / _OUTER_SHARE)


@dataclass(frozen=True)
class Tail:
    """A generalised Pareto ``shape`` for every row, and a scale of ``stretch`` times the width of the row's body."""

    shape: float
    stretch: float

    @classmethod
    def fit(cls, unseen: Sequence[tuple[Distribution, Array]], repeats: float) -> Self:
        """The posterior mode, from each network's bodies and observed amounts on the rows that it left out.

        ``repeats`` is how many networks left each row out. An excess counts in proportion to its threshold, since
        a surprise on a day of drizzle says little about storms.
        """
        thresholds, widths = np.concatenate([threshold_and_width(body) for body, _ in unseen], axis=1)
        amounts = np.concatenate([observed for _, observed in unseen])
        above = amounts > thresholds
        excesses = np.minimum((amounts - thresholds)[above] / widths[above], _WILD)
        weights = thresholds[above] + 1e-100
        if above.any():
            weights = weights * weights.sum() / (weights @ weights) / repeats  # they sum to the effective sample size

        def penalised_loss(parameters: Array) -> float:
            shape, log_stretch = parameters
            penalty = ((shape - _USUAL_SHAPE) / _SHAPE_SD) ** 2 + (log_stretch / _LOG_STRETCH_SD) ** 2
            return float(penalty / 2 - weights @ pareto_log_density(excesses, math.exp(log_stretch), shape))

        shape, log_stretch = scipy.optimize.minimize(penalised_loss, [_USUAL_SHAPE, 0.0], bounds=[_SHAPES, (-2, 2)]).x
        return cls(float(shape), math.exp(log_stretch))

    def joined_to(self, body: Distribution) -> ParetoTailed:
        threshold, width = threshold_and_width(body)
        return ParetoTailed(body, threshold, self.stretch * width, self.shape)
