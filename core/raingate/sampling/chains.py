"""Markov chains that advance together: one local move a sweep and, for the default sampler, several jumps.

A jump is an independence proposal. It does not depend on where a chain is, so the next block's jumps are
evaluated on spare cores while this block's local moves run.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np

from raingate.numerics.arrays import Array
from raingate.numerics.jit import kernel
from raingate.numerics.threads import in_parallel
from raingate.sampling.moves import MOVES, Tuning
from raingate.sampling.proposal import Proposal
from raingate.sampling.target import Target, log_prior

CHAINS = 16
BLOCK = 16  # sweeps in one call of `advance`
LOCAL_MOVES = {"adaptive": ("haario", "crank-nicolson", "crank-nicolson")}  # any other sampler is its one move
_BATCHES = 8  # of a block's jumps, which threads share
_MOST_STORED = 4096  # draws a chain; beyond that, every other one is dropped


@dataclass(eq=False)
class Chains:
    """A state is a row: the coordinates, then the log likelihood. Arrays are replaced and never changed in place."""

    states: Array  # (chains, dimension + 1)
    history: Array  # (draws, chains, dimension + 1)
    anchor: Array  # fixes the labelling
    spare_jumps: Array  # (n, dimension + 2) evaluated ahead: a state, then its log weight
    acceptance: Array  # of local moves and of jumps, in the latest blocks
    sweeps: int = 0
    stride: int = 1  # sweeps between stored draws
    evaluations: int = 0

    @classmethod
    def start(cls, states: Array, anchor: Array) -> Self:
        width = states.shape[1]
        return cls(states, np.zeros((0, *states.shape)), anchor, np.zeros((0, width + 1)), np.full(2, 0.25))

    @property
    def kept(self) -> Array:
        """The history without its first third, which is burn-in."""
        return self.history[len(self.history) // 3 :]

    @property
    def kept_points(self) -> Array:
        """(draws, chains, dimension)."""
        return self.kept[:, :, :-1]

    @property
    def kept_log_likelihood(self) -> Array:
        """(draws, chains)."""
        return self.kept[:, :, -1]

    def advance(
        self,
        target: Target,
        sampler: str,
        tuning: Tuning,
        proposal: Proposal,
        rng: np.random.Generator,
        same_proposal_next: bool,
    ) -> None:
        """One block of sweeps. ``same_proposal_next`` promises that the next block will use the same proposal."""
        _, jump_acceptance = self.acceptance
        jumping = sampler == "adaptive"
        count = BLOCK * CHAINS * _jumps_a_sweep(jump_acceptance) * jumping

        def batches() -> list[Callable[[], Array]]:
            def evaluated(own: np.random.Generator) -> Array:
                return with_log_weights(proposal.draw(count // _BATCHES, own), target, self.anchor, proposal)

            return [partial(evaluated, own) for own in rng.spawn(_BATCHES * jumping)]

        jumps = self.spare_jumps
        if jumping and not len(jumps):
            jumps = np.vstack(in_parallel(batches()))
            self.evaluations += count
        sweeps = partial(self._sweep, target, sampler, tuning, proposal, jumps, rng)
        _, *ahead = in_parallel([sweeps, *(batches() if same_proposal_next else [])])
        self.spare_jumps = np.vstack([jumps[:0], *ahead])
        self.evaluations += BLOCK * CHAINS + len(self.spare_jumps)

    def _sweep(
        self,
        target: Target,
        sampler: str,
        tuning: Tuning,
        proposal: Proposal,
        jumps: Array,
        rng: np.random.Generator,
    ) -> None:
        moves = LOCAL_MOVES.get(sampler, (sampler,))
        states = self.states.copy()
        points = states[:, :-1]
        log_likelihood = states[:, -1]
        jumps = jumps.reshape(BLOCK, len(jumps) // (BLOCK * CHAINS), CHAINS, states.shape[1] + 1)
        visited = np.empty((BLOCK, *states.shape))
        local_acceptance = jump_acceptance = 0.0
        for turn in range(BLOCK):
            sweep = self.sweeps + turn
            move = moves[sweep % len(moves)]
            proposed, hastings = MOVES[move](points, tuning, proposal, sweep, rng)
            proposed_log_likelihood = target.within(self.anchor, proposed)
            log_ratio = proposed_log_likelihood - log_likelihood + log_prior(proposed) - log_prior(points) + hastings
            accepted = -rng.standard_exponential(CHAINS) < log_ratio
            points[accepted] = proposed[accepted]
            log_likelihood[accepted] = proposed_log_likelihood[accepted]
            share = np.count_nonzero(accepted) / CHAINS
            tuning.adjust(move, share, sweep)
            local_acceptance += share / BLOCK
            if sampler == "adaptive":
                log_weights = log_likelihood + log_prior(points) - proposal.log_density(points)
                thresholds = rng.standard_exponential(jumps.shape[1:3])
                jump_acceptance += _jump(states, log_weights, jumps[turn], thresholds) / BLOCK
            visited[turn] = states
        tuning.learn(visited[:, :, :-1].reshape(BLOCK * CHAINS, -1))
        history = np.concatenate([self.history, visited[-self.sweeps % self.stride :: self.stride]])
        if len(history) >= _MOST_STORED:
            history = history[::2]
            self.stride = 2 * self.stride
        self.states = states
        self.history = history
        self.sweeps = self.sweeps + BLOCK
        self.acceptance = (self.acceptance + np.array([local_acceptance, jump_acceptance])) / 2


def _jumps_a_sweep(acceptance: float) -> int:
    """Enough for one or two to be accepted, unless they so seldom are that local moves are the better buy."""
    return 3 if acceptance > 0.4 else 6 if acceptance > 0.1 else 2


def with_log_weights(points: Array, target: Target, anchor: Array, proposal: Proposal) -> Array:
    """Rows of coordinates, log likelihood, and the log of the posterior density over the proposal's."""
    log_likelihood = target.within(anchor, points)
    return np.column_stack([points, log_likelihood, log_likelihood + log_prior(points) - proposal.log_density(points)])


@kernel
def _jump(states: Array, log_weights: Array, jumps: Array, thresholds: Array) -> float:
    """Offer each chain its jumps in turn. Returns the share accepted."""
    accepted = 0
    for turn in range(jumps.shape[0]):
        for chain in range(jumps.shape[1]):
            if -thresholds[turn, chain] < jumps[turn, chain, -1] - log_weights[chain]:
                log_weights[chain] = jumps[turn, chain, -1]
                for column in range(states.shape[1]):
                    states[chain, column] = jumps[turn, chain, column]
                accepted += 1
    return accepted / thresholds.size
