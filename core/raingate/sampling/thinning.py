"""Choose a few draws whose averages match those of many."""

import numpy as np

from raingate.numerics.arrays import Array

_RIDGE = 0.01  # keeps weights near equal along controls that hardly vary


def calibration_weights(controls: Array, means: Array) -> Array:
    """The most nearly equal weights under which (draws, controls) values, of about unit variance, have known means.

    They sum to 1. A weighted average is then the regression estimator of survey sampling.
    """
    centred = controls - controls.mean(axis=0)
    covariance = centred.T @ centred / len(controls) + _RIDGE * np.eye(controls.shape[1])
    return (1 + centred @ np.linalg.solve(covariance, means - controls.mean(axis=0))) / len(controls)


def thin(kernel: Array, weights: Array, count: int, kept: Array | None = None) -> Array:
    """The positions of ``count`` draws that, equally weighted, are closest to the weighted whole.

    ``kernel`` (draws, draws) holds inner products of the draws' features, and the distance is that between mean
    features. Draws are added greedily, and then exchanged while that helps. Any in ``kept`` stay, and come first.
    """
    pull = kernel @ weights
    centred = kernel - pull - pull[:, None] + weights @ pull
    chosen = [] if kept is None else kept.tolist()
    fixed = len(chosen)

    def best_beside(others: list[int]) -> int:
        distances = np.diag(centred) + 2 * centred[others].sum(axis=0)
        distances[others] = np.inf
        return int(distances.argmin())

    while len(chosen) < min(count, len(kernel)):
        chosen.append(best_beside(chosen))
    for _ in range(count):
        before = chosen.copy()
        for place in range(fixed, len(chosen)):
            chosen[place] = best_beside(chosen[:place] + chosen[place + 1 :])
        if chosen == before:
            break
    return np.array(chosen)
