"""Unchanged weather gives no change, and a change is stated only against a like-for-like baseline."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from catchment_tools import catchment, record_of

import raingate
from raingate import InputError, Scenario
from raingate.data.pet import oudin
from raingate.prediction.change import mean_change

LOSS = {"threshold": "97%", "fixed": 1, "rate": 0.1, "series": 100}
QUICK = {"experts": "gr4j", "autocorrelation": "none", "budget": 1000, "priors": {"x2": -1, "x4": 2.3}}


def with_temperature(seed=0):
    frame = catchment(years=5, seed=seed).frame
    season = np.cos(2 * np.pi * frame.index.day_of_year / 365.25)
    frame["temp"] = 6 - 10 * season + np.random.default_rng(seed).normal(0, 3, len(frame))
    frame["pet"] *= np.random.default_rng(seed).uniform(0.5, 1.5, len(frame))
    return frame


@pytest.fixture(scope="module")
def snowy():
    """Its PET is in its file, and is nothing like Oudin's."""
    return raingate.fit(replace(record_of(with_temperature()), latitude=45.0), snow=True, **QUICK)


@pytest.fixture(scope="module")
def computed():
    return raingate.fit(replace(record_of(with_temperature().drop(columns="pet")), latitude=45.0), snow=False, **QUICK)


@pytest.fixture(scope="module")
def gated():
    options = QUICK | {"experts": "gr4j,gr4j", "gate": "temp,rain", "snow": False}
    return raingate.fit(record_of(with_temperature()), **options)


