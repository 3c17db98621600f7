"""The Risk page, on a rain run."""

import re

import pytest
from browser.steps import go, press
from playwright.sync_api import expect

import raingate
from raingate.risk.suggestion import suggested_options
from raingate.risk.wording import money


@pytest.fixture(scope="module")
def run():
    record = raingate.read("demo:cascades-rain", last_date="1984-12-31")
    return raingate.fit(record, target="precip", likelihood="bernoulli-gamma", restarts=2, calibrate=False)


def enter(page, label, value):
    page.get_by_label(label, exact=True).fill(str(value))
    page.keyboard.press("Tab")


def expect_answer(page, run, **options):
    """The page ends on the figure that Python gives."""
    amount = money(raingate.loss(run, **options).expected_annual, "$")
    expect(page.get_by_text(f"Expect to lose {amount} a year")).to_be_visible()
    expect(page.get_by_text("100,000 series simulated")).to_be_visible()


def test_from_a_run_to_a_decision(page, run, tmp_path):
    run.save(tmp_path / "rain.nc")
    go(page, "My runs")
    expect(page.get_by_text("Upload a run file")).to_be_visible()
    page.locator("input[type=file]").last.set_input_files(tmp_path / "rain.nc")
    press(page, "Open")
    page.wait_for_url("**page=predictions*")
    go(page, "Risk")
    options = suggested_options(run)
    expect_answer(page, run, **options)
    expect(page.get_by_text("1 in 100 years (beyond the record)")).to_be_visible()
    expect(page.locator(".bk-Figure")).to_have_count(4)

    enter(page, "Threshold", 50)
    expect_answer(page, run, **options, threshold=50)

    press(page, "Damage table")
    expect(page.get_by_label("Level, loss", exact=True)).to_have_value(re.compile(r"^50, "))
    enter(page, "Level, loss", "40, 5000\n80, 100")
    expect(page.get_by_role("alert")).to_contain_text("The damage table falls")
    expect(page.get_by_text("Expect to lose")).to_be_hidden()
    (tmp_path / "damage.csv").write_text("Rain (mm);Loss\n40;5000\n80,5;90000\n")
    page.locator("input[type=file]").first.set_input_files(tmp_path / "damage.csv")
    expect_answer(page, run, damage=[(40, 5000), (80.5, 90000)])

    enter(page, "Name", "<b>Levee</b>")
    enter(page, "Move threshold by", 20)
    enter(page, "Cost a year", 1000)
    press(page, "Add to the comparison")
    _, table = raingate.compare_options(run, {"Levee": {"threshold": 60}}, damage=[(40, 5000), (80.5, 90000)])
    expect(page.get_by_text(f"<b>Levee</b> avoids {money(table.loc['Levee', 'benefit'], '$')} of loss")).to_be_visible()

    enter(page, "Days", 9999)
    expect(page.get_by_role("alert")).to_contain_text("longer than the record")
