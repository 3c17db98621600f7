"""Station tails on the shared records: rare days beside a GEV, chained losses, and the scatter between seeds."""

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
SEEDS = 6
CHAINED = ("au_timbarra_204046", "fr_odet_J421191001", "us_leaf_river")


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


def chain_row(name: str) -> list[object]:
    """A catchment on rain that is generated from the season alone, in the last 26 years of its record."""
    record = raingate.read(shared_data() / "catchments" / f"{name}.csv")
    record = replace(record, frame=record.frame[-26 * 365 :])
    river = raingate.fit(record, experts=["gr4j"])
    rain = raingate.fit(record, target="precip_mm", predictors=["none"])
    damage = {"window": 1, "threshold": "99%", "rate": 1, "series": SERIES}
    direct, chained = raingate.loss(river, **damage), raingate.loss(river, rain=rain, **damage)
    return [name, chained.observed_annual, direct.expected_annual, chained.expected_annual]


def seed_row(task: str) -> list[object]:
    """The loss is the held-out rows' expected excess over the 99th percentile, which takes no simulation."""
    record, figures = raingate.read(shared_data() / "stations" / f"{task}.csv", daily=False), []
    levels = record.frame["target"].quantile(0.99) * np.geomspace(1, 6, 9)
    for seed in range(SEEDS):
        rows = raingate.fit(record, target="target", seed=seed).prediction.during("held-out").scored()
        chances = [1 - member.cdf(levels[:, None]).mean(axis=1) for member in rows.members]
        losses = np.trapezoid(chances, levels)
        figures.append([rows.weights @ losses, rows.seed_error(losses, rows.weights), rows.crps().mean()])
    loss, stated, crps = np.transpose(figures)
    errors = [loss.std(ddof=1) / loss.mean(), stated.mean() / loss.mean(), crps.std(ddof=1) / crps.mean()]
    return [task, *(f"{error:.2%}" for error in errors)]


if __name__ == "__main__":
    rows = (tail_row(name, raingate.fit(record, **options)) for name, record, options in rain_records())
    headers = ["Record", "Years", "Wettest day", "GEV", "Model", "Model / GEV", "Largest draw", "Shape"]
    print_table(f"The 1-in-100 day in mm, from {SERIES} series of the whole record", headers, rows)
    headers = ["River", "Observed", "On its own rain", "On generated rain"]
    print_table("Yearly excess over the 99% flow, in mm", headers, map(chain_row, CHAINED))
    tasks = sorted(path.stem for path in (shared_data() / "stations").glob("*.csv"))
    headers = ["Task", "Loss", "Its stated error", "CRPS"]
    print_table(f"Standard deviation over {SEEDS} seeds", headers, map(seed_row, tasks))
