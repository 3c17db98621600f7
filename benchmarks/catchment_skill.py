"""The default model's held-out scores on the 18 benchmark catchments, against GR4J with Box-Cox errors.

Each record goes through ``raingate fit FILE --test-from DATE``, from the baseline's start date. About six minutes.
Give a folder to keep the runs.
"""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from measure import print_table, shared_data

SNOWY = ("us_minam_13331500.csv", "us_piscataquis_01031500.csv")
HEADERS = ["catchment", "CRPS ratio", "NSE", "baseline NSE", "90% coverage", "converged", "seconds"]


def fit_all(folder: Path, rows: list[list[object]]) -> Iterator[list[object]]:
    for baseline in pd.read_csv(shared_data() / "catchment_baseline.csv").itertuples():
        path = shared_data() / "catchments" / baseline.file
        options = ["--first-date", baseline.start, "--test-from", baseline.test_from, "--json"]
        command = [
            sys.executable,
            "-m",
            "raingate_dashboard",
            "fit",
            path,
            *options,
            "--out",
            folder / f"{path.stem}.nc",
        ]
        fit = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        test = fit["test"]
        scores = [test["crps"] / baseline.crps, test["nse"], baseline.nse, test["coverage90"]]
        rows.append([baseline.file, *scores, fit["converged"], fit["seconds"]])
        yield rows[-1]


def main() -> None:
    rows: list[list[object]] = []
    with tempfile.TemporaryDirectory() as temporary:
        print_table("Held-out skill of the default model", HEADERS, fit_all(Path([*sys.argv, temporary][1]), rows))
    table = pd.DataFrame(rows, columns=HEADERS).set_index("catchment")
    rainy = table.drop(list(SNOWY))
    figures = [
        ("Geometric-mean CRPS ratio, without snow", float(np.exp(np.log(rainy["CRPS ratio"]).mean()))),
        ("Worst CRPS ratio, without snow", rainy["CRPS ratio"].max()),
        *((f"Median {name}, without snow", rainy[name].median()) for name in ("NSE", "baseline NSE", "90% coverage")),
        ("Converged", f"{table['converged'].sum()} of {len(table)}"),
        ("Median seconds", table["seconds"].median()),
        ("Most seconds", table["seconds"].max()),
    ]
    print_table("In all", ["figure", "value"], figures)


if __name__ == "__main__":
    main()
