"""The speed and memory of loss assessments: 100,000 series of 15 years, from a fitted run to the finished answer."""

import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import psutil
from measure import best_seconds, print_table

import raingate
from raingate.numerics.threads import limit_threads, thread_count
from raingate.risk.assessment import assess, refine
from raingate.risk.settings import LossSettings
from raingate.risk.subject import Subject
from raingate.runs.run import Run

DAYS, SERIES = 5479, 100_000
NUMPY_SHARE, CHAIN_SHARE = 0.1, 0.05  # of the series are timed, and the time scaled up


def last_years(run: Run) -> LossSettings:
    return LossSettings(window=3, fixed=1, rate=0.05, start=str(run.record.frame.index[-DAYS].date()))


def numpy_seconds(run: Run) -> float:
    """Independent Bernoulli-gamma draws alone, from one of the run's networks."""
    member, rng = run.prediction.members[0].take(slice(-DAYS, None)), np.random.default_rng(0)
    began = time.perf_counter()
    for _ in range(int(SERIES * NUMPY_SHARE) // 200):
        (rng.random((200, DAYS)) < member.wet) * rng.gamma(member.amount.shape, member.amount.scale, (200, DAYS))
    return (time.perf_counter() - began) / NUMPY_SHARE


def from_scratch(run: Run, settings: LossSettings) -> None:
    """Persistence is estimated, and the tables built, on every call."""
    raingate.loss(replace(run.prediction).with_persistence(), **settings.to_dict())


def speed_rows(runs: dict[str, Run], rain: Run, catchment: Run) -> Iterator[list[object]]:
    baseline = numpy_seconds(rain)
    yield ["NumPy, draws alone (scaled from a tenth)", "", baseline, "", "", ""]
    for name, run in runs.items():
        settings = last_years(run)
        whole = best_seconds(lambda: from_scratch(run, settings), 2)  # noqa: B023
        with limit_threads(1):
            began = time.perf_counter()
            from_scratch(run, settings)
            single = time.perf_counter() - began
        source = Subject(run).source(settings)
        again = best_seconds(lambda: assess(source, settings), 1)  # noqa: B023
        first = best_seconds(lambda: next(refine(source, settings)).curve, 3)  # noqa: B023
        yield [
            name,
            f"{whole:.2f} ({baseline / whole:.0f}×)",
            single,
            f"{again:.2f} ({baseline / again:.0f}×)",
            1000 * first,
            len(run.prediction.members),
        ]
    settings = last_years(rain).replace(series=int(SERIES * CHAIN_SHARE))
    source = Subject(catchment, rain=rain).source(settings)
    again = best_seconds(lambda: assess(source, settings), 1) / CHAIN_SHARE
    first = best_seconds(lambda: next(refine(source, settings)).curve, 2)
    yield ["rain into catchment (scaled from a twentieth)", "", "", f"{again:.1f}", 1000 * first, ""]


def peak_megabytes(work: Callable[[], object]) -> float:
    """Of the whole process, sampled while the work runs."""
    worker, peak = threading.Thread(target=work), 0
    worker.start()
    while worker.is_alive():
        peak = max(peak, psutil.Process().memory_info().rss)
        time.sleep(0.01)
    return peak / 1e6


if __name__ == "__main__":
    record = raingate.demo("cascades-rain")
    rain = raingate.fit(record, target="precip", likelihood="bernoulli-gamma")
    sizes = [(count, last_years(rain).replace(series=count)) for count in (10_000, 1_000_000)]
    memory = [[f"{count:,}", peak_megabytes(lambda s=settings: from_scratch(rain, s))] for count, settings in sizes]
    print_table("Peak memory of the process, fit and libraries included", ["series", "MB"], memory)
    catchment = raingate.fit(raingate.demo("leaf-river"), experts="gr4j")
    runs = {
        "rain, Bernoulli-gamma": rain,
        "rain, default stack": raingate.fit(record, target="precip"),
        "catchment": catchment,
    }
    headers = ["path", f"s, {thread_count()} threads", "s, 1 thread", "s, tables kept", "first answer, ms", "members"]
    print_table("100,000 series of 15 years", headers, speed_rows(runs, rain, catchment))
