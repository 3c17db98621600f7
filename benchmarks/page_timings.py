"""Seconds from a click in Chromium until each page of a finished run is drawn, and the lag when it is zoomed.

Run alone, it times 50-year runs of the default catchment model, two experts and a rain station. Name run files to
time those instead.
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from measure import print_table
from playwright.sync_api import Page, sync_playwright
from serving import FLAGS
from visitors import serving

import raingate
from raingate.catchment.synthetic import two_regimes
from raingate.data.record import Column
from raingate_dashboard.jobs.queue import Limits, Queue
from raingate_dashboard.jobs.store import Store

TABS = {
    "catchment": ("Checks", "Experts", "Residuals", "Parameters", "Sources of error", "Scenarios", "GLUE", "Sampler"),
    "station": ("Checks", "Predictors", "Density and exceedance"),
}
_FIGURES = "[...Bokeh.index.all_views()].filter((view) => view.model.type == 'Figure' && view.model.visible)"
_FRAME = "await new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"
_NEW_FIGURE = f"""async (before) => {{
  while (!{_FIGURES}.some((view) => !before.includes(view.model.id) && view.has_finished()))
    await new Promise((done) => setTimeout(done, 25))
  {_FRAME}
}}"""
_ZOOM = f"""async () => {{
  const range = {_FIGURES}[0].model.x_range, [start, end] = range.bounds, lags = []
  for (let share = 1; share > 0.005; share *= 0.7) {{
    const began = performance.now()
    range.setv({{start, end: start + share * (end - start)}})
    {_FRAME}
    lags.push(performance.now() - began)
  }}
  return Math.max(...lags) / 1000
}}"""


def _steps(page: Page, kind: str) -> Iterator[tuple[str, float]]:
    menu = page.get_by_role("navigation")
    controls = {name: menu.get_by_text(name, exact=True) for name in ("Data", "Predictions")}
    controls |= {f"Predictions, {name}": page.get_by_role("tab", name=name, exact=True) for name in TABS[kind]}
    for name, control in (controls | {"Risk": menu.get_by_text("Risk", exact=True)}).items():
        control.hover()
        before, began = page.evaluate(f"{_FIGURES}.map((view) => view.model.id)"), time.perf_counter()
        control.dispatch_event("click")
        page.evaluate(_NEW_FIGURE, before)
        yield name, time.perf_counter() - began
        page.locator(".bar:visible").first.wait_for(state="hidden")
        page.wait_for_timeout(500)
        if name == "Predictions":
            yield "Predictions, slowest step of a zoom", page.evaluate(_ZOOM)
    page.get_by_text("100,000 series simulated").wait_for()
    shown = (headline := page.get_by_text("Expect to lose").first).inner_text()
    began = time.perf_counter()
    page.get_by_label("Threshold").first.fill("98%")
    while headline.inner_text() == shown:
        time.sleep(0.01)
    yield "Risk, first answer to a new threshold", time.perf_counter() - began
    page.get_by_text("100,000 series simulated").wait_for()


def page_timings(run: Path, home: Path) -> Iterator[tuple[str, float, float]]:
    """With the server's MB. Each is the first draw of this run, on a server that has drawn a copy of it before."""
    queue = Queue(Store(home), Limits())
    jobs = [queue.add_file("visitor", "Run", run.read_bytes()) for _ in range(2)]
    with serving(home) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        for job in jobs:
            page = browser.new_page(viewport={"width": 1440, "height": 1000})
            page.set_default_timeout(60_000)
            page.goto(f"{server.url}?page=model&run={job.id}")
            page.get_by_text("parameters to fit" if job.about.kind == "catchment" else "predicts").first.wait_for()
            page.wait_for_timeout(1000)
            for name, seconds in _steps(page, job.about.kind):
                if job is jobs[1]:
                    yield f"Page: {name}", seconds, server.megabytes()
            page.close()
        browser.close()


def fifty_year_runs(folder: Path) -> Iterator[Path]:
    """A page's cost does not depend on convergence, so the fits are cut short."""
    river = two_regimes(years=50)
    rain, noise = river.frame["rain"], np.random.default_rng(0).standard_normal((3, len(river.frame)))
    frame = rain.to_frame().assign(**{f"predictor{k}": np.sqrt(rain) + 2 * row for k, row in enumerate(noise)})
    station = replace(river, frame=frame, columns={name: river.columns.get(name, Column()) for name in frame})
    fits = {"default": (river, {"budget": 1000}), "rain station": (station, {"target": "rain"})}
    fits["two experts"] = river, {"experts": "gr4j,gr4j", "autocorrelation": "none", "budget": 1000}
    for name, (record, options) in fits.items():
        raingate.fit(record, **options).save(path := folder / f"{name}.nc")
        yield path


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        runs = list(map(Path, sys.argv[1:]) if sys.argv[1:] else fifty_year_runs(Path(temporary)))
        columns = [{name: s for name, s, _ in page_timings(run, Path(temporary, run.stem))} for run in runs]
    names = dict.fromkeys(name for column in columns for name in column)
    rows = ([name.removeprefix("Page: "), *(column.get(name, "") for column in columns)] for name in names)
    print_table("Seconds to draw a page", ["", *(run.stem for run in runs)], rows)
