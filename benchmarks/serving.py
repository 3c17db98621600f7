"""Serving a class on loopback: many sessions, memory over time, kills, and the first page and trace.

``--full`` runs at the size of a real class: 30 visitors, 200 sessions and 20 kills. It needs Chromium on PATH.
"""

import argparse
import asyncio
import random
import shutil
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import numpy as np
from measure import print_table
from playwright.async_api import async_playwright
from visitors import PATIENCE, Server, Visitor, link, serving

import raingate
from raingate.workflows.demos import DEMOS
from raingate.workflows.settings import make_settings
from raingate_dashboard.jobs.queue import Limits, Queue
from raingate_dashboard.jobs.store import Store
from raingate_dashboard.ui.link import query

DEMO = "two-regimes"
FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
SESSION_LIFETIME = 35  # seconds within which Bokeh discards a closed session
Rows = list[tuple[str, object]]

# Timed in the page, from the click to the server's answer being there.
_ROUND_TRIP = """async ([button, summary, wanted]) => {
  const began = performance.now()
  button.click()
  while (!summary.shadowRoot.textContent.includes(wanted)) await new Promise((resolve) => setTimeout(resolve, 4))
  return performance.now() - began
}"""


@asynccontextmanager
async def browser_page() -> AsyncIterator[Any]:
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=shutil.which("chromium"), args=FLAGS)
        page = await browser.new_page(viewport={"width": 1440, "height": 1000})
        page.set_default_timeout(1000 * PATIENCE)
        yield page
        await browser.close()


async def control_delays(page: Any, until: asyncio.Future[Any]) -> list[float]:
    """Switch between one and two experts twice a second. Each switch rebuilds the model on the server."""
    summary = await page.get_by_text("parameters to fit").evaluate_handle("(text) => text.getRootNode().host")
    choices = [("1 expert", "4 parameters"), ("2 experts", "2 × ")]
    buttons = [await page.get_by_role("button", name=label).element_handle() for label, _ in choices]
    delays: list[float] = []
    while not until.done():
        turn = len(delays) % 2
        delays.append(await page.evaluate(_ROUND_TRIP, [buttons[turn], summary, choices[turn][1]]))
        await asyncio.sleep(0.5)
    return delays


async def fit_as(visitor: Visitor, button: str) -> None:
    await visitor.press(button)
    await visitor.read_until("The fit took")


async def open_model(server: Server, seed: int) -> tuple[Visitor, str]:
    visitor = Visitor()
    await visitor.open(link(server.url, DEMO, seed=seed))
    button = await visitor.find_button("Run the fit")
    await visitor.read_until("parameters to fit")
    return visitor, button


async def open_lesson(server: Server, seed: int) -> tuple[Visitor, str]:
    visitor = Visitor()
    await visitor.open(server.url + query({"seed": seed}, page="lessons", lesson="race"))
    return visitor, await visitor.find_button("Run the fits")


async def take_lesson(visitor: Visitor, button: str) -> None:
    await visitor.press(button)
    await visitor.read_until("of steps accepted")


async def a_class(folder: Path, size: int) -> Rows:
    with serving(folder) as server:
        await take_lesson(*await open_lesson(server, size))  # loads the kernels
        async with browser_page() as page:
            began = time.perf_counter()
            await page.goto(server.url)
            await page.get_by_text("How much water").wait_for()
            start_page = time.perf_counter() - began
            await page.goto(link(server.url, DEMO))
            await page.get_by_text("parameters to fit").wait_for()

            began = time.perf_counter()
            arrivals = [Visitor() for _ in range(size)]
            await asyncio.gather(*(visitor.open(server.url) for visitor in arrivals))
            on_start = time.perf_counter() - began
            for visitor in arrivals:
                visitor.close()
            began = time.perf_counter()
            students = await asyncio.gather(*(open_lesson(server, seed) for seed in range(size)))
            on_lesson = time.perf_counter() - began

            began, peak = time.perf_counter(), 0.0
            fits = asyncio.gather(*(take_lesson(*student) for student in students))
            delays = asyncio.create_task(control_delays(page, fits))
            while not fits.done():
                peak = max(peak, server.megabytes())
                await asyncio.sleep(0.25)
            await fits
            seconds, (median, slow) = time.perf_counter() - began, np.quantile(await delays, [0.5, 0.95])
        store, right = Store(folder), 0
        for seed, (visitor, _) in enumerate(students):
            (job,) = store.owned_by(visitor.name)
            others = {other.id for other in store.all()} - {job.id}
            right += job.load_run().settings.seed == seed and not visitor.ids_seen & others
        return [
            ("Start page in a new browser, warm server (s)", start_page),
            (f"{size} sessions open the start page (s)", on_start),
            (f"{size} sessions open a lesson (s)", on_lesson),
            (f"{size} lesson fits, each with its own seed, all finish (s)", seconds),
            ("Visitors who got their own run, and saw no other", f"{right} of {size}"),
            ("Tracebacks in the server's log", server.log.read_text().count("Traceback")),
            ("Peak memory of the server (MB)", peak),
            ("A control in Chromium meanwhile, median (ms)", median),
            ("The same, 95th percentile (ms)", slow),
        ]


