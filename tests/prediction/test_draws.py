from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from prediction.examples import correlated_scores, flow, normal, prediction_of, rain
from scipy import stats

from raingate.data.periods import FITTING, HELD_OUT
from raingate.errors import InputError
from raingate.numerics.threads import limit_threads
from raingate.prediction import diagnostics
from raingate.prediction.generator import SeriesGenerator
from raingate.prediction.persistence import Persistence

MEMORIES = ((0.5, 2.0), (0.3, 40.0))


def test_the_recursion_is_the_cholesky_factor_across_gaps():
    days, persistence = np.array([0.0, 1, 2, 5, 6, 200, 201, 203]), Persistence.known(*MEMORIES, (0.2, 7.0))
    state, rows = np.zeros((3, len(days))), []
    for shock, row in zip(np.eye(len(days)), persistence.recursion(days), strict=True):
        state *= row[:3, None]
        rows.append(state.sum(axis=0) + row[6] * shock)
        state += row[3:6, None] * shock
    np.testing.assert_allclose(
        rows, np.linalg.cholesky(persistence.correlation(np.abs(days[:, None] - days))), atol=1e-6
    )


def test_the_random_numbers_are_independent_normals():
    generator = SeriesGenerator(prediction_of(normal(20_000)))
    scores = generator.scores(np.arange(256), 3, 0).astype(float)
    edges = np.r_[-np.inf, np.linspace(-4.25, 4.25, 69), np.inf]
    assert stats.chisquare(np.histogram(scores, edges)[0], scores.size * np.diff(stats.norm.cdf(edges))).pvalue > 1e-3
    others = np.roll(scores, 1, 0), np.roll(scores, 2, 0), np.roll(scores, 1, 1), generator.scores(np.arange(256), 4, 0)
    for other in (*others, generator.scores(np.arange(256), 3, 1)):
        assert abs(np.mean(scores * other)) < 4 / scores.size**0.5
        assert abs(np.mean((scores**2 - 1) * (other**2 - 1))) < 8 / scores.size**0.5


@pytest.mark.parametrize(
    "member",
    [rain(300), flow(300), flow(300).components[1], flow(300, dof=5)],
    ids=["rain", "two experts", "one", "student"],
)
def test_a_draw_is_the_members_quantile_at_its_score(member):
    prediction = prediction_of(member, memories=MEMORIES)
    scores, draws = SeriesGenerator(prediction).scores(np.arange(64), 1, 0).T, prediction.draws(64, 1)
    exact = member.value(scores.astype(float))
    np.testing.assert_array_equal(
        draws[np.abs(scores - member.score(np.zeros(300))) > 1e-4] == 0,
        exact[np.abs(scores - member.score(np.zeros(300))) > 1e-4] == 0,
    )
    assert np.abs(member.score(draws) - scores)[exact > 0].mean() < 0.006
    assert draws.mean() == pytest.approx(exact.mean(), rel=2e-3)


def test_draws_have_the_stated_correlation_across_a_summer_gap():
    index = pd.DatetimeIndex(["2000-03-29", "2000-03-30", "2000-03-31", "2000-04-20", "2000-11-01"])
    prediction = prediction_of(normal(5), memories=MEMORIES, index=index)
    lags = np.abs(np.subtract.outer(index.day_of_year.to_numpy(), index.day_of_year.to_numpy()))
    expected = np.where(lags, prediction.persistence.correlation(lags), 1)
    np.testing.assert_allclose(np.cov(prediction.draws(40_000).T), expected, atol=0.025)


def test_a_series_keeps_one_member_and_members_keep_their_weights():
    draws = prediction_of(normal(50, 0), normal(50, 100), weights=np.array([0.8, 0.2])).draws(200) > 50
    assert (draws == draws[:, :1]).all()
    assert abs(draws[:, 0].sum() - 40) <= 2


def test_a_draw_depends_only_on_the_seed_and_its_number():
    prediction = prediction_of(rain(100), rain(100, 1), memories=MEMORIES)
    with limit_threads(1):
        many = prediction.draws(700, 5)
    with limit_threads(3):
        np.testing.assert_array_equal(prediction.draws(700, 5), many)
    np.testing.assert_array_equal(prediction.draws(3, 5), many[:3])
    assert not np.array_equal(prediction.draws(3, 6), many[:3])


@pytest.mark.parametrize("count", [-1, 10**9])
def test_an_absurd_number_of_draws_is_refused(count):
    with pytest.raises(InputError, match="Ask for 0 to 100,000 draws"):
        prediction_of(normal(5)).draws(count)


@pytest.mark.parametrize("member", [normal(30_000), rain(30_000)], ids=["plain", "half the days dry"])
def test_persistence_is_recovered_through_censoring_and_gaps(member):
    rng = np.random.default_rng(2)
    observed = member.value(correlated_scores(np.arange(30_000.0), MEMORIES, rng)[0])
    observed[rng.random(30_000) < 0.2] = np.nan
    prediction, lags = prediction_of(member, observed=observed).with_persistence(), np.array([1, 2, 5, 20, 100])
    np.testing.assert_allclose(
        prediction.persistence.correlation(lags), Persistence.known(*MEMORIES).correlation(lags), atol=0.04
    )
    table = diagnostics.autocorrelation(prediction)
    np.testing.assert_allclose(table["observed"], table["modelled"], atol=0.04)


def test_monthly_totals_cover_only_with_persistence():
    member = flow(12_000)
    observed = member.value(correlated_scores(np.arange(12_000.0), MEMORIES, np.random.default_rng(1))[0])
    independent = prediction_of(member, observed=observed)
    assert diagnostics.total_coverage(independent.with_persistence()) == pytest.approx(0.9, abs=0.045)
    assert diagnostics.total_coverage(independent) < 0.8


def test_held_out_rows_never_touch_persistence():
    observed = np.r_[np.random.default_rng(0).standard_normal(3000), np.full(3000, 2.0)]
    prediction = prediction_of(normal(6000), observed=observed, period=np.repeat(np.array([FITTING, HELD_OUT]), 3000))
    assert prediction.with_persistence().persistence.correlation(np.ones(1)) < 0.05
    assert (
        replace(prediction, period=np.full(6000, FITTING)).with_persistence().persistence.correlation(np.ones(1)) > 0.5
    )
