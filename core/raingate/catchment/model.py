"""A record and settings, resolved into one model: its experts, errors, gate, parameters and periods."""

from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

import numpy as np

from raingate.catchment import gate, predictors, storms
from raingate.catchment.autoregression import phi_at
from raingate.catchment.error_models import ERROR_MODELS, Scale
from raingate.catchment.settings import CatchmentSettings
from raingate.data.durations import DAY, counted_rows
from raingate.data.forcing import Forcing, catchment_forcing
from raingate.data.periods import split
from raingate.data.record import Record
from raingate.errors import InputError, argument, choose
from raingate.experts import snow
from raingate.experts.parameters import Parameter, Prior
from raingate.experts.priors import ModelParameter, PriorMap
from raingate.experts.table import find_expert
from raingate.experts.topmodel import topmodel
from raingate.numerics.arrays import Array
from raingate.sampling.target import Symmetries

RECOMMENDED_EXPERTS = ("gr4j-plus",)
RECOMMENDED_LIKELIHOOD = "two-stage"
USUAL_GATE = ("rain3", "rain15", "rain90")
FEWEST_OBSERVED_DAYS = 180
MOST_ROWS = 400_000


@dataclass(frozen=True)
class Inputs:
    """The forcing of a simulation, and the standardised predictors that follow from it."""

    forcing: Forcing
    known: dict[str, Array]


