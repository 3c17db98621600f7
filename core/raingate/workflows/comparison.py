"""Runs on the same data, side by side: cross-validation, stacking, held-out scores and, where it is valid, evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy.special import softmax

from raingate.catchment.evidence import UNCONVERGED
from raingate.data.periods import FITTING, HELD_OUT
from raingate.display import Displayed
from raingate.errors import InputError
from raingate.numerics.arrays import Array
from raingate.prediction.prediction import Prediction, combine
from raingate.prediction.stacking import stacking_weights
from raingate.runs.ranking import Ranking, rank
from raingate.runs.run import Run
from raingate.tables import as_dataset, with_units
from raingate.workflows.kinds import KINDS
from raingate.workflows.verdict import Trust, trust

_NEGLIGIBLE = 1e-3  # a model with less weight is left out of a combined prediction
_NLPD_BETWEEN_SEEDS = 0.01
_CRPS_BETWEEN_SEEDS = 0.005  # as a share of the CRPS
_CLEAR_PROBABILITY = 0.95
_MOST_NAMED = 4  # tied runs in one sentence


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayed):
    """Runs by name. No ranking or weight has seen the held-out period, except `held_out` itself."""

    runs: dict[str, Run]

    @cached_property
    def densities(self) -> Array:
        """(runs, rows of the fitting period) log densities, each from a fit that left the row out."""
        return np.array([KINDS[run.settings.kind].cross_validate(run) for run in self.runs.values()])

    @cached_property
    def cross_validation(self) -> Ranking:
        """The runs by their cross-validated NLPD. This is the ranking to choose a model by."""
        return self._rank(-self.densities, _NLPD_BETWEEN_SEEDS)

    @cached_property
    def held_out(self) -> dict[str, Ranking]:
        """The runs by their held-out ``crps`` and ``nlpd``. Empty if no held-out row is scored by them all."""
        predictions = [run.prediction.during(HELD_OUT) for run in self.runs.values()]
        if not all(run.test_scores for run in self.runs.values()):
            return {}
        nlpd = -np.array([prediction.log_density() for prediction in predictions])
        shared = np.flatnonzero(~np.isnan(nlpd).any(axis=0))
        if not len(shared):
            return {}
        crps = np.array([prediction.take(shared).crps() for prediction in predictions])
        return {
            "crps": self._rank(crps, _CRPS_BETWEEN_SEEDS * crps.mean(axis=1).min()),
            "nlpd": self._rank(nlpd, _NLPD_BETWEEN_SEEDS),
        }

    @cached_property
    def trust(self) -> dict[str, Trust]:
        """Each run's own checks. The best of several runs may still be a poor one."""
        return {name: trust(run) for name, run in self.runs.items()}

    @cached_property
    def probabilities(self) -> Array | None:
        """Posterior model probabilities (runs,) from equal prior odds, or None. An unconverged run's is NaN.

        There are none if a kind of model has no evidence: those of the rest would hide what may be the best one.
        """
        lacking = [run.no_evidence for run in self.runs.values() if run.no_evidence]
        if set(lacking) - {UNCONVERGED} or len(self.runs) - len(lacking) < min(2, len(self.runs)):
            return None
        log_evidence = np.array([_evidence_columns(run)["log_evidence"] for run in self.runs.values()])
        known = ~np.isnan(log_evidence)
        probabilities = np.full(len(self.runs), np.nan)
        probabilities[known] = softmax(log_evidence[known])
        return probabilities

    @cached_property
    def table(self) -> pd.DataFrame:
        """A row for each run, in the order given.

        ``cv_nlpd`` is the cross-validated score and ``stacking_weight`` the share in `stacked`. ``weight`` is the
        model's probability, and ``no_evidence`` says why ``log_evidence`` is NaN. The other scores are of the held-out
        period. ``cv_nlpd``, ``crps`` and ``nlpd`` each have a ``_gap``, a ``_gap_se`` and ``_tied``, as in `Ranking`.
        """
        table = pd.DataFrame([self._row(name, run) for name, run in self.runs.items()])
        table["weight"] = np.nan if self.probabilities is None else self.probabilities
        table["cv_nlpd"] = self.cross_validation.table["score"].to_numpy()
        table["stacking_weight"] = stacking_weights(self.densities)
        for score, ranking in ({"cv_nlpd": self.cross_validation} | self.held_out).items():
            for column in ("gap", "gap_se", "tied"):
                table[f"{score}_{column}"] = ranking.table[column].to_numpy()
        return table

    def to_frame(self) -> pd.DataFrame:
        """`table`, indexed by run. ``attrs["units"]`` gives the unit of the CRPS."""
        unit = next(iter(self.runs.values())).prediction.unit
        return with_units(self.table.set_index("run"), dict.fromkeys(("crps", "crps_gap", "crps_gap_se"), unit))

    def to_xarray(self) -> xr.Dataset:
        """`to_frame`, along the dimension ``run``."""
        return as_dataset(self.to_frame())

    def __repr__(self) -> str:
        table = self.to_frame().filter(["cv_nlpd", "stacking_weight", "crps", "nse", "converged"]).rename_axis(None)
        shown = table.sort_values("cv_nlpd").to_string(float_format="{:.3f}".format, max_rows=16)
        return "\n".join([shown, *self.findings(), *self.cautions()])

    def stacked(self) -> Prediction:
        """The recommended combination: the blend of runs with the best cross-validated log score."""
        return self._combined(self.table["stacking_weight"].to_numpy())

    def averaged(self) -> Prediction:
        """Bayesian model averaging, which needs the runs to have valid evidence."""
        if self.probabilities is None:
            raise InputError(" ".join(["These runs cannot be averaged, so use stacking.", *self._evidence_reasons()]))
        return self._combined(self.probabilities)

    def combined_scores(self) -> dict[str, dict[str, float]]:
        """Held-out scores of the stacked prediction, of the averaged one if there is one, and of any baselines."""
        if not self.held_out:
            return {}
        ways = {"Stacking": self.stacked} | ({} if self.probabilities is None else {"Model averaging": self.averaged})
        baselines = next(iter(self.runs.values())).baseline_scores
        return {name: way().during(HELD_OUT).scores() for name, way in ways.items()} | baselines

    def findings(self) -> list[str]:
        """What the comparison shows, in sentences. No run is called best unless it is clearly ahead of all others."""
        if len(self.runs) < 2:
            return []
        found = [_finding("In cross-validation", self.cross_validation)] if self._densities_compare else []
        if self.held_out:
            found.append(_finding("By held-out CRPS", self.held_out["crps"]))
        if self._favourite is not None:
            probability = self.table.set_index("run")["weight"][self._favourite]
            among = "" if self.table["converged"].all() else " among the runs that converged"
            found.append(f"The evidence favours {self._favourite}, with a probability of {probability:.0%}{among}.")
        return found

    def cautions(self) -> list[str]:
        """What the checks found wrong with each run that leads a ranking or that the evidence favours."""
        leaders = {self.cross_validation.tied[0], self._favourite}
        if self.held_out:
            leaders.add(self.held_out["crps"].tied[0])
        return [
            " ".join([f"{name}: {found.headline}", *found.reasons])
            for name, found in self.trust.items()
            if name in leaders and found.level != "success"
        ]

    def notes(self) -> list[str]:
        """How to read the table, and why parts of it are empty."""
        notes = [
            f"{name} did not converge, so its figures are unreliable."
            for name, run in self.runs.items()
            if not run.converged
        ]
        notes += [
            f"{name} left no rows out, so its cross-validated score is an estimate that charges for each weight."
            for name, run in self.runs.items()
            if not run.leaves_rows_out
        ]
        if len({np.isnan(density).tobytes() for density in self.densities}) > 1:
            notes.append(
                "The runs predict different rows, so gaps and weights use only those that all of them predict."
            )
        if not self._densities_compare:
            notes.append(
                "Some runs give a zero a probability and others a density, so their NLPD and stacking weights "
                "are not comparable. Judge them by CRPS."
            )
        notes += self._evidence_reasons()
        if self.probabilities is None:
            return notes
        correlated = [run.correlated_errors for run in self.runs.values()]
        if not all(correlated):
            notes.append("Evidence that takes errors as independent is far too sure wherever they persist.")
        if any(correlated) and not all(correlated):
            notes.append("AR(1) evidence rewards explaining how errors persist. No score uses yesterday's flow.")
        return notes

    @property
    def _favourite(self) -> str | None:
        if self.probabilities is None or np.nanmax(self.probabilities) < _CLEAR_PROBABILITY:
            return None
        return list(self.runs)[np.nanargmax(self.probabilities)]

    @cached_property
    def _densities_compare(self) -> bool:
        predictions = [run.prediction for run in self.runs.values()]
        alike = len({bool(prediction.distribution.mass_at_zero) for prediction in predictions}) == 1
        return alike or not (predictions[0].during(FITTING).observed == 0).any()

    def _evidence_reasons(self) -> list[str]:
        return list(dict.fromkeys(run.no_evidence for run in self.runs.values() if run.no_evidence))

    def _rank(self, losses: Array, seed_allowance: float) -> Ranking:
        if np.isnan(losses).any(axis=0).all():
            raise InputError("No row of the fitting period is predicted by all these runs, so they cannot be compared.")
        return rank(list(self.runs), losses, seed_allowance)

    def _row(self, name: str, run: Run) -> dict[str, Any]:
        about = {
            "run": name,
            "model": run.title,
            "departures": "; ".join(run.departures()),
            "converged": run.converged,
            "trust": self.trust[name].level,
        }
        return about | _evidence_columns(run) | (run.test_scores or {})

    def _combined(self, weights: Array) -> Prediction:
        kept = np.flatnonzero(weights > _NEGLIGIBLE)
        runs = list(self.runs.values())
        return combine([runs[i].prediction for i in kept], weights[kept] / weights[kept].sum()).with_persistence()


