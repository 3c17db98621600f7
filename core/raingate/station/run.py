"""A finished station fit."""

import json
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import xarray as xr
from scipy.special import logsumexp

from raingate.data.periods import FITTING, HELD_OUT, split
from raingate.data.record import Record
from raingate.errors import InputError
from raingate.numerics.arrays import Array
from raingate.prediction.prediction import Prediction
from raingate.prediction.scenario import Scenario
from raingate.runs.inference_data import DRAW_AXES, PosteriorDraws, spread_evenly
from raingate.runs.run import Run
from raingate.station.agreement import RestartError
from raingate.station.baselines import baseline_scores
from raingate.station.features import Feature, evaluate, find_column
from raingate.station.forms import Form
from raingate.station.model import Committee, Model
from raingate.station.network import Shape
from raingate.station.posterior import LEAST_ESS, MOST_RHAT, TRACES, mixing
from raingate.station.predictors import Scaling
from raingate.station.problem import faintly_negative, missing_note, observations
from raingate.station.restarts import assign_folds, fold_count
from raingate.station.scenario import Novelty, align
from raingate.station.settings import MAX_COMPONENTS, StationSettings
from raingate.station.tail import Tail

NEW = "new"  # the period of rows from another file
_NUMBERS = ("share", "strength", "widening", "out_of_fold")  # of a committee
_VERDICTS = {
    "settled": "Training converged: the networks had stopped improving.",
    "divided": "The restarts disagree, so another seed would predict differently. Use an ensemble with more restarts.",
    "unsettled": "The networks were still improving when training ended. Train for longer, or use fewer hidden units.",
    "stopped": "Training was stopped early, so the model and its error bars may be poorer than they could be.",
}


