"""The whole procedure: independent warm-ups until they agree, then chains until they mix or the budget ends."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from raingate.numerics.arrays import Array
from raingate.numerics.threads import in_parallel, parallel_map
from raingate.sampling import evidence
from raingate.sampling.chains import BLOCK, CHAINS, Chains
from raingate.sampling.convergence import MOST_RHAT, Mixing, quick_rhat, quick_worth
from raingate.sampling.moves import Tuning
from raingate.sampling.proposal import Proposal
from raingate.sampling.state import pack, pack_all, unpack, unpack_all
from raingate.sampling.target import Target, log_prior
from raingate.sampling.tempering import Population, temper

AGREEMENT = 3.0  # populations in one mode have mean log likelihoods within this of each other
_FIRST_REVIEW, _REVIEW_GROWTH = 3 * BLOCK, 1.25
_SETTLING, _ENOUGH = 8, 60_000  # stages; evaluations
_PATCH_FROM = 6 * BLOCK  # sweeps: earlier, there are too few draws to tell where the proposal is thin
_SCOUT_SIZE = 128
_SCOUT_WIDTH = 2.5  # of the prior that a scout starts from, over the true one
_WARM_UP, _CHAINS, _REFIT, _EVIDENCE = range(4)  # random streams


@dataclass
class Plan:
    budget: int  # likelihood evaluations
    next_review: int = _FIRST_REVIEW  # the sweep at which to refit the proposal and check convergence
    fewest_sweeps: int = 0
    rhat: float = 2.0  # roughly, at the last review
    runner_up: float = -np.inf  # the second-best population's level when it last ran on
    finished: bool = False


class Sampler:
    """Each `step` draws from a stream named by the seed and the step, so the state needs no generator."""

    def __init__(self, target: Target, seed: int, budget: int, method: str = "adaptive") -> None:
        self.target, self.seed, self.method = target, seed, method
        self.plan = Plan(budget)
        self.populations: list[Population] = []
        self.chains: Chains | None = None
        self.tuning: Tuning | None = None
        self.proposal: Proposal | None = None
        self._mixing: tuple[int, Mixing] | None = None

    @property
    def evaluations(self) -> int:
        return sum(item.evaluations for item in [*self.populations, self.chains] if item)

    @property
    def warming(self) -> bool:
        return not self.populations or any(not population.ready for population in self.populations)

    @property
    def agreeing(self) -> int:
        """How many populations reached, on their own, the level of the chains or else of the best population."""
        levels = np.array([population.level for population in self.populations if population.power == 1])
        level = self.chains.kept[:, :, -1].mean() if self.chains and self.chains.sweeps else levels.max(initial=-np.inf)
        spread = self.chains.kept[:, :, -1].std() if self.chains and self.chains.sweeps else 0.0
        return int((abs(levels - level) < max(AGREEMENT, 1.5 * spread)).sum())

    @property
    def converged(self) -> bool:
        return self.agreeing >= 2 and self.mixing().good

    def draws(self) -> Array:
        """(chains, draws, dimension) values after burn-in."""
        assert self.chains
        return values_of(self.target, self.chains.kept)

    def mixing(self) -> Mixing:
        assert self.chains
        if not self._mixing or self._mixing[0] != self.chains.sweeps:
            self._mixing = self.chains.sweeps, Mixing.of(self.draws())
        return self._mixing[1]

    def evidence(self) -> evidence.Evidence:
        assert self.chains and self.proposal
        tempered = np.array([p.log_evidence for p in self.populations if p.power == 1 and not p.scouting])
        return evidence.estimate(self.target, self.chains, self.proposal, tempered, self._rng(_EVIDENCE))

    def step(self) -> bool:
        """One stage of warm-up or one block of sweeps. False once finished."""
        if self.plan.finished:
            return False
        if not self.populations:
            self._add_populations()
        elif self.warming:
            self._warm()
        else:
            self._sample()
        return not self.plan.finished

    def extend(self) -> None:
        """Double the budget, and the length of the chains."""
        assert self.chains
        self.plan = replace(self.plan, budget=max(self.plan.budget, 2 * self.evaluations), finished=False)
        self.plan.fewest_sweeps = 2 * self.chains.sweeps

    def checkpoint(self) -> dict[str, Array]:
        state = pack_all("population", self.populations)
        for name in ("plan", "chains", "tuning", "proposal"):
            state |= pack(name, getattr(self, name))
        return {name: array.astype(int) if array.dtype == bool else array for name, array in state.items()}

    def restore(self, state: dict[str, Array]) -> None:
        self.populations = unpack_all("population", Population, state)
        for name, kind in (("plan", Plan), ("chains", Chains), ("tuning", Tuning), ("proposal", Proposal)):
            setattr(self, name, unpack(name, kind, state))

    def _rng(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng([self.seed, *stream])

    def _add_populations(self) -> None:
        """A pair and a scout. Each later pair is larger, since the earlier ones were too small to agree."""
        first = len(self.populations)
        size = 16 * max(8, self.target.dimension // 2) * min(1 + math.ceil(first / 3), 4)
        starts = [(size, 1.0), (size, 1.0), (_SCOUT_SIZE, _SCOUT_WIDTH)]
        self.populations = self.populations + [
            Population.from_prior(self.target, particles, self._rng(_WARM_UP, number), width)
            for number, (particles, width) in enumerate(starts, first)
        ]

    def _warm(self) -> None:
        def advance(number: int) -> Population:
            population = self.populations[number]
            return temper(population, self.target, self._rng(_WARM_UP, number, 1 + population.stage))

        numbers = [number for number, population in enumerate(self.populations) if not population.ready]
        cooled = dict(zip(numbers, parallel_map(advance, numbers), strict=True))
        self.populations = [cooled.get(number, population) for number, population in enumerate(self.populations)]
        if not self.warming:
            self._start_chains()

    def _start_chains(self) -> None:
        """From the two best populations, unless chains are already running at their level."""
        ranked = sorted(self.populations, key=lambda population: -population.level)
        if not self.chains or ranked[0].level > self.chains.kept[:, :, -1].mean() + AGREEMENT:
            symmetries, best, rng = self.target.symmetries, ranked[0], self._rng(_CHAINS)
            anchor = symmetries.preferred_anchor(best.points, best.best)
            # Only jumps can carry a chain out of a worse mode.
            starts = [p for p in ranked[:2] if p.level > best.level - 3 * AGREEMENT]
            states = np.vstack([np.column_stack([symmetries.fold(p.points, anchor), p.log_likelihood]) for p in starts])
            spent = self.chains.evaluations if self.chains else 0
            self.chains = Chains.start(states[rng.choice(len(states), CHAINS, replace=False)], anchor)
            self.chains.evaluations, self.plan.next_review, self._mixing = spent, _FIRST_REVIEW, None
            self.tuning = Tuning.start(symmetries.fold(best.points, anchor), informed=self.method == "adaptive")
        self.proposal, self.chains.spare_jumps = self._refitted(self.chains), self.chains.spare_jumps[:0]

    def _sample(self) -> None:
        """A block of sweeps. During the last before a review, a spare core fits the next proposal."""
        assert self.chains and self.tuning and self.proposal
        chains, again = self.chains, self.chains.sweeps + BLOCK < self.plan.next_review
        rng = self._rng(_CHAINS, chains.sweeps)
        sweep = partial(chains.advance, self.target, self.method, self.tuning, self.proposal, rng, again)
        if again:
            sweep()
        else:
            _, self.proposal = in_parallel([sweep, partial(self._refitted, replace(chains))])
        if not again or self.evaluations >= self.plan.budget:
            self._review()

    def _refitted(self, chains: Chains) -> Proposal:
        """Fit the chains' draws, and keep a share for each population so that every mode found stays within reach."""
        rng, kept = self._rng(_REFIT, chains.sweeps), chains.kept[:, :, :-1]
        best = max(population.log_evidence for population in self.populations)
        rivals = [p for p in self.populations if p.log_evidence > best - 15]
        populations = []
        for scouting in (False, True):  # apart, or a mode that only scouts found would be lost among the other points
            if found := [p.points for p in rivals if p.scouting == scouting]:
                points = self.target.symmetries.fold(np.vstack(found), chains.anchor)
                populations.append((points, len(points) / 8))
        if not len(kept):
            return Proposal.fit(populations, rng)
        states = chains.kept.transpose(1, 0, 2).reshape(-1, self.target.dimension + 1)
        draws, worth = states[:, :-1], max(quick_worth(kept), CHAINS)
        proposal = Proposal.fit([*populations, (draws, worth)], rng)
        if chains.sweeps < _PATCH_FROM:
            return proposal
        return proposal.patched(draws, states[:, -1] + log_prior(draws), worth, rng)

    def _review(self) -> None:
        assert self.chains
        sweeps, spent = self.chains.sweeps, self.evaluations >= self.plan.budget
        self.plan.next_review = BLOCK * int(np.ceil(_REVIEW_GROWTH * sweeps / BLOCK + 1))
        self.plan.rhat = quick_rhat(self.draws())
        warm_up = self.evaluations - self.chains.evaluations
        # Draws are cheap once the warm-up is paid for, and rare modes take time to show.
        long_enough = sweeps >= self.plan.fewest_sweeps and self.chains.evaluations >= min(warm_up, _ENOUGH)
        promising = long_enough and self.plan.rhat < MOST_RHAT + 0.003
        self.plan.finished = spent or (promising and self.converged)
        doubted = not self.plan.finished and self.agreeing < 2 and sweeps > 2 * _FIRST_REVIEW
        if doubted and 2 * warm_up < self.plan.budget:
            self._search_again()

    def _search_again(self) -> None:
        """A population below the chains may only be slow to climb, so the best two run on before a new pair starts."""
        ranked = sorted(self.populations, key=lambda population: -population.level)
        if ranked[1].level > self.plan.runner_up + 1:
            self.plan.runner_up = ranked[1].level
            self.populations = [replace(p, settling=_SETTLING) if p in ranked[:2] else p for p in self.populations]
        else:
            self._add_populations()


def values_of(target: Target, history: Array) -> Array:
    """(chains, draws, dimension) values from a stretch of the chains' history."""
    points = history[:, :, :-1].transpose(1, 0, 2)
    return target.values(points.reshape(-1, target.dimension)).reshape(points.shape)
