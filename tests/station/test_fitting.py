"""Whole fits: skill where the truth is known, and what the handle promises."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import raingate
from raingate.numerics.threads import limit_threads
from raingate.station import explain
from raingate.station.settings import StationSettings
from raingate.station.stack import stack
from raingate.station.synthetic import synthetic_station, true_distribution
from raingate.workflows.fitting import Fit


def finish(fit):
    while fit.advance():
        pass
    return fit.wait()


def densities(run):
    return run.prediction.log_density()


def test_synthetic_has_the_papers_scores():
    x, y = synthetic_station(200_000).frame.to_numpy().T
    assert -true_distribution(x).log_density(y).mean() == pytest.approx(0.342, abs=0.005)
    assert -stats.norm(y.mean(), y.std()).logpdf(y).mean() == pytest.approx(1.139, abs=0.005)


def test_synthetic_is_learned_and_the_mean_only_model_is_worse():
    record = synthetic_station(5256)
    best = -true_distribution(record.frame["x"].to_numpy()).log_density(record.frame["y"].to_numpy())[256:].mean()
    stacked, plain = (raingate.fit(record, target="y", test_from=257, likelihood=n) for n in (None, "sum-of-squares"))
    assert stacked.converged
    assert stacked.test_scores["nlpd"] < best + 0.09 < plain.test_scores["nlpd"] - 0.2
    assert max(stacked.model.used, key=lambda committee: committee.share).form.name == "gaussian"


def test_out_of_fold_rows_restore_coverage_on_a_small_sample(table):
    def coverage(seed, **options):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(random.normal(size=(1100, 10))).add_prefix("x")
        frame["y"] = np.sin(2 * frame["x0"]) + frame["x1"] / 2 + random.normal(0, 0.5, len(frame))
        options |= {"target": "y", "likelihood": "gaussian", "test_from": 100, "restarts": 10}
        return raingate.fit(table(frame), **options).test_scores["coverage90"]

    assert np.mean([coverage(seed, uncertainty="none") for seed in range(3)]) < 0.8
    assert 0.86 < np.mean([coverage(seed) for seed in range(3)]) < 0.95


def test_two_branches_choose_the_mixture_and_the_gate_finds_them(table):
    random = np.random.default_rng(0)
    x = random.uniform(-2, 2, 1500)
    y = np.where(random.logistic(size=1500) < 1.5 * x, 2.0, -2.0) + random.normal(0, 0.3, 1500)
    run = raingate.fit(table(pd.DataFrame({"x": x, "y": y})), target="y", restarts=6, hidden_units=4)
    assert run.figures()["likelihoods"]["mixture"]["share"] > 0.8
    np.testing.assert_allclose(run.model.gate(x[:, None])[1][1], stats.logistic.cdf(1.5 * x), atol=0.1)


def test_the_warp_learns_skew(table):
    random = np.random.default_rng(0)
    x = random.normal(size=3000)
    record = table(pd.DataFrame({"x": x, "y": x + stats.skewnorm(6).rvs(3000, random_state=random)}))
    warped, normal = (raingate.fit(record, target="y", likelihood=n, restarts=4) for n in ("warped", "gaussian"))
    assert warped.test_scores["nlpd"] < normal.test_scores["nlpd"] - 0.04


def test_stacking_recovers_the_shares_of_a_mixture():
    random = np.random.default_rng(0)
    values = random.normal(size=20_000) + 3 * (random.random(20_000) < 0.3)
    shares = stack(np.array([-stats.norm(mean).logpdf(values) for mean in (0, 3, 9)]))
    np.testing.assert_allclose(shares, [0.7, 0.3, 0], atol=0.01)


def test_rain_is_calibrated_and_explained(rain_run):
    assert 0.86 < rain_run.test_scores["coverage90"] < 0.94
    assert stats.kstest(rain_run.prediction.during("held-out").pit(), "uniform").pvalue > 0.01
    importance = explain.survival(rain_run)["importance"]
    assert list(importance.index) == ["humidity", "time of year", "noise"]
    assert importance["noise"] < 0.02
    assert explain.response(rain_run, "humidity")["mean"].is_monotonic_increasing
    assert 150 < explain.response(rain_run, "time of year")["mean"].idxmin() < 215
    density, zero = explain.density(rain_run.prediction, 10)
    assert zero + np.trapezoid(density, density.index) == pytest.approx(1, abs=0.04)


def test_predictors_of_pure_noise_are_pruned(table, weather):
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(len(weather), 8)), weather.index).add_prefix("noise")
    run = raingate.fit(table(weather.join(noise)), target="rain", likelihood="bernoulli-gamma")
    survivors = explain.survivors(run.model)
    assert survivors[["humidity", "time of year"]].min() > 0.99
    assert (survivors.filter(like="noise") == 0).sum() >= 5


def test_mcmc_matches_the_exact_posterior_of_a_straight_line(table):
    random = np.random.default_rng(0)
    x = random.normal(size=400)
    frame = pd.DataFrame({"x": x, "y": 2 * x + random.normal(size=400)})
    run = raingate.fit(table(frame), target="y", likelihood="sum-of-squares", uncertainty="mcmc", test_from="none")
    middle = run.traces["sum-of-squares"][..., 2]
    assert run.converged
    assert run.rhat_max < 1.05
    assert middle.std() == pytest.approx(1 / np.sqrt(400), rel=0.35)


def test_held_out_rows_change_nothing(quick, weather):
    changed = weather.copy()
    changed[1400:] = changed[1400:] * 7.77 + 1
    options = {"test_from": weather.index[1400], "likelihood": None, "calibrate": True, "rolling": [3]}
    first, second = (densities(quick(frame, **options))[:1400] for frame in (weather, changed))
    np.testing.assert_array_equal(first, second)


def test_units_change_nothing(quick, weather):
    first = quick(weather, restarts=4)
    second = quick(weather.assign(rain=weather["rain"] / 1024, humidity=weather["humidity"] * 1e6 + 1e9), restarts=4)
    assert 1024 * second.test_scores["crps"] == pytest.approx(first.test_scores["crps"], rel=0.005)


def test_the_seed_decides_the_result_at_any_thread_count(quick, weather):
    with limit_threads(1):
        alone = densities(quick(weather, restarts=6))
    with limit_threads(3):
        np.testing.assert_array_equal(densities(quick(weather, restarts=6)), alone)
    assert not np.array_equal(densities(quick(weather, restarts=6, seed=1)), alone)


@pytest.mark.parametrize(("phase", "options"), [("Training", {}), ("Sampling", {"uncertainty": "mcmc"})])
def test_a_restored_fit_ends_exactly_as_the_original(table, weather, tmp_path, phase, options):
    settings = StationSettings(target="rain", restarts=2, hidden_units=1, **options)
    fit = Fit(table(weather[:300].assign(same=1.0)), settings, tmp_path / "checkpoint")
    while not (fit.snapshot().phase == phase and fit.snapshot().progress > 0.1):
        assert fit.advance()
    fit.save_checkpoint()
    restored, original = finish(Fit.restore(tmp_path / "checkpoint")), finish(fit)
    np.testing.assert_array_equal(densities(restored), densities(original))
    original.save(tmp_path / "run.nc")
    np.testing.assert_equal(raingate.load(tmp_path / "run.nc").summary(), original.summary())
    assert restored.notes == original.notes != ()


def test_a_stopped_fit_keeps_a_run_and_can_go_on(table, weather):
    fit = Fit(table(weather), StationSettings(target="rain", likelihood="gaussian", restarts=4))
    while fit.snapshot().model is None:
        fit.advance()
    fit.stop()
    stopped = finish(fit)
    assert not stopped.converged
    assert np.isfinite(stopped.test_scores["crps"])
    fit.extend()
    finished = finish(fit)
    fit.extend()
    assert finished.converged
    assert len(finish(fit).histories["gaussian"]) > len(finished.histories["gaussian"])


def test_runs_are_stacked_on_rows_that_their_networks_had_not_seen(rain_run):
    unseen, (committee,) = rain_run.stacking_density(), rain_run.model.committees
    assert -unseen.mean() == pytest.approx(committee.out_of_fold, abs=0.005)
    assert unseen.mean() < rain_run.prediction.during("fitting").log_density().mean()