def part(record, columns=None, rows=slice(None), years_later=0):
    frame = record.frame[columns or list(record.frame)].iloc[rows]
    frame = frame.set_axis(frame.index + pd.Timedelta(days=1461 * years_later // 4))
    return replace(record, frame=frame, columns={name: record.columns[name] for name in frame})


def stretches(run, seed):
    rng = np.random.default_rng(seed)
    starts = rng.integers(400, len(run.record.frame) - 400, 3)
    return [slice(None), *(slice(start, start + days) for start, days in zip(starts, (7, 90, 400), strict=True))]


@pytest.mark.parametrize("name", ["snowy", "computed", "gated"])
@pytest.mark.parametrize("columns", [None, ["rain"], ["rain", "temp"]])
def test_a_catchment_s_own_weather_gives_its_own_prediction(request, name, columns):
    run = request.getfixturevalue(name)
    for rows in stretches(run, len(name)):
        outlook = Scenario(part(run.record, columns, rows)).outlook(run)
        np.testing.assert_allclose(outlook.prediction.mean(), run.prediction.mean()[rows], rtol=1e-9)
        assert (outlook.change.size, outlook.change.low, outlook.change.high) == pytest.approx((0, 0, 0), abs=1e-9)
        assert str(outlook).endswith("changes by 0%.")
        assert mean_change(outlook.prediction, run.prediction).size == pytest.approx(0, abs=1e-9)


def test_a_station_s_own_predictors_give_no_change(rain_run):
    for rows in stretches(rain_run, 0):
        assert Scenario(part(rain_run.record, rows=rows)).outlook(rain_run).change.size == 0


@pytest.mark.parametrize("subject", ["catchment", "station", "chain"])
@pytest.mark.parametrize("weather", ["own", "stretch", "historical", "later", "scaled by one"])
def test_unchanged_weather_avoids_no_loss(snowy, river_run, rain_run, subject, weather):
    model, rain = {"catchment": (snowy, None), "station": (rain_run, None), "chain": (river_run, rain_run)}[subject]
    record = (rain or model).record
    inputs = ["rain", "temp"] if subject == "catchment" else [name for name in record.frame if name != "precip"]
    past = part(record, inputs)
    biased = replace(past, frame=past.frame * 1.2)
    scenario = {
        "own": Scenario(past),
        "stretch": Scenario(part(past, rows=slice(500, 1500))),
        "historical": Scenario(biased, biased),
        "later": Scenario(part(biased, years_later=60), biased),
        "scaled by one": Scenario(rain_scale=1),
    }[weather]
    baseline, table = raingate.compare_options(model, {"Same": scenario}, rain=rain, **LOSS)
    assert table.loc["Same", "expected_annual"] > 0
    assert table.loc["Same", "benefit"] == pytest.approx(0, abs=1e-5 * baseline.expected_annual)
    if weather == "own":
        assert table.loc["Same", "expected_annual"] == pytest.approx(baseline.expected_annual)


def test_a_wetter_future_adds_loss(rain_run):
    past = part(rain_run.record, [name for name in rain_run.record.frame if name != "precip"])
    future = part(past, years_later=60)
    future.frame[[name for name in future.frame if "prec" in name]] *= 1.03
    _, table = raingate.compare_options(rain_run, {"Wetter": Scenario(future, past)}, **LOSS | {"series": 500})
    assert table.loc["Wetter", "benefit"] < 0 < Scenario(future, past).outlook(rain_run).change.size


def test_other_years_with_no_historical_run_have_no_baseline(snowy):
    later = part(snowy.record, ["rain", "temp"], years_later=40)
    days_after = len(snowy.record.frame)
    week = replace(later, frame=later.frame[:7].set_axis(snowy.record.frame.index[:7] + pd.Timedelta(days=days_after)))
    for record in (later, week):
        outlook = Scenario(record).outlook(snowy)
        assert outlook.change is None and "No change is stated" in str(outlook)
    _, table = raingate.compare_options(snowy, {"Later": Scenario(later)}, **LOSS)
    assert table.loc["Later", "expected_annual"] > 0 and np.isnan(table.loc["Later", "benefit"])


def test_a_historical_run_of_other_length_is_weighted_to_the_same_seasons(snowy):
    year = snowy.record.frame[["rain", "temp"]][:365].to_numpy()

    def repeating(first, days):
        dates = pd.date_range(first, periods=days)
        frame = pd.DataFrame(year[np.minimum(dates.day_of_year, 365) - 1], dates, ["rain", "temp"])
        return record_of(frame)

    change = Scenario(repeating("2061-01-01", 1900), repeating("1961-01-01", 2100)).outlook(snowy).change
    assert change.size == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize("name", ["snowy", "computed", "gated"])
def test_an_adjustment_equals_the_same_change_made_in_a_file(request, name):
    run = request.getfixturevalue(name)
    changed = part(run.record, ["rain", "temp"])
    changed = replace(changed, frame=changed.frame * [0.9, 1] + [0, 2])
    by_name = run.predict(rain_scale=0.9, temp_shift=2).mean()
    np.testing.assert_allclose(by_name, run.predict(changed).mean(), rtol=1e-7)
    assert np.isnan(run.predict(temp_shift=2).observed).all()


def test_warming_gives_oudin_s_pet_and_an_earlier_melt(snowy, computed):
    warmer = with_temperature().drop(columns="flow").assign(temp=lambda frame: frame["temp"] + 3)
    warmer["pet"] = oudin(warmer.index, warmer["temp"].to_numpy(), 45.0)
    expected = computed.predict(record_of(warmer.drop(columns="temp"))).mean()
    np.testing.assert_allclose(computed.predict(temp_shift=3).mean(), expected, rtol=1e-7)
    now, then = snowy.prediction.mean(), snowy.predict(temp_shift=3).mean()
    winter = np.isin(snowy.prediction.index.month, [12, 1, 2])
    assert then.sum() < now.sum() and then[winter].sum() / then.sum() > now[winter].sum() / now.sum()


def test_what_cannot_be_adjusted_is_refused(river_run, rain_run):
    for run, change, message in [
        (river_run, {"temp_shift": 2}, "without a temperature"),
        (rain_run, {"temp_shift": 2}, "Only a catchment"),
        (river_run, {"temp_shift": float("nan")}, "up to 20"),
        (river_run, {"historical": river_run.record}, "give that file too"),
        (river_run, {"wind": 2}, "no wind"),
    ]:
        with pytest.raises(InputError, match=message):
            run.predict(**change)


@pytest.mark.parametrize("columns", [["rain"], ["rain", "temp"], ["rain", "pet"]])
@pytest.mark.parametrize("years_later", [0, 60])
def test_a_historical_run_with_other_columns_is_still_like_for_like(snowy, columns, years_later):
    run = snowy if "temp" in columns else raingate.fit(snowy.record, snow=False, **QUICK)
    fewer = part(run.record, columns, years_later=years_later)
    for scenario in (Scenario(fewer, run.record), Scenario(run.record, fewer)):
        assert scenario.outlook(run).change.size == pytest.approx(0, abs=1e-3)


def test_a_station_s_own_predictors_as_their_historical_run_change_nothing(rain_run):
    standardised = rain_run.predict(Scenario(rain_run.record, rain_run.record))
    np.testing.assert_allclose(standardised.mean(), rain_run.prediction.mean(), rtol=0.01, atol=0.01)
