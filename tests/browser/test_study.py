"""The Study page, on a folder that the operator names and on a visitor's own files."""

import pytest
from browser.steps import go, pick, press
from catchment_tools import catchment, write_csv
from playwright.sync_api import expect

import raingate

_DOT = """() => {
  const views = [...Bokeh.index.all_views()]
  const view = views.find((v) => v.model.type == "GlyphRenderer" && v.model.data_source.data.tip0)
  const {x, y, tip0: catchment} = view.model.data_source.data, box = view.plot_view.el.getBoundingClientRect()
  return [box.x + view.xscale.compute(x[0]), box.y + view.yscale.compute(y[0]), catchment[0]]
}"""


@pytest.mark.slow
def test_a_batch_s_folder_leads_to_any_of_its_runs(own_server, visit, tmp_path):
    files = [write_csv(catchment(years=3, seed=seed), tmp_path / f"river{seed}.csv") for seed in range(3)]
    models = {"Right": {"experts": "gr4j"}, "<i>Hasty</i>": {"experts": "awbm1", "budget": 1000}}
    out = tmp_path / "national"
    summary = raingate.batch([*files, tmp_path / "lost.csv"], out, models=models, workers=1, autocorrelation="none")
    before = {path: path.read_bytes() for path in out.iterdir()}
    server = own_server("--study", str(out))
    page = visit(f"{server.url}?page=study")
    median = summary.loc[summary["model"] == "Right", "nse"].median()
    expect(page.get_by_role("row").filter(has_text="Right").first).to_contain_text(f"3 of 3{median:.3f}")
    expect(page.get_by_role("row").filter(has_text="<i>Hasty</i>").first).to_contain_text("0 of 3")
    expect(page.get_by_role("row").filter(has_text="lost")).to_contain_text("The file cannot be read.")
    expect(page.get_by_text(str(tmp_path))).to_have_count(0)

    expect(page.locator(".bk-Figure")).to_have_count(2)
    page.wait_for_function("Bokeh.documents[0].is_idle")
    x, y, name = page.evaluate(_DOT)
    page.mouse.click(x, y)
    expect(page.get_by_text(f"{name}-i-Hasty-i: AWBM")).to_be_visible()
    go(page, "Study")
    pick(page, "Open a run", "river2: Right")
    expect(page.get_by_text("river2-Right: GR4J")).to_be_visible()
    go(page, "Study")
    expect(page.get_by_text("Skill by model")).to_be_visible()
    assert before == {path: path.read_bytes() for path in out.iterdir()}
    assert "Traceback" not in server.log.read_text()


def test_a_visitor_runs_a_study_on_uploaded_files(page, tmp_path):
    (tmp_path / "notes.csv").write_text("date,remark\n2000-01-01,dry\n")
    files = [write_csv(catchment(years=3), tmp_path / "brook.csv"), tmp_path / "notes.csv"]
    go(page, "Study")
    press(page, "Fit them all")
    expect(page.get_by_role("alert")).to_contain_text("Choose a demo or upload files")
    page.locator("input[type=file]").last.set_input_files(files)
    expect(page.get_by_text("brook.csv, notes.csv")).to_be_visible()
    press(page, "Fit them all")
    expect(page.get_by_text("notes.csv was left out")).to_be_visible()
    expect(page.locator(".tile").filter(has_text="Fits finished").locator("b")).to_have_text("2")
    pick(page, "Open a run", "brook")
    expect(page.get_by_text("brook, GR4J-plus: GR4J-plus")).to_be_visible()
