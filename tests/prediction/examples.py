"""Predictions with known truth."""

import numpy as np
import pandas as pd

from raingate.data.periods import FITTING
from raingate.likelihoods.gamma import Gamma
from raingate.likelihoods.hurdle import Hurdle
from raingate.likelihoods.mixture import Mixture
from raingate.likelihoods.transformed import Transformed, box_cox
from raingate.prediction.persistence import Persistence
from raingate.prediction.prediction import Prediction


def prediction_of(*members, observed=None, memories=(), index=None, unit="mm/day", **fields):
    size = len(members[0].mean())
    return Prediction(
        index=pd.date_range("2000-01-01", periods=size) if index is None else index,
        observed=np.full(size, np.nan) if observed is None else np.asarray(observed, float),
        name="rain",
        unit=unit,
        members=members,
        persistence=Persistence.known(*memories),
        **{"period": np.full(size, FITTING, object)} | fields,
    )


def normal(size, mean=0.0, sd=1.0):
    return Transformed(np.full(size, mean, float), np.full(size, sd, float))


def rain(size, seed=0, scale=1.0):
    rng = np.random.default_rng(seed)
    amount = Gamma(rng.uniform(0.5, 2, size), scale * rng.lognormal(1.3, 0.4, size))
    return Hurdle(rng.uniform(0.05, 0.9, size), amount)


def flow(size, seed=0, apart=0.5, dof=np.inf):
    """Two gated experts, on a river that often runs dry."""
    rng = np.random.default_rng(seed)
    centre = box_cox(rng.lognormal(-1.5, 2, size), 0.2, 0.05)
    experts = tuple(
        Transformed(centre + rng.normal(0, apart, size), np.full(size, sd), 0.2, 0.05, True, dof) for sd in (0.3, 0.7)
    )
    return Mixture(experts, rng.dirichlet([1, 1], size).T)


def correlated_scores(days, memories, rng, count=1):
    """(count, T), by the definition: white noise plus one autoregression for each memory."""
    scores = np.sqrt(1 - sum(share for share, _ in memories)) * rng.standard_normal((len(days), count))
    for share, scale in memories:
        state = np.zeros(count)
        for t, kept in enumerate(np.exp(-np.diff(days, prepend=-np.inf) / scale)):
            state = kept * state + np.sqrt(share * (1 - kept**2)) * rng.standard_normal(count)
            scores[t] += state
    return scores.T
