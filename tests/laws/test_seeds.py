"""What a seed may change: stated errors cover it, converged fits agree, and only related runs share random numbers."""

from dataclasses import replace

import numpy as np
import pytest
from catchment_tools import catchment
from scipy import stats

import raingate
from raingate.prediction.prediction import combine
from raingate.prediction.seed_error import of_independent_members
from raingate.sampling.sampler import Sampler
from raingate.sampling.target import Symmetries, Target, log_prior

SCORES = np.linspace(-4, 5, 37)[:, None]
CHANCES = stats.norm.pdf(SCORES[:, 0]) / stats.norm.pdf(SCORES).sum()


@pytest.fixture(scope="module")
def runs():
    record = catchment(years=5, phi=0.8)
    return [raingate.fit(record, experts="gr4j", likelihood="two-stage", seed=seed) for seed in range(8)]


def excesses(prediction, share):
    """Each member's mean flow above a high quantile: a loss, without simulation noise."""
    threshold = np.nanquantile(prediction.observed, share)
    members = prediction.during("fitting", "held-out").members
    return np.array([CHANCES @ (member.value(SCORES) - threshold).clip(0).mean(axis=1) for member in members])


def test_scores_hardly_change_with_the_seed(runs):
    assert stats.variation([run.test_scores["crps"] for run in runs], ddof=1) < 0.005
    assert np.std([run.test_scores["nlpd"] for run in runs], ddof=1) < 0.003


@pytest.mark.parametrize("share", [0.5, 0.95, 0.99])
def test_losses_hardly_change_with_the_seed_and_their_error_says_by_how_much(runs, share):
    figures = np.array([excesses(run.prediction, share) for run in runs])
    weights = runs[0].prediction.distribution.weights
    scatter = figures.mean(axis=1).std(ddof=1)
    stated = np.mean([run.prediction.seed_error(own, weights) for run, own in zip(runs, figures, strict=True)])
    assert scatter < 0.015 * figures.mean()
    assert scatter < 0.5 * of_independent_members(figures[0], weights)
    assert 0.6 * scatter < stated < 3 * scatter


def test_simulation_noise_in_the_members_figures_counts_in_full(runs):
    prediction = runs[0].prediction
    noises = np.random.default_rng(0).standard_normal((200, len(prediction.members)))
    stated = [prediction.seed_error(noise, prediction.distribution.weights) for noise in noises]
    assert np.mean(stated) == pytest.approx(noises.shape[1] ** -0.5, rel=0.1)


def test_pooled_fits_err_independently(runs):
    parts = [run.prediction for run in runs[:2]]
    figures = [excesses(part, 0.95) for part in parts]
    errors = [part.seed_error(own, part.distribution.weights) for part, own in zip(parts, figures, strict=True)]
    pooled = combine(parts, [0.25, 0.75])
    stated = pooled.seed_error(np.concatenate(figures), pooled.distribution.weights)
    assert stated == pytest.approx(np.hypot(0.25 * errors[0], 0.75 * errors[1]))


@pytest.mark.parametrize("seed", range(4))
def test_a_mode_far_out_in_the_prior_gets_its_weight(seed):
    def log_likelihood(points):
        usual = np.log(0.75) + stats.norm.logpdf(points, [-1.0, 0, 0, 0], 0.15).sum(axis=1)
        remote = np.log(0.25) + stats.norm.logpdf(points, [-4.5, 1, 0, 0], 0.15).sum(axis=1)
        return np.logaddexp(usual, remote) - log_prior(points)

    sampler = Sampler(Target(4, log_likelihood, Symmetries.none(4)), seed, 200_000)
    while sampler.step():
        pass
    assert sampler.converged
    assert (sampler.draws()[:, :, 0] < -3).mean() == pytest.approx(0.25, abs=0.03)


@pytest.mark.parametrize("seed", range(3))
def test_every_seed_finds_both_modes_of_a_real_river(shared_data, seed):
    run = raingate.fit(raingate.read(shared_data / "catchments" / "gb_73014.csv"), experts="gr4j", seed=seed)
    assert run.converged
    assert (run.posterior["x1"] < 30).mean() == pytest.approx(0.245, abs=0.03)


def correlation(one, other):
    """Between two predictions' draws at one seed, on the same day, about that day's mean."""
    ranks = [stats.rankdata(prediction.take(slice(-200, None)).draws(200, 3), axis=0) for prediction in (one, other)]
    return np.corrcoef(ranks[0].ravel(), ranks[1].ravel())[0, 1]


def test_other_variables_and_records_draw_independently(runs):
    own = runs[0].prediction
    variable = replace(own, name="Sediment").with_persistence()
    record = replace(own, observed=1.01 * own.observed).with_persistence()
    assert abs(correlation(own, variable)) < 0.05
    assert abs(correlation(own, record)) < 0.05


def test_a_run_shares_its_random_numbers_with_its_scenarios_and_its_saved_copy(runs, tmp_path):
    run = runs[0]
    run.save(tmp_path / "run.nc")
    np.testing.assert_array_equal(raingate.load(tmp_path / "run.nc").prediction.draws(5), run.prediction.draws(5))
    assert correlation(run.prediction, run.predict(rain_scale=1.05)) > 0.98
    assert correlation(run.prediction, run.predict(run.record).since("1983-01-01")) > 0.999
