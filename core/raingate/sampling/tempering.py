"""Warm-up: a population drawn from the prior is tempered to the posterior, so that it can find the best mode.

A mode far out in the prior's tail gains its weight only in the last stages, when no particle is near it any more.
So a scout is a population that starts from a wider prior, which narrows to the true one as the power rises.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from raingate.errors import InputError
from raingate.numerics.arrays import Array
from raingate.sampling.proposal import Proposal, Sample
from raingate.sampling.target import Target, log_prior

_KEPT_SHARE = 0.5  # of the effective sample size, at each rise in power
_MOVES = 12  # of each particle in a stage
_TRAIL = 3  # how many of the points that it visits are kept
_ACCEPTANCE = 0.25


@dataclass(frozen=True, eq=False)
class Population:
    """A sample from prior × likelihood^power × exp(-penalty)^(1 - power). Each particle leaves `_TRAIL` points."""

    points: Array
    log_likelihood: Array
    power: float = 0.0
    log_evidence: float = 0.0
    stage: int = 0
    settling: int = 0  # stages still to run once the power is 1
    evaluations: int = 0
    leap: float = 1.0  # scale of the differential-evolution moves
    step: float = 0.5  # size of the Crank-Nicolson moves
    width: float = 1.0  # of the prior that it started from, over the true prior's

    @classmethod
    def from_prior(cls, target: Target, size: int, rng: np.random.Generator, width: float = 1.0) -> Self:
        target = target.widened(width)
        spread = (1 + target.extra_precision * np.ones(target.dimension)) ** -0.5
        points = spread * rng.standard_normal((size * _TRAIL, target.dimension))
        log_likelihood = target.log_likelihood(points)
        if not np.isfinite(log_likelihood).any():
            raise InputError("No parameters within the priors give the data a finite likelihood. Check the priors.")
        log_evidence = float(np.log(spread).sum())
        return cls(points, log_likelihood, log_evidence=log_evidence, evaluations=len(points), width=width)

    @property
    def ready(self) -> bool:
        return self.power == 1 and not self.settling

    @property
    def scouting(self) -> bool:
        return self.width > 1

    @property
    def level(self) -> float:
        """The mean log likelihood, by which populations are compared."""
        return float(self.log_likelihood.mean())

    @property
    def best(self) -> Array:
        possible = np.isfinite(self.log_likelihood)
        points = self.points[possible]
        return points[np.argmax(self.power * self.log_likelihood[possible] + log_prior(points))]


def _largest_rise(log_weights: Array, limit: float) -> float:
    """The rise in power, up to a limit, that keeps a set share of the effective sample size."""
    below_best = log_weights[np.isfinite(log_weights)] - log_weights.max()

    def keeps_ess(rise: float) -> bool:
        weights = np.exp(rise * below_best)
        return weights.sum() ** 2 >= _KEPT_SHARE * len(weights) * (weights @ weights)

    if keeps_ess(limit):
        return limit
    low = limit * 1e-30
    high = limit
    for _ in range(12):
        middle = np.sqrt(low * high)
        low, high = (middle, high) if keeps_ess(middle) else (low, middle)
    return float(low)


def _leaps(archive: Array, count: int, scale: float, rng: np.random.Generator) -> Array:
    """Differences between members, which take the population's shape. Some move only a few coordinates."""
    shape = count, archive.shape[1]
    moving = rng.random(shape) < np.where(rng.random((count, 1)) < 0.5, 0.3, 1.0)
    moving[np.arange(count), rng.integers(shape[1], size=count)] = True
    lengths = scale * 2.38 / np.sqrt(2 * moving.sum(axis=1)) * np.exp(0.5 * rng.standard_normal(count))
    lengths[rng.random(count) < 0.1] = 1.0  # a whole difference can cross between modes
    one, other = archive[rng.integers(len(archive), size=(2, count))]
    return lengths[:, None] * moving * (one - other) + 1e-8 * rng.standard_normal(shape)


def temper(population: Population, target: Target, rng: np.random.Generator) -> Population:
    """One stage: reweight to a higher power, resample, and move every member several times."""
    target = target.widened(population.width)
    size = len(population.points) // _TRAIL
    log_weights = population.log_likelihood + target.penalty(population.points)
    rise = _largest_rise(log_weights, 1 - population.power)
    peak = log_weights.max()
    power = 1.0 if rise == 1 - population.power else population.power + rise
    weights = np.exp(rise * (log_weights - peak))
    log_evidence = population.log_evidence + rise * peak + np.log(weights.mean())
    cumulative = np.cumsum(weights)
    kept = np.searchsorted(cumulative, (np.arange(len(weights)) + rng.random()) / len(weights) * cumulative[-1])

    anchor = target.symmetries.anchor(population.points[kept], population.best)
    archive = target.symmetries.fold(population.points[kept], anchor)
    proposal = Proposal.fit([Sample(archive, ess=0.75 * size)], rng)
    starts = slice(rng.integers(_TRAIL), None, _TRAIL)
    states = np.column_stack([archive[starts], population.log_likelihood[kept[starts]]])
    points = states[:, :-1]
    log_likelihood = states[:, -1]
    trail = []
    leap = population.leap
    step = population.step
    for move in range(1, _MOVES + 1):
        local = move % 2 == 0
        proposed, hastings = (
            proposal.step_from(points, step, rng) if local else (points + _leaps(archive, size, leap, rng), 0)
        )
        proposed_log_likelihood = target.within(anchor, proposed)
        log_ratio = (
            power * (proposed_log_likelihood - log_likelihood) + log_prior(proposed) - log_prior(points) + hastings
        )
        log_ratio -= (1 - power) * (target.penalty(proposed) - target.penalty(points))
        accepted = -rng.standard_exponential(size) < log_ratio
        points[accepted] = proposed[accepted]
        log_likelihood[accepted] = proposed_log_likelihood[accepted]
        tuning = float(np.exp(accepted.mean() - _ACCEPTANCE))
        if local:
            step = min(step * tuning, 1.0)
        else:
            leap = min(leap * tuning, 2.0)
        if move % (_MOVES // _TRAIL) == 0:
            trail.append(states.copy())
    states = np.stack(trail, axis=1).reshape(size * _TRAIL, -1)
    return Population(
        states[:, :-1],
        states[:, -1],
        power,
        float(log_evidence),
        stage=population.stage + 1,
        settling=max(population.settling - 1, 0),
        evaluations=population.evaluations + _MOVES * size,
        leap=leap,
        step=step,
        width=population.width,
    )
