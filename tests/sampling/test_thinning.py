import numpy as np
import pytest

from raingate.sampling.thinning import calibration_weights, thin

POINTS = np.random.default_rng(0).standard_normal((500, 6))


def test_calibration_is_the_regression_estimator():
    figure = POINTS @ np.arange(6.0) + POINTS[:, 0] ** 2
    intercept = np.linalg.lstsq(np.column_stack([np.ones(500), POINTS]), figure)[0][0]
    weights = calibration_weights(POINTS, np.zeros(6))
    assert weights.sum() == pytest.approx(1)
    assert weights @ figure == pytest.approx(intercept, abs=0.01)


def test_thinned_draws_match_the_weighted_mean_far_better_than_random_ones():
    weights = np.exp(0.5 * POINTS[:, 0]) / np.exp(0.5 * POINTS[:, 0]).sum()
    few = thin(POINTS @ POINTS.T, weights, 32)
    more = thin(POINTS @ POINTS.T, weights, 100, few)
    assert more[:32].tolist() == few.tolist()
    assert len(set(more)) == 100
    for chosen in (few, more):
        assert abs(POINTS[chosen].mean(axis=0) - weights @ POINTS).max() < 0.25 / np.sqrt(len(chosen))


def test_too_few_draws_are_all_kept():
    assert sorted(thin(POINTS[:5] @ POINTS[:5].T, np.full(5, 0.2), 32)) == [0, 1, 2, 3, 4]
