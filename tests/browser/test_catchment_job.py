"""The main job, as a newcomer does it."""

from itertools import pairwise

import pandas as pd
from browser.steps import enter, go, open_demo, open_run, pick, press, settle, tab, upload
from browser.walk import blank_figures
from playwright.sync_api import expect

WATCH_TRACES = """() => {
  const source = Bokeh.documents[0].get_model_by_name("traces")
  if (!source) return false
  window.lengths = []
  source.properties.data.change.connect(() => window.lengths.push(source.data.x[0].length))
  return true
}"""
Y_LABELS = """() => [...Bokeh.index.query((view) => view.model.type == "Figure")]
  .map((view) => view.model.left[0].axis_label?.text)"""
DRAWN = """([label, column]) => [...Bokeh.index.query((view) => view.model.type == "Figure")]
  .find((view) => (view.model.left[0].axis_label?.text ?? view.model.left[0].axis_label).startsWith(label))
  .model.renderers.flatMap((renderer) => [...renderer.data_source?.data[column] ?? []])
  .reduce((sum, value) => sum + (value[9] ?? value), 0)"""
TABS = {
    "Checks": "PIT histogram",
    "Experts": "When each expert dominates",
    "Residuals": "Which days does the model miss?",
    "Parameters": "Pair plot",
    "Sources of error": "Where the spread comes from",
    "Scenarios": "Changes are measured against",
    "GLUE": "Dotty plots",
    "Sampler": "How soon the chains forget",
    "Download": "Runoff model",
}


def drag(page, figure, start, end):
    """From one share of the way across and down a figure to another."""
    figure.scroll_into_view_if_needed()
    box = figure.bounding_box()
    for share, action in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(box["x"] + share * box["width"], box["y"] + share * box["height"], steps=5)
        action()


def test_brushing_and_a_change_of_unit_redraw_the_figures(page, river_run, tmp_path):
    open_run(page, river_run, tmp_path / "river.nc")
    pick(page, "Unit of flow", "m³/s")
    enter(page, "Catchment area (km²)", "1,950")
    for name in ("Experts", "Bands", "Residuals"):
        tab(page, name)
        settle(page)
        assert not blank_figures(page)
        assert "Flow (m³/s)" in page.evaluate(Y_LABELS)
    for name, label, axis in (("Residuals", "Residual", "x"), ("Parameters", "Flow", "ys")):
        tab(page, name)
        settle(page)
        before = page.evaluate(DRAWN, [label, axis])
        drag(page, page.locator(".bk-events").first, 0.4, 0.7)
        page.wait_for_function(f"(given) => ({DRAWN})(given) !== {before}", arg=[label, axis])


def test_leaf_river_with_two_experts(page, tmp_path):
    open_demo(page, "Leaf River")
    go(page, "Model")
    press(page, "2 experts")
    for expert in ("Expert 1", "Expert 2"):
        pick(page, expert, "Simplified AWBM")
    expect(page.get_by_text("2 × Simplified AWBM")).to_be_visible()
    press(page, "Run the fit")
    page.wait_for_function(WATCH_TRACES)
    expect(page.get_by_text("Flow and gating probabilities")).to_be_visible()
    expect(page.get_by_text("Converged.")).to_be_visible()
    lengths = page.evaluate("window.lengths")
    assert sum(later > earlier for earlier, later in pairwise(lengths)) >= 3

    press(page, "See the predictions")
    expect(page.get_by_text("held-out observations")).to_be_visible()
    page.get_by_text("Log axis").click()
    page.get_by_text("Parameter-only band").click()
    expect(page.get_by_text("from parameters alone")).to_be_visible()
    for name, words in TABS.items():
        tab(page, name)
        expect(page.get_by_text(words).first).to_be_visible()
        assert not blank_figures(page)
    with page.expect_download() as download:
        press(page, "CSV")
    table = pd.read_csv(download.value.path())[365:]
    assert 0.85 < table["observed"].between(table["q05"], table["q95"]).mean() < 0.97

    page.get_by_role("tab", name="Scenarios").click()
    days = pd.date_range(table["date"].iloc[-1], periods=61)[1:]
    pd.DataFrame({"date": days, "rain (mm)": 5.0}).to_csv(tmp_path / "wet.csv", index=False)
    upload(page, "Upload new weather", tmp_path / "wet.csv")
    expect(page.get_by_text("Read wet.csv")).to_be_visible()
    expect(page.get_by_text("No change is stated").first).to_be_visible()
    expect(page.get_by_text("The baseline's median")).to_have_count(0)
    with page.expect_download() as download:
        press(page, "CSV")
    assert list(pd.read_csv(download.value.path(), parse_dates=["date"])["date"]) == list(days)
