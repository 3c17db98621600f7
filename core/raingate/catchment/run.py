"""A finished catchment fit."""

import json
import warnings
from collections.abc import Iterable
from dataclasses import asdict, replace
from functools import cached_property
from typing import Any, Self
from urllib.parse import quote

import numpy as np
import pandas as pd
import xarray as xr

from raingate.catchment import continuation, members, wording
from raingate.catchment.ensemble import Breakdown, Ensemble
from raingate.catchment.evidence import why_no_evidence
from raingate.catchment.likelihood import Likelihood
from raingate.catchment.model import CatchmentModel
from raingate.catchment.sampling_record import Sampling
from raingate.catchment.settings import CatchmentSettings
from raingate.catchment.synthetic import true_parameters
from raingate.data.record import Record
from raingate.errors import InputError
from raingate.experts.priors import ModelParameter
from raingate.experts.table import find_expert
from raingate.numerics.arrays import Array
from raingate.prediction.prediction import Prediction
from raingate.prediction.scenario import Scenario
from raingate.runs.inference_data import PosteriorDraws, spread_evenly
from raingate.runs.posterior import parameter_table, sampling_verdict
from raingate.runs.run import Run
from raingate.sampling.convergence import Mixing, autocorrelation
from raingate.sampling.evidence import Evidence

_SCALED_FOR_ARVIZ = (
    "This fit widened its posterior to allow for persistent errors, so az.loo will report too many parameters and "
    "high Pareto k. Fit with autocorrelation='none' for az.loo, or use raingate.compare."
)
_REPLAYED_DRAWS = 32
_EDGE = 0.02  # of a bounded prior's range
_PILED_SHARE = 0.25  # of the draws, which count as piled up if they lie within that edge


