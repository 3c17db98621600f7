"""What a trained model has learned: which predictors matter, how it responds to each, and any one row's density."""

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from raingate.errors import choose
from raingate.likelihoods.mixture import Mixture
from raingate.numerics.arrays import Array
from raingate.prediction.prediction import Prediction
from raingate.station.features import YEAR
from raingate.station.model import Model
from raingate.station.run import StationRun

_SAMPLE = 1500
_POINTS = 120
_BAND = {"q05": 0.05, "q25": 0.25, "q50": 0.5, "q75": 0.75, "q95": 0.95}


def predictors(model: Model) -> dict[str, list[int]]:
    """The model's inputs by name. A cycle's sine and cosine are one predictor."""
    groups: dict[str, list[int]] = {}
    for number, feature in enumerate(model.features):
        groups.setdefault(feature.source if feature.is_cycle else feature.label, []).append(number)
    return groups


def survivors(model: Model) -> pd.Series:
    """The share of networks in which each predictor still has a path to an output."""
    alive = np.vstack([committee.survivors() for committee in model.used])
    weights = model.member_weights
    shares = {name: weights @ alive[:, columns].any(axis=1) for name, columns in predictors(model).items()}
    return pd.Series(shares).clip(upper=1.0)


def survival(run: StationRun) -> pd.DataFrame:
    """For each predictor, most important first: the share of networks in which it ``survived`` pruning, and its
    ``importance``, which is how far the NLPD of fitting rows rises when its values are shuffled.
    """
    model = run.model
    random = np.random.default_rng(0)
    rows = random.permutation(run.fitted_rows)[:_SAMPLE]
    table = run.table[rows]
    observed = run.prediction.observed[rows]
    before = model.distribution(table).log_density(observed)
    found = {}
    for name, columns in predictors(model).items():
        shuffled = table.copy()
        shuffled[:, columns] = np.roll(table[:, columns], 1, axis=0)
        found[name] = np.mean(before - model.distribution(shuffled).log_density(observed))
    frame = pd.DataFrame({"survived": survivors(model), "importance": pd.Series(found)}).rename_axis("predictor")
    return frame.sort_values("importance", ascending=False)


def band(distribution: Mixture) -> dict[str, Array]:
    """The mean, and the quantiles q05, q25, q50, q75 and q95."""
    quantiles = distribution.quantiles(ndtri(np.array(list(_BAND.values()))))
    return {"mean": distribution.mean()} | dict(zip(_BAND, quantiles, strict=True))


def response(run: StationRun, predictor: str) -> pd.DataFrame:
    """The `band` as one predictor crosses its fitted range, the others held at their medians.

    The index is the predictor's value or, for a cycle, the day of the year or the hour.
    """
    model = run.model
    fitted = run.fitted_table
    columns = choose(predictors(model), predictor, "predictor")
    table = np.tile(np.median(fitted, axis=0), (_POINTS, 1))
    if model.features[columns[0]].is_cycle:
        turn = np.linspace(0, 1, _POINTS)
        for column in columns:
            table[:, column] = model.features[column].wave(turn)
        values = 1 + 364 * turn if predictor == YEAR else 24 * turn
    else:
        low, high = np.quantile(fitted[:, columns[0]], [0.002, 0.998])
        if low == high:  # a rare flag
            low = fitted[:, columns[0]].min()
            high = fitted[:, columns[0]].max()
        values = table[:, columns[0]] = np.linspace(low, high, _POINTS)
    return pd.DataFrame(band(model.distribution(table)), pd.Index(values, name=predictor))


def density(prediction: Prediction, row: int) -> tuple[pd.Series, float]:
    """One row's density over its likely values, and its probability of being exactly zero."""
    distribution = prediction.take(slice(row, row + 1)).distribution
    zero = float(distribution.cdf(np.zeros(1))[0]) if distribution.mass_at_zero else 0.0
    probabilities = zero + (1 - zero) * ndtr(np.linspace(-2.0 if zero > 0.01 else -3.3, 2.8, 60))
    knots = distribution.quantiles(ndtri(probabilities.clip(1e-9, 1 - 1e-9)))[:, 0]
    reach = np.r_[knots, prediction.observed[row]]
    values = np.unique(np.r_[knots, np.linspace(np.nanmin(reach), np.nanmax(reach), 300)])
    values = values[values > 0] if distribution.mass_at_zero else values
    return pd.Series(np.exp(distribution.log_density(values[:, None])[:, 0]), values, name="density"), zero
