"""Weigh predictions by how well they do when pooled."""

import numpy as np

from raingate.numerics.arrays import Array


def stacking_weights(log_densities: Array, favour: float = 0.0, rounds: int = 2000) -> Array:
    """The mixture weights that maximise the log score of (models, rows), by expectation-maximisation.

    A prior worth ``favour`` rows backs the first model.
    """
    densities = np.exp(log_densities - log_densities.max(axis=0)) + 1e-12
    densities = densities[:, np.isfinite(densities).all(axis=0)]
    weights = np.full(len(densities), 1 / len(densities))
    for _ in range(rounds):
        gains = densities @ (1 / (weights @ densities))
        gains[0] += favour and favour / weights[0]
        gains /= densities.shape[1] + favour
        weights = weights * gains
        if gains.max() < 1 + 1e-6:
            break
    return weights
