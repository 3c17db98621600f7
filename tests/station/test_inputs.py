"""Tables as users bring them."""

import numpy as np
import pandas as pd
import pytest

import raingate
from raingate import InputError
from raingate.station.features import Feature, evaluate


def labels(run):
    return [feature.label for feature in run.model.features]


def test_lags_and_means_go_by_time_and_stop_at_gaps(table):
    index = pd.to_datetime([f"2000-01-{day:02}" for day in (1, 2, 3, 4, 10, 11, 12)])
    features = [Feature("x", "lag", 1), Feature("x", "mean", 3)]
    found = evaluate(features, table(pd.DataFrame({"x": [1, 2, 3, 7, 10, 20, 30]}, index)))
    nan = np.nan
    np.testing.assert_allclose(found.T, [[nan, 1, 2, 3, nan, 10, 20], [nan, nan, 2, 4, nan, nan, 20]])


@pytest.mark.parametrize(
    ("index", "cycles"),
    [
        (pd.date_range("2000", periods=1826), {"time of year"}),
        (pd.date_range("2000", periods=1826, freq="h"), {"time of day"}),
        (pd.date_range("2000", periods=1826, freq="MS"), {"time of year"}),
        (
            pd.DatetimeIndex([day for day in pd.date_range("1990", "2012") if day.month in (12, 1, 2)][:1826]),
            {"time of year"},
        ),
        (pd.RangeIndex(1826), set()),
    ],
    ids=["daily", "hourly", "monthly", "winters", "undated"],
)
def test_every_kind_of_table_fits_and_its_stored_settings_repeat_it(quick, weather, index, cycles):
    run = quick(weather.set_axis(index), lags=[1], rolling=[3], target_lags=[1])
    assert {feature.source for feature in run.model.features if feature.is_cycle} == cycles
    assert {"humidity (lag 1)", "noise (mean of 3)", "rain (lag 1)"} < set(labels(run))
    assert run.test_scores["nlpd"] < run.baseline_scores["Empirical quantiles"]["nlpd"]
    assert raingate.fit(run.record, run.settings).test_scores == run.test_scores


def test_rows_with_a_missing_predictor_are_counted_and_left_blank(quick, weather):
    frame = weather.copy()
    frame.iloc[[5, 6, 1800], 1] = np.nan, np.inf, np.nan
    run = quick(frame)
    assert run.summary()["rows_missing_predictors"] == 3
    assert "3 of 1,826 rows lack a predictor" in run.notes[0]
    assert np.flatnonzero(run.prediction.to_frame(draws=1)["q50"].isna()).tolist() == [5, 6, 1800]


def test_useless_columns_are_left_out_and_named(quick, weather):
    patchy = weather["noise"].where(weather["noise"] > 0)
    run = quick(weather.assign(station=7, inches=weather["rain"] / 25.4, root=weather["rain"] ** 0.5, patchy=patchy))
    assert labels(run)[:3] == ["humidity", "noise", "time of year (sine)"]
    causes = {"station": "constant", "inches": "duplicates", "root": "duplicates", "patchy": "missing"}
    for note, (name, cause) in zip(run.notes, causes.items(), strict=True):
        assert note.startswith(name)
        assert cause in note


def test_a_lead_is_the_next_step_unless_that_is_the_target(quick, weather):
    run = quick(weather.assign(yesterday=weather["rain"].shift()), lags=[-1])
    np.testing.assert_array_equal(run.table[:, labels(run).index("noise (lead 1)")], weather["noise"].shift(-1))
    assert run.notes[0] == "yesterday (lead 1) was left out: it duplicates the target."


