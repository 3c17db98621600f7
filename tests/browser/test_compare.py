"""The one-click study."""

from browser.steps import demo_link, go, press
from playwright.sync_api import expect


def test_the_study_ranks_sixteen_models(page, server):
    page.goto(demo_link(server, test_from="2002-01-01", budget=20_000))
    expect(page.get_by_text("parameters to fit")).to_be_visible()
    go(page, "Compare")
    press(page, "Run the study")
    expect(page.get_by_text("of 16 fits have finished")).to_be_visible()
    expect(page.get_by_text("Which model to believe")).to_be_visible(timeout=600_000)
    rows = page.get_by_role("row")
    expect(rows).to_have_count(1 + 16 + 1)  # on this budget too few fits converge to be averaged
    expect(rows.nth(1)).to_contain_text("heteroscedastic")  # the record's errors do grow with its flow
    expect(page.get_by_text("In cross-validation,")).to_be_visible()
    expect(page.get_by_text("The blend of runs")).to_be_visible()
