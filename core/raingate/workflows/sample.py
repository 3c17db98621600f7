"""Raingate's sampler, for any model whose log likelihood can be written in NumPy."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from numpy.typing import ArrayLike

from raingate.catchment.evidence import UNCONVERGED
from raingate.catchment.settings import MAX_BUDGET, CatchmentSettings
from raingate.errors import InputError
from raingate.experts.parameters import PRIOR_FORMS, Parameter, Prior
from raingate.experts.priors import ModelParameter, PriorMap
from raingate.numerics.arrays import Array
from raingate.numerics.threads import limit_threads
from raingate.runs.inference_data import DRAW_AXES, for_arviz
from raingate.runs.posterior import parameter_table, sampling_verdict
from raingate.sampling.convergence import Mixing
from raingate.sampling.evidence import Evidence
from raingate.sampling.sampler import Sampler
from raingate.sampling.target import Symmetries, Target

LogLikelihood = Callable[[Array], ArrayLike]

_LEAST_BUDGET = 1000


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Sample:
    """Draws from the posterior of your own model, with its evidence."""

    names: tuple[str, ...]  # of the parameters that were not fixed
    draws: Array  # (chains, draws, parameters)
    log_likelihood: Array  # (chains, draws)
    mixing: Mixing
    evidence: Evidence  # rely on it only if the sample converged
    converged: bool
    verdict: str  # whether the draws can be trusted, in plain words
    evaluations: int  # points at which the likelihood was worked out

    @cached_property
    def posterior(self) -> pd.DataFrame:
        """A row for each draw, and a column for each parameter that was not fixed."""
        return pd.DataFrame(self.draws.reshape(-1, len(self.names)), columns=list(self.names))

    @property
    def no_evidence(self) -> str:
        """Why `evidence` cannot be relied on. Empty if it can."""
        return "" if self.converged else UNCONVERGED

    def parameters(self) -> pd.DataFrame:
        """A row for each parameter: mean, sd, q05, q50, q95, rhat, ess_bulk and ess_tail."""
        return parameter_table(self.posterior, self.mixing).rename_axis("parameter")

    def to_frame(self) -> pd.DataFrame:
        """`posterior`, indexed by chain and draw."""
        return self.to_xarray().to_dataframe(DRAW_AXES)

    def to_xarray(self) -> xr.Dataset:
        """A variable for each parameter, along chain and draw. The units are those of your priors."""
        variables = {name: (DRAW_AXES, self.draws[:, :, column]) for column, name in enumerate(self.names)}
        return xr.Dataset(variables, dict(zip(DRAW_AXES, map(np.arange, self.log_likelihood.shape), strict=True)))

    def to_arviz(self) -> Any:
        """The posterior for ArviZ. It has no pointwise log likelihoods, since your function gives only their sum."""
        return for_arviz(xr.DataTree.from_dict({"posterior": self.to_xarray()}))

    def __repr__(self) -> str:
        evidence = f"Log evidence {self.evidence.log_evidence:.2f} ± {self.evidence.standard_error:.2f}"
        table = self.parameters()[["q05", "q50", "q95", "rhat"]].rename_axis(None)
        shown = table.to_string(float_format="{:.4g}".format, max_rows=12)
        return "\n".join(
            [f"Sample of {len(self.posterior):,} draws", self.verdict, self.no_evidence or evidence, shown]
        )


def sample(
    log_likelihood: LogLikelihood,
    priors: Mapping[str, str | float],
    *,
    seed: int = 0,
    budget: int = CatchmentSettings.budget,
) -> Sample:
    """Sample the posterior of any model, and estimate its evidence.

    Args:
        log_likelihood: Takes an array shaped (points, parameters), whose columns are in the order of ``priors``, and
            gives the log likelihood of each point, shaped (points,). NaN and minus infinity mean impossible. It is
            only ever called from the calling thread.
        priors: Each parameter's prior, as in ``{"m": "uniform(-50, 50)", "s": "lognormal(1, 2)"}``. A number fixes
            the parameter, which keeps its column.
        seed: The same seed gives the same result.
        budget: About how many points may be tried before giving up on convergence.
    """
    if not callable(log_likelihood):
        raise InputError("log_likelihood must be a function from an array of (points, parameters) to (points,).")
    if not (isinstance(seed, Integral) and seed >= 0):
        raise InputError(f"The seed must be a whole number, zero or more, not {seed!r}.")
    if not _LEAST_BUDGET <= budget <= MAX_BUDGET:
        raise InputError(f"The budget must be between {_LEAST_BUDGET:,} and {MAX_BUDGET:,} points.")
    parameters = _parameters(priors)
    prior = PriorMap(parameters)
    names = tuple(parameters[column].name for column in prior.free)
    if not names:
        raise InputError("Every parameter is fixed, so there is nothing to sample. Give at least one a prior.")
    target = Target(
        dimension=len(names),
        log_likelihood=lambda points: _evaluate(log_likelihood, prior.values(points)),
        symmetries=Symmetries.none(len(names)),
        values=lambda points: prior.values(points)[:, prior.free],
        unbounded=np.array([not parameters[column].prior.flat for column in prior.free]),
    )
    sampler = Sampler(target, seed, budget)
    with limit_threads(1):  # the function may not be safe to call from two threads at once
        while sampler.step():
            pass
        evidence = sampler.evidence()
    assert sampler.chains
    return Sample(
        names=names,
        draws=sampler.draws(),
        log_likelihood=sampler.chains.kept[:, :, -1].T,
        mixing=sampler.mixing(),
        evidence=evidence,
        converged=sampler.converged,
        verdict=sampling_verdict(sampler.mixing(), names, sampler.agreeing, stopped=False),
        evaluations=sampler.evaluations,
    )


def _parameters(priors: Mapping[str, str | float]) -> list[ModelParameter]:
    if not (isinstance(priors, Mapping) and priors):
        raise InputError(f"priors must map each parameter's name to its prior, which is {PRIOR_FORMS}.")
    parameters = []
    for name, text in priors.items():
        if not isinstance(name, str) or name in ("", *DRAW_AXES):
            raise InputError(f"{name!r} cannot name a parameter. Use any text but 'chain' and 'draw'.")
        try:
            prior = Prior.parse(str(text))
        except InputError as error:
            raise InputError(f"The prior of {name}: {error}") from None
        row = Parameter(name, unit="", meaning="", prior=str(prior), limits=(-math.inf, math.inf))
        parameters.append(ModelParameter(name, "", row, prior))
    return parameters


def _evaluate(log_likelihood: LogLikelihood, values: Array) -> Array:
    """The user's function at (points, parameters), in the form that the sampler needs."""
    if not len(values):
        return np.empty(0)
    with np.errstate(invalid="ignore", divide="ignore", over="ignore"):  # these are how NumPy reaches "impossible"
        given = np.asarray(log_likelihood(values.copy()))
    if given.dtype.kind not in "fiu":
        raise InputError(f"log_likelihood must return real numbers, and it returned values of type {given.dtype}.")
    if given.shape != (len(values),):
        raise InputError(
            f"log_likelihood was given an array of shape {values.shape}, a row for each point, and must return shape "
            f"({len(values)},). It returned {given.shape}. Sum over the observations only, as with sum(axis=1)."
        )
    if np.isposinf(given).any():
        point = ", ".join(f"{value:g}" for value in values[np.isposinf(given)][0])
        raise InputError(f"log_likelihood is infinite at ({point}), so there is no posterior. Narrow the priors.")
    return np.where(np.isnan(given), -np.inf, given).astype(np.float64)
