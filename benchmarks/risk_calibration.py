"""Where the observed held-out 3-day excess over the 99th percentile falls in its simulated distribution.

    python benchmarks/risk_calibration.py [FOLDER]

The percentile is of the fitting period, and each storm is charged once. FOLDER keeps the default fits between
runs: without them, most of the time goes on fitting.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from measure import print_table, shared_data

import raingate
from raingate.data.periods import HELD_OUT
from raingate.prediction.diagnostics import total_coverage
from raingate.risk.assessment import assess
from raingate.risk.settings import LossSettings
from raingate.risk.subject import Subject
from raingate.runs.run import Run

DAILY_RAIN = ("precip_vancouver", "precip_cascades_gridded")  # Innsbruck's rows are overlapping 3-day totals


def runs(folder: Path) -> Iterator[tuple[str, Run]]:
    data = shared_data()
    splits = pd.read_csv(data / "station_peers.csv").groupby("task")["test_from"].first()
    tasks = [
        (f"stations/{name}.csv", {"daily": False}, {"target": "target", "test_from": splits[name]})
        for name in DAILY_RAIN
    ]
    for row in pd.read_csv(data / "catchment_baseline.csv").itertuples():
        tasks.append((f"catchments/{row.file}", {"first_date": row.start}, {"test_from": row.test_from}))
    for file, reading, options in tasks:
        kept = folder / f"{Path(file).stem}.nc"
        if not kept.exists():
            raingate.fit(raingate.read(data / file, **reading), **options).save(kept)
        yield kept.stem, raingate.load(kept)


def rows(folder: Path) -> Iterator[list[object]]:
    found = []
    for name, run in runs(folder):
        settings = LossSettings(window=3, threshold="99%", rate=1, start=run.settings.test_from, series=4000)
        source = Subject(run).source(settings)
        results = [assess(source, settings.replace(persistence=choice)) for choice in (True, False)]
        low, _, high = results[0].total_range
        inside = [result.total_range[0] <= result.observed.total <= result.total_range[2] for result in results]
        held_out = run.prediction.during(HELD_OUT).scored()
        coverage = [held_out.covered(0.9).mean(), total_coverage(held_out)]
        found.append(inside + coverage)
        ranks = [
            f"{r.observed_rank:.3f}{'' if good else ' (outside)'}" for r, good in zip(results, inside, strict=True)
        ]
        yield [
            name,
            results[0].observed.total,
            f"{low:,.4g} to {high:,.4g}",
            *ranks,
            results[0].mean_only.total,
            *coverage,
        ]
    counts = [f"{count:.0f} of {len(found)} inside" for count in np.sum(found, axis=0)[:2]]
    yield ["all (coverage: medians)", "", "", *counts, "", *np.median(found, axis=0)[2:]]


if __name__ == "__main__":
    headers = ["record", "observed (mm)", "central 90% (mm)", "rank", "rank, no persistence", "mean-only (mm)"]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(sys.argv[1] if len(sys.argv) > 1 else temporary)
        folder.mkdir(parents=True, exist_ok=True)
        print_table("Held-out 3-day excess", [*headers, "90% coverage, days", "90% coverage, months"], rows(folder))
