"""The default model on hourly records: held-out skill against GR4H, time and memory."""

import resource
from concurrent.futures import ProcessPoolExecutor

import pandas as pd
from measure import print_table, shared_data

import raingate


def fitted(case: dict) -> list[object]:
    path = shared_data() / "hourly" / case["file"]
    raingate.fit(path, step="1h", warm_up=0, last_date=f"{case['start'][:4]}-12-31", test_from="none", budget=1000)
    run = raingate.fit(path, step="1h", warm_up=180, test_from=case["test_from"])
    scores = run.test_scores
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    skill = scores["crps"], scores["crps"] / case["crps"], scores["coverage90"], scores["nse"]
    return [case["file"], len(run.prediction), run.converged, run.seconds, peak, *skill]


if __name__ == "__main__":
    cases = pd.read_csv(shared_data() / "hourly_baseline.csv").to_dict("records")
    headers = ["record", "hours", "converged", "seconds", "MB", "CRPS, mm/day", "over GR4H", "90% coverage", "NSE"]
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:  # so that each has its own peak of memory
        print_table("Hourly records", headers, pool.map(fitted, cases))
