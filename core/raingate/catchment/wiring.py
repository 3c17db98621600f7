"""Wire a model's kernels into a program that goes from rain to each expert's distribution and the gate."""

from collections.abc import Sequence

import numpy as np

from raingate.catchment import error_kernels, gate, predictors, storms
from raingate.catchment.error_kernels import ErrorForm
from raingate.catchment.error_models import REFINEMENT, Scale
from raingate.catchment.model import CatchmentModel, Inputs
from raingate.experts import snow
from raingate.experts.parameters import Parameter
from raingate.numerics.arrays import Array
from raingate.numerics.box_cox import Transform, transform_for
from raingate.numerics.program import Program, clear
from raingate.numerics.series import broadcast, common, varied, varied_stack


def _error_form(model: CatchmentModel, fitting: bool, first_stage: bool) -> ErrorForm:
    law = Scale.CONSTANT if first_stage and model.two_stage else model.errors.scale
    fitted_exponent = any(parameter.name == "exponent" for parameter in model.free)
    log_flow = np.log(model.forcing.flow[model.fitting] + model.offset)
    return ErrorForm(
        first_row=model.periods.fit_start if fitting else 0,
        offset=model.offset,
        transform=Transform.POWER if fitted_exponent else transform_for(model.typical_exponent),
        fitted_exponent=fitted_exponent,
        law=law,
        log_flow_mean=float(np.nanmean(log_flow)),
        log_flow_sd=float(np.nanstd(log_flow)),
        rain_error=model.has_rain_error,
        scale_by_row=not fitting or law != Scale.CONSTANT or model.has_rain_error,
        correlated=model.correlated,
    )


