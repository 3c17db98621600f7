"""Score predictions that were made elsewhere: quantiles, a Gaussian or a Gaussian mixture for each row."""

import math
import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr

from raingate.data.options import ReadOptions
from raingate.data.periods import HELD_OUT
from raingate.data.reading import Data, read_data
from raingate.data.record import Record
from raingate.errors import InputError
from raingate.likelihoods.distribution import Distribution
from raingate.likelihoods.mixture import Mixture
from raingate.likelihoods.piecewise import Piecewise
from raingate.likelihoods.transformed import Transformed
from raingate.numerics.arrays import Array
from raingate.prediction.prediction import Prediction
from raingate.runs.run import Run
from raingate.station.baselines import baseline_scores
from raingate.station.features import find_column
from raingate.station.forms import find_resolution
from raingate.station.run import StationRun

SUBMITTED = "Submitted"
OWN = "This run"
_MOST_COLUMNS = 1000
_QUANTILE = re.compile(r"(?:quantile|q|p)?[ _]?(\d*\.?\d+) ?%?")


@dataclass(frozen=True, repr=False)
class Scorecard:
    scores: dict[str, dict[str, float]]  # by model, all on the same rows
    resolution: float
    notes: tuple[str, ...]

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame.from_dict(self.scores, "index").rename_axis("model")

    def to_xarray(self) -> xr.Dataset:
        return self.to_frame().to_xarray()

    def __repr__(self) -> str:
        table = self.to_frame().filter(["crps", "nlpd", "coverage90", "n"]).rename_axis(None)
        return "\n".join([table.to_string(float_format="{:.4g}".format), *self.notes])


def _quantile_columns(names: list[str]) -> tuple[list[str], Array]:
    """Those that name a quantile, in rising order, with their probabilities."""
    numbers = {name: float(found[1]) for name in names if (found := _QUANTILE.fullmatch(name))}
    ordered = sorted(numbers, key=lambda name: numbers[name])
    values = np.array([numbers[name] for name in ordered])
    if len(values) < 2:
        return [], values
    fractions = values[-1] <= 1 and not any("%" in name for name in ordered)
    probabilities = values / (1 if fractions else 100)
    if probabilities[0] <= 0 or probabilities[-1] >= 1 or not np.diff(probabilities).all():
        raise InputError("Name each quantile once, in per cent above 0 and below 100, as in q2.5, q50 and q97.5.")
    return ordered, probabilities


def _distribution(frame: pd.DataFrame, resolution: float, censored: bool) -> tuple[Distribution, list[str]]:
    """The distributions in a table with lower-case names, and notes on them."""
    names, probabilities = _quantile_columns(list(frame))
    if names:
        quantiles = frame[names].to_numpy().T
        crossed = int((np.diff(quantiles, axis=0) < 0).any(axis=0).sum())
        quantiles = np.sort(quantiles + 0 * quantiles.sum(axis=0), axis=0)
        if not resolution and ((np.diff(quantiles, axis=0) == 0) & ~(censored & (quantiles[1:] <= 0))).any():
            raise InputError("Some quantiles are equal, so their density is infinite. Give the resolution.")
        levels = np.broadcast_to(probabilities[:, None], quantiles.shape)
        notes = [f"The quantiles were out of order on {crossed:,} rows, and were sorted."] if crossed else []
        return Piecewise(levels, quantiles, resolution, censored), notes

    endings = [name[4:] for name in frame if re.fullmatch(r"mean(_\d+)?", name) and f"sd{name[4:]}" in frame]
    if not endings or not all(f"weight{ending}" in frame for ending in endings if len(endings) > 1):
        raise InputError(
            "Found no predictions. Give two or more quantiles (columns such as q05, q50 and q95), or mean and sd, "
            "or weight_1, mean_1, sd_1 and so on."
        )
    ones = np.ones(len(frame))
    floor = resolution / math.sqrt(2 * math.pi)
    parts = [(frame.get(f"weight{e}", ones), frame[f"mean{e}"], frame[f"sd{e}"]) for e in endings]
    if "p_zero" in frame:
        parts.append((frame["p_zero"], -40 * (1 + floor) * ones, ones))  # wholly below zero, where it is censored
    weights, means, deviations = np.array(parts, np.float64).transpose(1, 0, 2)
    if (weights < 0).any() or (np.abs(weights.sum(axis=0) - 1) > 0.02).any():
        raise InputError("The weights must be zero or more, and sum to 1 on each row.")
    if (deviations < 0).any() or (np.maximum(deviations, floor) == 0).any():
        raise InputError("Each sd must be above zero.")
    means = means + 0 * (weights + means + deviations).sum(axis=0)
    components = (
        Transformed(m, np.maximum(s, floor), censored=censored) for m, s in zip(means, deviations, strict=True)
    )
    return Mixture(tuple(components), weights / weights.sum(axis=0)), []


