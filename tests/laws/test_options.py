"""Every option of a command changes what it does, or is refused. A new option fails here until it has an example."""

import json
import shlex
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer.main
from catchment_tools import catchment, record_of, write_csv

import raingate
from raingate.workflows.verdict import trust
from raingate_dashboard.cli.main import app
from raingate_dashboard.report import report

QUICK = {"experts": "gr4j", "autocorrelation": "none", "budget": 1000}
BASES = [
    "inspect river.csv",
    "fit river.csv --out new.nc",
    "fit river.csv --target flow_mm --out new.nc",
    "fit river.nc --out new.nc",
    "study river.csv",
    "batch river.csv --out results",
    "predict river.nc --draws 1 --out new.csv",
    "predict river.nc river.csv --draws 1 --out new.csv",
    "predict station.nc --draws 1 --out new.csv",
    "loss river.nc --series 200 --out new.csv",
    "report river.nc --out new.html",
    "glue river.nc --samples 200 --threshold -10",
    "score theirs.csv",
]
# The words that follow each flag. A switch has none, and is turned from its default.
EXAMPLES = dict(
    pair.split("=", 1)
    for pair in shlex.split(
        """
        area=107 latitude=45 columns=pet=none units=flow=in gauge=7 sheet=2 date_order=dmy decimal=comma
        start_date=1990-01-01 calendar=365_day missing=0 fill=zero negative=zero shift_flow=1 drop_zero_runs=precip_mm
        first_date=2001-02-01 last_date=2002-10-01 likelihood=gaussian test_from=2002-06-01 seed=3 extensions=1
        experts=awbm autocorrelation=ar1 gate=season rain_error=infer priors=x1=300 offset=0.5 warm_up=100
        topographic_index=4,1,8,1 index_file=table.csv sampler=block budget=2000 target=pet_mm predictors=precip_mm
        lags=1 rolling=3 target_lags=1 hidden_units=3 restarts=3 components=3 uncertainty=mcmc resolution=0.5
        out=other.csv dotty=dots.csv model=awbm workers=1 scheduler=elsewhere start=2002-01-01 draws=2 rain_scale=0.8
        pet_scale=1.2 temp_shift=2 fold_seed=3
        historical=river.csv form=quantiles flow_unit=m3/s window=2 statistic=max threshold=0.1 fixed=7
        rate=2 damage=1,0,9,50 damage_table=table.csv damage_unit=mm level_unit=m3/s catchment_area=107 deductible=0.5
        cap=0.5 currency=EUR series=300 rain=station.nc 'option=Wall: threshold=9' title=Weir compare=other.nc
        plugin=missing.py step=1d samples=300 run_file=station.nc observed=other
        """
    )
)


class Handed(BaseException):
    """Carries what a command gave to slow work that other tests cover."""


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("options")
    frame = catchment(years=4, phi=0.6).frame
    frame.loc["2002-02-01":"2002-03-15", "flow"] = np.nan
    record = raingate.read(write_csv(record_of(frame), folder / "river.csv"))
    run = raingate.fit(record, **QUICK)
    run.save(folder / "river.nc")
    run.save(folder / "other.nc")
    raingate.fit(record, target="flow_mm", likelihood="gaussian", restarts=2, hidden_units=2).save(
        folder / "station.nc"
    )
    flow = record.frame["flow_mm"]
    pd.DataFrame({"observed": flow, "other": 2 * flow, "mean": flow + 0.1, "sd": 0.1}).to_csv(folder / "theirs.csv")
    (folder / "table.csv").write_text("level,amount\n4,30\n6,50\n")
    return folder


@pytest.fixture(autouse=True)
def _among_the_files(files, monkeypatch):
    monkeypatch.chdir(files)


@pytest.fixture
def outcome(cli, monkeypatch):
    """None if the command is refused. Otherwise what it printed, wrote or handed on, and how it read its files."""
    readings = []

    def read(source, **options):
        readings.append(options)
        return raingate.read(source, **options)

    def hand_over(*arguments, **options):
        options.pop("progress", None)
        raise Handed([getattr(argument, "settings", argument) for argument in arguments], options)

    for name in ("cli.fit.finish", "cli.study.finish", "report.report"):
        monkeypatch.setattr(f"raingate_dashboard.{name}", hand_over)
    monkeypatch.setattr("raingate.batch", hand_over)
    monkeypatch.setattr("raingate.workflows.read_relevance.read", read)
    monkeypatch.setattr("raingate.load", cache(raingate.load))
    monkeypatch.setattr(typer.main, "get_command", cache(typer.main.get_command))

    def run(words):
        readings.clear()
        before = set(Path().iterdir())
        try:
            done = cli(*words)
            assert done.returncode == 0 or (done.returncode == 2 and "Error: " in done.stderr), done.stderr
            said = [line for line in done.stdout.splitlines() if " series in " not in line]  # which holds a time
            result = None if done.returncode else [said]
        except Handed as handed:
            result = [repr(handed.args)]
        for path in sorted(set(Path().iterdir()) - before):
            if result:
                result.append((path.name, path.is_file() and path.read_bytes()))
            path.unlink() if path.is_file() else path.rmdir()
        return result and [*result, readings.copy()]

    return run


@pytest.mark.parametrize("base", BASES)
def test_every_option_is_used_or_refused(outcome, base):
    words = base.split()
    usual = outcome(words)
    assert usual is not None
    assert outcome(words) == usual
    ignored = []
    for option in typer.main.get_command(app).commands[words[0]].params:
        if not option.opts[0].startswith("--") or option.name == "as_json":
            continue
        if (words[0], option.name) == ("fit", "out"):  # written only after the work that is left out here
            continue
        if option.is_flag:
            choices = [[flag] for flag in (*option.opts, *option.secondary_opts)]
        else:
            choices = [[option.opts[0], EXAMPLES[option.name]]]
        if all(outcome([*words, *choice]) == usual for choice in choices):
            ignored.append(option.opts[0])
    assert ignored == []


