"""Blocked cross-validation inside the fitting period: each block is predicted by a refit that has not seen its flow.

A refit starts from the run's own draws, so it is far cheaper than a fit. Importance sampling alone would be cheaper
still, but its weights collapse whenever leaving a block out moves the posterior by more than its width.
"""

from copy import copy
from dataclasses import replace

import numpy as np
from scipy.special import softmax

from raingate.catchment.likelihood import Likelihood
from raingate.catchment.members import representative
from raingate.catchment.model import CatchmentModel
from raingate.catchment.run import CatchmentRun
from raingate.experts.priors import PriorMap
from raingate.numerics.arrays import Array
from raingate.sampling.target import Target
from raingate.sampling.tempering import Population, temper

BLOCKS = 8
_STARTING_DRAWS = 512
_POINTS = 192  # of a refit's population
_CAPPED_SHARE = 0.2  # the largest importance weights are cut to one size, so that the start stays varied
_FEWEST_STAGES = 6  # of moves: with fewer, the draws remember the block that was left out
_MOST_STAGES = 12
_SETTLED_RISE = 0.1  # in the population's mean log likelihood, over one stage
_BISECTIONS = 45


def blocks(model: CatchmentModel) -> list[Array]:
    """The rows of each block: unbroken stretches of the fitting period, with equal numbers of observed flows."""
    observed = model.fitting.start + np.flatnonzero(np.isfinite(model.forcing.flow[model.fitting]))
    return np.array_split(observed, BLOCKS)


def cross_validated_density(run: CatchmentRun) -> Array:
    """The log density of each flow in the fitting period, from a refit without its block. NaN where flow is missing.

    The density is that of the run's kind of prediction: pooled over draws, with any second stage fitted afresh, and
    with no knowledge of yesterday's flow. The shape is (rows of the fitting period,), and flow is in mm/day.
    """
    model = run.model
    rng = np.random.default_rng(run.settings.seed)
    chosen = rng.permutation(len(run.posterior))[:_STARTING_DRAWS]
    points = coordinates(model.prior, run.posterior.to_numpy()[chosen])
    log_likelihood = run.sampling.weight * run.log_likelihood.ravel()[chosen]
    densities = np.full(len(model.forcing.flow), np.nan)
    for rows in blocks(model):
        blind = _without(model, rows)
        target = Likelihood(blind).target(run.sampling.weight)
        posterior = target.values(_refit(target, points, log_likelihood, rng))
        prediction = representative(blind, posterior, ess=len(posterior)).predict().take(rows)
        densities[rows] = prediction.distribution.log_density(model.forcing.flow[rows])
    return densities[model.fitting]


def coordinates(prior: PriorMap, draws: Array) -> Array:
    """The inverse of `PriorMap.values`, for (n, free parameters) draws.

    A parameter rises with its own coordinate and depends only on those before it, so each is found by bisection.
    """
    points = np.zeros(draws.shape)
    for coordinate, column in enumerate(prior.free):
        step = 8.0
        for _ in range(_BISECTIONS):
            too_low = prior.values(points)[:, column] < draws[:, coordinate]
            points[:, coordinate] += np.where(too_low, step, -step)
            step /= 2
    return points


def _without(model: CatchmentModel, rows: Array) -> CatchmentModel:
    """The same model, with no observed flow on some rows. Its stores still run through them."""
    flow = model.forcing.flow.copy()
    flow[rows] = np.nan
    blind = copy(model)
    blind.forcing = replace(model.forcing, flow=flow)
    blind.inputs = replace(model.inputs, forcing=blind.forcing)
    return blind


def _refit(target: Target, points: Array, whole_log_likelihood: Array, rng: np.random.Generator) -> Array:
    """Draws from a target: resample the whole fit's towards it, then move them until they settle."""
    log_likelihood = target.log_likelihood(points)
    weights = softmax(log_likelihood - whole_log_likelihood)
    weights = np.minimum(weights, np.quantile(weights, 1 - _CAPPED_SHARE))
    kept = rng.choice(len(points), _POINTS, p=weights / weights.sum())
    population = Population(points[kept], log_likelihood[kept], power=1.0)
    for stage in range(1, _MOST_STAGES + 1):
        level = population.level
        population = temper(population, target, rng)
        if stage >= _FEWEST_STAGES and population.level < level + _SETTLED_RISE:
            break
    return population.points
