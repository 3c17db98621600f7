"""Run a model forward for a set of parameter draws."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import softmax

from raingate.catchment import storms
from raingate.catchment.error_models import REFINEMENT
from raingate.catchment.likelihood import Likelihood
from raingate.catchment.model import CatchmentModel, Inputs
from raingate.catchment.second_stage import SecondStage
from raingate.catchment.wiring import Wiring
from raingate.likelihoods.distribution import Distribution
from raingate.likelihoods.mixture import Mixture
from raingate.likelihoods.transformed import Transformed
from raingate.numerics.arrays import Array
from raingate.numerics.instructions import WIDTH
from raingate.prediction.prediction import Prediction
from raingate.prediction.seed_error import SeedError, of_independent_members

MEMBERS = 32  # draws behind the total band. The parameter-only band uses them all.


@dataclass(frozen=True, eq=False)
class Breakdown:
    """Posterior means by day. The arrays are (experts, days) unless noted."""

    flow: Array  # mm/day
    soil: Array  # mm
    routing: Array  # mm
    gate: Array  # the chance of each expert, before the day's flow is seen: this predicts
    gate_band: Array  # (2, experts, days): its 5% and 95% points
    responsibility: Array  # the same chance after the flow is seen, or NaN: this only diagnoses
    predictors: pd.DataFrame  # standardised, a column for each gate coefficient


class Ensemble:
    """``values`` holds rows of all the model's parameters. The first `MEMBERS` should be a fair sample on their own.

    A row may go on with its second-stage coefficients. If it stops short of them, it gets those that fit it best.
    """

    def __init__(self, model: CatchmentModel, values: Array, seed_error: SeedError = of_independent_members) -> None:
        self.model = model
        self.values = values
        self.seed_error = seed_error

    @cached_property
    def rows(self) -> Array:
        """What a `Wiring` takes."""
        values = self.values
        if self.model.two_stage and values.shape[1] == len(self.model.parameters):
            values = np.hstack([values, SecondStage(self.model, values).modes])
        return np.hstack([values, Likelihood(self.model).moments(values)])

    @property
    def coefficients(self) -> pd.DataFrame:
        """Each row's second-stage coefficients. There are no columns unless the likelihood has two stages."""
        names = list(REFINEMENT) if self.model.two_stage else []
        first = len(self.model.parameters)
        return pd.DataFrame(self.rows[:, first : first + len(names)], columns=names)

    def predict(self, inputs: Inputs | None = None, period: Array | None = None) -> Prediction:
        inputs = inputs or self.model.inputs
        return Prediction(
            index=inputs.forcing.index,
            observed=inputs.forcing.flow,
            period=self.model.periods.labels if period is None else period,
            name="Flow",
            unit="mm/day",
            is_flow=True,
            area=self.model.record.area,
            members=tuple(self.members(inputs)),
            centres=lambda: self.centres(inputs),
            seed_error=self.seed_error,
        )

    def members(self, inputs: Inputs, count: int = MEMBERS) -> Iterator[Distribution]:
        for wiring, values in self._groups(inputs, count):
            yield from (self.member(wiring, lane, row) for lane, row in enumerate(values))

    def member(self, wiring: Wiring, lane: int, row: Array) -> Distribution:
        """The distribution of flow in one lane of a wiring that has just run."""
        columns = self.model.columns
        exponent = float(row[columns["exponent"]]) if "exponent" in columns else self.model.errors.exponent
        dof = float(row[columns["dof"]]) if "dof" in columns else np.inf
        experts = tuple(
            Transformed(location[:, lane].copy(), np.exp(log_scale[:, lane]), exponent, self.model.offset, True, dof)
            for location, log_scale in zip(wiring.location, wiring.log_scale, strict=True)
        )
        return Mixture(experts, softmax(wiring.logits[:, :, lane], axis=0)) if len(experts) > 1 else experts[0]

    def centres(self, inputs: Inputs, rain_seed: int | None = None) -> Array:
        """(draws, days) flow without residual error: the experts' medians, weighted by the gate.

        With ``rain_seed``, each draw also has its own storm multipliers.
        """
        precip = inputs.forcing.precip
        rng = np.random.default_rng(rain_seed)

        def multiply_storms(wiring: Wiring, values: Array) -> None:
            numbers = storms.storm_numbers(precip, self.model.step)
            spread = np.resize(values[:, self.model.columns["rain.spread"]], WIDTH)
            multipliers = np.exp(spread * rng.standard_normal((numbers[-1] + 1, WIDTH)))
            wiring.set_rain(precip[:, None] * multipliers[numbers], seen_by_gate=False)

        centres = []
        for wiring, values in self._groups(inputs, len(self.values), None if rain_seed is None else multiply_storms):
            for lane, row in enumerate(values):
                experts, gate = experts_and_gate(self.member(wiring, lane, row))
                centres.append(
                    sum(chance * expert.value(np.zeros(1)) for expert, chance in zip(experts, gate, strict=True))
                )
        return np.array(centres)

    def breakdown(self, inputs: Inputs | None = None) -> Breakdown:
        inputs = inputs or self.model.inputs
        observed = inputs.forcing.flow
        count = min(MEMBERS, len(self.values))
        gates = []
        means = np.zeros((4, len(self.model.experts), len(observed)))
        terms = {term: inputs.known.get(term, np.zeros(len(observed))) for term in self.model.terms}
        for wiring, values in self._groups(inputs, count):
            lanes = slice(len(values))
            means[:3] += [
                series[..., lanes].sum(axis=2) / count for series in (wiring.flow, wiring.soil, wiring.routing)
            ]
            for term, series in wiring.modelled.items():
                mean, sd = wiring.moments[term]
                terms[term] = terms[term] + ((series - mean) / sd)[:, lanes].sum(axis=1) / count
            for lane, row in enumerate(values):
                experts, gate = experts_and_gate(self.member(wiring, lane, row))
                gates.append(gate)
                densities = np.array([expert.log_density(observed) for expert in experts])
                means[3] += softmax(wiring.logits[:, :, lane] + densities, axis=0) / count
        chances = np.broadcast_to(gates, (count, *means.shape[1:]))
        band = np.quantile(chances, [0.05, 0.95], axis=0)
        table = pd.DataFrame(terms, inputs.forcing.index)
        return Breakdown(means[0], means[1], means[2], chances.mean(axis=0), band, means[3], table)

    def _groups(
        self, inputs: Inputs, count: int, prepare: Callable[[Wiring, Array], None] | None = None
    ) -> Iterator[tuple[Wiring, Array]]:
        wiring = Wiring(self.model, inputs, fitting=False)
        for first in range(0, min(count, len(self.rows)), WIDTH):
            values = self.rows[first : min(first + WIDTH, count)]
            if prepare:
                prepare(wiring, values)
            wiring.program.run(values)
            yield wiring, values


def experts_and_gate(member: Distribution) -> tuple[tuple[Distribution, ...], Array]:
    """A member's distribution for each expert, and their chances: (experts, days), or (1, 1) for a single expert."""
    return (member.components, member.weights) if isinstance(member, Mixture) else ((member,), np.ones((1, 1)))
