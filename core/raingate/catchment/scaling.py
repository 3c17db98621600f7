"""How much a day of record is worth when errors persist.

Treating persistent errors as independent overstates what the data say. The default likelihood is therefore
raised to the power that makes the posterior as wide, on average, as a block sandwich estimate says it should be.
"""

import numpy as np

from raingate.catchment.likelihood import Likelihood
from raingate.numerics.arrays import Array
from raingate.numerics.threads import parallel_map
from raingate.sampling.tempering import Population, temper

_PARTICLES = 64
_POWER = 0.25
_BLOCK_DAYS = 180
_FEWEST_BLOCKS = 8
LEAST_WEIGHT = 0.01


def block_sums(by_row: Array, step: float) -> Array:
    """(sets, rows) values summed over stretches long enough to be nearly independent: (sets, blocks)."""
    count = max(by_row.shape[1] // round(_BLOCK_DAYS / step), _FEWEST_BLOCKS)
    return np.column_stack([block.sum(axis=1) for block in np.array_split(by_row, count, axis=1)])


class Pilot:
    """A short, rough fit. Its seed is fixed, so that every seed of a model gets the same weight."""

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood = likelihood
        self.power = _POWER * likelihood.model.step  # a day counts the same at any step
        self.target = self.likelihood.target(self.power)
        self.populations: list[Population] = []

    @property
    def finished(self) -> bool:
        return bool(self.populations) and all(population.ready for population in self.populations)

    def step(self) -> None:
        def advance(number: int) -> Population:
            if not self.populations:
                return Population.from_prior(self.target, _PARTICLES, np.random.default_rng(number))
            population = self.populations[number]
            rng = np.random.default_rng([number, 1 + population.stage])
            return population if population.ready else temper(population, self.target, rng)

        self.populations = parallel_map(advance, range(2))

    def weight(self) -> float:
        """d / trace(H⁻¹J), for the Hessian H and the long-run variance J of the score.

        Over draws at power b, the blocks' log likelihoods have variances that sum to trace(H⁻¹J) / b, and the
        whole has variance d / 2b², where d counts the parameters that the data determine.
        """
        best = max(population.level for population in self.populations)
        points = np.vstack([p.points for p in self.populations if p.level > best - 1])
        model = self.likelihood.model
        seen = np.isfinite(model.forcing.flow[model.fitting])
        blocks = block_sums(self.likelihood.by_row(model.prior.values(points))[:, seen], model.step)
        count = blocks.shape[1]
        determined = np.clip(2 * self.power**2 * blocks.sum(axis=1).var(), 0.5, self.target.dimension)
        scatter = (blocks - blocks.mean(axis=1, keepdims=True)).var(axis=0).sum() * count / (count - 1)
        return float(f"{np.clip(determined / (self.power * scatter), LEAST_WEIGHT * model.step, 1.0):.2g}")
