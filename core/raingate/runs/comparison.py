"""Runs on the same data, side by side: evidence, held-out scores, model averaging and stacking."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import softmax

from raingate.catchment.run import CatchmentRun
from raingate.errors import InputError
from raingate.numerics.arrays import Array
from raingate.prediction.prediction import Prediction, combine
from raingate.prediction.stacking import stacking_weights
from raingate.runs.periods import HELD_OUT
from raingate.runs.run import Run

_NEGLIGIBLE = 1e-3  # a model with less weight is left out of a combined prediction


def _evidence_at(run: CatchmentRun, weight: float) -> tuple[float, float]:
    """The log evidence and its standard error, had the likelihood been raised to another power.

    Near a mode, the log likelihood falls short of its peak by a gamma variable, whose shape and peak the draws give.
    """
    own, draws = run.sampling.weight, run.log_likelihood

    def change(values: Array) -> float:
        variance = values.var()
        return (weight - own) * (values.mean() + own * variance) - own**2 * variance * np.log(weight / own)

    noise = np.std([change(chain) for chain in draws], ddof=1) / np.sqrt(len(draws))
    return run.evidence.log_evidence + change(draws), float(np.hypot(run.evidence.standard_error, noise))


@dataclass(frozen=True, eq=False)
class Comparison:
    """No weight here has seen the held-out period."""

    runs: dict[str, Run]

    @cached_property
    def likelihood_weight(self) -> float | None:
        """The one power at which evidence is compared: the largest of the runs' own. Stations have no evidence."""
        return max((run.sampling.weight for run in self.runs.values() if isinstance(run, CatchmentRun)), default=None)

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row a run. ``weight`` is the posterior model probability, from equal prior odds."""
        rows = []
        for name, run in self.runs.items():
            evidence, error, check = np.nan, np.nan, np.nan
            if isinstance(run, CatchmentRun) and self.likelihood_weight:
                evidence, error = _evidence_at(run, self.likelihood_weight)
                check = run.evidence.by_importance + evidence - run.evidence.log_evidence
            row = {"run": name, "model": run.title, "converged": run.converged, "log_evidence": evidence}
            rows.append(row | {"log_evidence_se": error, "log_evidence_check": check} | (run.test_scores or {}))
        table = pd.DataFrame(rows)
        fitting = np.array([run.stacking_density() for run in self.runs.values()])
        table.insert(6, "weight", softmax(table["log_evidence"].to_numpy()))
        table.insert(7, "stacking_weight", stacking_weights(fitting))
        return table

    def averaged(self) -> Prediction:
        """Bayesian model averaging."""
        if self.likelihood_weight is None:
            raise InputError("Station runs have no marginal likelihood to average by. Use stacking.")
        return self._combined("weight")

    def stacked(self) -> Prediction:
        return self._combined("stacking_weight")

    def combined_scores(self) -> dict[str, dict[str, float]]:
        """Held-out scores of the averaged and the stacked prediction, and of any baselines."""
        first = next(iter(self.runs.values()))
        if not first.test_scores:
            return {}
        ways = ({"Model averaging": self.averaged} if self.likelihood_weight else {}) | {"Stacking": self.stacked}
        return {name: way().during(HELD_OUT).scores() for name, way in ways.items()} | first.baseline_scores

    def notes(self) -> list[str]:
        notes = [
            f"{name} did not converge, so its figures are unreliable."
            for name, run in self.runs.items()
            if not run.converged
        ]
        if self.likelihood_weight and self.likelihood_weight < 1:
            notes.append(
                f"Errors persist, so for every model's evidence a day counts as {self.likelihood_weight:g} of one."
            )
        catchments = [run for run in self.runs.values() if isinstance(run, CatchmentRun)]
        if 0 < sum(run.model.correlated for run in catchments) < len(catchments):
            notes.append(
                "AR(1) evidence rewards explaining how errors persist. No held-out score uses yesterday's flow."
            )
        return notes

    def _combined(self, column: str) -> Prediction:
        weights = self.table[column].to_numpy()
        kept = np.flatnonzero(weights > _NEGLIGIBLE)
        runs = list(self.runs.values())
        return combine([runs[i].prediction for i in kept], weights[kept] / weights[kept].sum()).with_persistence()


def compare(runs: Sequence[Run] | Mapping[str, Run]) -> Comparison:
    """Give a mapping to name the runs. They must share their observations and their periods."""
    named = dict(runs) if isinstance(runs, Mapping) else {f"Run {i}": run for i, run in enumerate(runs, 1)}
    if not named:
        raise InputError("Give at least one run to compare.")
    (first_name, first), *others = named.items()
    for name, run in others:
        a, b = first.prediction, run.prediction
        same_rows = first.settings.kind == run.settings.kind and a.index.equals(b.index)
        if not (same_rows and np.allclose(a.observed, b.observed, rtol=1e-9, atol=0, equal_nan=True)):
            raise InputError(f"{first_name} and {name} were fitted to different data, so they cannot be compared.")
        if (a.period != b.period).any():
            raise InputError(f"{first_name} and {name} have different fitting or held-out periods. Refit one to match.")
    return Comparison(named)
