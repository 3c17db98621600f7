"""Wire a model's kernels into a program that goes from rain to each expert's distribution and the gate."""

import numpy as np

from raingate.catchment import error_models as em, gate, predictors, storms
from raingate.catchment.model import CatchmentModel, Inputs
from raingate.experts import snow
from raingate.experts.parameters import Parameter
from raingate.numerics.arrays import Array
from raingate.numerics.program import Program, broadcast, common, varied, varied_stack


def typical_exponent(model: CatchmentModel) -> float:
    """The Box-Cox exponent, or its prior median if it is fitted."""
    column = model.columns.get("exponent")
    return (
        model.errors.exponent
        if column is None
        else float(model.prior.values(np.zeros((1, len(model.free))))[0, column])
    )


def _facts(model: CatchmentModel, law: em.Scale, first_day: int) -> Array:
    fitted = any(unknown.name == "exponent" for unknown in model.free)
    fixed_kind = {1.0: em.UNTRANSFORMED, 0.0: em.LOGARITHM}.get(typical_exponent(model), em.FIXED_POWER)
    logs = np.log(model.forcing.flow[model.fitting] + model.offset)
    kind = em.FITTED_POWER if fitted else fixed_kind
    return common([model.offset, kind, law, np.nanmean(logs), np.nanstd(logs), first_day])


