import numpy as np
import pytest
from prediction.examples import flow, normal, rain
from scipy import stats
from scipy.special import logsumexp, ndtr

from raingate.likelihoods.mixture import Mixture
from raingate.likelihoods.transformed import Transformed

HARD = {
    "flow": flow(200),
    "far-apart experts": flow(200, apart=4),
    "heavy tails": flow(200, dof=3),
    "nested": Mixture((flow(200), flow(200, 1), rain(200)), np.array([0.5, 0.3, 0.2])),
    "two spikes": Mixture((normal(200, -50, 0.01), normal(200, 80, 0.01)), np.array([0.3, 0.7])),
}


def test_normal_mixture_matches_scipy_into_both_tails():
    means, sds, weights = np.array([-1.0, 2.0]), np.array([0.5, 1.5]), np.array([0.3, 0.7])
    values = np.linspace(-15, 20, 71)
    mixture = Mixture(tuple(normal(71, m, s) for m, s in zip(means, sds, strict=True)), weights)
    parts = stats.norm(means, sds)
    np.testing.assert_allclose(ndtr(mixture.score(values)), parts.cdf(values[:, None]) @ weights, rtol=1e-6)
    np.testing.assert_allclose(ndtr(-mixture.score(values)), parts.sf(values[:, None]) @ weights, rtol=1e-6)
    np.testing.assert_allclose(mixture.log_density(values), logsumexp(parts.logpdf(values[:, None]), 1, weights))
    np.testing.assert_allclose(mixture.mean(), means @ weights)


@pytest.mark.parametrize("name", HARD)
def test_quantiles_invert_the_cdf(name):
    mixture, scores = HARD[name], np.array([-5, -1.645, 0.1, 1.645, 5.5])
    for values, tolerance in ((mixture.value(scores[:, None]), 1e-6), (mixture.quantiles(scores), 1e-3)):
        misses = mixture.score(values) - scores[:, None]
        assert np.abs(misses[values != 0]).max() <= tolerance
        assert (misses[values == 0] >= -tolerance).all()


def test_a_mass_at_zero_has_its_probability_as_its_density():
    mixture, zeros = HARD["nested"], np.zeros(200)
    likely = mixture.cdf(zeros) > 1e-12
    np.testing.assert_allclose(np.exp(mixture.log_density(zeros))[likely], mixture.cdf(zeros)[likely], rtol=1e-6)


def test_rows_without_a_prediction_stay_nan_and_spare_the_rest():
    location = np.array([0.0, np.nan, 1.0])
    mixture = Mixture((Transformed(location, np.ones(3)), Transformed(location + 2, np.ones(3))), np.array([0.5, 0.5]))
    for values in (mixture.value(np.zeros(3)), mixture.quantiles(np.zeros(1))[0], mixture.mean()):
        np.testing.assert_allclose(values, [1, np.nan, 2], atol=3e-3)


def test_take_follows_daily_weights():
    rows, values = np.array([5, 5, 190]), np.full(200, 0.4)
    np.testing.assert_array_equal(HARD["nested"].take(rows).score(values[rows]), HARD["nested"].score(values)[rows])
