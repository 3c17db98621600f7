"""``raingate predict`` and ``raingate loss``, on fitted runs."""

import json

import numpy as np
import pandas as pd
import pytest
from risk.plain import losses_by_row

import raingate
from raingate.data.export import write_table

FROM = "1985-01-01"


@pytest.fixture(scope="module")
def files(rain_run, river_run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    rain_run.save(folder / "rain.nc")
    river_run.save(folder / "river.nc")
    return {"rain": folder / "rain.nc", "river": folder / "river.nc"}


def loss(cli, *arguments):
    ended = cli("loss", *arguments, "--json")
    assert ended.returncode == 0, ended.stderr
    return json.loads(ended.stdout)


def predict(cli, tmp_path, *arguments):
    ended = cli("predict", *arguments, "--out", tmp_path / "out.csv")
    assert ended.returncode == 0, ended.stderr
    return pd.read_csv(tmp_path / "out.csv")


def test_predict_writes_the_promised_columns(cli, files, river_run, tmp_path):
    table = predict(cli, tmp_path, files["river"], "--from", river_run.settings.test_from, "--draws", 2)
    numbers = ["observed", "mean", "q05", "q50", "q95", "log_density"]
    assert list(table) == ["date", *numbers, "unit", "period", "scenario", "draw_1", "draw_2"]
    assert table.loc[0, ["unit", "period", "scenario"]].tolist() == ["mm/day", "held-out", "The run's own weather"]
    assert table["date"][0] == river_run.settings.test_from
    assert -table["log_density"].mean() == pytest.approx(river_run.test_scores["nlpd"])
    inside = table["observed"].between(table["q05"], table["q95"])
    assert inside.mean() == pytest.approx(river_run.test_scores["coverage90"], abs=0.002)


def test_predict_on_new_and_scaled_forcing(cli, files, river_run, tmp_path):
    own = predict(cli, tmp_path, files["river"], "--from", FROM)
    forcing = river_run.model.forcing
    new = pd.DataFrame({"precip_mm": forcing.precip, "pet_mm": forcing.pet}, forcing.index.rename("date"))
    write_table(new[FROM:], tmp_path / "new.csv")
    again = predict(cli, tmp_path, files["river"], tmp_path / "new.csv")
    np.testing.assert_allclose(again["mean"], own["mean"])
    assert again["observed"].isna().all()
    wetter = predict(cli, tmp_path, files["river"], "--from", FROM, "--rain-scale", 1.1)
    assert set(wetter["scenario"]) == {"Rain +10%"}
    assert wetter["mean"].sum() > 1.1 * own["mean"].sum()


@pytest.mark.parametrize(("name", "threshold"), [("rain", 60), ("rain", 130), ("river", 25)])
def test_loss_agrees_with_numpy_on_other_draws(cli, files, tmp_path, name, threshold):
    table = predict(cli, tmp_path, files[name], "--from", FROM, "--draws", 400, "--seed", 9)
    dates = pd.to_datetime(table["date"])
    day = dates.dt.strftime("%m-%d").replace("02-29", "02-28")
    years_with_day = dates[2:].dt.year.groupby(day).transform("nunique")

    def yearly(values):
        losses = losses_by_row(values, threshold, lambda excess: 1 + 0.05 * excess, 3)
        return sum(amount / years_with_day[row] for row, amount in losses.items())

    annual = table.filter(regex="observed|mean|draw").apply(yearly)
    rule = "--window", 3, "--threshold", threshold, "--fixed", 1, "--rate", 0.05
    found = loss(cli, files[name], "--from", FROM, *rule, "--series", 20_000)
    draws = annual.filter(like="draw")
    assert abs(found["expected_annual"] - draws.mean()) < 3.5 * draws.sem()
    assert [found["observed_annual"], found["mean_only_annual"]] == pytest.approx(
        annual[["observed", "mean"]].tolist(), rel=1e-5
    )


def test_a_mean_only_model_badly_understates_the_loss_from_rain(rain_run):
    result = raingate.loss(rain_run, fixed=1, rate=0.05, series=2000)
    assert result.mean_only_annual < 0.5 * min(result.expected_annual, result.observed_annual)


def test_tables_options_and_the_chain(cli, files, river_run, tmp_path):
    (tmp_path / "damage.csv").write_text("3-day flow (mm);Loss\n20;0\n40;1000\n80;1500\n")
    common = files["river"], "--series", 200, "--damage-table", tmp_path / "damage.csv"
    found = loss(cli, *common, "--option", "Levee: threshold=50 mm cost=20", "--option", "Dry: rain-scale=0.8")
    expected = raingate.loss(river_run, damage=[(20, 0), (40, 1000), (80, 1500)], series=200)
    assert found["expected_annual"] == pytest.approx(expected.expected_annual)
    assert found["options"]["Levee"]["net_benefit"] == pytest.approx(found["options"]["Levee"]["benefit"] - 20)
    assert found["options"]["Dry"]["benefit"] > 0
    text = cli("loss", *common, "--rain", files["rain"], "--currency", "£", "--out", tmp_path / "curve.csv").stdout
    assert "Expect to lose £" in text
    assert "(beyond" in text
    assert pd.read_csv(tmp_path / "curve.csv")["annual"].is_monotonic_increasing


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["loss", "--damage", "10,5,20,3"], "falls"),
        (["loss", "--window", 10**6], "longer than the record"),
        (["loss", "--threshold", "3.5cm"], "in cm"),
        (["loss", "--series", 10**10], "10,000,000"),
        (["loss", "--option", "threshold=3"], "Write it as"),
        (["loss", "--option", "A: height=3"], "'height'"),
        (["loss", "--option", "A: threshold=90 cost=much"], "cost"),
        (["predict", "--draws", 10**9, "--out", "x.csv"], "Ask for"),
        (["predict", "--rain-scale", 2, "--out", "x.csv"], "Only a catchment"),
        (["predict", "--from", "soon", "--out", "x.csv"], "not a date"),
    ],
)
def test_bad_input_exits_with_one_message(cli, files, monkeypatch, tmp_path, arguments, message):
    monkeypatch.chdir(tmp_path)
    ended = cli(arguments[0], files["rain"], *arguments[1:])
    assert (ended.returncode, ended.stdout) == (2, "")
    assert message in ended.stderr


def test_an_output_never_replaces_the_run(cli, files):
    assert cli("predict", files["rain"], "--out", files["rain"]).returncode == 2
    assert raingate.load(files["rain"]).settings.target == "precip"


def test_predict_gives_a_drier_river_s_change_and_its_flow_as_discharge(cli, tmp_path):
    run = raingate.fit(raingate.read("demo:fulda", last_date="1981-12-31"), experts="gr4j", budget=1000)
    run.save(tmp_path / "run.nc")
    arguments = "--rain-scale", 0.9, "--flow-unit", "m3/s", "--out", tmp_path / "drier.csv", "--json"
    change = json.loads(cli("predict", tmp_path / "run.nc", *arguments).stdout)["mean_change"]
    depths = run.predict(rain_scale=0.9).mean()
    np.testing.assert_allclose(pd.read_csv(tmp_path / "drier.csv")["mean"], depths * run.record.area / 86.4)
    assert change["size"] == pytest.approx(depths[365:].mean() / run.prediction.mean()[365:].mean() - 1)
    assert change["low"] < change["size"] < change["high"] < 0