class Wiring:
    """After ``program.run``, the arrays here hold the last 16 parameter sets' series, as (..., days, 16).

    A row holds the parameters, then any second-stage coefficients, then the moments of the modelled predictors.
    With ``fitting``, the wiring covers the days up to the held-out period, keeps only what the likelihood needs,
    and measures those moments itself. With ``first_stage``, it needs no second-stage coefficients either.
    """

    def __init__(self, model: CatchmentModel, inputs: Inputs, fitting: bool, first_stage: bool = False) -> None:
        self.model, self.program, self._fitting = model, Program(), fitting
        law = em.Scale.CONSTANT if first_stage and model.two_stage else model.errors.scale
        self._refinement = {
            name: len(model.parameters) + i for i, name in enumerate(em.REFINEMENT) if law == em.Scale.REFINED
        }
        self.days = days = model.periods.test_start if fitting else len(inputs.forcing.index)
        count, forcing = len(model.experts), inputs.forcing
        self.facts = _facts(model, law, model.periods.fit_start if fitting else 0)
        self._rain, self._pet = broadcast(forcing.precip[:days]), common(forcing.pet[:days])
        self._temp = common(forcing.temp[:days] if model.settings.snow and forcing.temp is not None else [])
        self._liquid, self._unused = varied(days), varied(days)
        self._lane_predictors = {
            term: broadcast(values[:days])
            for term, values in inputs.known.items()
            if term == predictors.RECENT_RAIN or (predictors.follows_rain(term) and not fitting)
        }
        self.flow, self.logits = varied_stack(count, days), varied_stack(count, days)
        self.soil, self.routing = varied_stack(count, days), varied_stack(count, 0 if fitting else days)
        self.location = self.flow if fitting else varied_stack(count, days)
        constant = law == em.Scale.CONSTANT and not model.has_rain_error
        self.log_scale = varied_stack(count, 0 if constant and fitting else days)
        self.rain_variance = varied_stack(count, days if model.has_rain_error else 0)
        self.error_parameters = [self._error_parameters(k) for k in range(count)]
        self.modelled: dict[str, Array] = {}
        self.moments: dict[str, Array] = {}

        keep_soil = not fitting or any(term.startswith("storage") for term in model.terms)
        unused = [self._unused] * count
        self._add_runoff(self._rain, self.flow, self.soil if keep_soil else unused, unused if fitting else self.routing)
        if model.has_rain_error:
            self._add_rain_error(forcing.precip[:days])
        self._add_gate(inputs)
        recent = self._lane_predictors[predictors.RECENT_RAIN]
        for k, p in enumerate(self.error_parameters):
            series = self.flow[k], recent, self.rain_variance[k], self.location[k], self.log_scale[k]
            self.program.add(em.locate, p, self.facts, *series)

    def set_rain(self, rain: Array, seen_by_gate: bool = True) -> None:
        """Give each lane its own rain, (days, 16)."""
        self._rain[:] = rain
        for term, lanes in self._lane_predictors.items() if seen_by_gate else ():
            mean, sd = self.model.scaling[term]
            np.multiply(predictors.antecedent_rain(term, rain) - mean, 1 / sd, out=lanes)

    def parameters(self, owner: str, table: tuple[Parameter, ...], constants: tuple[float, ...] = ()) -> Array:
        return self.program.parameters([self.model.column(owner, entry.name) for entry in table], constants)

    def _error_parameters(self, expert: int) -> Array:
        own = {parameter.name for parameter in self.model.errors.own + self.model.errors.shared}
        columns = [
            self.model.column(self.model.expert_owner(expert), name) if name in own else self._refinement.get(name)
            for name in em.SLOTS
        ]
        array = self.program.parameters(columns)
        for slot, default in enumerate((em.SLOTS | {"exponent": self.model.errors.exponent}).values()):
            array[slot] = default
        return array

    def _add_runoff(self, rain: Array, flow: Array, soil: Array | list[Array], routing: Array | list[Array]) -> None:
        if self.model.settings.snow:
            self.program.add(snow.melt, self.parameters("snow", snow.PARAMETERS), rain, self._temp, self._liquid, 1.0)
            rain = self._liquid
        for k, expert in enumerate(self.model.experts):
            p = self.parameters(self.model.expert_owner(k), expert.parameters, expert.constants)
            self.program.add(expert.stage, p, rain, self._pet, flow[k], soil[k], routing[k], 1.0)

    def _add_rain_error(self, precip: Array) -> None:
        count = len(self.flow)
        spread, rain, flow = (
            self.parameters("rain", (storms.SPREAD,)),
            varied(self.days),
            varied_stack(count, self.days),
        )
        for variance in self.rain_variance:
            self.program.add(storms.clear, variance)
        for probe in storms.probes(precip):
            self.program.add(storms.perturb, spread, common(probe), self._rain, rain)
            self._add_runoff(rain, flow, [self._unused] * count, [self._unused] * count)
            for k, p in enumerate(self.error_parameters):
                self.program.add(em.add_rain_variance, p, self.facts, self.flow[k], flow[k], self.rain_variance[k])

    def _add_gate(self, inputs: Inputs) -> None:
        model, program = self.model, self.program
        first_moment = len(model.parameters) + len(self._refinement)
        for position, term in enumerate(term for term in model.terms if term in predictors.MODELLED):
            facts = common([predictors.MODELLED.index(term), len(model.experts), model.offset])
            self.modelled[term] = varied(self.days)
            program.add(
                predictors.model_predictor, facts, self.flow if term == "flow" else self.soil, self.modelled[term]
            )
            if self._fitting:
                self.moments[term] = varied(2)
                period = common([model.periods.fit_start, self.days])
                program.add(predictors.measure, period, self.modelled[term], self.moments[term])
            else:
                self.moments[term] = program.parameters([first_moment + 2 * position + i for i in (0, 1)])
        in_lanes = {
            term: lanes for term, lanes in (self._lane_predictors | self.modelled).items() if term in model.terms
        }
        shared = [term for term in model.terms if term not in in_lanes]
        table = common(np.transpose([inputs.known[term][: self.days] for term in shared]))
        standard = broadcast(np.array([0.0, 1.0]))
        for row in range(len(model.contrasts)):
            owner, logit = model.gate_owner(row), self.logits[row]
            p = program.parameters([model.column(owner, term) for term in ("intercept", *shared)])
            program.add(gate.start_logit, p, table, logit)
            for term, lanes in in_lanes.items():
                p = program.parameters([model.column(owner, term)])
                program.add(gate.add_to_logit, p, self.moments.get(term, standard), lanes, logit)
        if model.settings.hierarchy:
            program.add(gate.flatten_hierarchy, common([len(model.experts)]), self.logits)
