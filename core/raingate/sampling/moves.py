"""Local Metropolis moves. Each proposes a new point for every chain, and gives the log Hastings ratio."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from raingate.numerics.arrays import Array
from raingate.sampling.proposal import Proposal

_OPTIMAL = 2.38  # standard deviations, over the root of the dimension: the best step on a normal target
_ACCEPTANCE = 0.25
_LONGEST_STEP = 0.8  # at 1, a Crank-Nicolson step is just another jump


@dataclass(eq=False)
class Tuning:
    """What the moves have learnt. Every adjustment shrinks as the sweeps go by."""

    fixed_steps: Array  # each coordinate's standard deviation with the others held still
    mean: Array
    covariance: Array
    seen: int  # points behind the mean and covariance
    haario_scale: float = 1.0
    step_size: float = 0.5

    @classmethod
    def start(cls, points: Array, informed: bool) -> Self:
        """From a population: with its covariance if ``informed``, or else knowing only the fixed steps."""
        covariance = np.atleast_2d(np.cov(points.T)) + 1e-12 * np.eye(points.shape[1])
        steps = np.diag(np.linalg.inv(covariance)) ** -0.5
        return cls(steps, points.mean(axis=0), covariance if informed else np.diag(steps**2), len(points))

    def learn(self, points: Array) -> None:
        """Haario's recursion: add points to the running mean and covariance."""
        share = len(points) / (self.seen + len(points))
        centred = points - self.mean
        drift = share * centred.mean(axis=0)
        self.covariance = (
            (1 - share) * self.covariance + share * centred.T @ centred / len(points) - np.outer(drift, drift)
        )
        self.mean = self.mean + drift
        self.seen = self.seen + len(points)

    def adjust(self, move: str, acceptance: float, sweep: int) -> None:
        factor = float(np.exp((acceptance - _ACCEPTANCE) / (1 + sweep / 10) ** 0.6))
        if move == "haario":
            self.haario_scale *= factor
        elif move == "crank-nicolson":
            self.step_size = min(self.step_size * factor, _LONGEST_STEP)

    def step_covariance(self, move: str) -> Array:
        dimension = len(self.mean)
        if move == "haario":
            return (self.haario_scale * _OPTIMAL) ** 2 / dimension * self.covariance + 1e-12 * np.eye(dimension)
        return np.diag((_OPTIMAL * self.fixed_steps) ** 2 / (dimension if move == "block" else 1))


Proposed = tuple[Array, Array | float]
Move = Callable[[Array, Tuning, Proposal, int, np.random.Generator], Proposed]


def haario(points: Array, tuning: Tuning, proposal: Proposal, sweep: int, rng: np.random.Generator) -> Proposed:
    return points + rng.standard_normal(points.shape) @ np.linalg.cholesky(tuning.step_covariance("haario")).T, 0.0


def block(points: Array, tuning: Tuning, proposal: Proposal, sweep: int, rng: np.random.Generator) -> Proposed:
    return points + rng.standard_normal(points.shape) @ np.sqrt(tuning.step_covariance("block")), 0.0


def one_at_a_time(points: Array, tuning: Tuning, proposal: Proposal, sweep: int, rng: np.random.Generator) -> Proposed:
    proposed = points.copy()
    coordinate = sweep % points.shape[1]
    proposed[:, coordinate] += _OPTIMAL * tuning.fixed_steps[coordinate] * rng.standard_normal(len(points))
    return proposed, 0.0


def crank_nicolson(points: Array, tuning: Tuning, proposal: Proposal, sweep: int, rng: np.random.Generator) -> Proposed:
    """Every other step is short, which frees a chain from a place that jumps seldom reach."""
    return proposal.step_from(points, tuning.step_size * (0.4 if sweep % 2 else 1.0), rng)


MOVES: dict[str, Move] = {
    "haario": haario,
    "block": block,
    "one-at-a-time": one_at_a_time,
    "crank-nicolson": crank_nicolson,
}
