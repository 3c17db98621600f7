"""Seconds and peak memory of every feature, through Python, the command line and the dashboard, by record length.

The records are invented, so this needs no data. About five minutes; name lengths in years to run fewer.
A figure is one timing with the kernels already compiled, and the memory is the whole process's at its peak.
"""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import numpy as np
import psutil
from measure import print_table
from page_timings import page_timings

import raingate
from raingate.catchment.error_models import ERROR_MODELS
from raingate.catchment.likelihood import Likelihood
from raingate.catchment.model import CatchmentModel
from raingate.catchment.settings import SAMPLERS
from raingate.experts.table import EXPERTS
from raingate.sampling.sampler import Sampler
from raingate_dashboard.report import report

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from catchment_tools import catchment, write_csv

Timing = tuple[str, float, float]  # what, seconds, MB
LOSS = {"window": 3, "threshold": "99%", "fixed": 1, "rate": 0.05, "series": 10_000}
FIT = {"experts": "gr4j", "autocorrelation": "none"}


def watched(name: str, work: Callable[[], object], process: Callable[[], psutil.Process] = psutil.Process) -> Timing:
    peak, done = 0.0, threading.Event()

    def watch() -> None:
        nonlocal peak
        while True:
            with suppress(psutil.Error):
                peak = max(peak, process().memory_info().rss / 1e6)
            if done.wait(0.01):
                return

    watcher, began = threading.Thread(target=watch), time.perf_counter()
    watcher.start()
    work()
    seconds = time.perf_counter() - began
    done.set()
    watcher.join()
    return name, seconds, peak


def program(name: str, *arguments: object, **environment: str) -> Timing:
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    child = psutil.Popen([sys.executable, *map(str, arguments)], env=os.environ | environment, **quiet)
    timing = watched(name, child.wait, lambda: child)
    if child.wait():
        sys.exit(f"{name} failed")
    return timing


def command(name: str, *arguments: object, **environment: str) -> Timing:
    return program(
        f"`raingate {name}`", "-m", "raingate_dashboard", name.split()[0].rstrip(","), *arguments, **environment
    )


def flags(options: dict[str, object]) -> list[object]:
    return [word for name, value in options.items() for word in (f"--{name}", value)]


def likelihood_of(record: raingate.Record, **options: object) -> Likelihood:
    return Likelihood(CatchmentModel(record, raingate.CatchmentSettings(**FIT | options)))


def thousand_runs(name: str, record: raingate.Record, **options: object) -> Timing:
    target = likelihood_of(record, **options).target()
    points = 0.5 * np.random.default_rng(0).standard_normal((1000, target.dimension))
    target.log_likelihood(points[:32])
    return watched(f"1,000 runs: {name}", partial(target.log_likelihood, points))


def samplers(record: raingate.Record) -> Iterator[Timing]:
    target = likelihood_of(record, experts="simple-awbm").target()
    warm = Sampler(target, 0, 10**6)
    while warm.warming:
        warm.step()
    for method in SAMPLERS:
        sampler = Sampler(target, 0, 10**6, method)
        sampler.restore(warm.checkpoint())
        yield watched(f"48 sweeps: {method}", lambda sampler=sampler: [sampler.step() for _ in range(3)])
    yield watched("Evidence", sampler.evidence)


def in_python(csv: Path, run_path: Path) -> Iterator[Timing]:
    yield watched("Read", lambda: raingate.read(csv))
    record, run = raingate.read(csv), raingate.load(run_path)
    yield from (thousand_runs(name, record, experts=name) for name in EXPERTS)
    yield from (thousand_runs(f"gr4j, {name}", record, likelihood=name) for name in ERROR_MODELS)
    yield thousand_runs("gr4j, ar1", record, autocorrelation="ar1")
    yield from samplers(record)
    yield "Fit, GR4J (inside `raingate fit`)", run.seconds, float("nan")
    yield watched("Load", lambda: raingate.load(run_path))
    yield watched("Save", lambda: run.save(run_path.with_name("copy.nc")))
    yield watched("Bands", lambda: run.prediction.quantiles([0.05, 0.25, 0.5, 0.75, 0.95]))
    yield watched("Scores", lambda: run.test_scores)
    yield watched("Loss, 10,000 series", lambda: raingate.loss(run, **LOSS))
    yield watched("Report", lambda: report(run, risk=LOSS))
    yield watched("Station fit", lambda: raingate.fit(record, target="pet_mm", likelihood="gaussian", season=True))


def at_length(years: float, folder: Path) -> Iterator[Timing]:
    csv, run = write_csv(catchment(years=years, phi=0.6), folder / "river.csv"), folder / "run.nc"
    yield command("inspect", csv)
    yield command("fit", csv, *flags(FIT), "--out", run)
    yield command("predict --draws 10", run, "--draws", 10, "--out", folder / "predicted.csv")
    yield command("loss", run, *flags(LOSS))
    yield command("report", run, *flags(LOSS), "--out", folder / "report.html")
    yield from in_python(csv, run)
    yield from page_timings(run, folder / "home")


def starting(folder: Path) -> Iterator[Timing]:
    yield program("`import raingate`", "-c", "import raingate")
    yield command("--help")
    fit = [write_csv(catchment(years=2), folder / "river.csv"), *flags(FIT), "--out", folder / "run.nc"]
    yield command("fit, nothing compiled", *fit, RAINGATE_CACHE=str(folder / "cache"))
    yield command("fit, again", *fit, RAINGATE_CACHE=str(folder / "cache"))


if __name__ == "__main__":
    lengths = [float(word) for word in sys.argv[1:]] or [2, 20, 200]
    with tempfile.TemporaryDirectory() as temporary:
        print_table("Starting", ["", "seconds", "MB"], starting(Path(temporary)))
        list(in_python(Path(temporary, "river.csv"), Path(temporary, "run.nc")))  # loads every kernel
        columns = [list(at_length(years, Path(tempfile.mkdtemp(dir=temporary)))) for years in lengths]
    headers = ["", *(f"{years:g} years, s" for years in lengths), f"MB at {lengths[-1]:g}"]
    rows = ([row[0][0], *(timing[1] for timing in row), row[-1][2]] for row in zip(*columns, strict=True))
    print_table("By record length", headers, rows)