def gap_in_words(row: Mapping[Any, Any], score: str) -> str:
    """For a row of `Comparison.table`, how far a score is behind the leader's: "0.012 ± 0.020, a tie", or nothing."""
    gap = row.get(f"{score}_gap", np.nan)
    if not gap > 0:
        return ""
    error = row[f"{score}_gap_se"]
    return f"{gap:.3g} ± {error:.2g}" + (", a tie" if row[f"{score}_tied"] else "")


def _evidence_columns(run: Run) -> dict[str, Any]:
    evidence = None if run.no_evidence else run.evidence
    return {
        "log_evidence": evidence.log_evidence if evidence else np.nan,
        "log_evidence_se": evidence.standard_error if evidence else np.nan,
        "log_evidence_check": evidence.by_importance if evidence else np.nan,
        "no_evidence": run.no_evidence,
    }


def _finding(test: str, ranking: Ranking) -> str:
    if ranking.winner is not None:
        return f"{test}, {ranking.winner} predicts best."
    tied = ranking.tied
    names = f"{len(tied)} runs" if len(tied) > _MOST_NAMED else " and ".join(f"“{name}”" for name in tied)
    return f"{test}, there is no clear winner: the gaps between {names} are within their error."


def compare(runs: Sequence[Run] | Mapping[str, Run]) -> Comparison:
    """Set runs side by side: cross-validation, stacking weights, held-out scores and any valid evidence.

    Args:
        runs: Runs that share their observations and their periods. Give a mapping to name them.
    """
    named = dict(runs) if isinstance(runs, Mapping) else {f"Run {i}": run for i, run in enumerate(runs, 1)}
    if not named:
        raise InputError("Give at least one run to compare.")
    (first_name, first), *others = named.items()
    for name, run in others:
        a = first.prediction
        b = run.prediction
        if a.step != b.step:
            raise InputError(f"{first_name} and {name} have different time steps, so their scores cannot be compared.")
        same_rows = first.settings.kind == run.settings.kind and a.index.equals(b.index)
        if not (same_rows and np.allclose(a.observed, b.observed, rtol=1e-9, atol=0, equal_nan=True)):
            raise InputError(f"{first_name} and {name} were fitted to different data, so they cannot be compared.")
        if (a.period != b.period).any():
            raise InputError(f"{first_name} and {name} have different fitting or held-out periods. Refit one to match.")
    return Comparison(named)
