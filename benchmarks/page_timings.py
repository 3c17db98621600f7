"""Seconds from a click in Chromium to each page of a finished run being drawn, with the server's memory."""

import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from playwright.sync_api import Page, sync_playwright
from serving import FLAGS
from visitors import serving

from raingate_dashboard.jobs.queue import Limits, Queue
from raingate_dashboard.jobs.store import Store

TABS = ("Checks", "Experts", "Parameters", "Sampler")
_FINISHED_FIGURES = (
    "[...Bokeh.index.all_views()].filter((v) => v.model.type == 'Figure' && v.has_finished()).map((v) => v.model.id)"
)
_DRAWN = "() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))"


def _wait_for_new_figure(page: Page, before: set[str]) -> None:
    deadline = time.monotonic() + 30
    while not _figures(page) - before:
        if time.monotonic() > deadline:
            raise TimeoutError("No figure was drawn")
        time.sleep(0.02)
    page.evaluate(_DRAWN)


def _figures(page: Page) -> set[str]:
    return set(page.evaluate(_FINISHED_FIGURES))


def page_timings(run: Path, home: Path) -> Iterator[tuple[str, float, float]]:
    """Each is the first draw of this run, on a server that has drawn a copy of it before."""
    queue = Queue(Store(home), Limits())
    jobs = [queue.add_file("visitor", "Run", run.read_bytes()) for _ in range(2)]
    with serving(home) as server, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        for job in jobs:
            page = browser.new_page(viewport={"width": 1440, "height": 1000})
            page.set_default_timeout(300_000)
            page.goto(f"{server.url}?page=model&run={job.id}")
            page.get_by_text("parameters to fit").wait_for()
            menu = page.get_by_role("navigation")
            steps = {name: menu.get_by_text(name, exact=True) for name in ("Data", "Predictions")}
            steps |= {f"Predictions, {name}": page.get_by_role("tab", name=name) for name in TABS}
            for name, control in (steps | {"Risk": menu.get_by_text("Risk", exact=True)}).items():
                before, began = _figures(page), time.perf_counter()
                control.click()
                _wait_for_new_figure(page, before)
                if job is jobs[1]:
                    yield f"Page: {name}", time.perf_counter() - began, server.megabytes()
            page.close()
        browser.close()
