"""The kernels, against a plain NumPy network, SciPy's densities and finite differences."""

import numpy as np
import pytest
from scipy import stats

from raingate.station import pruning
from raingate.station.forms import LIKELIHOODS, Form
from raingate.station.network import BIAS, Network, Rows, Shape
from raingate.station.problem import Problem
from raingate.station.restarts import Restarts
from raingate.station.settings import StationSettings
from raingate.station.synthetic import synthetic_station
from raingate.workflows.fitting import Fit

CASES = [(name, zeros) for name in LIKELIHOODS for zeros in (False, True) if name != "lognormal" or not zeros]


def plain_outputs(shape, weights, inputs):
    hidden, output = shape.layers(weights)
    extended = np.c_[inputs, np.ones(len(inputs))]
    return output @ np.c_[np.tanh(extended @ hidden.T), extended].T


def case(name, zeros, resolution=0.5):
    random = np.random.default_rng(0)
    inputs = random.normal(size=(150, 3))
    values = (2 + random.gamma(2, 2, 150)) * (random.random(150) > 0.3 * zeros)
    form = Form.of(name, values, 3.0, resolution, 3)
    shape, (target, wet, offsets) = Shape(3, 5, form.outputs), form.standardise(values)
    network = Network(shape, Rows(inputs, target, wet), form.stages, form.constants)
    return form, network, random.normal(0, 0.2, shape.size), inputs, values, offsets


@pytest.mark.parametrize("resolution", [0.0, 3.0])
@pytest.mark.parametrize(("name", "zeros"), CASES)
def test_loss_and_gradient_match_a_plain_network(name, zeros, resolution):
    form, network, weights, inputs, values, offsets = case(name, zeros, resolution)
    counted = np.r_[:40, 135:150]  # leaves out a whole tile and parts of two others

    def plain_loss(weights):
        return -form.distribution(plain_outputs(network.shape, weights, inputs)).log_density(values)[counted].sum()

    loss, gradient = network.loss(weights, (40, 135))
    nudges = 1e-6 * np.eye(len(weights))
    differences = np.array([plain_loss(weights + nudge) - plain_loss(weights - nudge) for nudge in nudges]) / 2e-6
    assert loss + offsets[counted].sum() == pytest.approx(plain_loss(weights), rel=1e-5)
    np.testing.assert_allclose(gradient, differences, atol=2e-5 * np.abs(differences).max())


@pytest.mark.parametrize(("name", "zeros"), CASES)
def test_no_wild_step_makes_the_loss_fall_without_end(name, zeros):
    _, network, weights, *_ = case(name, zeros)
    for output in range(network.shape.outputs):
        for bias in (-1e5, 1e5):
            wild = weights.copy()
            network.shape.layers(wild)[1][output, -1] = bias
            assert not network.loss(wild)[0] < 0


def test_the_table_holds_the_outputs_of_a_range_of_rows():
    _, network, weights, inputs, *_ = case("mixture", True)
    expected = plain_outputs(network.shape, 10 * weights, inputs)
    np.testing.assert_allclose(network.table(10 * weights, (60, 131))[:-1], expected[:, 60:131], atol=2e-4)


def test_bernoulli_gamma_is_scipys():
    form, network, weights, _, values, offsets = case("bernoulli-gamma", True, resolution=0.0)
    log_mean, log_variation, logit, loss = network.table(weights)
    shape, wet = np.exp(-2 * log_variation), stats.logistic.cdf(logit)
    amount = stats.gamma.pdf(values, shape, scale=np.exp(log_mean + form.centre) / shape)
    np.testing.assert_allclose(loss + offsets, -np.log(np.where(values > 0, wet * amount, 1 - wet)), atol=1e-5)


def test_the_pruning_condition_holds_at_the_optimum(table, weather):
    settings = StationSettings(target="rain", likelihood="bernoulli-gamma", uncertainty="none", restarts=1)
    problem = Problem.of(table(weather), settings)
    restarts = Restarts(problem, problem.forms[0])
    for _ in range(4):
        while not restarts.done:
            restarts.train(0)
            restarts.close_round()
        restarts.extend()
    weights, classes = restarts.state.weights[0], restarts.classes
    slopes = np.abs(restarts.network().loss(weights)[1])
    assert np.mean(weights == 0) > 0.3
    for kind in set(classes[weights != 0]) - {BIAS}:
        own, alive = classes == kind, (classes == kind) & (weights != 0)
        rate = alive.sum() / np.abs(weights[own]).sum()
        np.testing.assert_allclose(slopes[alive], rate, rtol=0.02)
        assert (slopes[own & ~alive] <= 1.02 * rate).all()
    assert slopes[classes == BIAS].max() < 0.05


def test_a_class_that_empties_keeps_a_finite_rate():
    weights, classes = np.array([0.5, 0.0, -1.5, 0.0, 7.0]), np.array([0, 0, 0, 1, BIAS])
    assert pruning.rates(weights, classes, 50.0).tolist() == [1, 1, 1, 50, 0]
    assert pruning.penalty(weights, classes) == pytest.approx(2 * np.log(2))


def test_sum_of_squares_has_one_spread_for_every_row():
    fit = Fit(
        synthetic_station(300), StationSettings(target="y", likelihood="sum-of-squares", uncertainty="none", restarts=2)
    )
    while fit.advance():
        pass
    fitted = fit.run.prediction.during("fitting")
    np.testing.assert_allclose(fitted.members[0].scale, np.std(fitted.observed - fitted.mean()), rtol=1e-2)
