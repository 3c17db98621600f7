"""The whole procedure: independent warm-ups until they agree, then chains until they mix or the budget ends."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from raingate.numerics.arrays import Array
from raingate.numerics.threads import in_parallel, parallel_map
from raingate.sampling import evidence
from raingate.sampling.chains import BLOCK, CHAINS, Chains
from raingate.sampling.convergence import MOST_RHAT, Mixing, quick_ess, quick_rhat
from raingate.sampling.moves import Tuning
from raingate.sampling.proposal import Proposal, Sample
from raingate.sampling.state import is_packed, pack, pack_all, unpack, unpack_all
from raingate.sampling.target import Target, log_prior
from raingate.sampling.tempering import Population, temper

AGREEMENT = 3.0  # populations in one mode have mean log likelihoods within this of each other
_FIRST_REVIEW = 3 * BLOCK
_REVIEW_GROWTH = 1.25
_SETTLING = 8  # stages that a population runs on for
_ENOUGH = 60_000  # evaluations by the chains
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
    """Samples a posterior, a `step` at a time.

    Each step draws from a stream named by the seed and the step, so the state needs no generator.

    Args:
        target: The log likelihood, over coordinates whose prior is standard normal.
        seed: The same seed gives the same draws at any thread count.
        budget: Likelihood evaluations after which the chains stop, mixed or not.
        method: "adaptive", or one of the plain random walks "haario", "block" and "one-at-a-time".
    """

    def __init__(self, target: Target, seed: int, budget: int, method: str = "adaptive") -> None:
        self.target = target
        self.seed = seed
        self.method = method
        self.plan = Plan(budget)
        self.populations: list[Population] = []
        self.chains: Chains | None = None
        self.tuning: Tuning | None = None
        self.proposal: Proposal | None = None
        self._mixing: dict[int, Mixing] = {}  # the latest, by the sweeps that it covers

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
        if self.chains and self.chains.sweeps:
            level = self.chains.kept_log_likelihood.mean()
            spread = self.chains.kept_log_likelihood.std()
        else:
            level = levels.max(initial=-np.inf)
            spread = 0.0
        return int((abs(levels - level) < max(AGREEMENT, 1.5 * spread)).sum())

    @property
    def converged(self) -> bool:
        """Whether the chains have mixed, in a mode that two populations found on their own."""
        return self.agreeing >= 2 and self.mixing().good

    def draws(self) -> Array:
        """(chains, draws, dimension) values after burn-in."""
        assert self.chains
        return values_of(self.target, self.chains.kept)

    def mixing(self) -> Mixing:
        """R-hat and ESS of each parameter, over `draws`."""
        assert self.chains
        if self.chains.sweeps not in self._mixing:
            self._mixing = {self.chains.sweeps: Mixing.of(self.draws())}
        return self._mixing[self.chains.sweeps]

    def evidence(self) -> evidence.Evidence:
        """The log marginal likelihood. It costs about 4,000 more evaluations."""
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
        """Arrays from which `restore` carries on exactly as this sampler would."""
        state = pack_all("population", self.populations) | pack("plan", self.plan)
        return state | pack("chains", self.chains) | pack("tuning", self.tuning) | pack("proposal", self.proposal)

    def restore(self, state: dict[str, Array]) -> None:
        self.populations = unpack_all("population", Population, state)
        self.plan = unpack("plan", Plan, state)
        if is_packed("chains", state):
            self.chains = unpack("chains", Chains, state)
            self.tuning = unpack("tuning", Tuning, state)
            self.proposal = unpack("proposal", Proposal, state)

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
        tempered = dict(zip(numbers, parallel_map(advance, numbers), strict=True))
        self.populations = [tempered.get(number, population) for number, population in enumerate(self.populations)]
        if not self.warming:
            self._start_chains()

    def _start_chains(self) -> None:
        """From the two best populations, unless chains are already running at their level."""
        ranked = sorted(self.populations, key=lambda population: -population.level)
        if not self.chains or ranked[0].level > self.chains.kept_log_likelihood.mean() + AGREEMENT:
            symmetries = self.target.symmetries
            best = ranked[0]
            rng = self._rng(_CHAINS)
            anchor = symmetries.preferred_anchor(best.points, best.best)
            # Only jumps can carry a chain out of a worse mode.
            starts = [p for p in ranked[:2] if p.level > best.level - 3 * AGREEMENT]
            states = np.vstack([np.column_stack([symmetries.fold(p.points, anchor), p.log_likelihood]) for p in starts])
            spent = self.chains.evaluations if self.chains else 0
            self.chains = Chains.start(states[rng.choice(len(states), CHAINS, replace=False)], anchor)
            self.chains.evaluations = spent
            self.plan.next_review = _FIRST_REVIEW
            self._mixing = {}
            self.tuning = Tuning.start(symmetries.fold(best.points, anchor), informed=self.method == "adaptive")
        self.proposal = self._refitted(self.chains)
        self.chains.spare_jumps = self.chains.spare_jumps[:0]

    def _sample(self) -> None:
        """A block of sweeps. During the last before a review, a spare core fits the next proposal."""
        assert self.chains and self.tuning and self.proposal
        chains = self.chains
        again = self.chains.sweeps + BLOCK < self.plan.next_review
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
        rng = self._rng(_REFIT, chains.sweeps)
        kept = chains.kept_points
        best = max(population.log_evidence for population in self.populations)
        rivals = [p for p in self.populations if p.log_evidence > best - 15]
        populations = []
        for scouting in (False, True):  # apart, or a mode that only scouts found would be lost among the other points
            if found := [p.points for p in rivals if p.scouting == scouting]:
                points = self.target.symmetries.fold(np.vstack(found), chains.anchor)
                populations.append(Sample(points, ess=len(points) / 8))
        if not len(kept):
            return Proposal.fit(populations, rng)
        states = chains.kept.transpose(1, 0, 2).reshape(-1, self.target.dimension + 1)
        draws = states[:, :-1]
        ess = max(quick_ess(kept), CHAINS)
        proposal = Proposal.fit([*populations, Sample(draws, ess)], rng)
        if chains.sweeps < _PATCH_FROM:
            return proposal
        return proposal.patched(draws, states[:, -1] + log_prior(draws), ess, rng)

    def _review(self) -> None:
        assert self.chains
        sweeps = self.chains.sweeps
        spent = self.evaluations >= self.plan.budget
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
    """Parameter values as users see them, (chains, draws, dimension).

    Args:
        target: What the chains sampled.
        history: A stretch of `Chains.history`, (draws, chains, dimension + 1).
    """
    points = history[:, :, :-1].transpose(1, 0, 2)
    return target.values(points.reshape(-1, target.dimension)).reshape(points.shape)
