"""The Compare page, and the one-click study."""

import pytest
from browser.steps import demo_link, go, open_run, press, upload
from catchment_tools import catchment, record_of
from playwright.sync_api import expect

import raingate


@pytest.mark.slow
def test_the_study_ranks_sixteen_models(page, server):
    page.goto(demo_link(server, test_from="2002-01-01", budget=5000))
    expect(page.get_by_text("parameters to fit")).to_be_visible()
    go(page, "Compare")
    press(page, "Run the study")
    expect(page.get_by_text("Fits finished: ")).to_be_visible()
    expect(page.get_by_text("Which model to believe")).to_be_visible(timeout=600_000)
    rows = page.get_by_role("row")
    expect(rows).to_have_count(1 + 16 + 1)  # on this budget too few fits converge to be averaged
    expect(rows.nth(1)).to_contain_text("heteroscedastic")  # the record's errors do grow with its flow
    expect(page.get_by_text("In cross-validation,")).to_be_visible()
    expect(page.get_by_text("The blend of runs")).to_be_visible()


def test_pages_name_no_winner_between_seeds_and_heed_the_data(page, tmp_path):
    frame = catchment(years=4).frame
    record = record_of(frame.assign(flow=7 * frame["flow"] * frame["rain"].sum() / frame["flow"].sum()))
    runs = [raingate.fit(record, experts="gr4j", autocorrelation="none", priors={"x4": "2.3"}, seed=n) for n in (0, 1)]
    open_run(page, runs[0], tmp_path / "first.nc")
    runs[1].save(tmp_path / "second.nc")
    go(page, "My runs")
    upload(page, "Upload run files", tmp_path / "second.nc")
    expect(page.get_by_label("Name")).to_have_value("second")
    go(page, "Run")
    expect(page.get_by_text("the runoff ratio is 7")).to_be_visible()
    go(page, "Compare")
    for _ in range(2):
        expect(page.get_by_text("In cross-validation, there is no clear winner")).to_be_visible()
        expect(page.get_by_text("the runoff ratio is 7").locator("visible=true").first).to_be_visible()
        expect(page.get_by_text("x4 fixed at 2.3").locator("visible=true")).to_have_count(2)
        page.reload()
