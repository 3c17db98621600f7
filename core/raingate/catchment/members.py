"""Choose the parameter sets that predict, so that they stand for the whole posterior.

Bands and losses cost in proportion to the members, so there are few. Taken at random, so few would give figures
that depend on the seed. They are chosen from many candidates, to match what all the candidates predict.
"""

import numpy as np
import xarray as xr
from scipy.stats import norm

from raingate.catchment.ensemble import MEMBERS, Ensemble, experts_and_gate
from raingate.catchment.error_models import REFINEMENT
from raingate.catchment.model import CatchmentModel
from raingate.catchment.second_stage import SecondStage
from raingate.likelihoods.distribution import Distribution
from raingate.numerics.arrays import Array
from raingate.prediction.seed_error import BalancedMembers
from raingate.sampling.thinning import calibration_weights, thin

_CANDIDATES = 512
_KEPT = 128
_ORDINARY_DAYS = 400
_FLOOD_DAYS = 100
_HIGH_FLOWS = (0.0, 0.7, 0.9, 0.97, 0.99, 0.997, 1.0)  # quantiles of the observed flow
_LOW_FLOWS = (0.03, 0.1, 0.3)
_SPREAD_WEIGHT = 0.1  # of matching how far the members differ from each other, beside matching their means
_SCORES = np.linspace(-3.5, 4.0, 11)
_CHANCES = norm.pdf(_SCORES) / norm.pdf(_SCORES).sum()


def representative(model: CatchmentModel, posterior: Array, ess: float) -> Ensemble:
    """From the (draws, free parameters) posterior, which is worth ``ess`` independent draws."""
    rng = np.random.default_rng(0)
    picked = rng.permutation(np.linspace(0, len(posterior) - 1, min(_CANDIDATES, len(posterior))).astype(int))
    values = model.values_of(posterior[picked])
    scores = _on_sphere(len(picked), len(REFINEMENT) if model.two_stage else 0, rng)
    if model.two_stage:
        values = np.hstack([values, SecondStage(model, values).sample(scores)])

    # The posterior's first two moments are known better than the candidates alone show them.
    standard = _standardised(posterior)
    moments = _standardised(np.hstack([standard, standard**2]))
    controls = np.hstack([moments[picked], scores, (scores**2 - 1) / np.sqrt(2)])
    weights = calibration_weights(controls, np.zeros(controls.shape[1]))

    kernel = _likeness(Ensemble(model, values))
    members = thin(kernel, weights, MEMBERS)
    kept = thin(kernel, weights, _KEPT, members)
    error = BalancedMembers(kernel[np.ix_(members, members)], len(picked), ess)
    return Ensemble(model, values[kept], error)


def to_dataset(ensemble: Ensemble) -> xr.Dataset:
    """What `representative` chose, as a group of the run file, so that a saved run predicts the same anywhere."""
    error = ensemble.seed_error
    assert isinstance(error, BalancedMembers)
    arrays = {"values": (("row", "column"), ensemble.values), "kernel": (("member", "other"), error.kernel)}
    return xr.Dataset(arrays, attrs={"candidates": error.candidates, "ess": error.ess})


def from_dataset(model: CatchmentModel, stored: xr.Dataset) -> Ensemble:
    error = BalancedMembers(stored["kernel"].to_numpy(), int(stored.attrs["candidates"]), float(stored.attrs["ess"]))
    return Ensemble(model, stored["values"].to_numpy(), error)


def _on_sphere(count: int, dimension: int, rng: np.random.Generator) -> Array:
    """Points with a standard normal's mean and covariance, but without its tails.

    A normal approximation means little that far out, and one such draw of a log spread would outweigh all the rest.
    """
    points = rng.standard_normal((count, dimension))
    return points * np.sqrt(dimension) / np.linalg.norm(points, axis=1, keepdims=True)


def _standardised(columns: Array) -> Array:
    return (columns - columns.mean(axis=0)) / (columns.std(axis=0) + 1e-12)


def _inner_products(features: Array) -> Array:
    """Between the centred rows, scaled so that a row's own is 1 on average."""
    centred = features - features.mean(axis=0)
    products = centred @ centred.T
    return products / (products.diagonal().mean() + 1e-300)


def _likeness(candidates: Ensemble) -> Array:
    """A kernel on what the candidates predict in the fitting period: floods and droughts, and each day's flow."""
    model = candidates.model
    observed = model.forcing.flow[model.fitting]
    high = np.nanquantile(observed, _HIGH_FLOWS)
    low = np.nanquantile(observed, _LOW_FLOWS) + model.offset
    days, shares = _telling_days(candidates)
    excesses = []
    means = []
    spreads = []
    for member in candidates.members(model.inputs, len(candidates.values)):
        flows, chances = _outcomes(member.take(days))
        beyond = np.concatenate([flows - high[:, None, None], low[:, None, None] - flows]).clip(0)
        excesses.append(beyond.reshape(len(beyond), -1) @ (chances * shares).ravel())
        means.append((chances * flows).sum(axis=0))
        spreads.append(np.sqrt((chances * (flows - means[-1]) ** 2).sum(axis=0)) + model.offset)
    totals = _inner_products(_standardised(np.array(excesses)))
    daily = _inner_products(np.hstack([means / np.mean(spreads, axis=0), np.sqrt(2) * np.log(spreads)]))
    return totals + daily + _SPREAD_WEIGHT * daily**2


def _telling_days(candidates: Ensemble) -> tuple[Array, Array]:
    """The fitting period's largest simulated floods and a sample of its other days, and the rows each stands for."""
    model = candidates.model
    flow = Ensemble(model, candidates.values[:MEMBERS]).centres(model.inputs).mean(axis=0)
    ranked = model.fitting.start + np.argsort(-flow[model.fitting], kind="stable")
    rows_a_day = model.forcing.rows_in(1)
    floods = ranked[: _FLOOD_DAYS * rows_a_day : rows_a_day]
    others = ranked[_FLOOD_DAYS * rows_a_day :]
    stride = 1 + len(others) // _ORDINARY_DAYS
    ordinary = others[stride // 2 :: stride]
    return np.concatenate([floods, ordinary]), np.repeat([float(rows_a_day), stride], [len(floods), len(ordinary)])


def _outcomes(member: Distribution) -> tuple[Array, Array]:
    """A few flows that stand for each day's distribution, and their chances. Both are (outcomes, days)."""
    experts, gate = experts_and_gate(member)
    flows = np.vstack([expert.value(_SCORES[:, None]) for expert in experts])
    chances = np.vstack([chance * _CHANCES[:, None] for chance in gate])
    return flows, np.broadcast_to(chances, flows.shape)
