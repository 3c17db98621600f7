"""A run in ArviZ's groups, for its model checks and its leave-one-out estimates."""

from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import xarray as xr

from raingate.data.periods import FITTING
from raingate.errors import InputError
from raingate.likelihoods.distribution import Distribution
from raingate.numerics.arrays import Array
from raingate.prediction.generator import SeriesGenerator
from raingate.prediction.normals import WIDTH
from raingate.prediction.prediction import MAX_DRAWN_VALUES, Prediction

DRAW_AXES = ("chain", "draw")


class PosteriorDraws(NamedTuple):
    """Some draws from a posterior, each with what it predicts."""

    parameters: xr.Dataset  # along chain and draw
    members: Iterable[Distribution]  # of every row of the run's record: one for each draw, a chain at a time
    pointwise: bool  # whether the likelihood is a product of the rows' own densities


def spread_evenly(total: int, count: int) -> Array:
    """Up to ``count`` evenly spaced positions among ``total``."""
    kept = min(count, total)
    return np.arange(kept) * total // kept


def arviz_groups(prediction: Prediction, posterior: PosteriorDraws | None, count: int, seed: int) -> xr.DataTree:
    """The groups for the observed rows of the fitting period.

    With no ``posterior``, ``count`` series come from the prediction's members, in proportion to their weights.
    """
    rows = np.flatnonzero((prediction.period == FITTING) & ~np.isnan(prediction.log_density()))
    fitted = prediction.take(rows)
    if count * len(rows) > MAX_DRAWN_VALUES:
        raise InputError(f"These {len(rows):,} rows allow at most {MAX_DRAWN_VALUES // len(rows):,} draws.")
    if posterior:
        parameters = posterior.parameters
        series, log_densities = _replicate(fitted, (member.take(rows) for member in posterior.members), seed)
        by_row = {"posterior_predictive": series} | ({"log_likelihood": log_densities} if posterior.pointwise else {})
    else:
        members = SeriesGenerator(fitted).members_of(np.arange(count), seed)
        parameters = xr.Dataset({"member": (DRAW_AXES, members[None])})
        by_row = {"posterior_predictive": fitted.draws(count, seed)}

    name = "flow" if prediction.is_flow else prediction.name.replace("/", " per ")  # a slash would name a group
    draws = {axis: np.arange(parameters.sizes[axis]) for axis in DRAW_AXES}
    dates = {"date": fitted.index.to_numpy()}
    shape = *map(len, draws.values()), len(rows)
    groups = {
        group: xr.Dataset({name: ((*DRAW_AXES, "date"), values.reshape(shape))}, draws | dates)
        for group, values in by_row.items()
    }
    groups["observed_data"] = xr.Dataset({name: ("date", fitted.observed)}, dates)
    for group in ("posterior_predictive", "observed_data"):
        groups[group][name].attrs["units"] = prediction.unit
    return xr.DataTree.from_dict({"posterior": parameters.assign_coords(draws), **groups})


def _replicate(fitted: Prediction, members: Iterable[Distribution], seed: int) -> tuple[Array, Array]:
    """A coherent series from each member, and the log density that it gives each observation. Both are (draws, T)."""
    series = []
    log_densities = []
    for member, scores in zip(members, _persistent_scores(fitted, seed), strict=False):
        series.append(member.value(scores))
        log_densities.append(member.log_density(fitted.observed))
    return np.array(series), np.array(log_densities)


def _persistent_scores(fitted: Prediction, seed: int) -> Iterator[Array]:
    """Series of normal scores (T,), without end."""
    generator = SeriesGenerator(fitted)
    numbers = np.arange(WIDTH, dtype=np.int32)
    while True:
        yield from (scores.astype(np.float64) for scores in generator.scores(numbers, seed, purpose=0).T)
        numbers = numbers + WIDTH


def for_arviz(groups: xr.DataTree) -> Any:
    """In the form that the installed ArviZ takes: its own `InferenceData` before version 1, and then a `DataTree`."""
    try:
        import arviz
    except ImportError:
        raise InputError("This needs ArviZ. Install it with: pip install arviz") from None
    return arviz.from_datatree(groups) if arviz.__version__.startswith("0.") else groups