class StationRun(Run):
    """A finished station fit.

    ``histories`` and ``traces`` are as in the live snapshots, the traces without their warm-up.
    """

    settings: StationSettings

    def __init__(
        self,
        record: Record,
        settings: StationSettings,
        model: Model,
        outcome: str,
        notes: tuple[str, ...],
        histories: dict[str, Array],
        traces: dict[str, Array],
    ) -> None:
        self.record = record
        self.settings = settings
        self.model = model
        self.notes = notes
        self.outcome = outcome
        self.histories = histories
        self.traces = {name: trace for name, trace in traces.items() if trace.shape[1] >= 8}
        self.converged = outcome == "settled"
        self.verdict = _VERDICTS[outcome]
        mixings = [mixing(trace) for trace in self.traces.values()]
        self.rhat_max = max((rhat for rhat, _ in mixings), default=None)
        self.ess_min = min((ess for _, ess in mixings), default=None)
        if self.rhat_max is not None and self.ess_min is not None and outcome in ("settled", "unsettled"):
            self.converged = self.rhat_max <= MOST_RHAT and self.ess_min >= LEAST_ESS
            figures = f"R-hat is at most {self.rhat_max:.3f}, and the effective sample size at least {self.ess_min:.0f}"
            self.verdict = (
                f"The chains agree on the predictions: {figures}."
                if self.converged
                else f"The chains do not yet agree: {figures}. Sample for longer, or use the ensemble."
            )

    @property
    def title(self) -> str:
        forms = " + ".join(committee.form.likelihood.title for committee in self.model.used)
        return f"{forms} network" + ("s" if len(self.model.member_weights) > 1 else "")

    def methods(self) -> list[str]:
        settings = self.settings
        labels = ", ".join(feature.label for feature in self.model.features)
        sentences = [
            f"{settings.target} was predicted from {labels}, using {len(self.fitted_table):,} rows.",
            f"Each network began with {settings.hidden_units} tanh units and direct links from the predictors, and was "
            "pruned under a Laplace prior with its scales integrated out (Cawley, Haylock and Dorling, 2006).",
            f"Of {settings.restarts} restarts, the one with the lowest penalised loss was kept."
            if settings.uncertainty == "none"
            else f"Each likelihood had {settings.restarts} restarts, each fitted without one fold of the rows.",
        ]
        if settings.calibrate:
            sentences.append("The prior's strength and the width of the error bars were set from out-of-fold rows.")
        if shapes := [f"{c.tail.shape:.2f}" for c in self.model.used if c.tail]:
            sentences.append(
                "Above each row's 90% amount, a generalised Pareto tail was fitted to out-of-fold rows "
                f"(shape {', '.join(shapes)})."
            )
        if len(self.model.committees) > 1:
            shares = ", ".join(f"{c.form.likelihood.title} {c.share:.0%}" for c in self.model.committees)
            sentences.append(f"The likelihoods were stacked by their out-of-fold scores: {shares}.")
        if self.traces:
            sentences.append("The best network's surviving weights were then sampled by Hamiltonian Monte Carlo.")
        return [*sentences, *self.notes]

    @cached_property
    def table(self) -> Array:
        """The predictors on every row of the run's record, (T, features)."""
        return evaluate(self.model.features, self.record)

    @cached_property
    def periods(self) -> Array:
        observed = observations(self.record, self.settings.target)
        return split(self.record.frame.index, observed, self.settings.test_from).labels

    @cached_property
    def fitted_rows(self) -> Array:
        observed = ~np.isnan(observations(self.record, self.settings.target))
        return np.flatnonzero((self.periods == FITTING) & observed & ~np.isnan(self.table).any(axis=1))

    @property
    def fitted_table(self) -> Array:
        return self.table[self.fitted_rows]

    def predict_own(self) -> Prediction:
        return self._predict(self.record, self.table, self.periods).with_persistence()

    def predict_under(self, scenario: Scenario) -> Prediction:
        if scenario.adjustments or scenario.record is None:
            raise InputError("Only a catchment's weather can be scaled or shifted. For a station, give new predictors.")
        table = self._table(scenario.record, scenario.historical)
        prediction = self._predict(scenario.record, table, np.full(len(table), NEW, object))
        return replace(prediction, persistence=self.prediction.persistence)

    def _predict(self, record: Record, table: Array, period: Array) -> Prediction:
        target = self.settings.target
        try:
            observed = observations(record, find_column(record, target))
        except InputError:
            observed = np.full(len(table), np.nan)
        fitted = observations(self.record, target)[self.fitted_rows]
        observed[faintly_negative(observed, fitted, self.model.used[0].form)] = 0.0
        return Prediction(
            index=record.frame.index,
            observed=observed,
            period=period,
            name=target,
            unit=self.record.columns[target].unit,
            members=self.model.members(table),
            weights=self.model.member_weights,
            resolution=self.settings.resolution or 0.0,
            split_ties=True,
            seed_error=RestartError.of(self.model.used, self.settings),
        )

    def novelty(self, record: Record, historical: Record | None = None) -> Novelty:
        """How far a new record's predictors lie outside the fitted range."""
        return Novelty.of(self._table(record, historical), record.frame.index, self.fitted_table, self.model.features)

    def notes_on(self, scenario: Scenario) -> list[str]:
        if scenario.record is None:
            return []
        missing = missing_note(self.model.features, self._table(scenario.record, scenario.historical))
        return [*missing, str(self.novelty(scenario.record, scenario.historical))]

    def _table(self, record: Record, historical: Record | None) -> Array:
        fitted = replace(self.record, frame=self.record.frame[self.periods == FITTING])
        table = evaluate(
            self.model.features, align(record, fitted, self.model.features, self.settings.target, historical)
        )
        if np.isnan(table).any(axis=1).all():
            raise InputError(" ".join(["No row can be predicted.", *missing_note(self.model.features, table)]))
        return table

    @cached_property
    def baseline_scores(self) -> dict[str, dict[str, float]]:
        """The held-out scores of the reference models, by name. Empty if nothing is held out."""
        if self.test_scores is None:
            return {}
        return baseline_scores(self.prediction.take(self.fitted_rows), self.prediction.during(HELD_OUT).scored())

    def stacking_density(self) -> Array:
        """From the networks that left each row out. Where none did, each surviving weight is charged for, as in AIC."""
        fitted = self.prediction.take(self.fitted_rows)
        densities = np.full(len(self.periods), np.nan)
        if self.settings.uncertainty == "ensemble":
            restarts = self.settings.restarts or 1
            folds = assign_folds(len(fitted), fold_count(restarts), self.settings.fold_seed)
            unseen = np.arange(len(fitted.members))[:, None] % restarts % fold_count(restarts) == folds
            weights = unseen * self.model.member_weights[:, None]
            members = [member.log_density(fitted.observed) for member in fitted.members]
            densities[self.fitted_rows] = logsumexp(members, axis=0, b=weights / weights.sum(axis=0))
        else:
            surviving = sum(committee.share * committee.weight_counts[0] for committee in self.model.used)
            densities[self.fitted_rows] = fitted.log_density() - surviving / len(fitted)
        return densities[self.periods == FITTING]

    @property
    def out_of_fold_nlpd(self) -> float:
        """Of the best single likelihood."""
        return min(committee.out_of_fold for committee in self.model.used)

    @property
    def no_evidence(self) -> str:
        return "Station networks have no evidence."

    @property
    def sees_observations(self) -> bool:
        return bool(self.settings.target_lags)

    @property
    def leaves_rows_out(self) -> bool:
        return self.settings.uncertainty == "ensemble"

    def posterior_draws(self, count: int) -> PosteriorDraws | None:
        if not self.traces or len(self.model.used) > 1:
            return None
        weights = self.model.used[0].weights
        kept = spread_evenly(len(weights), count)
        parameters = xr.Dataset({"weights": ((*DRAW_AXES, "weight"), weights[None, kept])})
        return PosteriorDraws(parameters, [self.prediction.members[member] for member in kept], pointwise=True)

    def figures(self) -> dict[str, Any]:
        fitted = self.prediction.take(self.fitted_rows)
        totals = [member.log_density(fitted.observed).sum() for member in fitted.members]
        return {
            "rhat_max": self.rhat_max,
            "ess_min": self.ess_min,
            "mean_log_likelihood": float(self.model.member_weights @ totals),
            "rows_fitted": len(self.fitted_rows),
            "rows_missing_predictors": int(np.isnan(self.table).any(axis=1).sum()),
            "likelihoods": {committee.form.name: _about(committee) for committee in self.model.committees},
            "notes": list(self.notes),
            "baselines": self.baseline_scores,
        }

    def to_groups(self) -> dict[str, xr.Dataset]:
        model = self.model
        networks = {}
        posterior: dict[str, Any] = {}
        about = {
            "outcome": self.outcome,
            "notes": self.notes,
            "features": [asdict(feature) for feature in model.features],
            "scalings": [asdict(scaling) for scaling in model.scalings],
            "committees": [
                {name: getattr(c, name) for name in _NUMBERS}
                | {"form": asdict(c.form), "tail": c.tail and asdict(c.tail)}
                for c in model.committees
            ],
        }
        for committee in model.committees:
            name = committee.form.name
            arrays = {"weights": committee.weights, "limits": committee.limits, "history": self.histories[name]}
            for what, array in (arrays | ({"traces": self.traces[name]} if name in self.traces else {})).items():
                networks[f"{name}_{what}"] = (
                    [f"{name}_{what}_{axis}" for axis in range(np.asarray(array).ndim)],
                    array,
                )
        if self.traces:
            draws = min(trace.shape[1] for trace in self.traces.values())
            for name, trace in self.traces.items():
                posterior |= {
                    f"{name}_{what}": (("chain", "draw"), trace[:, :draws, i]) for i, what in enumerate(TRACES)
                }
        else:
            posterior = {
                f"{c.form.name}_weights": (("chain", "draw", f"{c.form.name}_weight"), c.weights[None])
                for c in model.used
            }
        return {
            "networks": xr.Dataset(networks, attrs={"about": json.dumps(about)}),
            "posterior": xr.Dataset(posterior),
        }

    @classmethod
    def from_groups(cls, record: Record, settings: Any, groups: dict[str, xr.Dataset]) -> Self:
        about = json.loads(groups["networks"].attrs["about"])
        arrays = {str(name): array.to_numpy() for name, array in groups["networks"].items()}
        features = tuple(Feature(**feature) for feature in about["features"])
        committees = []
        for entry in about["committees"]:
            form = Form(**entry.pop("form"))
            tail = Tail(**stored) if (stored := entry.pop("tail", None)) else None
            shape = Shape(len(features), settings.hidden_units, form.outputs)
            weights = np.ascontiguousarray(arrays[f"{form.name}_weights"], np.float64)
            limits = arrays[f"{form.name}_limits"]
            if weights.shape[1:] != (shape.size,) or form.components > MAX_COMPONENTS:  # kernels do not check bounds
                raise ValueError("The weights do not fit the network.")
            committees.append(Committee(form=form, shape=shape, weights=weights, limits=limits, tail=tail, **entry))
        model = Model(features, tuple(Scaling(**scaling) for scaling in about["scalings"]), tuple(committees))
        names = [committee.form.name for committee in committees]
        histories = {name: arrays[f"{name}_history"] for name in names}
        traces = {name: arrays[f"{name}_traces"] for name in names if f"{name}_traces" in arrays}
        return cls(record, settings, model, about["outcome"], tuple(about["notes"]), histories, traces)


def _about(committee: Committee) -> dict[str, Any]:
    surviving, weights = committee.weight_counts
    return {
        "share": committee.share,
        "out_of_fold_nlpd": committee.out_of_fold,
        "prior_strength": committee.strength,
        "spread_factor": committee.spread_factor,
        "tail_shape": committee.tail and committee.tail.shape,
        "weights": weights,
        "surviving_weights": surviving,
    }
