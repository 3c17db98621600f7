"""The Risk page, on a rain run."""

import html
import re
from dataclasses import replace

import pytest
from browser.steps import enter, go, open_run, pick, press, tab, upload
from playwright.sync_api import expect

import raingate
from raingate.risk.suggestion import suggested_options
from raingate.risk.wording import headlines, money, option_sentence


@pytest.fixture(scope="module")
def run():
    record = raingate.read("demo:cascades-rain", last_date="1984-12-31")
    return raingate.fit(record, target="precip", likelihood="bernoulli-gamma", restarts=2, calibrate=False)


def expect_answer(page, run, **options):
    """The page ends on the figure that Python gives."""
    amount = money(raingate.loss(run, **options).expected_annual, "$")
    expect(page.get_by_text(f"Expect to lose {amount} a year")).to_be_visible()
    expect(page.get_by_text("100,000 series simulated")).to_be_visible()


def test_from_a_run_to_a_decision(page, run, tmp_path):
    open_run(page, run, tmp_path / "rain.nc")
    go(page, "Risk")
    options = suggested_options(run)
    expect_answer(page, run, **options)
    expect(page.get_by_text("1 in 100 years (beyond the record)")).to_be_visible()
    expect(page.locator(".bk-Figure")).to_have_count(4)

    enter(page, "Threshold (mm)", 50)
    expect_answer(page, run, **options, threshold=50)

    press(page, "Damage table")
    expect(page.get_by_label("Level (mm), loss")).to_have_value(re.compile(r"\n50, "))
    enter(page, "Threshold (mm)", "")
    enter(page, "Level (mm), loss", "40, 5000\n80, 100")
    expect(page.get_by_role("alert")).to_contain_text("The damage table falls")
    expect(page.get_by_text("Expect to lose")).to_be_hidden()
    (tmp_path / "damage.csv").write_text("Rain (mm);Loss\n40;5000\n80,5;90000\n")
    page.locator("input[type=file]").first.set_input_files(tmp_path / "damage.csv")
    expect_answer(page, run, damage=[(40, 5000), (80.5, 90000)])

    press(page, "Add an option")
    enter(page, "Name", "<b>Levee</b>")
    enter(page, "Move threshold by (mm)", 20)
    enter(page, "Cost a year", "£1,000")
    page.reload()
    _, table = raingate.compare_options(run, {"Levee": {"threshold": 60}}, damage=[(40, 5000), (80.5, 90000)])
    expect(page.get_by_text(f"<b>Levee</b> avoids {money(table.loc['Levee', 'benefit'], '$')} of loss")).to_be_visible()

    enter(page, "Days", 9999)
    expect(page.get_by_role("alert")).to_contain_text("longer than the record")


@pytest.mark.slow
def test_a_climate_model_s_scenario_reaches_the_loss_and_the_report_standardised(page, run, tmp_path):
    past = run.record.frame.drop(columns="precip") * 0.8  # a biased model
    past.to_csv(tmp_path / "past.csv")
    (past * 1.1).to_csv(tmp_path / "future.csv")
    future, historical = (raingate.read(tmp_path / name, daily=False) for name in ("future.csv", "past.csv"))
    options = {"future": {"record": future, "scenario": {"historical": historical}}}
    _, table = raingate.compare_options(run, options, **suggested_options(run))
    sentence = option_sentence("future", table.loc["future"], "$")

    open_run(page, run, tmp_path / "rain.nc")
    tab(page, "New predictors")
    upload(page, "Upload a historical run", tmp_path / "past.csv")
    expect(page.get_by_text("Now upload the new predictors.")).to_be_visible()
    upload(page, "Upload new predictors", tmp_path / "future.csv")
    press(page, "See the change in loss")
    expect(page.get_by_text(sentence)).to_be_visible()
    press(page, "Share these results")
    with page.expect_download() as download:
        press(page, "Download the report")
    written = html.unescape(download.value.path().read_text("utf-8"))
    assert sentence in written and "--historical HISTORICAL.csv" in written


def test_the_unit_on_show_changes_no_money(page, river_run, tmp_path):
    river_run = raingate.fit(replace(river_run.record, area=1950.0), river_run.settings)
    open_run(page, river_run, tmp_path / "river.nc")
    go(page, "Risk")
    expect(page.get_by_text("Expect to lose")).to_be_visible()
    press(page, "Damage table")
    expect(page.get_by_label("Level (mm/day), loss")).not_to_be_empty()  # it starts from the curve on show
    enter(page, "Level (mm/day), loss", "5, 0\n10, 400000\n30, 2000000")
    result = raingate.loss(river_run, window=1, damage=[(5, 0), (10, 400_000), (30, 2_000_000)], currency="$")
    for unit in ("m³/s", "ML/day"):
        pick(page, "Unit", unit)
        expect(page.get_by_text(re.compile(f"The daily flow passes .* {unit}"))).to_be_visible()
        expect(page.get_by_text(headlines(result)[1])).to_be_visible()
