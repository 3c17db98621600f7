"""Whether station tails are possible, and neither too thin nor too fat, on every shared record of rain."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from measure import print_table, shared_data
from scipy import optimize, special, stats

import raingate
from raingate.data.record import Record
from raingate.station.run import StationRun

SERIES = 200
COMPLETE_YEAR = 330  # days


def gev_day(maxima: np.ndarray, years: float) -> float:
    """The return level of the GEV that has the L-moments of the annual maxima."""
    mean, spread, skew = stats.lmoment(maxima, order=[1, 2, 3])
    shape = optimize.brentq(lambda k: 2 * (1 - 3**-k) / (1 - 2**-k) - 3 - skew, -0.99, 5.0)
    scale = spread * shape / ((1 - 2**-shape) * special.gamma(1 + shape))
    location = mean - scale * (1 - special.gamma(1 + shape)) / shape
    return float(stats.genextreme(shape, location, scale).isf(1 / years))


def tail_row(name: str, run: StationRun) -> list[object]:
    prediction = run.prediction.scored()
    observed = pd.Series(prediction.observed, prediction.index)
    years = observed.groupby(observed.index.year)
    complete = years.count() >= COMPLETE_YEAR
    draws = pd.DataFrame(prediction.draws(SERIES).T, prediction.index)
    maxima = draws.groupby(draws.index.year).max()[complete].to_numpy()
    ours, gev = np.quantile(maxima, 0.99), gev_day(years.max()[complete].to_numpy(), 100)
    shape = sum(committee.share * committee.tail.shape for committee in run.model.used)
    return [name, int(complete.sum()), observed.max(), gev, ours, ours / gev, maxima.max(), shape]


def rain_records() -> Iterator[tuple[str, Record, dict[str, object]]]:
    for path in sorted((shared_data() / "stations").glob("precip_*.csv")):
        yield path.stem, raingate.read(path, daily=False), {"target": "target"}
    for path in sorted((shared_data() / "catchments").glob("*.csv")):
        record = raingate.read(path, daily=False)
        yield path.stem, replace(record, frame=record.frame[["precip_mm"]]), {"target": "precip_mm"}


if __name__ == "__main__":
    rows = (tail_row(name, raingate.fit(record, **options)) for name, record, options in rain_records())
    headers = ["Record", "Years", "Wettest day", "GEV", "Model", "Model / GEV", "Largest draw", "Shape"]
    print_table(f"The 1-in-100 day in mm, from {SERIES} series of the whole record", headers, rows)