def score(
    submitted: Data, run: Run | None = None, observed: str | None = None, resolution: float | None = None
) -> Scorecard:
    """Score a table of predictions against its column ``observed``.

    Args:
        submitted: A record, file or frame whose columns are quantiles, or the parameters of a distribution.
        run: A station run. Its held-out observations are then used, and it and the baselines are scored too.
        observed: The column of observations, where there is no run.
        resolution: No prediction counts as narrower, in the target's unit. By default, that of the observations.
    """
    submitted = submitted if isinstance(submitted, Record) else read_data(submitted, ReadOptions(daily=False))
    frame = submitted.frame.rename(columns=lambda name: name.strip().casefold())
    if len(frame.columns) > _MOST_COLUMNS or frame.columns.has_duplicates:
        raise InputError(f"The predictions need distinct column names, and at most {_MOST_COLUMNS:,} of them.")
    if resolution is not None and not 0 <= resolution < math.inf:
        raise InputError("The resolution must be zero or more.")
    if run is None:
        name = find_column(submitted, observed or "observed")
        values = submitted.frame[name].to_numpy(np.float64)
        frame = frame.drop(columns=name.strip().casefold())
        known = values[~np.isnan(values)]
        period = np.full(len(frame), HELD_OUT, object)
        rows = Prediction(index=frame.index, observed=values, period=period, name=name, unit="", members=())
        usual = find_resolution(known)
    elif observed:
        raise InputError("With a run, the observations are the run's own. Leave out one or the other.")
    elif isinstance(run, StationRun):
        if isinstance(frame.index, pd.DatetimeIndex) != isinstance(run.record.frame.index, pd.DatetimeIndex):
            raise InputError("The predictions and the run must both have dates, or both have none.")
        rows = run.prediction.during(HELD_OUT).scored()
        rows = rows.take(np.flatnonzero(rows.index.isin(frame.index)))
        frame = frame.loc[rows.index]
        known = run.prediction.observed[run.fitted_rows]
        usual = rows.resolution
    else:
        raise InputError("Predictions are scored beside a station run, and this is a catchment's.")
    if not len(rows) or not len(known):
        raise InputError("None of these predictions falls on an observed row" + (" that is held out." if run else "."))

    resolution = usual if resolution is None else resolution
    censored = bool(known.min() == 0 and (rows.distribution.mass_at_zero if run else (known == 0).sum() > 1))
    distribution, notes = _distribution(frame, resolution, censored or "p_zero" in frame)
    theirs = replace(rows, members=(distribution,), weights=None, resolution=resolution, split_ties=True).scored()
    scores = {SUBMITTED: theirs.scores()}
    if len(theirs) < len(submitted.frame):
        why = "incomplete, unobserved or not held out" if run else "incomplete or unobserved"
        notes.append(f"{len(submitted.frame) - len(theirs):,} of {len(submitted.frame):,} rows were not scored: {why}.")
    if isinstance(run, StationRun):
        ours = rows.take(np.flatnonzero(rows.index.isin(theirs.index)))
        scores |= {OWN: ours.scores()} | baseline_scores(run.prediction.take(run.fitted_rows), ours)
    return Scorecard(scores, resolution, tuple(notes))
