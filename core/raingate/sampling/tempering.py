"""Warm-up: a population drawn from the prior is cooled to the posterior, so that it can find the best mode."""

import os
from dataclasses import dataclass
from typing import Self

import numpy as np

from raingate.errors import InputError
from raingate.numerics.arrays import Array
from raingate.sampling.student_mixture import StudentMixture
from raingate.sampling.target import Target, log_prior

_KEPT_SHARE = float(os.environ.get("KS", 0.5))  # of the effective sample size, at each cooling
_ACCEPTANCE = 0.25
MOVES = int(os.environ.get("MV", 12))
PCN = int(os.environ.get("PCN", 2))


@dataclass(frozen=True, eq=False)
class Population:
    """A sample from prior × likelihood^power."""

    points: Array
    log_likelihood: Array
    power: float = 0.0
    log_evidence: float = 0.0
    stage: int = 0
    evaluations: int = 0
    leap: float = 1.0  # scale of the differential-evolution moves
    step: float = 0.5  # size of the Crank-Nicolson moves

    @classmethod
    def from_prior(cls, target: Target, size: int, rng: np.random.Generator) -> Self:
        points = rng.standard_normal((size, target.dimension))
        log_likelihood = target.log_likelihood(points)
        if not np.isfinite(log_likelihood).any():
            raise InputError("No parameters within the priors give the data a finite likelihood. Check the priors.")
        return cls(points, log_likelihood, evaluations=size)

    @property
    def best(self) -> Array:
        return self.points[np.argmax(self.power * self.log_likelihood + log_prior(self.points))]


def _largest_rise(log_likelihood: Array, limit: float) -> float:
    """The rise in power, up to a limit, that keeps a set share of the effective sample size."""
    below_best = log_likelihood[np.isfinite(log_likelihood)] - log_likelihood.max()

    def is_gentle(rise: float) -> bool:
        weights = np.exp(rise * below_best)
        return weights.sum() ** 2 >= _KEPT_SHARE * len(weights) * (weights @ weights)

    if is_gentle(limit):
        return limit
    low, high = limit * 1e-30, limit
    for _ in range(12):
        middle = np.sqrt(low * high)
        low, high = (middle, high) if is_gentle(middle) else (low, middle)
    return float(low)


def _leaps(archive: Array, scale: float, rng: np.random.Generator) -> Array:
    """Differences between members, which take the population's shape. Some move only a few coordinates."""
    size, dimension = archive.shape
    moving = rng.random(archive.shape) < rng.choice([0.3, 1.0], (size, 1))
    moving[np.arange(size), rng.integers(dimension, size=size)] = True
    lengths = scale * 2.38 / np.sqrt(2 * moving.sum(axis=1)) * np.exp(0.5 * rng.standard_normal(size))
    lengths[rng.random(size) < 0.1] = 1.0  # a whole difference can cross between modes
    difference = archive[rng.permutation(size)] - archive[rng.permutation(size)]
    return lengths[:, None] * moving * difference + 1e-8 * rng.standard_normal(archive.shape)


def cool(population: Population, target: Target, rng: np.random.Generator, final_power: float = 1.0) -> Population:
    """One stage: reweight to a higher power, resample, and move every member several times."""
    size = len(population.points)
    rise = _largest_rise(population.log_likelihood, final_power - population.power)
    power = final_power if rise == final_power - population.power else population.power + rise
    peak = population.log_likelihood.max()
    weights = np.exp(rise * (population.log_likelihood - peak))
    log_evidence = population.log_evidence + rise * peak + np.log(weights.mean())
    cumulative = np.cumsum(weights)
    kept = np.searchsorted(cumulative, (np.arange(size) + rng.random()) / size * cumulative[-1])

    anchor = target.symmetries.anchor(population.points[kept], population.best)
    points, log_likelihood = target.symmetries.fold(population.points[kept], anchor), population.log_likelihood[kept]
    archive, mixture = points.copy(), StudentMixture.fit(points, size / 2, rng)
    leap, step, moves = population.leap, population.step, MOVES
    for move in range(moves):
        local = move % PCN == PCN - 1
        proposed, hastings = mixture.step_from(points, step, rng) if local else (points + _leaps(archive, leap, rng), 0)
        proposed_likelihood = target.within(anchor, proposed)
        gain = power * (proposed_likelihood - log_likelihood) + log_prior(proposed) - log_prior(points) + hastings
        accepted = -rng.standard_exponential(size) < gain
        points[accepted], log_likelihood[accepted] = proposed[accepted], proposed_likelihood[accepted]
        tuning = float(np.exp(accepted.mean() - _ACCEPTANCE))
        leap, step = (leap, min(step * tuning, 1.0)) if local else (min(leap * tuning, 2.0), step)
    evaluations = population.evaluations + moves * size
    return Population(points, log_likelihood, power, float(log_evidence), population.stage + 1, evaluations, leap, step)
