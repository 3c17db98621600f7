"""Fit how the error's spread varies, with the runoff model held still.

Fitted together, a spread that widens in floods lets the runoff model give up on them, and its predictions suffer.
"""

import numpy as np
import scipy

from raingate.catchment.error_models import REFINEMENT
from raingate.catchment.likelihood import Likelihood
from raingate.catchment.model import CatchmentModel
from raingate.numerics.arrays import Array

_RIDGE, _STEP = 1e-3, 1e-6  # the first keeps a coefficient near zero where the data say nothing about it


def refine(model: CatchmentModel, draws: Array) -> dict[str, float]:
    """The coefficients that maximise the fitting period's likelihood, at the best of the draws."""
    best, likelihood = draws[Likelihood(model)(draws).argmax()], Likelihood(model, first_stage=False)
    days = np.isfinite(model.forcing.flow[model.fitting]).sum()
    stencil = _STEP * np.vstack([np.zeros(len(REFINEMENT)), np.eye(len(REFINEMENT))])

    def cost(coefficients: Array) -> tuple[float, Array]:
        trials = coefficients + stencil
        costs = -likelihood(np.hstack([np.tile(best, (len(trials), 1)), trials])) / days
        costs += _RIDGE * np.square(trials).sum(axis=1)
        return costs[0], (costs[1:] - costs[0]) / _STEP

    start = np.zeros(len(REFINEMENT))
    found = scipy.optimize.minimize(
        cost, start, jac=True, method="L-BFGS-B", bounds=[(-3, 3)] * len(start), options={"ftol": 1e-7}
    )
    return dict(zip(REFINEMENT, found.x.tolist(), strict=True))
