"""Checks on invented flow that need more replicates than the tests can afford. About three minutes."""

import sys
from pathlib import Path

import numpy as np
from measure import print_table

import raingate
from raingate.experts.table import EXPERTS

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from catchment_tools import GR4J_TRUTH, OFFSET, autoregressive, catchment, in_lanes, record_of

TRUTHS = {"gr4j": GR4J_TRUTH, "simple-awbm": {"s_max": 120.0, "bfi": 0.6, "k": 0.95}}
REPLICATES = 40


def coverage(expert: str, autocorrelation: str) -> list[object]:
    truth, hits = TRUTHS[expert], []
    for seed in range(REPLICATES):
        record = catchment(expert, truth, years=6, phi=0.8, seed=100 + seed)
        options = {"autocorrelation": autocorrelation, "offset": OFFSET, "test_from": "none"}
        table = raingate.fit(record, experts=expert, **options).parameters()
        hits.append([table.q05[name] < value < table.q95[name] for name, value in truth.items()])
    each = ", ".join(f"{name} {share:.0%}" for name, share in zip(truth, np.mean(hits, axis=0), strict=True))
    return [expert, autocorrelation, f"{np.mean(hits):.0%}", each]


def study() -> list[list[object]]:
    frame = catchment(years=8).frame
    flow = in_lanes(EXPERTS["awbm2"], [0.5, 0.97, 0.4, 15, 180, 0.4], frame["rain"], frame["pet"])[0, :, 0]
    noisy = flow + (0.03 + 0.15 * flow) * autoregressive(len(flow), 0.6, np.random.default_rng(0))
    record = record_of(frame.assign(flow=np.maximum(noisy, 0)))
    table = raingate.compare({name: raingate.fit(record, s) for name, s in raingate.study_settings().items()}).table
    return table.nlargest(3, "weight")[["run", "log_evidence", "log_evidence_check", "weight"]].to_numpy().tolist()


if __name__ == "__main__":
    rows = (coverage(*case) for case in (("gr4j", "scaled"), ("simple-awbm", "scaled"), ("gr4j", "none")))
    print_table(
        "90% intervals that hold the truth, under AR(1) errors of 0.8", ["expert", "errors", "all", "each"], rows
    )
    TITLE = "The study, on flow from 2 stores with heteroscedastic AR(1) errors"
    print_table(TITLE, ["best three", "log evidence", "by importance sampling", "probability"], study())