@pytest.mark.parametrize(
    "options",
    [
        {"gate": "season"},
        {"experts": "gr4j", "topographic_index": "4,1,8,1"},
        {"likelihood": "gaussian", "offset": 0.5},
        {"target": "flow_mm", "likelihood": "gaussian", "components": 3},
        {"target": "flow_mm", "predictors": "none", "lags": "1"},
        {"target": "flow_mm", "predictors": "none", "rolling": "3"},
    ],
    ids=lambda options: list(options)[-1],
)
def test_an_option_that_the_model_cannot_use_is_refused_everywhere(cli, options):
    message = f"'{list(options)[-1]}' would have no effect"
    flags = [word for name, value in options.items() for word in ("--" + name.replace("_", "-"), value)]
    assert message in cli("fit", "river.csv", *flags, "--out", "new.nc").stderr
    assert message in cli("batch", "river.csv", *flags, "--out", "results").stderr
    kind = raingate.StationSettings if "target" in options else raingate.CatchmentSettings
    with pytest.raises(raingate.InputError, match=message):
        raingate.fit(raingate.read("river.csv"), **options)
    with pytest.raises(raingate.InputError, match=message):
        raingate.start(raingate.read("river.csv"), kind(**options))


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("inspect demo:leaf-river --missing 0", "no effect"),
        ("inspect river.csv --sheet 2", "needs a workbook"),
        ("inspect river.csv --start-date 1990-01-01", "no dates of its own"),
        ("score theirs.csv --shift-flow 1", "column of flow"),
        ("fit river.nc --decimal comma --out new.nc", "no effect"),
        ("fit river.csv --index-file table.csv --topographic-index 4,1,8,1 --out new.nc", "not both"),
        ("batch river.csv --experts awbm --model gr4j --out results", "every model sets its own"),
        ("predict river.nc --area 107 --out new.csv", "serves only --flow-unit"),
        ("predict station.nc --area 107 --flow-unit m3/s --out new.csv", "only to a catchment"),
        ("loss river.nc --damage-table table.csv --damage 1,0,9,50", "not both"),
        ("loss river.nc --damage-unit mm", "needs a damage table"),
        ("loss river.nc --catchment-area 107", "unit of discharge"),
        ("loss river.nc --fill zero --option Wall:threshold=9", "only when a FILE"),
    ],
)
def test_options_that_only_seem_to_act_are_refused(cli, command, message):
    done = cli(*command.split())
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr


def test_a_report_with_no_risk_refuses_options_for_it():
    with pytest.raises(raingate.InputError, match="no effect"):
        report(raingate.load("river.nc"), risk=False, options={"Wall": {"threshold": 9}})


@pytest.mark.parametrize("new", [[], ["river.csv"]])
def test_the_area_turns_depth_into_discharge(cli, tmp_path, new):
    cli("predict", "river.nc", *new, "--out", tmp_path / "depth.csv")
    cli("predict", "river.nc", *new, "--area", 107, "--flow-unit", "m3/s", "--out", tmp_path / "discharge.csv")
    depth, discharge = (pd.read_csv(tmp_path / name)["q50"] for name in ("depth.csv", "discharge.csv"))
    np.testing.assert_allclose(discharge, depth * 107 / 86.4, rtol=1e-5)


def test_reading_options_change_a_run_s_own_record(cli, tmp_path):
    cli("fit", "river.nc", "--last-date", "2003-08-01", "--out", tmp_path / "short.nc")
    assert raingate.load(tmp_path / "short.nc").record.frame.index[-1] == pd.Timestamp("2003-08-01")


def test_a_batch_gives_each_model_the_shared_options_that_it_can_use(tmp_path):
    models = {"one": {"experts": "gr4j", "priors": {"x2": 0}}, "two": {"experts": "gr4j,gr4j"}}
    shared = {"gate": "season", "priors": {"x1": 300}, "autocorrelation": "none", "budget": 1000}
    summary = raingate.batch("river.csv", tmp_path, models=models, workers=1, **shared)
    one, two = (raingate.load(tmp_path / name).settings for name in summary["run"])
    assert (one.priors, one.gate, two.gate) == ({"x1": "300", "x2": "0"}, (), ("season",))


def test_every_command_cautions_against_a_converged_fit_that_misses_its_held_out_days(cli, tmp_path):
    frame = catchment(years=3).frame
    frame.loc["2002-06-01":, "flow"] *= 3
    data = write_csv(record_of(frame), tmp_path / "shifted.csv")
    fitting = [data, "--experts", "gr4j", "--autocorrelation", "none", "--test-from", "2002-06-01"]
    assert "Do not rely" in cli("fit", *fitting, "--out", tmp_path / "run.nc").stdout
    run = raingate.load(tmp_path / "run.nc")
    assert run.converged
    assert run.test_scores["coverage90"] < 0.5
    for words in (
        ["fit", tmp_path / "run.nc", "--out", tmp_path / "again.nc"],
        ["predict", tmp_path / "run.nc", "--out", tmp_path / "new.csv"],
        ["loss", tmp_path / "run.nc", "--series", 200],
    ):
        assert trust(run).reasons[0] in cli(*words).stdout
        assert json.loads(cli(*words, "--json").stdout)["trust"]["level"] == "error"
    assert "Do not rely" in cli("batch", *fitting, "--workers", 1, "--out", tmp_path / "results").stdout
    row = pd.read_csv(tmp_path / "results" / "summary.csv").iloc[0]
    assert (row["trust"], row["cautions"]) == ("error", " ".join(trust(run).reasons))