async def plateau(folder: Path, sessions: int) -> Rows:
    """Each session opens a finished run's predictions, and is closed."""
    with serving(folder) as server:
        first, button = await open_model(server, 0)
        await fit_as(first, button)
        address, rows = f"{server.url}?page=predictions&run={Store(folder).all()[0].id}", []
        batch = min(sessions, 50)
        for done in range(batch, sessions + 1, batch):
            for _ in range(batch):
                visitor = Visitor()
                await visitor.open(address)
                await visitor.read_until("Parameter-only band")
                visitor.close()
            await asyncio.sleep(SESSION_LIFETIME if sessions > batch else 0)
            rows.append((f"Memory after {done} sessions opened and closed (MB)", server.megabytes()))
        return rows


def kills(folder: Path, count: int) -> Rows:
    """Kill a busy server at random moments. Every run must stay whole, and end as an unbroken fit does."""
    record, rng = raingate.demo(DEMO), random.Random(0)
    seeds, finished, harmed = iter(range(1000)), set(), 0

    def unfinished() -> int:
        return sum(job.active for job in Store(folder).all())

    for _ in range(count):
        for _ in range(3 - unfinished()):
            settings = make_settings(**DEMOS[DEMO].options, seed=next(seeds))
            Queue(Store(folder), Limits()).submit("visitor", record, settings)
        with serving(folder):
            time.sleep(rng.uniform(2, 9))
        now = {job.id for job in Store(folder).all() if job.about.state == "finished"}
        harmed += len(finished - now)
        finished = now
    with serving(folder):
        while unfinished():
            time.sleep(0.5)
    runs = [job.load_run() for job in Store(folder).all()]
    same = sum(np.array_equal(run.draws, raingate.fit(record, run.settings).draws) for run in runs)
    return [
        (f"Finished runs lost in {count} kills", f"{harmed} of {len(finished) + harmed}"),
        ("Runs equal to an unbroken fit", f"{same} of {len(runs)}"),
    ]


async def first_trace(folder: Path) -> Rows:
    with serving(folder, RAINGATE_CACHE=str(folder / "empty-cache")) as server:
        async with browser_page() as page:
            await page.goto(server.url)
            began = time.perf_counter()
            await page.get_by_role("button", name="Leaf River").click()
            await page.wait_for_url("**page=data*")
            await page.get_by_role("navigation").get_by_role("button", name="Model").click()
            await page.get_by_role("button", name="Run the fit").click()
            await page.wait_for_function("Bokeh.documents[0].get_model_by_name('traces')?.data.x[0]?.length > 2")
            return [("Nothing compiled: from picking Leaf River to a moving trace (s)", time.perf_counter() - began)]


def measure(parts: list[str], full: bool) -> Iterator[tuple[str, object]]:
    work = {
        "class": lambda folder: asyncio.run(a_class(folder, 30 if full else 4)),
        "plateau": lambda folder: asyncio.run(plateau(folder, 200 if full else 5)),
        "kills": lambda folder: kills(folder, 20 if full else 2),
        "first": lambda folder: asyncio.run(first_trace(folder)),
    }
    for part in parts or work:
        with tempfile.TemporaryDirectory() as folder:
            yield from work[part](Path(folder))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help="Any of class, plateau, kills and first. Default: all.")
    parser.add_argument("--full", action="store_true")
    arguments = parser.parse_args()
    print_table("Serving", ["Measure", "Result"], measure(arguments.parts, arguments.full))
