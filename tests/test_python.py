"""Python as users write it: frames in, frames out, ArviZ, the sampler alone, and types."""

import re
import subprocess
import sys
from dataclasses import fields
from pathlib import Path

import arviz as az
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from catchment_tools import catchment, write_csv
from scipy import stats

import raingate
from raingate.data.keywords import ReadKeywords
from raingate.data.options import ReadOptions
from raingate.risk.keywords import LossKeywords
from raingate.risk.settings import LossSettings
from raingate.workflows.keywords import CatchmentKeywords, StationKeywords


@pytest.fixture
def path(tmp_path):
    return write_csv(catchment(years=2), tmp_path / "river.csv")


def dated(path):
    return pd.read_csv(path, index_col="date", parse_dates=True)


def with_attributes(path):
    dataset = dated(path).rename(columns=lambda name: name.removesuffix("_mm")).to_xarray()
    for variable in dataset.values():
        variable.attrs["units"] = "mm/day"
    return dataset


SHAPES = {
    "dates as text": pd.read_csv,
    "dates as the index": dated,
    "an unnamed index": lambda path: dated(path).rename_axis(None),
    "periods": lambda path: dated(path).to_period("D"),
    "a time zone": lambda path: dated(path).tz_localize("Australia/Sydney"),
    "shuffled": lambda path: pd.read_csv(path).sample(frac=1, random_state=0),
    "nullable types": lambda path: pd.read_csv(path).convert_dtypes(),
    "series": lambda path: [column for _, column in dated(path).items()],
    "a dataset": with_attributes,
    "one gauge of a dataset": lambda path: with_attributes(path).expand_dims(gauge=["a"]),
    "a record's frame": lambda path: raingate.read(path).to_frame(),
    "a record's dataset": lambda path: raingate.read(path).to_xarray(),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_data_in_memory_read_as_their_file_does(path, shape):
    found, expected = raingate.read(SHAPES[shape](path)), raingate.read(path)
    assert found.frame.index.equals(expected.frame.index)
    for role in ("precip", "pet", "flow"):
        np.testing.assert_array_equal(found.values(role), expected.values(role))


def test_a_frame_meets_the_same_questions_in_pythons_words(path, cli):
    frame = dated(path).rename(columns={"flow_mm": "flow"})
    before = frame.copy()
    with pytest.raises(raingate.Question, match=r"`units=\{'flow': ...\}`"):
        raingate.fit(frame)
    with pytest.raises(raingate.Question, match="`area`"):
        raingate.fit(frame, units={"flow": "m3/s"})
    record = raingate.read(frame, units={"flow": "m3/s"}, area=43.2)
    np.testing.assert_allclose(record.values("flow"), 2 * frame["flow"])
    pd.testing.assert_frame_equal(frame, before)
    frame.to_csv(path)
    assert "--unit flow=UNIT" in cli("inspect", path).stderr


def test_a_record_s_frame_survives_a_csv_file(path):
    record = raingate.read(dated(path).rename(columns={"flow_mm": "flow_m3s"}), area=43.2)
    record.to_frame().to_csv(path)
    np.testing.assert_allclose(raingate.read(path, area=43.2).values("flow"), record.values("flow"))


def test_predict_reads_frames_with_their_options(river_run):
    weather = river_run.record.to_frame().drop(columns="flow")
    gappy = weather.assign(precip=weather["precip"].mask(weather["precip"] == 0))
    expected = river_run.predict(weather, historical=weather).mean()
    np.testing.assert_array_equal(river_run.predict(gappy, historical=weather, fill="zero").mean(), expected)
    with pytest.raises(raingate.InputError, match="must be a record"):
        raingate.Scenario(weather)


@pytest.mark.parametrize("data", [42, None, np.zeros((3, 3)), {"rain": [1, 2]}, pd.DataFrame(), xr.Dataset()])
def test_other_things_are_refused(data):
    with pytest.raises(raingate.InputError):
        raingate.fit(data)


def test_results_are_tables_and_print_briefly(river_run):
    losses = raingate.loss(river_run, series=200)
    outlook = raingate.Scenario(rain_scale=1.1).outlook(river_run)
    for result in (river_run.record, river_run, river_run.prediction, losses, outlook):
        assert len(repr(result).splitlines()) <= 6
        table, dataset = result.to_frame(), result.to_xarray()
        for name, unit in table.attrs["units"].items():
            np.testing.assert_array_equal(dataset[name], table[name])
            assert dataset[name].units == unit


@pytest.mark.filterwarnings("ignore")
def test_arviz_gets_the_likelihood_that_was_sampled(river_run):
    data = river_run.to_arviz(draws=200)
    kept = data.posterior["x1"].to_numpy().ravel()
    stored = dict(zip(river_run.posterior["x1"], river_run.log_likelihood.ravel(), strict=True))
    np.testing.assert_allclose(data.log_likelihood["flow"].sum("date").to_numpy().ravel(), [stored[x1] for x1 in kept])
    assert data.posterior_predictive.flow.mean().item() == pytest.approx(data.observed_data.flow.mean().item(), rel=0.1)
    assert az.loo(data) is not None


def test_the_sampler_alone_matches_a_closed_form():
    observed = np.random.default_rng(0).normal(3, 1, 30)

    def log_likelihood(points):
        total = stats.norm.logpdf(observed, points[:, :1]).sum(axis=1)
        return np.where(points[:, 1] > 0.25, np.nan, total)  # three quarters of the prior are impossible

    found = raingate.sample(log_likelihood, {"m": "normal(0, 10)", "cut": "uniform(0, 1)"})
    precision = 30 + 1 / 100
    evidence = stats.multivariate_normal.logpdf(observed, cov=np.eye(30) + 100) + np.log(0.25)
    assert found.converged
    assert found.posterior["m"].mean() == pytest.approx(observed.sum() / precision, abs=0.03)
    assert found.posterior["m"].std() == pytest.approx(precision**-0.5, rel=0.1)
    assert found.posterior["cut"].max() <= 0.25
    assert found.evidence.log_evidence == pytest.approx(evidence, abs=0.1)


@pytest.mark.parametrize("function", [lambda points: points, lambda points: np.full(len(points), np.nan)])
def test_the_sampler_refuses_a_function_with_no_posterior(function):
    with pytest.raises(raingate.InputError):
        raingate.sample(function, {"m": "uniform(0, 1)"})


@pytest.mark.parametrize(
    ("keywords", "settings"),
    [
        (ReadKeywords, [ReadOptions]),
        (LossKeywords, [LossSettings]),
        (CatchmentKeywords, [raingate.CatchmentSettings, ReadOptions]),
        (StationKeywords, [raingate.StationSettings, ReadOptions]),
    ],
)
def test_typed_keywords_are_the_settings_fields(keywords, settings):
    assert set(keywords.__annotations__) == {entry.name for options in settings for entry in fields(options)}


def test_mypy_tells_right_calls_from_wrong(tmp_path):
    pytest.importorskip("mypy")
    lines = [
        "import raingate, xarray",
        "raingate.fit('a.csv', experts='gr4j', area=3).parameters()",
        "raingate.loss(raingate.fit(xarray.Dataset(), target='y'), threshold='99%').expected_annual",
        "raingate.fit(42)",
        "raingate.fit('a.csv', expertz=1)",
        "raingate.fit('a.csv').nonsense",
        "raingate.reed('a.csv')",
    ]
    (tmp_path / "use.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", tmp_path / "use.py"]
    report = subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[1]).stdout
    assert set(re.findall(r"use.py:(\d+): error", report)) == {"4", "5", "6", "7"}
