"""All yearly figures share one basis: water years, or the seasons of a seasonal record."""

import numpy as np
import pandas as pd
import pytest
from prediction.examples import prediction_of
from scipy import stats

import raingate
from raingate.likelihoods.transformed import Transformed
from raingate.risk import wording

COUNT = {"window": 1, "every_day": True, "threshold": 2.0, "fixed": 1}


def wintry(dates):
    """Each day is normal, and highest in mid-January."""
    centre = np.cos(2 * np.pi * (dates.day_of_year.to_numpy() - 15) / 365.25)
    observed = centre + np.random.default_rng(0).standard_normal(len(dates))
    return prediction_of(Transformed(centre, np.ones(len(dates))), observed=observed, index=dates), centre


def exact_count(dates):
    return stats.norm.sf(2.0 - wintry(dates)[1]).sum()


@pytest.mark.parametrize("seed", range(6))
def test_part_years_and_gaps_leave_the_yearly_loss_as_it_is(seed):
    rng = np.random.default_rng(seed)
    dates = pd.date_range("2001-01-01", periods=1500)[rng.integers(365) :][: rng.integers(400, 1100)]
    dates = dates[rng.random(len(dates)) > 0.1 * (seed % 2)]
    result = raingate.loss(wintry(dates)[0], series=2000, **COUNT)
    exact = exact_count(pd.date_range("2001", periods=365))
    assert result.expected_annual == pytest.approx(exact, rel=0.04 if seed % 2 else 0.01)
    assert result.annual.tail_mean(0.0) == pytest.approx(result.expected_annual, rel=0.01)
    assert result.events_per_year == pytest.approx(result.expected_annual)


@pytest.mark.parametrize("subject", ["catchment", "station", "chain"])
def test_the_expected_loss_is_the_mean_of_the_years_that_the_quantiles_describe(river_run, rain_run, subject):
    model = rain_run if subject == "station" else river_run
    rain = rain_run if subject == "chain" else None
    for start in ("1985-04-17", "1986-11-02"):
        result = raingate.loss(model, rain=rain, start=start, threshold="98%", rate=1, series=1000)
        assert result.annual.tail_mean(0.0) == pytest.approx(result.expected_annual, rel=0.01)


def test_a_winter_record_s_year_is_one_winter():
    dates = pd.date_range("2000-12-01", "2010-02-28")
    winters = dates[dates.month.isin([12, 1, 2])]
    prediction = wintry(winters)[0]
    result = raingate.loss(prediction, series=2000, **COUNT)
    assert result.years == 10 and result.basis.span == "1 December to 28 February"
    assert result.expected_annual == pytest.approx(exact_count(winters) / 10, rel=0.01)
    assert result.observed_annual == pytest.approx((prediction.observed > 2).sum() / 10)
    by_winter = pd.Series(prediction.observed > 2).groupby((winters + pd.Timedelta(days=40)).year).sum()
    assert result.observed.annual.tolist() == by_winter.tolist()
    assert "each season (1 December to 28 February)" in wording.headlines(result)[1]


def test_a_water_year_keeps_the_flood_season_together():
    prediction = wintry(pd.date_range("2001-01-01", "2020-12-31"))[0]
    assert raingate.loss(prediction, series=2, **COUNT).basis.span == "1 July to 30 June"
    assert raingate.loss(prediction, series=2, **COUNT, below=True).basis.span == "1 January to 31 December"


@pytest.mark.parametrize(("step", "days"), [("6h", 0.25), ("7D", 7), ("MS", 31)])
def test_other_time_steps(step, days):
    dates = pd.date_range("2001-03-01", "2007-02-28 23:00", freq=step)
    result = raingate.loss(wintry(dates)[0], series=4000, **COUNT | {"window": days, "statistic": "mean"})
    assert result.expected_annual == pytest.approx(exact_count(dates) / 6, rel=0.03)
    assert not result.basis.seasonal
