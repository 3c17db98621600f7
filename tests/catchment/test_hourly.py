"""A sub-daily catchment, from its file to its losses."""

import json

import numpy as np
import pandas as pd
import pytest
from catchment_tools import autoregressive, in_lanes
from scipy.stats import multivariate_normal

import raingate
from raingate.catchment.likelihood import Likelihood
from raingate.catchment.model import CatchmentModel
from raingate.catchment.predictors import antecedent_rain
from raingate.catchment.synthetic import weather
from raingate.experts.table import EXPERTS

ROWS = 8  # a day
TRUTH = {"x1": 200.0, "x2": -1.0, "x3": 40.0, "x4": 0.4}
OPTIONS = {"step": "3h", "experts": "gr4j", "warm_up": 180, "offset": 0.02}


@pytest.fixture(scope="module")
def table():
    """Depths in each row, as a logger gives them. Errors persist for about two days."""
    rng = np.random.default_rng(5)
    days = weather(3 * 365, rng)
    rain = (days["rain"].to_numpy()[:, None] * ROWS * rng.dirichlet(np.full(ROWS, 0.3), len(days))).ravel()
    pet = days["pet"].to_numpy().repeat(ROWS)
    flow = in_lanes(EXPERTS["gr4j"], list(TRUTH.values()), rain, pet, 1 / ROWS)[0, :, 0]
    noisy = ((flow + 0.02) ** 0.2 + 0.03 * autoregressive(len(flow), 0.6 ** (1 / ROWS), rng)) ** 5 - 0.02
    times = pd.date_range(days.index[0], periods=len(rain), freq="3h", name="date")
    return pd.DataFrame({"precip_mm": rain, "pet_mm": pet, "flow_mm": noisy.clip(0)}, times) / ROWS


@pytest.fixture(scope="module")
def run(table):
    return raingate.fit(table, **OPTIONS)


def test_known_parameters_come_back_in_days_and_mm_a_day(run, table):
    assert run.converged
    found = run.parameters()
    for name, truth in TRUTH.items():
        assert abs(found.loc[name, "mean"] - truth) < 3.5 * found.loc[name, "sd"], name
    assert found.loc["x4", "sd"] < 0.05
    assert 0.85 < run.test_scores["coverage90"] < 0.95
    assert (run.prediction.period == "warm-up").sum() == 180 * ROWS
    np.testing.assert_allclose(run.prediction.observed, table["flow_mm"] * ROWS)
    assert run.prediction.persistence.correlation(np.array([1.0]))[0] == pytest.approx(0.6, abs=0.1)


def test_daily_is_the_default_and_pet_is_spread(table):
    days = raingate.read(table)
    np.testing.assert_allclose(days.values("precip"), table["precip_mm"].resample("D").sum())
    daily_pet = table[["pet_mm"]].resample("D").sum()
    joined = raingate.read([table.drop(columns="pet_mm"), daily_pet], step="3h")
    np.testing.assert_allclose(joined.values("pet"), table["pet_mm"] * ROWS)
    with pytest.raises(raingate.InputError, match="cannot be made"):
        raingate.read(table, step="1h")


def test_phi_is_the_correlation_over_a_day(table):
    record = raingate.read(table[: 200 * ROWS] + 1, step="3h")
    options = {"likelihood": "gaussian", "autocorrelation": "ar1", "warm_up": 10, "test_from": "none"}
    model = CatchmentModel(record, raingate.CatchmentSettings(experts="gr4j", **options))
    flow = in_lanes(EXPERTS["gr4j"], list(TRUTH.values()), model.forcing.precip, model.forcing.pet, 1 / ROWS)[0, :, 0]
    errors = (model.forcing.flow - flow)[10 * ROWS :]
    days = np.arange(len(errors)) / ROWS
    expected = multivariate_normal.logpdf(errors, cov=4 * 0.5 ** np.abs(days - days[:, None]))
    assert Likelihood(model)(np.array([[*TRUTH.values(), 2.0, 0.5]]))[0] == pytest.approx(expected, rel=1e-9)


def test_the_gate_remembers_rain_for_as_many_days():
    rain = weather(100, np.random.default_rng(0))["rain"].to_numpy()
    by_hour = antecedent_rain("rain15", rain.repeat(24), 1 / 24)
    np.testing.assert_allclose(by_hour[23::24], antecedent_rain("rain15", rain))


def test_its_own_weather_changes_nothing_and_daily_weather_is_refused(run, table):
    last_weeks = table[-30 * ROWS - 3 :]
    np.testing.assert_allclose(run.predict(last_weeks).mean(), run.prediction.mean()[-len(last_weeks) :])
    np.testing.assert_allclose(run.predict(last_weeks[["precip_mm"]]).mean(), run.predict(last_weeks).mean())
    with pytest.raises(raingate.InputError, match="step='3h'"):
        run.predict(raingate.read(table))


def test_the_command_line_charges_the_peak_of_each_flood(run, table, cli, tmp_path):
    run.save(tmp_path / "run.nc")
    flow = table["flow_mm"][180 * ROWS :] * ROWS
    threshold = flow.quantile(0.99)
    arguments = "--window", "3h", "--statistic", "mean", "--threshold", threshold, "--rate", 1, "--series", 200
    found = json.loads(cli("loss", tmp_path / "run.nc", *arguments, "--json").stdout)
    above = flow > threshold
    peaks = flow[above].groupby((~above).cumsum()[above]).max()
    by_hand = (peaks - threshold).sum()
    assessment = raingate.loss(run, window="3h", statistic="mean", threshold=threshold, rate=1, series=200)
    assert assessment.observed.total == pytest.approx(by_hand, rel=1e-5)
    assert assessment.hazard == "3-hour flow"
    assert found["expected_annual"] == assessment.expected_annual


def test_a_mixture_with_every_extra_runs(table):
    options = {"gate": "rain3,storage-change,season", "rain_error": "0.2", "budget": 1000}
    fit = raingate.start(table[: 500 * ROWS], **OPTIONS | options | {"experts": "awbm1,topmodel"})
    fit.stop()
    fit.wait()
    breakdown = fit.snapshot().ensemble(4).breakdown()
    np.testing.assert_allclose(breakdown.gate.sum(axis=0), np.ones(500 * ROWS))
