"""How well default station fits predict: the SYNTHETIC benchmark, a small sample, and six real tasks beside peers."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from measure import print_table, shared_data

import raingate
from raingate.data.record import Column, Record
from raingate.station.synthetic import TRAINING_ROWS, synthetic_station, true_distribution


def synthetic_rows() -> Iterator[list[object]]:
    choices = {"Default": {}, "As in the paper": {"likelihood": "gaussian", "uncertainty": "none"}}
    for label, options in choices.items():
        gaps = []
        for seed in range(10):
            record = synthetic_station(TRAINING_ROWS + 20_000, seed)
            run = raingate.fit(record, target="y", test_from=TRAINING_ROWS + 1, seed=seed, **options)
            tested = run.prediction.during("held-out")
            truth = true_distribution(record.frame["x"].to_numpy()[TRAINING_ROWS:])
            gaps.append(np.mean(truth.log_density(tested.observed) - tested.log_density()))
        yield [label, float(np.mean(gaps)), float(np.std(gaps, ddof=1) / np.sqrt(len(gaps)))]


def small_sample(seed: int) -> Record:
    """Ten predictors, of which two matter."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(2100, 10))).add_prefix("x")
    frame["y"] = np.sin(2 * frame["x0"]) + frame["x1"] / 2 + random.normal(0, 0.5, len(frame))
    return Record(frame, {name: Column() for name in frame})


def variance_rows() -> Iterator[list[object]]:
    choices = {"One network": {"uncertainty": "none"}, "Ensemble": {"calibrate": False}, "Default": {}}
    for label, options in choices.items():
        options |= {"target": "y", "likelihood": "gaussian", "test_from": 100}
        scores = pd.DataFrame(raingate.fit(small_sample(seed), **options).test_scores for seed in range(10))
        yield [label, float(scores["coverage90"].mean()), float(scores["nlpd"].median())]


def peer_rows() -> Iterator[list[object]]:
    for task, peers in pd.read_csv(shared_data() / "station_peers.csv").groupby("task"):
        record = raingate.read(shared_data() / "stations" / f"{task}.csv", daily=False)
        run = raingate.fit(record, target="target", test_from=peers["test_from"].iloc[0])
        best, scores = peers.loc[peers["nlpd"].idxmin()], run.test_scores
        nlpds, crps = [f"{scores['nlpd']:.4f}", f"{best['nlpd']:.4f}"], scores["crps"] / peers["crps"].min()
        yield [task, *nlpds, best["peer"], f"{crps:.3f}", scores["coverage90"], run.converged, run.seconds]


if __name__ == "__main__":
    print_table("SYNTHETIC, 256 rows, 10 seeds", ["Fit", "NLPD above the truth", "Standard error"], synthetic_rows())
    print_table("100 rows, 10 predictors, 10 seeds", ["Fit", "90% coverage", "Median NLPD"], variance_rows())
    headers = ["Task", "NLPD", "Best peer's", "Peer", "CRPS / best", "90% coverage", "Converged", "Seconds"]
    print_table("Held-out scores with default settings", headers, peer_rows())
