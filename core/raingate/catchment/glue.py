"""GLUE: keep the prior draws that fit well enough, and weight them by how well. It has no model of the errors."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from raingate.catchment.error_kernels import ErrorForm
from raingate.catchment.model import CatchmentModel
from raingate.catchment.run import CatchmentRun
from raingate.catchment.settings import GlueSettings
from raingate.catchment.wiring import Wiring
from raingate.data.periods import HELD_OUT, WARM_UP
from raingate.errors import InputError
from raingate.numerics.arrays import Array
from raingate.numerics.instructions import WIDTH
from raingate.numerics.program import Common, Stage, Varied
from raingate.numerics.series import common
from raingate.numerics.threads import parallel_map, thread_count
from raingate.runs.run import Run
from raingate.tables import as_dataset, with_units

_BAND_DRAWS = 400


@Stage
def _squared_error(form: ErrorForm, observed: Common, flow: Varied, result: Varied) -> None:
    total = 0.0
    for day in range(form.first_row, len(flow)):
        if observed[day] >= 0:  # and so not missing
            total += (flow[day] - observed[day]) ** 2
    result[0] = total


def _efficiency(model: CatchmentModel, values: Array) -> Array:
    wiring = Wiring(model, model.inputs, fitting=True)
    observed = model.forcing.flow[model.fitting]
    wiring.program.add(_squared_error, wiring.form, common(model.forcing.flow), wiring.flow[0], wiring.program.result)
    return 1 - wiring.program.run(values) / np.nansum((observed - np.nanmean(observed)) ** 2)


def _flows(model: CatchmentModel, values: Array) -> Array:
    """(sets, days)."""
    wiring = Wiring(model, model.inputs, fitting=False)
    flows = []
    for first in range(0, len(values), WIDTH):
        wiring.program.run(values[first : first + WIDTH])
        flows.append(wiring.flow[0].T.astype(np.float32))
    return np.vstack(flows)[: len(values)]


@dataclass(frozen=True, eq=False, repr=False)
class Glue:
    settings: GlueSettings
    expert: str
    samples: pd.DataFrame  # the dotty plots: each parameter, `nse` on the fitting period, and `behavioural`
    bands: pd.DataFrame  # by date: period, observed, GLUE's q05, q50 and q95, and the run's bayes_q05 and bayes_q95

    def summary(self) -> dict[str, Any]:
        """Coverage is on the held-out period or, without one, on the fitting period."""
        scored = self.bands.dropna().query("period != @WARM_UP", local_dict={"WARM_UP": WARM_UP})
        if (held_out := scored["period"] == HELD_OUT).any():
            scored = scored[held_out]
        summary = self.settings.to_dict() | {"expert": self.expert, "period": scored["period"].iloc[0]}
        summary |= {"behavioural": int(self.samples["behavioural"].sum()), "best_nse": float(self.samples["nse"].max())}
        for method, prefix in (("glue", ""), ("bayes", "bayes_")):
            low, high = scored[f"{prefix}q05"], scored[f"{prefix}q95"]
            summary[f"{method}_coverage90"] = float(scored["observed"].between(low, high).mean())
            summary[f"{method}_width90"] = float((high - low).mean())
        return summary

    def to_frame(self) -> pd.DataFrame:
        """`bands`, with the unit of each flow in ``attrs["units"]``."""
        flows = self.bands.drop(columns="unit").rename_axis("date")
        return with_units(flows, dict.fromkeys(flows.columns.drop("period"), self.bands["unit"].iloc[0]))

    def to_xarray(self) -> xr.Dataset:
        """`to_frame`, along the dimension ``date``."""
        return as_dataset(self.to_frame(), expert=self.expert)

    def __repr__(self) -> str:
        return (
            "GLUE for {expert}: {behavioural:,} of {samples:,} parameter sets have an NSE above {threshold:g}\n"
            "Inside the 90% band ({period}): {glue_coverage90:.0%} for GLUE, and {bayes_coverage90:.0%} for the run"
        ).format(**self.summary())


def glue(run: Run, *, samples: int = GlueSettings.samples, threshold: float = GlueSettings.threshold) -> Glue:
    """GLUE for a run's first expert, with its priors, snow store, periods and seed.

    Args:
        run: A catchment run.
        samples: How many parameter sets to draw from the prior.
        threshold: A set is behavioural if its Nash-Sutcliffe efficiency in the fitting period is above this.
    """
    settings = GlueSettings(samples=samples, threshold=threshold)
    if not isinstance(run, CatchmentRun):
        raise InputError("GLUE needs a catchment run.")
    expert = run.model.experts[0]
    own = run.model.expert_owner(0)
    priors = {p.name: str(p.prior) for p in run.model.parameters if p.owner == "snow"}
    priors |= {p.name: str(run.model.parameters[run.model.column(own, p.name) or 0].prior) for p in expert.parameters}
    plain = {"likelihood": "gaussian", "autocorrelation": "none", "rain_error": "none", "hierarchy": False}
    model = CatchmentModel(
        run.record, run.settings.replace(experts=(expert.name,), priors=priors | {"sigma": 1}, **plain)
    )

    rng = np.random.default_rng(run.settings.seed)
    values = model.prior.values(rng.standard_normal((settings.samples, len(model.free))))
    nse = np.concatenate(parallel_map(lambda part: _efficiency(model, part), np.array_split(values, thread_count())))
    weights = np.cumsum(np.where(nse > settings.threshold, nse - settings.threshold, 0.0))
    if weights[-1] == 0:
        raise InputError(
            f"No parameter set is behavioural: the best efficiency is {np.nanmax(nse):.2f}. Lower the threshold."
        )
    chosen = np.searchsorted(weights, (np.arange(_BAND_DRAWS) + 0.5) / _BAND_DRAWS * weights[-1])
    parts = np.array_split(values[chosen], _BAND_DRAWS // (5 * WIDTH))
    flows = np.vstack(parallel_map(lambda part: _flows(model, part), parts))

    sets = pd.DataFrame(values[:, model.prior.free], columns=[entry.name for entry in model.free])
    bands = pd.DataFrame({"period": model.periods.labels, "observed": model.forcing.flow}, model.forcing.index)
    bands["unit"] = run.prediction.unit
    bands[["q05", "q50", "q95"]] = np.quantile(np.sort(flows.T), [0.05, 0.5, 0.95], axis=1).T
    bands[["bayes_q05", "bayes_q95"]] = run.prediction.quantiles([0.05, 0.95]).T
    return Glue(settings, expert.title, sets.assign(nse=nse, behavioural=nse > settings.threshold), bands)
