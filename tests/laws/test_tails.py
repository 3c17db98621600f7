"""A station's tails are possible, neither too thin nor too fat, and much the same under another seed."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import optimize, special, stats

import raingate
from raingate.data.record import Column, Record
from raingate.likelihoods.gamma import Gamma
from raingate.station.agreement import RestartError
from raingate.station.problem import Problem
from raingate.station.settings import StationSettings
from raingate.station.tail import Tail

YEAR = 365.25
SMALL = {"target": "rain", "hidden_units": 2, "test_from": "none"}


def daily(**columns):
    frame = pd.DataFrame(columns)
    frame.index = pd.date_range("1980-01-01", periods=len(frame), name="date")
    return Record(frame, {name: Column() for name in frame})


def even_sample(distribution, count, random):
    """Evenly spaced quantiles in a random order, so that a test does not hang on one sample's luck."""
    return random.permutation(distribution.ppf((np.arange(count) + 0.5) / count))


def return_level(prediction, years):
    """The value that is passed on one day in so many years."""
    rows = prediction.take(slice(None, None, 23))
    return optimize.brentq(lambda level: np.log(rows.exceedance(level).mean() * YEAR * years), 1, 1e5, rtol=1e-3)


AMOUNTS = {
    "exponential": stats.expon(scale=8),
    "stretched exponential": stats.weibull_min(0.7, scale=6),
    "Pareto 0.15": stats.genpareto(0.15, scale=6),
    "Pareto 0.35": stats.genpareto(0.35, scale=6),
}


@pytest.mark.parametrize("likelihood", ["stacked", "bernoulli-gamma"])
@pytest.mark.parametrize("amounts", AMOUNTS.values(), ids=AMOUNTS)
def test_the_tail_of_invented_rain_is_recovered(amounts, likelihood):
    random, days, wet = np.random.default_rng(0), 11_000, 0.4
    wet_days = int(wet * days)
    rain = random.permutation(np.r_[even_sample(amounts, wet_days, random), np.zeros(days - wet_days)]).round(1)
    prediction = raingate.fit(daily(rain=rain), likelihood=likelihood, restarts=3, **SMALL).prediction
    assert 0.7 < return_level(prediction, 100) / amounts.isf(1 / (100 * YEAR * wet)) < 1.3
    assert return_level(prediction, 10_000) < 2 * amounts.isf(1 / (10_000 * YEAR * wet))

    threshold = amounts.isf(0.01 / wet)
    excess = (prediction.draws(100) - threshold).clip(min=0).mean()
    assert excess == pytest.approx(wet * amounts.expect(lambda y: y - threshold, lb=threshold), rel=0.2)


@pytest.mark.parametrize("likelihood", ["lognormal", "bernoulli-mixture", "mixture"])
def test_a_positive_target_with_many_tiny_values_draws_nothing_absurd(likelihood):
    """Its logarithm has a wide spread, from which a log-normal alone would draw thousands of times the record."""
    amounts = stats.gamma(0.5, scale=20)
    values = even_sample(amounts, 3000, np.random.default_rng(1))
    prediction = raingate.fit(daily(rain=values), likelihood=likelihood, restarts=3, **SMALL).prediction
    assert 0.7 < return_level(prediction, 100) / amounts.isf(1 / (100 * YEAR)) < 2
    assert prediction.draws(100).max() < 5 * values.max()


def test_a_tail_is_scipys_generalised_pareto():
    tailed = Tail(0.3, 1.0).joined_to(Gamma(np.ones(1), np.full(1, 5.0)))
    exact, values = stats.genpareto(0.3, 5 * np.log(10), 5), np.geomspace(12, 1e6, 30)[:, None]
    np.testing.assert_allclose(special.ndtr(-tailed.score(values)), 0.1 * exact.sf(values), rtol=1e-5)
    np.testing.assert_allclose(tailed.log_density(values), np.log(0.1) + exact.logpdf(values), rtol=1e-6)


def test_the_shape_follows_plenty_of_data_but_not_a_few_values_or_a_false_one():
    def shape(amounts):
        return Tail.fit([(Gamma(np.ones(len(amounts)), np.ones(len(amounts))), amounts)], 1).shape

    def sample(true_shape, count):
        tailed = Tail(true_shape, 1.0).joined_to(Gamma(np.ones(1), np.ones(1)))
        return tailed.value(special.ndtri((np.arange(count) + 0.5) / count)[:, None])[:, 0]

    assert shape(sample(0.3, 100_000)) == pytest.approx(0.3, abs=0.02)
    assert shape(sample(0.4, 100)) < 0.15
    assert shape(np.r_[sample(0.1, 3000), 99_999]) < 0.2