class CatchmentRun(Run):
    """A finished catchment fit.

    ``draws`` is (chains, draws, parameters), in the order of ``model.free``.
    """

    settings: CatchmentSettings
    evidence: Evidence

    def __init__(
        self,
        model: CatchmentModel,
        draws: Array,
        log_likelihood: Array,
        mixing: Mixing,
        evidence: Evidence,
        sampling: Sampling,
    ) -> None:
        self.model = model
        self.record = model.record
        self.settings = model.settings
        self.draws = draws
        self.log_likelihood = log_likelihood  # not raised to the weight
        self.mixing = mixing
        self.evidence = evidence
        self.sampling = sampling
        self.converged = mixing.good and sampling.agreeing >= 2
        names = [parameter.name for parameter in model.free]
        self.verdict = sampling_verdict(mixing, names, sampling.agreeing, sampling.stopped)

    @property
    def title(self) -> str:
        return self.model.title

    def methods(self) -> list[str]:
        return wording.methods(self.model, self.sampling, self.draws.shape[0], len(self.posterior))

    def departures(self) -> list[str]:
        return wording.departures(self.model)

    @cached_property
    def posterior(self) -> pd.DataFrame:
        """A row for each draw, and a column for each fitted parameter."""
        return pd.DataFrame(self.draws.reshape(-1, self.draws.shape[2]), columns=[p.name for p in self.model.free])

    def prior(self, count: int = 4000) -> pd.DataFrame:
        """Draws from the prior, like `posterior`."""
        values = self.model.prior.values(np.random.default_rng(0).standard_normal((count, len(self.model.free))))
        return pd.DataFrame(values[:, self.model.prior.free], columns=self.posterior.columns)

    def parameters(self) -> pd.DataFrame:
        """A row for each fitted parameter, and then for each that the user fixed, whose R-hat and ESS are NaN.

        ``at_bound`` is "lower" or "upper" where the draws pile up there.
        """
        free = self.model.free
        draws = self.posterior
        table = parameter_table(draws, self.mixing)
        table.insert(0, "unit", [p.parameter.unit for p in free])
        table = table.assign(at_bound=[self._piled_at(column) for column in range(len(free))])
        table = table.assign(prior=[str(p.prior) for p in free], meaning=[p.parameter.meaning for p in free])
        for fixed in (entry for entry in self.model.changed if entry.prior.fixed):
            table = pd.concat([table, _fixed_row(fixed)])
        truth = true_parameters(self.model)
        return (table.assign(truth=pd.Series(truth)) if truth else table).rename_axis("parameter")

    def notices(self) -> list[str]:
        """A sentence for each parameter that piles up at a bound."""
        return [
            f"{name} piles up at the {row.at_bound} end of its prior, {row.prior}: "
            "the prior may be too narrow, or the model may be making up for something it lacks."
            for name, row in self.parameters().iterrows()
            if row.at_bound
        ]

    def autocorrelation(self, lags: int = 100) -> pd.DataFrame:
        """Of the chains, by lag in sweeps."""
        values = autocorrelation(self.draws, lags)
        return pd.DataFrame(
            values, pd.Index(np.arange(len(values)) * self.sampling.stride, name="lag"), self.posterior.columns
        )

    @cached_property
    def ensemble(self) -> Ensemble:
        """The draws that predict, chosen to stand for the whole posterior."""
        return members.representative(self.model, self.posterior.to_numpy(), float(np.median(self.mixing.ess_bulk)))

    @cached_property
    def breakdown(self) -> Breakdown:
        """Each expert's flow, the gate and the responsibilities, on the run's own record."""
        return self.ensemble.breakdown()

    def predict_own(self) -> Prediction:
        return self.ensemble.predict().with_persistence()

    def predict_under(self, scenario: Scenario) -> Prediction:
        inputs, period, shown = continuation.continued(self.model, scenario)
        area = (scenario.record and scenario.record.area) or self.record.area
        prediction = self.ensemble.predict(inputs, period).take(shown)
        return replace(prediction, persistence=self.prediction.persistence, area=area)

    def notes_on(self, scenario: Scenario) -> list[str]:
        return continuation.notes_on(self.model, scenario)

    @property
    def no_evidence(self) -> str:
        """Why `evidence` does not describe the model that predicts. Empty if it does."""
        return why_no_evidence(self.model.two_stage, self.sampling.weight, self.converged)

    @property
    def correlated_errors(self) -> bool:
        return self.model.correlated

    @property
    def runoff_ratio(self) -> float:
        forcing = self.model.forcing
        gauged = np.isfinite(forcing.flow)
        return float(forcing.flow[gauged].sum() / max(forcing.precip[gauged].sum(), 1e-12))

    def posterior_draws(self, count: int) -> PosteriorDraws:
        if self.sampling.weight != 1:
            warnings.warn(_SCALED_FOR_ARVIZ, stacklevel=3)
        chains, length, free = self.draws.shape
        kept = spread_evenly(length, -(-count // chains))
        values = self.model.values_of(self.draws[:, kept].reshape(-1, free))
        predicting = Ensemble(self.model, values).members(self.model.inputs, len(values))
        return PosteriorDraws(self.to_groups()["posterior"].isel(draw=kept), predicting, not self.correlated_errors)

    def figures(self) -> dict[str, Any]:
        return {
            "rhat_max": float(self.mixing.rhat.max()),
            "ess_min": float(self.mixing.ess_bulk.min()),
            "ess_tail_min": float(self.mixing.ess_tail.min()),
            "ess_per_second": float(self.mixing.ess_bulk.min() / self.seconds) if self.seconds else None,
            "mean_log_likelihood": float(self.log_likelihood.mean()),
            "likelihood_weight": self.sampling.weight,
            "log_evidence": None if self.no_evidence else self.evidence.log_evidence,
            "log_evidence_se": None if self.no_evidence else self.evidence.standard_error,
            "no_evidence": self.no_evidence,
            "evaluations": self.sampling.evaluations,
            "second_stage": self.ensemble.coefficients.mean().to_dict(),
            "second_stage_sd": self.ensemble.coefficients.std().to_dict(),
            "notices": self.notices(),
            "departures": self.departures(),
            "parameters": self.parameters().drop(columns="meaning").to_dict("index"),
        }

    def to_groups(self) -> dict[str, xr.Dataset]:
        axes = ("chain", "draw")
        coordinates = {axis: np.arange(size) for axis, size in zip(axes, self.draws.shape, strict=False)}
        variables = {
            _variable(entry.name): (axes, self.draws[:, :, column], {"units": entry.parameter.unit})
            for column, entry in enumerate(self.model.free)
        }
        about = {
            "priors": {entry.name: str(entry.prior) for entry in self.model.parameters},
            "evidence": asdict(self.evidence),
            "sampling": asdict(self.sampling),
            "fingerprints": self.model.fingerprints,
        }
        mixing = {name: ("parameter", values) for name, values in vars(self.mixing).items()}
        return {
            "posterior": xr.Dataset(variables, coordinates),
            "sample_stats": xr.Dataset({"total_log_likelihood": (axes, self.log_likelihood)}, coordinates),
            "sampler": xr.Dataset(mixing, attrs={"about": json.dumps(about)}),
            "members": members.to_dataset(self.ensemble),
        }

    @classmethod
    def from_groups(cls, record: Record, settings: CatchmentSettings, groups: dict[str, xr.Dataset]) -> Self:
        about = json.loads(groups["sampler"].attrs["about"])
        _require_same_parameters(settings, about["priors"])
        model = CatchmentModel(record, settings.replace(priors=about["priors"]))  # whatever the defaults are now
        model.settings = settings
        run = cls(
            model,
            np.stack([groups["posterior"][_variable(entry.name)].to_numpy() for entry in model.free], axis=2),
            groups["sample_stats"]["total_log_likelihood"].to_numpy(),
            Mixing(**{str(name): values.to_numpy() for name, values in groups["sampler"].items()}),
            Evidence(**about["evidence"]),
            Sampling(**about["sampling"] | {"acceptance": tuple(about["sampling"]["acceptance"])}),
        )
        if model.fingerprints != about.get("fingerprints", {}):
            run._require_same_code()
        if "members" in groups:
            run.ensemble = members.from_dataset(model, groups["members"])
        return run

    def _require_same_code(self) -> None:
        """Code that has changed is still this run's model if it gives the stored draws their stored likelihoods."""
        rows = spread_evenly(len(self.posterior), _REPLAYED_DRAWS)
        replayed = Likelihood(self.model)(self.model.values_of(self.posterior.to_numpy()[rows]))
        if not np.allclose(replayed, self.log_likelihood.ravel()[rows], rtol=1e-8, atol=1e-5):
            raise _changed(self.model.fingerprints or self.settings.experts)

    def _piled_at(self, column: int) -> str:
        prior = self.model.free[column].prior
        draws = self.draws[:, :, column]
        if not prior.flat:
            return ""
        scale = np.log if prior.logarithmic else np.asarray
        low, high = scale(self.model.prior.bounds(self.model.prior.free[column]))
        position = (scale(draws) - low) / (high - low)
        shares = {"lower": (position < _EDGE).mean(), "upper": (position > 1 - _EDGE).mean()}
        return next((end for end, share in shares.items() if share > _PILED_SHARE), "")


def _changed(experts: Iterable[str]) -> InputError:
    return InputError(
        f"This run was fitted with other code for the expert {' or '.join(map(repr, dict.fromkeys(experts)))}. "
        "Load the code that it was fitted with, or fit its data files again."
    )


def _require_same_parameters(settings: CatchmentSettings, stored_priors: dict[str, str]) -> None:
    stored = {name.rpartition(".")[2] for name in stored_priors}
    for expert in map(find_expert, settings.experts):
        if not stored.issuperset(parameter.name for parameter in expert.parameters):
            raise _changed([expert.name])


def _fixed_row(fixed: ModelParameter) -> pd.DataFrame:
    numbers = dict.fromkeys(("mean", "q05", "q50", "q95"), fixed.prior.a) | {"sd": 0.0}
    words = {"unit": fixed.parameter.unit, "meaning": fixed.parameter.meaning, "prior": f"fixed at {fixed.prior}"}
    return pd.DataFrame(numbers, [fixed.name]).assign(**words, at_bound="")


def _variable(name: str) -> str:
    """A name that NetCDF allows. A gate coefficient is named after a user's column."""
    return quote(name, safe="")