class Wiring:
    """After ``program.run``, the arrays here hold the last 16 parameter sets' series, as (..., rows, 16).

    A set holds the parameters, then any second-stage coefficients, then the moments of the modelled predictors.
    With ``fitting``, the wiring covers the rows up to the held-out period, keeps only what the likelihood needs,
    and measures those moments itself. With ``first_stage``, it needs no second-stage coefficients either.
    """

    def __init__(self, model: CatchmentModel, inputs: Inputs, fitting: bool, first_stage: bool = False) -> None:
        self.model = model
        self.program = Program()
        self.form = _error_form(model, fitting, first_stage)
        self.rows = model.periods.test_start if fitting else len(inputs.forcing.index)
        self._inputs = inputs
        self._fitting = fitting
        refined = REFINEMENT if self.form.law == Scale.REFINED else ()
        self._refinement = {name: column for column, name in enumerate(refined, len(model.parameters))}

        self._hold_inputs()
        self._make_room()
        self._add_experts()
        if model.has_rain_error:
            self._add_rain_error()
        self._add_modelled_predictors()
        self._add_gate()
        self._add_errors()

    def set_rain(self, rain: Array, seen_by_gate: bool = True) -> None:
        """Give each lane its own rain, (rows, 16)."""
        self._rain[:] = rain
        for term, lanes in self._lane_predictors.items() if seen_by_gate else ():
            mean, sd = self.model.scaling[term]
            np.multiply(predictors.antecedent_rain(term, rain, self.model.step) - mean, 1 / sd, out=lanes)

    def parameters(self, owner: str, table: tuple[Parameter, ...], constants: tuple[float, ...] = ()) -> Array:
        return self.program.parameters([self.model.column(owner, entry.name) for entry in table], constants)

    def _hold_inputs(self) -> None:
        forcing = self._inputs.forcing
        self._rain = broadcast(forcing.precip[: self.rows])
        self._pet = common(forcing.pet[: self.rows])
        self._lane_predictors = {
            term: broadcast(values[: self.rows])
            for term, values in self._inputs.known.items()
            if term == predictors.RECENT_RAIN or (predictors.follows_rain(term) and not self._fitting)
        }

    def _make_room(self) -> None:
        """Memory that no kernel touches is never taken up."""
        experts = len(self.model.experts)
        self.flow = varied_stack(experts, self.rows)
        self.soil = varied_stack(experts, self.rows)
        self.routing = varied_stack(experts, self.rows)
        self.logits = varied_stack(experts, self.rows)
        self.location = self.flow if self._fitting else varied_stack(experts, self.rows)
        self.log_scale = varied_stack(experts, self.rows)
        self.rain_variance = varied_stack(experts, self.rows)
        self.error_parameters = [self._error_parameters(k) for k in range(experts)]
        self._discarded = [varied(self.rows)] * experts  # one array for all, which spares the processor's cache

    def _error_parameters(self, expert: int) -> Array:
        model = self.model
        own = {parameter.name for parameter in model.errors.own + model.errors.shared}
        defaults = error_kernels.SLOTS | {"exponent": model.errors.exponent}
        owner = model.expert_owner(expert)
        array = self.program.parameters(
            [model.column(owner, name) if name in own else self._refinement.get(name) for name in defaults]
        )
        array[:] = np.array(list(defaults.values()))[:, None]
        return array

    def _add_experts(self) -> None:
        gate_reads_soil = any(term.startswith("storage") for term in self.model.terms)
        soil = self._discarded if self._fitting and not gate_reads_soil else list(self.soil)
        routing = self._discarded if self._fitting else list(self.routing)
        self._add_runoff(self._rain, self.flow, soil, routing)

    def _add_runoff(self, rain: Array, flow: Array, soil: Sequence[Array], routing: Sequence[Array]) -> None:
        model = self.model
        temp = self._inputs.forcing.temp
        if model.settings.snow and temp is not None:
            liquid = varied(self.rows)
            self.program.add(
                snow.melt, self.parameters("snow", snow.PARAMETERS), rain, common(temp[: self.rows]), liquid
            )
            rain = liquid
        for k, expert in enumerate(model.experts):
            p = self.parameters(model.expert_owner(k), expert.parameters, expert.constants)
            self.program.add(expert.stage, p, rain, self._pet, flow[k], soil[k], routing[k], model.step)

    def _add_rain_error(self) -> None:
        spread = self.parameters("rain", (storms.SPREAD,))
        rain = varied(self.rows)
        flow = varied_stack(len(self.flow), self.rows)
        for variance in self.rain_variance:
            self.program.add(clear, variance)
        for probe in storms.probes(self._inputs.forcing.precip[: self.rows], self.model.step):
            self.program.add(storms.perturb, spread, common(probe), self._rain, rain)
            self._add_runoff(rain, flow, self._discarded, self._discarded)
            for k, p in enumerate(self.error_parameters):
                series = self.flow[k], flow[k], self.rain_variance[k]
                self.program.add(error_kernels.add_rain_variance, p, self.form, *series)

    def _add_modelled_predictors(self) -> None:
        model = self.model
        terms = [term for term in model.terms if term in predictors.MODELLED]
        self.modelled = {term: varied(self.rows) for term in terms}
        self.moments: dict[str, Array] = {}
        for position, (term, series) in enumerate(self.modelled.items()):
            form = predictors.Modelled(predictors.MODELLED.index(term), len(model.experts), model.offset, model.step)
            self.program.add(predictors.model_predictor, form, self.flow if term == "flow" else self.soil, series)
            if self._fitting:
                self.moments[term] = varied(2)
                rows = predictors.Span(model.periods.fit_start, self.rows)
                self.program.add(predictors.measure, rows, series, self.moments[term])
            else:
                mean_column = len(model.parameters) + len(self._refinement) + 2 * position
                self.moments[term] = self.program.parameters([mean_column, mean_column + 1])

    def _add_gate(self) -> None:
        model = self.model
        candidates = self._lane_predictors | self.modelled
        in_lanes = {term: lanes for term, lanes in candidates.items() if term in model.terms}
        shared = [term for term in model.terms if term not in in_lanes]
        table = common(np.transpose([self._inputs.known[term][: self.rows] for term in shared]))
        already_standard = broadcast(np.array([0.0, 1.0]))
        for number, logit in enumerate(self.logits[: len(model.contrasts)]):
            owner = model.gate_owner(number)
            p = self.program.parameters([model.column(owner, term) for term in ("intercept", *shared)])
            self.program.add(gate.start_logit, p, table, logit)
            for term, lanes in in_lanes.items():
                p = self.program.parameters([model.column(owner, term)])
                self.program.add(gate.add_to_logit, p, self.moments.get(term, already_standard), lanes, logit)
        if model.settings.hierarchy:
            self.program.add(gate.flatten_hierarchy, gate.GateForm(len(model.experts)), self.logits)

    def _add_errors(self) -> None:
        recent_rain = self._lane_predictors[predictors.RECENT_RAIN]
        for k, p in enumerate(self.error_parameters):
            series = self.flow[k], recent_rain, self.rain_variance[k], self.location[k], self.log_scale[k]
            self.program.add(error_kernels.locate, p, self.form, *series)