def test_timbarras_rain_has_a_possible_hundred_year_day(shared_data):
    """The GEV of its annual maxima gives 212 mm, and its wettest day is 152 mm."""
    record = raingate.read(shared_data / "catchments" / "au_timbarra_204046.csv", daily=False)
    record = replace(record, frame=record.frame["1989":"2014"])
    prediction = raingate.fit(record, target="precip_mm", predictors=["none"]).prediction
    assert 0.7 < return_level(prediction, 100) / 212 < 1.6
    assert prediction.draws(100).max() < 1000


def gauged(share_of_next, share_of_previous, seed=0):
    """A gauge that catches shares of the neighbouring days' modelled rain, and the rest from its own day's."""
    random = np.random.default_rng(seed)
    modelled = random.gamma(0.7, 10, 2500) * (random.random(2500) < 0.4)
    caught = np.convolve(modelled, [share_of_next, 1 - share_of_next - share_of_previous, share_of_previous], "same")
    rain = (caught * random.gamma(8, 1 / 8, 2500)).round(1)
    return daily(rain=rain, model=modelled, noise=random.normal(size=2500))


def added(record, **options):
    features = Problem.of(record, StationSettings(target="rain", **options)).features
    return [feature.label for feature in features if feature.kind == "neighbour"]


@pytest.mark.parametrize("seed", range(3))
def test_a_straddled_day_is_found_and_nothing_else_is(seed):
    assert added(gauged(0.4, 0, seed)) == ["model (next day)"]
    assert added(gauged(0, 0.4, seed)) == ["model (previous day)"]
    assert added(gauged(0, 0, seed)) == []
    assert added(gauged(0.2, 0.2, seed)) == []
    assert added(gauged(0.4, 0, seed), straddle=False) == []
    assert added(gauged(0.4, 0, seed), target_lags=(1,)) == []


def test_held_out_rows_have_no_say_in_the_straddle():
    frame = pd.concat([gauged(0, 0).frame[:1000], gauged(0.5, 0).frame[1000:]])
    assert added(replace(gauged(0, 0), frame=frame), test_from=str(frame.index[1000].date())) == []


def test_a_straddled_gauges_three_day_totals_are_right_and_no_row_is_lost(tmp_path):
    record = gauged(0.4, 0)
    run = raingate.fit(record, likelihood="bernoulli-gamma", restarts=3, **SMALL | {"hidden_units": 6})
    run.save(tmp_path / "a.nc")
    prediction = raingate.load(tmp_path / "a.nc").prediction
    assert np.isfinite(prediction.mean()).all()
    np.testing.assert_array_equal(prediction.exceedance(80), run.prediction.exceedance(80))
    observed = record.frame["rain"].rolling(3).sum()
    simulated = pd.DataFrame(prediction.draws(50).T).rolling(3).sum().stack()
    assert simulated.quantile(0.99) == pytest.approx(observed.quantile(0.99), rel=0.1)


def test_the_stated_error_covers_what_other_seeds_give():
    random = np.random.default_rng(2)
    signal = random.normal(size=3000)
    rain = random.gamma(0.8, 6 * np.exp(signal / 2)) * (random.logistic(size=3000) < signal)
    record, figures, errors = daily(rain=rain.round(1), signal=signal), [], []
    for seed in range(6):
        run = raingate.fit(record, target="rain", seed=seed, hidden_units=4)
        rows = run.prediction.take(slice(500))
        chances = np.array([1 - member.cdf(np.full(len(rows), 40.0)).mean() for member in rows.members])
        figures.append(rows.weights @ chances)
        errors.append(rows.seed_error(chances, rows.weights))
        assert run.converged
    scatter = np.std(figures, ddof=1)
    assert scatter < 0.015 * np.mean(figures)
    assert scatter < np.mean(errors) < 0.04 * np.mean(figures)


def test_differences_between_folds_are_not_seed_error():
    error, weights = RestartError((10,), 5), np.full(10, 0.1)
    assert error(np.tile(np.arange(5.0), 2), weights) == 0
    assert error(np.repeat([0.0, 1.0], 5), weights) == pytest.approx(1.5 * np.sqrt(0.5 / 10))


def test_a_fit_whose_restarts_disagree_is_not_converged():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 10))).add_prefix("x")
    frame["y"] = np.sin(2 * frame["x0"]) + frame["x1"] / 2 + np.random.default_rng(1).normal(0, 0.5, 100)
    record = Record(frame, {name: Column() for name in frame})
    run = raingate.fit(record, target="y", likelihood="gaussian", restarts=2, calibrate=False)
    assert not run.converged
    assert "another seed" in run.verdict