class CatchmentModel:
    """``step`` is the length of a row in days, and ``offset`` is in mm/day."""

    def __init__(self, record: Record, settings: CatchmentSettings) -> None:
        self.record = record
        self.forcing = catchment_forcing(record, need_flow=True)
        self.step = self.forcing.step
        warm_up = self.forcing.rows_in(settings.warm_up)
        self.periods = split(self.forcing.index, self.forcing.flow, settings.test_from, warm_up)
        self.fitting = slice(self.periods.fit_start, self.periods.test_start)
        self._check_length(settings)
        self.settings = settings = self._with_defaults(settings)
        own_topmodel = topmodel(settings.topographic_index)
        self.experts = tuple(own_topmodel if name == "topmodel" else find_expert(name) for name in settings.experts)
        self.errors = choose(ERROR_MODELS, str(settings.likelihood), "catchment likelihood")
        self.offset = float(settings.offset or 0.0)
        self.contrasts = gate.contrasts(len(self.experts), settings.hierarchy)
        self.terms = predictors.terms(settings.gate)
        self.parameters = self._parameters()
        self.columns = {entry.name: column for column, entry in enumerate(self.parameters)}
        self.prior = PriorMap(self.parameters)
        self.free = tuple(self.parameters[column] for column in self.prior.free)
        if not self.free:
            raise InputError("Every parameter is fixed, so there is nothing to fit. Leave at least one with a prior.")
        self.scaling = {term: self._moments(term) for term in self._known_terms}
        self.inputs = self.inputs_from(record, self.forcing)

    @property
    def title(self) -> str:
        titles = [expert.title for expert in self.experts]
        experts = f"{len(titles)} × {titles[0]}" if len(titles) > 1 == len(set(titles)) else " + ".join(titles)
        extras = {"snow": self.settings.snow, "AR(1)": self.correlated, "rain error": self.has_rain_error}
        return ", ".join([experts, self.errors.title, *(name for name, present in extras.items() if present)])

    @property
    def changed(self) -> list[ModelParameter]:
        """The parameters that the user fixed or gave another prior."""
        chosen = self._chosen_priors
        named = [p for p in self.parameters if p.name in chosen or p.parameter.name in chosen]
        return [p for p in named if p.prior != Prior.parse(p.parameter.prior)]

    @property
    def expert_labels(self) -> list[str]:
        return [f"Expert {k}: {expert.title}" for k, expert in enumerate(self.experts, 1)]

    @property
    def correlated(self) -> bool:
        return self.settings.autocorrelation == "ar1"

    @property
    def two_stage(self) -> bool:
        return self.errors.scale == Scale.REFINED

    @property
    def has_rain_error(self) -> bool:
        return self.settings.rain_error != "none"

    @property
    def typical_exponent(self) -> float:
        """The Box-Cox exponent, or its prior median if it is fitted."""
        if "exponent" not in self.columns:
            return self.errors.exponent
        return float(self.prior.values(np.zeros((1, len(self.free))))[0, self.columns["exponent"]])

    @property
    def fingerprints(self) -> dict[str, str]:
        """Of the user's own experts, by name."""
        return {expert.name: expert.fingerprint for expert in self.experts if expert.fingerprint}

    def values_of(self, draws: Array) -> Array:
        """(n, free parameters) draws, with the fixed parameters put in their places."""
        values = self.prior.values(np.zeros(draws.shape))
        values[:, self.prior.free] = draws
        return values

    def expert_owner(self, expert: int) -> str:
        return f"expert{expert + 1}" if len(self.experts) > 1 else ""

    def gate_owner(self, row: int) -> str:
        return f"gate{row + 1}" if len(self.contrasts) > 1 else "gate"

    def column(self, owner: str, name: str) -> int | None:
        """Where an owner's parameter is, or else a shared one of that name."""
        return self.columns.get(f"{owner}.{name}", self.columns.get(name))

    def inputs_from(self, record: Record, forcing: Forcing) -> Inputs:
        if len(forcing.index) > MOST_ROWS:
            rows = counted_rows(len(forcing.index), self.step * DAY)
            raise InputError(f"The record has {rows}. The limit is {MOST_ROWS:,}.")
        if self.settings.snow and (forcing.temp is None or np.isnan(forcing.temp).any()):
            raise InputError(
                f"The snow store needs a temperature throughout. Add it, or fit with {argument('snow', False)}."
            )
        known = {term: predictors.known_predictor(term, record, forcing) for term in self.scaling}
        return Inputs(forcing, {term: (known[term] - mean) / sd for term, (mean, sd) in self.scaling.items()})

    @cached_property
    def symmetries(self) -> Symmetries:
        """The relabellings of like experts that leave the prior and the likelihood as they were."""
        trial = np.random.default_rng(0).standard_normal((4, len(self.free)))
        position = {column: coordinate for coordinate, column in enumerate(self.prior.free)}
        found = []
        for order in permutations(range(len(self.experts))):
            sources, signs = self._relabelling(order)
            if len(sources) and all(source in position for source in sources[self.prior.free]):
                moves = [position[source] for source in sources[self.prior.free]]
                flips = signs[self.prior.free]
                relabelled = self.prior.values(trial)[:, sources] * signs
                if np.allclose(self.prior.values(trial[:, moves] * flips), relabelled):
                    found.append((moves, flips))
        # Expert 1 is the one that the gate's first predictor favours.
        leading = [
            self.column(self.gate_owner(row), (*self.terms, "intercept")[0]) for row in range(len(self.contrasts))
        ]
        orders, flips = map(np.array, zip(*found, strict=True))
        return Symmetries(orders, flips, tuple(position[column] for column in leading if column in position))

    def _relabelling(self, order: tuple[int, ...]) -> tuple[Array, Array]:
        """The source column and sign of each parameter when expert k takes over from expert order[k], if it can."""
        renamed = {self.expert_owner(k): (self.expert_owner(source), 1) for k, source in enumerate(order)}
        for row, contrast in enumerate(self.contrasts):
            for source, other in enumerate(self.contrasts[:, order]):
                for sign in (1, -1):
                    if (sign * other == contrast).all():
                        renamed[self.gate_owner(row)] = (self.gate_owner(source), sign)
        alike = all(self.experts[k] == self.experts[source] for k, source in enumerate(order))
        if not alike or len(renamed) < len(order) + len(self.contrasts):
            return np.zeros(0, int), np.zeros(0)
        moves = [(*renamed.get(p.owner, (p.owner, 1)), p.parameter.name) for p in self.parameters]
        return np.array([self.column(owner, name) for owner, _, name in moves]), np.array([s for _, s, _ in moves])

    @property
    def _chosen_priors(self) -> dict[str, str]:
        chosen = dict(self.settings.priors)
        if self.settings.rain_error not in ("none", "infer"):
            chosen["rain.spread"] = self.settings.rain_error
        return chosen

    @property
    def _known_terms(self) -> list[str]:
        return [predictors.RECENT_RAIN, *(term for term in self.terms if term not in predictors.MODELLED)]

    def _moments(self, term: str) -> tuple[float, float]:
        values = predictors.known_predictor(term, self.record, self.forcing)[self.fitting]
        if np.ptp(values) == 0:
            name = "Rain" if predictors.follows_rain(term) else f"The gate predictor {term!r}"
            raise InputError(f"{name} does not vary in the fitting period.")
        return float(values.mean()), float(values.std())

    def _check_length(self, settings: CatchmentSettings) -> None:
        flow = self.forcing.flow[self.fitting]
        if (observed := round(np.isfinite(flow).sum() * self.step)) < FEWEST_OBSERVED_DAYS:
            raise InputError(
                f"The record is too short: of its {self.periods.rows * self.step:,.0f} days, {observed} with observed "
                f"flow lie between the {settings.warm_up}-day warm-up and the held-out period. "
                f"A fit needs {FEWEST_OBSERVED_DAYS}."
            )
        if np.nanmin(flow) == np.nanmax(flow):
            raise InputError(f"Flow is {np.nanmax(flow):g} mm/day on every day of the fitting period.")

    def _with_defaults(self, settings: CatchmentSettings) -> CatchmentSettings:
        experts = settings.experts or RECOMMENDED_EXPERTS
        forcing = self.forcing
        snowy = forcing.temp is not None and snow.is_needed(forcing.precip[self.fitting], forcing.temp[self.fitting])
        return settings.replace(
            experts=experts,
            likelihood=(settings.likelihood or ("boxcox" if settings.experts else RECOMMENDED_LIKELIHOOD)).lower(),
            gate=(settings.gate or USUAL_GATE) if len(experts) > 1 else (),
            snow=snowy if settings.snow is None else settings.snow,
            offset=settings.offset or float(f"{0.01 * np.nanmean(forcing.flow[self.fitting]):.2g}"),
            test_from=self.periods.test_from(forcing.index),
        )

    def _parameters(self) -> tuple[ModelParameter, ...]:
        tables: list[tuple[str, tuple[Parameter, ...]]] = [
            (self.expert_owner(k), expert.parameters_at(self.step) + self.errors.own)
            for k, expert in enumerate(self.experts)
        ]
        tables += [(self.gate_owner(row), gate.parameters(c, self.terms)) for row, c in enumerate(self.contrasts)]
        tables += [
            ("snow", snow.PARAMETERS * bool(self.settings.snow)),
            ("rain", (storms.SPREAD,) * self.has_rain_error),
        ]
        tables += [("", self.errors.shared + (phi_at(self.step),) * self.correlated)]
        chosen = self._chosen_priors
        entries = []
        for owner, table in tables:
            for parameter in table:
                name = f"{owner}.{parameter.name}".lstrip(".")
                prior = chosen.get(name, chosen.get(parameter.name, parameter.prior))  # "x1" reaches every expert
                entries.append(ModelParameter(name, owner, parameter, Prior.parse(prior)))
        names = [entry.name for entry in entries]
        if len(set(names)) < len(names):
            raise InputError(f"Two parameters are called {max(names, key=names.count)!r}. Rename one.")
        if stray := set(chosen) - {*names, *(entry.parameter.name for entry in entries)}:
            raise InputError(f"This model has no parameter {min(stray)!r}. It has: {', '.join(names)}.")
        return tuple(entries)
