"""The log likelihood of a batch of parameter sets, on every core."""

import queue
from collections.abc import Callable

import numpy as np

from raingate.catchment import autoregression, gate
from raingate.catchment.error_kernels import Reading, log_density
from raingate.catchment.model import CatchmentModel
from raingate.catchment.wiring import Wiring
from raingate.likelihoods.transformed import box_cox
from raingate.numerics.arrays import Array
from raingate.numerics.instructions import WIDTH
from raingate.numerics.series import common, varied_stack
from raingate.numerics.threads import parallel_map, thread_count
from raingate.sampling.target import Target

_ROWS_A_LOG = 256  # a row multiplies the product by at most the number of experts, so it cannot overflow


class _Scorer(Wiring):
    """The model, carried on to the density of the fitting period's flow. With ``by_row``, each row's own holds."""

    def __init__(self, model: CatchmentModel, first_stage: bool, by_row: bool = False) -> None:
        super().__init__(model, model.inputs, fitting=True, first_stage=first_stage)
        flow = model.forcing.flow[: self.rows]
        self.readings = common(np.select([np.isnan(flow), flow == 0], [Reading.MISSING, Reading.DRY], Reading.MEASURED))
        self.transformed_flow = common(box_cox(flow, model.typical_exponent, model.offset))
        self.log_flow = common(np.log(flow + model.offset))

        # Each stage writes over its input, which keeps the work in the processor's cache.
        self._densities = self.location
        self._scores = varied_stack(len(model.experts), self.rows)
        self.density = self._densities[0]
        self._add_densities()
        if len(model.experts) > 1:
            self._add_mixture(1 if by_row or model.correlated else _ROWS_A_LOG)
        self._add_total()

    def _add_densities(self) -> None:
        observed = self.readings, self.transformed_flow, self.log_flow
        for k, p in enumerate(self.error_parameters):
            series = self.location[k], self.log_scale[k], self._densities[k], self._scores[k]
            self.program.add(log_density, p, self.form, *observed, *series)

    def _add_mixture(self, rows_a_log: int) -> None:
        form = gate.GateForm(len(self.model.experts), self.form.first_row, rows_a_log)
        self.program.add(gate.mix, form, self.logits, self._densities, self.density)
        if self.model.correlated:
            self.program.add(gate.mix_scores, form, self.logits, self._scores, self._scores[0])

    def _add_total(self) -> None:
        program = self.program
        if self.model.correlated:
            phi = self.parameters("", (autoregression.PHI,))
            series = self.readings, self.density, self._scores[0]
            program.add(autoregression.add_up_correlated, phi, self.form, *series, program.result, self.model.step)
        else:
            program.add(autoregression.add_up, self.form, self.density, program.result)


class Likelihood:
    """Takes rows of parameter values. It never sees the held-out period. Any thread may call it."""

    def __init__(self, model: CatchmentModel, first_stage: bool = True) -> None:
        self.model = model
        self._first_stage = first_stage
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
        model = self.model
        prior = self.model.prior
        # Left free, a gate soon hands every day to the expert that improves first, and the other never learns.
        intercepts = np.array([p.owner.startswith("gate") and p.parameter.name == "intercept" for p in model.free])
        return Target(
            len(prior.free),
            lambda points: weight * self(prior.values(points)),
            model.symmetries,
            lambda points: prior.values(points)[:, prior.free],
            extra_precision=intercepts * weight * np.isfinite(model.forcing.flow[model.fitting]).sum(),
            unbounded=np.array([not entry.prior.flat for entry in model.free]),
        )

    def by_row(self, values: Array) -> Array:
        """(sets, fitting rows) log densities, taking the rows as independent."""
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
        scorer = _Scorer(self.model, self._first_stage, by_row=True)
        rows = []
        for first in range(0, len(values), WIDTH):
            scorer.program.run(values[first : first + WIDTH])
            rows.append(series(scorer).T.copy())
        return np.concatenate(rows)[: len(values)]
