"""Choose a station's predictors, and put them on a common scale. Both look at the fitting rows only."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from raingate.data.record import Record
from raingate.errors import InputError
from raingate.numerics.arrays import Array
from raingate.station.features import Feature, cycles, evaluate, find_column
from raingate.station.settings import StationSettings

MAX_INPUTS = 500
MAX_VALUES = 100_000_000
LEAST_TURNS = 2  # of a cycle, for it to be a predictor by default
_MOST_MISSING = 0.3
_SAME = 0.9999  # the correlation at which two columns hold the same quantity
_SAME_CYCLE = 0.999
_SAMPLE = 4000  # rows enough to judge a column's shape
_BENDS = (0.0, 1.0, 3.0, 10.0)
_BEND_GAIN = 0.05  # in log-likelihood a row: less is not worth a bend


@dataclass(frozen=True)
class Scaling:
    """x becomes (asinh(bend × (x - middle)) - centre) / width, which draws in a long tail. With no bend, x itself."""

    middle: float
    bend: float
    centre: float
    width: float

    @classmethod
    def of(cls, values: Array) -> Self:
        sample = values[:: len(values) // _SAMPLE + 1]
        middle, spread = float(np.median(sample)), float(values.std())

        def misfit(bend: float) -> float:
            if not bend:
                return float(np.log(sample.std() + 1e-9 * spread)) - _BEND_GAIN
            scaled = bend * (sample - middle)
            return float(np.log(np.arcsinh(scaled).std() / bend + 1e-9 * spread) + np.log1p(scaled**2).mean() / 2)

        bend = min((bend / spread for bend in _BENDS), key=misfit)
        bent = cls(middle, bend, 0.0, 1.0)(values)
        return cls(middle, bend, float(bent.mean()), float(bent.std()))

    def __call__(self, values: Array) -> Array:
        return ((np.arcsinh(self.bend * (values - self.middle)) if self.bend else values) - self.centre) / self.width


def standardise(scalings: Sequence[Scaling], table: Array) -> Array:
    """(rows, features) in single precision."""
    scaled = np.empty(table.shape[::-1], np.float32)
    for column, scaling, values in zip(scaled, scalings, table.T, strict=True):
        column[:] = scaling(values).clip(-1e6, 1e6)
    return scaled.T


def copies(values: Array, target: Array) -> bool:
    """Whether a column is the target again, perhaps in another unit or on another scale."""
    both = pd.DataFrame({"values": values, "target": target}).dropna()
    both = both.iloc[:: len(both) // _SAMPLE + 1]
    return max(abs(both.corr(method).iloc[0, 1]) for method in ("pearson", "spearman")) > _SAME


def choose_columns(record: Record, settings: StationSettings, fitting: Array) -> tuple[list[str], list[str]]:
    """The usable predictor columns, and a note on each of the others. ``fitting`` marks the rows with a target."""
    named = settings.predictors is not None
    if settings.predictors is None:
        names = [name for name in record.frame if name != settings.target]
    elif settings.predictors == ("none",) and "none" not in record.frame:
        names = []
    else:
        names = list(dict.fromkeys(find_column(record, name) for name in settings.predictors))
    if len(names) > MAX_INPUTS:
        raise InputError(f"There are {len(names):,} predictors, and the limit is {MAX_INPUTS}. Name those to use.")
    target = record.frame[settings.target].to_numpy(np.float64)[fitting]
    kept = []
    notes = []
    for name in names:
        values = record.frame[name].to_numpy(np.float64)[fitting]
        present = values[np.isfinite(values)]
        if len(present) < (1 - _MOST_MISSING) * len(values) and not (named and len(present)):
            notes.append(f"{name} was left out: it is missing on {1 - len(present) / len(values):.0%} of fitting rows.")
        elif np.ptp(present) == 0:
            notes.append(f"{name} was left out: it is constant in the fitting period.")
        elif not copies(values, target):
            kept.append(name)
        elif named:
            raise InputError(f"The predictor {name} duplicates the target {settings.target}. Leave it out.")
        else:
            notes.append(f"{name} was left out: it duplicates the target, so the model would only copy it.")
    return kept, notes


def choose_features(record: Record, settings: StationSettings, columns: list[str], fitting: Array) -> list[Feature]:
    features = [Feature(name) for name in columns]
    features += [Feature(name, "lag", steps) for steps in sorted(set(settings.lags)) for name in columns]
    features += [Feature(name, "mean", steps) for steps in sorted(set(settings.rolling)) for name in columns]
    features += [Feature(settings.target, "lag", steps) for steps in sorted(set(settings.target_lags))]
    if len(features) > MAX_INPUTS or len(features) * len(fitting) > MAX_VALUES:
        raise InputError(
            f"With lags and means there are {len(features):,} predictors on {len(fitting):,} rows. "
            f"The limits are {MAX_INPUTS} predictors and {MAX_VALUES:,} values."
        )
    if settings.season is False:
        return features
    found = cycles(record.frame.index[fitting], 0 if settings.season else LEAST_TURNS)
    if settings.season and not found:
        raise InputError("The season cannot be a predictor: this table has no dates, or only one row a year.")
    waves = [Feature(cycle, kind) for cycle in found for kind in ("sine", "cosine")]  # type: ignore[arg-type]
    rows = np.flatnonzero(fitting)[:: fitting.sum() // _SAMPLE + 1]
    own = record.frame[columns].iloc[rows].reset_index(drop=True)
    for wave, values in zip(waves, evaluate(waves, record)[rows].T, strict=True):
        with np.errstate(invalid="ignore", divide="ignore"):
            if values.std() > 1e-9 and not (own.corrwith(pd.Series(values)).abs() > _SAME_CYCLE).any():
                features.append(wave)
    return features
