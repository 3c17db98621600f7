import html
import json
import re
import shlex
from dataclasses import replace

import numpy as np
import pytest
from catchment_tools import write_csv

import raingate
from raingate.risk.wording import money
from raingate_dashboard.report import report
from raingate_dashboard.report.provenance import data_checksum

FEW = {"series": 1000}


def words(page):
    body = page.partition("<main>")[2].partition("</main>")[0]
    return re.sub(r"\s+", " ", html.unescape(re.sub(r"<[^>]+>", " ", body)))


def test_a_catchment_report_holds_the_figures_that_python_gives(river):
    other = raingate.fit(river.record, experts="awbm1", autocorrelation="none", budget=1000)
    risk = FEW | {"window": 1, "threshold": 5, "fixed": 100, "currency": "£"}
    options = {"Levee": {"threshold": 7, "cost": 10}}
    text = words(report(river, risk=risk, options=options, compare={"Rival": other}, scenario={"rain_scale": 0.8}))
    usual, drier = (money(raingate.loss(river, **risk, rain_scale=k).expected_annual, "£") for k in (1, 0.8))
    assert f"Expect to lose {usual} a year" in text and f"The loss is {drier}, against {usual} under" in text
    assert f"CRPS {river.test_scores['crps']:#.3g}" in text
    for expected in (
        "Levee avoids",
        "Rival did not converge",
        "Seed: 0",
        data_checksum(river.record),
        *river.methods(),
    ):
        assert expected in text
    assert "only an example" not in text and "Do not rely" not in text
    assert words(report(other, risk=False)).index("Do not rely on these figures") < 300


def test_the_report_s_own_commands_repeat_it(river, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    river.save("RUN.nc")
    (tmp_path / "damage.csv").write_text("level,loss\n4,0\n6.5,1234567.89\n")
    flags = "--damage-table", "damage.csv", "--window", 2, "--no-persistence", "--currency", "$", "--series", 500
    extras = "--title", "Ann's $5 weir", "--rain-scale", 0.9, "--option", "Wall: damage=5,0,7,900000 cost=20.5"
    assert cli("report", "RUN.nc", "--out", "report.html", *flags, *extras).returncode == 0
    page = (tmp_path / "report.html").read_text("utf-8")
    headlines = json.loads(cli("loss", "RUN.nc", *flags, "--json").stdout)["headlines"]
    assert all(sentence in words(page) for sentence in (*headlines, "Wall avoids", "This weather avoids"))
    (tmp_path / "damage.csv").unlink()
    for line in html.unescape(re.search("<pre>(.*?)</pre>", page, re.S)[1]).splitlines():
        assert cli(*shlex.split(line)[1:]).returncode == 0
    assert words((tmp_path / "NEW.html").read_text("utf-8")) == words(page)


def commands_in(page):
    return [html.unescape(block).splitlines() for block in re.findall("<pre>(.*?)</pre>", page, re.S)]


def test_each_shell_gets_its_own_quoting(river):
    posix, powershell = commands_in(report(river, title="Ann's \u2019 $weir, @1", risk=False))
    assert shlex.split(posix[1])[-2] == "Ann's \u2019 $weir, @1"
    assert powershell[1].endswith("--title 'Ann''s \u2019\u2019 $weir, @1' --no-risk")
    (both,) = commands_in(report(river, title="@1,2", risk=False))
    assert both[1].endswith("--title '@1,2' --no-risk")


def test_a_stopped_fit_is_reported_again_from_its_file(river):
    fit = raingate.Fit(river.record, river.settings)
    while fit.snapshot().phase != "Sampling":
        fit.advance()
    fit.advance()
    fit.stop()
    fit.advance()
    assert commands_in(report(fit.run, risk=False)) == [["raingate report RUN.nc --out NEW.html --no-risk"]]


def test_a_station_report_has_the_baselines_and_says_that_its_amounts_are_an_example(rain):
    text = words(report(rain, risk=FEW, record=rain.record))
    assert all(name in text for name in rain.baseline_scores) and len(rain.baseline_scores) >= 4
    assert "only an example" in text and "0% against" in text and "measured against the run's own weather" in text


def test_an_undated_table_with_nothing_held_out_still_gets_a_report():
    run = raingate.fit(raingate.demo("synthetic"), target="y", likelihood="gaussian", restarts=2, test_from="none")
    text = words(report(run))
    assert "never tested" in text and "Expect to lose" not in text
    with pytest.raises(raingate.InputError, match="need a record with dates"):
        report(run, risk={"threshold": 1})


def test_the_checksum_follows_the_data_and_not_the_file(river, tmp_path):
    record = replace(river.record, frame=river.record.frame.round(3))
    path = write_csv(record, tmp_path / "a.csv")
    (tmp_path / "b.csv").write_text(path.read_text().replace(",", ";"))
    assert data_checksum(raingate.read(path)) == data_checksum(raingate.read(tmp_path / "b.csv"))
    edited = record.frame.copy()
    edited.iloc[100, 2] = np.nextafter(edited.iloc[100, 2], 99)
    changed = (record.frame, edited, record.frame.shift(1, freq="D"))
    assert len({data_checksum(replace(record, frame=frame)) for frame in changed}) == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--out", "run.nc"], "one of the inputs"),
        (["--out", "absent/r.html"], "folder does not exist"),
        (["--out", "r.html", "--no-risk", "--threshold", "3"], "do not go with"),
        (["--out", "r.html", "--threshold", "high"], "not a threshold"),
        (["--out", "r.html", "--compare", "rain.nc"], "different data"),
    ],
)
def test_bad_options_exit_with_one_message_and_write_nothing(
    river, rain, cli, tmp_path, monkeypatch, arguments, message
):
    monkeypatch.chdir(tmp_path)
    river.save("run.nc")
    rain.save("rain.nc")
    result = cli("report", "run.nc", *arguments)
    assert result.returncode == 2 and message in result.stderr
    assert sorted(path.name for path in tmp_path.iterdir()) == ["rain.nc", "run.nc"]
