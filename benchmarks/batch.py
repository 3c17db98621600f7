"""Two one-thread workers against one, locally and on a loopback Dask cluster: ``python benchmarks/batch.py [SEEDS]``.

Each batch is five rivers × SEEDS seeds of GR4J on eleven years. Local times include starting the worker processes.
A cluster's workers are already running, and have each done a fit.
"""

import logging
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from catchment_records import RIVERS, eleven_years
from distributed import LocalCluster
from measure import print_table

import raingate

HEADERS = ("where", "workers", "fits", "seconds", "speed-up", "seconds a fit outside the fit itself", "rerun, seconds")
MODEL = {"experts": "gr4j", "likelihood": "boxcox", "autocorrelation": "none"}


def timed(folder: Path, seeds: int, **where: object) -> tuple[int, float, float, float]:
    """The number of fits, the batch's seconds, the fits' own seconds, and the seconds that a rerun takes."""
    models, out, times = {f"seed {seed}": {"seed": seed} for seed in range(seeds)}, tempfile.mkdtemp(dir=folder), []
    for _ in range(2):
        began = time.perf_counter()
        summary = raingate.batch(folder, out, models=models, **where, **MODEL)
        times.append(time.perf_counter() - began)
    if (summary["status"] != "ok").any() or not summary["reused"].all():
        sys.exit(summary["problem"].dropna().to_string())
    return len(summary), times[0], summary["seconds"].sum(), times[1]


def locally(folder: Path, seeds: int, workers: int) -> tuple[int, float, float, float]:
    warm_up(folder, 1, workers=1)
    return timed(folder, seeds, workers=workers)


def on_a_cluster(folder: Path, seeds: int, workers: int) -> tuple[int, float, float, float]:
    private = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.ERROR}
    with LocalCluster(n_workers=workers, threads_per_worker=1, **private) as cluster:
        warm_up(folder, workers, scheduler=cluster.scheduler_address)
        return timed(folder, seeds, scheduler=cluster.scheduler_address)


def warm_up(folder: Path, fits: int, **where: object) -> None:
    raingate.batch(sorted(folder.glob("*.csv"))[:fits], tempfile.mkdtemp(dir=folder), budget=1000, **where, **MODEL)


def rows(folder: Path, seeds: int) -> Iterator[tuple[object, ...]]:
    for where, run in (("Local", locally), ("Dask", on_a_cluster)):
        alone = 0.0
        for workers in (1, 2):
            fits, seconds, fitting, rerun = run(folder, seeds, workers)
            alone = alone or seconds
            yield where, workers, fits, seconds, alone / seconds, (workers * seconds - fitting) / fits, rerun


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        for river in RIVERS:
            eleven_years(river).frame.to_csv(Path(temporary, f"{river}.csv"))
        print_table("A batch on one worker and on two", HEADERS, rows(Path(temporary), int([*sys.argv, 8][1])))


if __name__ == "__main__":
    main()