def test_a_column_of_text_is_left_out_and_named(cli, weather, tmp_path):
    weather.assign(observer=np.resize(["Ann", "Bo"], len(weather))).to_csv(tmp_path / "in.csv")
    flags = "--target", "RAIN", "--likelihood", "gaussian", "--restarts", 2, "--out", tmp_path / "run.nc"
    done = cli("fit", tmp_path / "in.csv", *flags)
    assert done.returncode == 0
    assert "observer" in done.stderr
    assert cli("fit", tmp_path / "in.csv", *flags, "--predictors", "observer").returncode == 2


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({}, {"likelihood": "lognormal"}, "rain is zero on .* 'bernoulli-gamma'"),
        ({}, {"target": "noise"}, "noise is below zero"),
        ({}, {"target": "snow"}, "no column of numbers called 'snow'"),
        ({}, {"likelihood": "boxcox"}, "no station likelihood called"),
        ({}, {"predictors": "rain,noise"}, "duplicates the target"),
        ({}, {"predictors": "none", "season": False}, "nothing to predict rain from"),
        ({}, {"test_from": "2000-01-10"}, "9 usable rows"),
        ({}, {"lags": [5000]}, "0 usable rows"),
        ({}, {"lags": [0]}, "lags takes"),
        ({}, {"hidden_units": 10**6}, "hidden_units must be"),
        ({}, {"hidden_units": 128, "lags": range(1, 13), "uncertainty": "mcmc"}, "MCMC takes up to"),
        ({}, {"resolution": 1e9}, "wider than the whole range"),
        ({"rain": 3.0}, {}, "always 3"),
        ({"rain": np.nan}, {}, "0 usable rows"),
        ({"rain": lambda frame: frame["rain"] > 0}, {}, "not categories"),
    ],
)
def test_bad_input_is_named(quick, weather, change, options, message):
    with pytest.raises(InputError, match=message):
        quick(weather.assign(**change), **options)


def test_a_first_zero_in_the_held_out_rows_is_not_impossible(quick, weather):
    frame = weather[weather["rain"] > 0].copy()
    frame.iloc[-2:, 0] = 0.0, -0.004
    run = quick(frame, likelihood=None)
    assert np.isfinite(run.test_scores["nlpd"])
    assert "scored as zero" in run.notes[0]
    assert run.prediction.quantiles([1e-6]).min() >= 0


def test_one_wild_value_does_not_widen_every_band(table, weather):
    frame = weather[:600].assign(y=weather["humidity"] / 10 + weather["noise"]).drop(columns=["rain", "noise"])
    frame.iloc[7, -1] = 9999
    low, high = raingate.fit(table(frame), target="y", restarts=6).prediction.quantiles([0.25, 0.75])
    assert np.median(high - low) == pytest.approx(1.35, rel=0.2)


def test_rare_rain_has_a_sane_mean(table, weather):
    frame = weather[:900].assign(rain=(weather["rain"] - 14).clip(lower=0))
    mean = raingate.fit(table(frame), target="rain", likelihood="bernoulli-mixture", restarts=6).prediction.mean()
    assert mean.mean() == pytest.approx(frame["rain"].mean(), rel=0.7)


def test_new_predictors_give_the_same_predictions_in_any_order_and_case(rain_run, table, weather):
    record = table(weather[["noise", "humidity"]].rename(columns=str.upper)[100:200])
    np.testing.assert_allclose(rain_run.predict(record).mean(), rain_run.prediction.mean()[100:200])
    assert rain_run.novelty(record).share_outside == 0
    with pytest.raises(InputError, match="'humidity'"):
        rain_run.predict(table(weather[["noise"]]))


def test_a_historical_run_removes_a_models_bias_and_keeps_its_change(rain_run, table, weather):
    fitted = weather[rain_run.periods == "fitting"]
    historical = table(fitted * 0.5 + 200)
    future = table(fitted.assign(humidity=fitted["humidity"] + 3) * 0.5 + 200)
    expected = rain_run.predict(table(fitted.assign(humidity=fitted["humidity"] + 3))).mean()
    np.testing.assert_allclose(rain_run.predict(future, historical=historical).mean(), expected, rtol=1e-4)
    novelty = rain_run.novelty(future)
    assert novelty.share_outside == 1
    beyond = (future.frame["humidity"].max() - fitted["humidity"].max()) / fitted["humidity"].std()
    assert novelty.by_predictor.loc["humidity", "furthest"] == pytest.approx(beyond, rel=1e-3)
    assert np.isfinite(rain_run.predict(future).to_frame()[["mean", "q95"]]).all(axis=None)


@pytest.mark.parametrize("month_lengths", [[30] * 12, [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]])
def test_model_calendars_lose_no_rows_to_lags(quick, weather, tmp_path, month_lengths):
    months = list(enumerate(month_lengths, 1))
    dates = [
        f"{year}-{month:02}-{day + 1:02}" for year in range(2052, 2057) for month, days in months for day in range(days)
    ]
    weather.drop(columns="rain")[: len(dates)].set_axis(pd.Index(dates, name="date")).to_csv(tmp_path / "model.csv")
    mean = quick(weather, lags=[1]).predict(raingate.read(tmp_path / "model.csv")).mean()
    assert len(mean) == len(dates)
    assert np.flatnonzero(np.isnan(mean)).tolist() == [0]
