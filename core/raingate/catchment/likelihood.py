"""The log likelihood of a batch of parameter sets, on every core."""

import queue
from collections.abc import Callable

import numpy as np

from raingate.catchment import autoregression, error_models as em, gate
from raingate.catchment.model import CatchmentModel
from raingate.catchment.wiring import Wiring, typical_exponent
from raingate.likelihoods.transformed import box_cox
from raingate.numerics.arrays import Array
from raingate.numerics.instructions import WIDTH
from raingate.numerics.program import common, varied_stack
from raingate.numerics.threads import parallel_map, thread_count
from raingate.sampling.target import Target

_DAYS_A_LOG = 256  # a day multiplies the product by at most the number of experts, so it cannot overflow


class _Scorer(Wiring):
    """The model, carried on to the density of the fitting period's flow."""

    def __init__(self, model: CatchmentModel, first_stage: bool, daily: bool = False) -> None:
        super().__init__(model, model.inputs, fitting=True, first_stage=first_stage)
        flow, program = model.forcing.flow[: self.days], self.program
        count = common([len(model.experts), 1 if daily or model.correlated else _DAYS_A_LOG])
        state = np.select([np.isnan(flow), flow == 0], [em.MISSING, em.DRY], em.MEASURED)
        transformed = box_cox(flow, typical_exponent(model), model.offset)
        self.seen = seen = common(np.column_stack([state, transformed, np.log(flow + model.offset)]))
        # Each stage writes over its input, which keeps the work in the processor's cache.
        densities, scores = self.location, varied_stack(len(model.experts), self.days if model.correlated else 0)
        for k, p in enumerate(self.error_parameters):
            program.add(em.weigh, p, self.facts, seen, self.location[k], self.log_scale[k], densities[k], scores[k])
        self.density = densities[0]
        if len(model.experts) > 1:
            program.add(gate.mix, self.facts, count, self.logits, densities, self.density)
            if model.correlated:
                program.add(gate.mix_scores, self.facts, count, self.logits, scores, scores[0])
        if model.correlated:
            phi = self.parameters("", (autoregression.PHI,))
            program.add(
                autoregression.add_up_correlated, phi, self.facts, seen, self.density, scores[0], program.result
            )
        else:
            program.add(autoregression.add_up, self.facts, self.density, program.result)


class Likelihood:
    """Takes rows of parameter values. It never sees the held-out period. Any thread may call it."""

    def __init__(self, model: CatchmentModel, first_stage: bool = True) -> None:
        self.model, self._first_stage = model, first_stage
        self._idle: queue.SimpleQueue[_Scorer] = queue.SimpleQueue()

    def __call__(self, values: Array) -> Array:
        size = WIDTH * max(1, -(-len(values) // (WIDTH * thread_count())))
        parts = parallel_map(
            self._total, [values[first : first + size] for first in range(0, max(len(values), 1), size)]
        )
        totals = np.concatenate(parts)
        totals[~np.isfinite(totals)] = -np.inf
        return totals

    def target(self, weight: float = 1.0) -> Target:
        """The posterior for a sampler, with the likelihood raised to the power ``weight``."""
        model, prior = self.model, self.model.prior
        # Left free, a gate soon hands every day to the expert that improves first, and the other never learns.
        intercepts = np.array([u.owner.startswith("gate") and u.parameter.name == "intercept" for u in model.free])
        return Target(
            len(prior.free),
            lambda points: weight * self(prior.values(points)),
            model.symmetries,
            lambda points: prior.values(points)[:, prior.free],
            extra_precision=intercepts * weight * np.isfinite(model.forcing.flow[model.fitting]).sum(),
            unbounded=np.array([not unknown.prior.flat for unknown in model.free]),
        )

    def daily(self, values: Array) -> Array:
        """(rows, fitting days) log densities, taking the days as independent."""
        return self._gather(values, lambda scorer: scorer.density[self.model.fitting])

    def moments(self, values: Array) -> Array:
        """For each row, the mean and standard deviation of each modelled predictor."""
        if all(term in self.model.scaling for term in self.model.terms):
            return values[:, :0]
        return self._gather(values, lambda scorer: np.vstack(list(scorer.moments.values())))

    def _total(self, values: Array) -> Array:
        try:
            scorer = self._idle.get_nowait()
        except queue.Empty:
            scorer = _Scorer(self.model, self._first_stage)
        totals = scorer.program.run(values)
        self._idle.put(scorer)
        return totals

    def _gather(self, values: Array, series: Callable[[_Scorer], Array]) -> Array:
        scorer, rows = _Scorer(self.model, self._first_stage, daily=True), []
        for first in range(0, len(values), WIDTH):
            scorer.program.run(values[first : first + WIDTH])
            rows.append(series(scorer).T.copy())
        return np.concatenate(rows)[: len(values)]
