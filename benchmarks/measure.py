"""What the benchmark scripts share: timing, the data folder and the printed table."""

import os
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path


def shared_data() -> Path:
    if not os.environ.get("RAINGATE_TEST_DATA"):
        sys.exit("Set RAINGATE_TEST_DATA to the folder of benchmark records (see docs/performance.md).")
    return Path(os.environ["RAINGATE_TEST_DATA"])


def best_seconds(work: Callable[[], object], repeats: int = 5) -> float:
    """The shortest of several timings, after one call that compiles and fills caches."""
    work()
    timings = []
    for _ in range(repeats):
        began = time.perf_counter()
        work()
        timings.append(time.perf_counter() - began)
    return min(timings)


def print_table(title: str, headers: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Markdown, a row at a time as it is measured."""

    def cell(value: object) -> str:
        return (f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}") if isinstance(value, float) else str(value)

    print(f"\n### {title}\n\n| {' | '.join(headers)} |\n|{'---|' * len(headers)}")
    for row in rows:
        print(f"| {' | '.join(map(cell, row))} |", flush=True)
