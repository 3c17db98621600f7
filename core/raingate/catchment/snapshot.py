"""What a catchment fit shows while it runs."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from raingate.catchment.ensemble import Ensemble
from raingate.catchment.model import CatchmentModel
from raingate.numerics.arrays import Array
from raingate.runs.engine import Snapshot
from raingate.sampling.chains import BLOCK, CHAINS, LOCAL_MOVES
from raingate.sampling.convergence import MOST_RHAT, Mixing
from raingate.sampling.sampler import Sampler, values_of
from raingate.sampling.target import Target
from raingate.sampling.tempering import Population

_FIRST_POWER = 1e-5  # about where tempering starts, for the progress bar


def _tempered(populations: list[Population]) -> float:
    power = min((population.power for population in populations), default=0.0)
    return float(np.clip(1 - np.log(max(power, _FIRST_POWER)) / np.log(_FIRST_POWER), 0, 1))


@dataclass(frozen=True, kw_only=True, eq=False)
class CatchmentSnapshot(Snapshot):
    """Parameters are in the order of ``model.free``."""

    model: CatchmentModel
    target: Target
    weight: float  # the power on the likelihood
    populations: tuple[Population, ...]  # each has a `power`, from 0 to 1, and a `stage`
    history: Array  # (stored draws, chains, coordinates and then the weighted log likelihood)
    stride: int = 1  # stored draw i is from sweep i × stride. A restart or a new stride rewrites the history.
    acceptance: tuple[float, ...] = ()  # of local moves and, for the adaptive sampler, of jumps
    step_covariance: Array | None = None  # of the random walk, in the sampler's coordinates
    evaluations: int = 0
    agreeing: int = 0

    @classmethod
    def of(cls, model: CatchmentModel, sampler: Sampler, weight: float, pilot: list[Population] | None) -> Self:
        chains = sampler.chains
        populations = sampler.populations or pilot or []
        if not populations:
            phase = "Compiling"
            progress = 0.0
            message = "Preparing the model. Each part is compiled once per install."
        elif pilot:
            phase = "Weighing the record"
            progress = _tempered(pilot)
            message = "Measuring how long the errors persist."
        elif sampler.warming:
            phase = "Warming up"
            progress = _tempered(populations)
            if len(populations) <= 3:
                message = "Independent populations are searching for the best fit."
            else:
                message = "The populations found different fits, so more are searching."
        else:
            phase = "Sampling"
            message = f"{CHAINS} chains are exploring the posterior."
            progress = float(np.clip((MOST_RHAT - 1) / max(sampler.plan.rhat - 1, 1e-9), 0, 1))
        move = LOCAL_MOVES.get(sampler.method, (sampler.method,))[0]
        return cls(
            phase=phase,
            progress=progress,
            message=message,
            model=model,
            target=sampler.target,
            weight=weight,
            populations=tuple(populations),
            history=chains.history if chains else np.zeros((0, CHAINS, len(model.free) + 1)),
            stride=chains.stride if chains else 1,
            acceptance=tuple(chains.acceptance.tolist()[: 1 + (sampler.method == "adaptive")]) if chains else (),
            step_covariance=sampler.tuning.step_covariance(move) if sampler.tuning else None,
            evaluations=sampler.evaluations or sum(population.evaluations for population in populations),
            agreeing=sampler.agreeing,
        )

    def traces(self, rows: slice = slice(None)) -> Array:
        """(chains, draws, parameters) values of some stored draws. The first third of them all is burn-in."""
        return values_of(self.target, self.history[rows])

    def sample(self, count: int = 1000) -> Array:
        """(up to count, parameters) values: of the chains once they run, and of the populations before."""
        return self.target.values(self._points(count))

    def ensemble(self, count: int = CHAINS) -> Ensemble:
        """For the live band and gate: `predict()` and `breakdown()`. Before any population, it is the prior."""
        return Ensemble(self.model, self.model.prior.values(self._points(count)))

    @cached_property
    def mixing(self) -> Mixing | None:
        """Takes about a tenth of a second, so ask about once a second."""
        return Mixing.of(self.traces(slice(len(self.history) // 3, None))) if len(self.history) >= BLOCK else None

    def _points(self, count: int) -> Array:
        rng = np.random.default_rng(0)
        if len(self.history):
            points = self.history[len(self.history) // 3 :, :, :-1].reshape(-1, self.target.dimension)
        elif self.populations:
            symmetries = self.target.symmetries
            best = max(self.populations, key=lambda population: population.level)
            anchor = symmetries.preferred_anchor(best.points, best.best)
            points = symmetries.fold(np.vstack([population.points for population in self.populations]), anchor)
        else:
            points = rng.standard_normal((count, self.target.dimension))
        return points[rng.choice(len(points), min(count, len(points)), replace=False)]
