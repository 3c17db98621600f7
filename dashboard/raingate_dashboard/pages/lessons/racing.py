"""Three Metropolis samplers on one posterior, recorded so that they can be replayed slowly."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from raingate.catchment import CatchmentSnapshot
from raingate.numerics import Array
from raingate.sampling import BLOCK, CHAINS, Chains, Mixing, Proposal, Target, Tuning, values_of

RACERS = {"one-at-a-time": "One at a time", "block": "Fixed random walk", "haario": "Adaptive Metropolis"}
SWEEPS, SWEEPS_BETWEEN_SCORES = 60 * BLOCK, 5 * BLOCK  # in a shorter race, chance can pick the winner
_CLOUD = 1500  # draws. The adaptive sampler weighs its first guess as this many, so it learns slowly enough to watch.
_RING = np.exp(1j * np.linspace(0, 2 * np.pi, 41))


@dataclass(frozen=True, eq=False)
class Racer:
    points: Array  # (sweeps, coordinates) of the first chain
    steps: Array  # (blocks, coordinates, coordinates): the proposal's covariance as each block began
    accepted: Array  # the share of proposals so far, by sweep
    effective: Array  # draws of all the chains, for the slower of the pair shown, at each score


@dataclass(frozen=True, eq=False)
class Course:
    target: Target
    pair: list[int]  # the two parameters that are most correlated
    cloud: Array  # (draws, 2) values
    racers: dict[str, Racer]

    @classmethod
    def run(cls, finished: CatchmentSnapshot, seed: int) -> Self:
        """All start from the same draws of a finished fit, knowing each parameter's scale and no correlation."""
        target, rng = finished.target, np.random.default_rng(seed)
        kept = finished.history[len(finished.history) // 3 :]
        states = rng.permutation(kept.reshape(-1, kept.shape[2]))[:_CLOUD]
        points = states[:, :-1]
        correlations = abs(np.triu(np.corrcoef(points.T), 1))
        pair = list(map(int, np.unravel_index(correlations.argmax(), correlations.shape)))
        anchor, proposal = target.symmetries.anchor(points, points[0]), Proposal.fit([(points, CHAINS)], rng)
        racers = {}
        for method in RACERS:
            chains, tuning, steps = Chains.start(states[:CHAINS], anchor), Tuning.start(points, informed=False), []
            while chains.sweeps < SWEEPS:
                steps.append(tuning.step_covariance(method))
                chains.advance(target, method, tuning, proposal, rng, same_proposal_next=False)
            draws = values_of(target, chains.history)[:, :, pair]
            ends = range(SWEEPS_BETWEEN_SCORES, SWEEPS + 1, SWEEPS_BETWEEN_SCORES)
            moved = np.diff(chains.history, axis=0, prepend=states[None, :CHAINS]).any(axis=2).mean(axis=1)
            racers[method] = Racer(
                chains.history[:, 0, :-1],
                np.array(steps),
                np.cumsum(moved) / np.arange(1, SWEEPS + 1),
                np.array([Mixing.of(draws[:, :end]).ess_bulk.min() for end in ends]),
            )
        return cls(target, pair, target.values(points)[:, pair], racers)

    def path(self, method: str, sweeps: slice) -> Array:
        return self.target.values(self.racers[method].points[sweeps])[:, self.pair]

    def reach(self, method: str, sweep: int) -> Array:
        """A line round the chain's place, two standard deviations of its next step away. One at a time, a cross."""
        racer = self.racers[method]
        root = 2 * np.linalg.cholesky(racer.steps[sweep // BLOCK][np.ix_(self.pair, self.pair)])
        shape = np.array([-1, 1, 0, -1j, 1j]) if method == "one-at-a-time" else _RING
        points = np.tile(racer.points[sweep], (len(shape), 1))
        points[:, self.pair] += np.column_stack([shape.real, shape.imag]) @ root.T
        return self.target.values(points)[:, self.pair]
