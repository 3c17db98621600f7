"""Other weather for a run, and the like-for-like baseline that it may be compared with."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

import numpy as np
import pandas as pd

from raingate.data.forcing import temperature_roles
from raingate.data.keywords import ReadKeywords
from raingate.data.periods import row_label
from raingate.data.record import Record
from raingate.errors import InputError
from raingate.prediction.change import Change, mean_change
from raingate.prediction.prediction import Prediction
from raingate.tables import as_dataset, with_units

if TYPE_CHECKING:
    import xarray as xr

UNADJUSTED = {"rain_scale": 1.0, "pet_scale": 1.0, "temp_shift": 0.0}
MOST_SCALE = 10.0
MOST_SHIFT = 20.0  # °C
NO_BASELINE = (
    "No change is stated, because there is no like-for-like baseline. That needs weather on dates inside the run's "
    "own record, or a historical run that, like the new weather, covers the same months for at least a year."
)


class Predictor(Protocol):
    """What a scenario needs of a run."""

    record: Record

    def predict(self, scenario: "Scenario", /) -> Prediction: ...


@dataclass(frozen=True)
class Scenario:
    """Weather other than a run's own: a file of it, adjustments to every day, or both.

    Args:
        record: New forcing for a catchment, or new predictors for a station. By default, the run's own.
        historical: The past run of the climate model that made ``record``. It is the baseline, and a station's
            predictors are standardised against it.
        rain_scale: Multiplies the rain: 0.9 is 10% less.
        pet_scale: Multiplies a catchment's PET.
        temp_shift: Degrees C added to a catchment's temperature, which changes its snow and its PET.
    """

    record: Record | None = None
    historical: Record | None = None
    rain_scale: float = 1.0
    pet_scale: float = 1.0
    temp_shift: float = 0.0

    def __post_init__(self) -> None:
        if not (0 <= self.rain_scale <= MOST_SCALE and 0 <= self.pet_scale <= MOST_SCALE):
            raise InputError(f"Rain and PET can be scaled by a factor from 0 to {MOST_SCALE:g}: 0.9 is 10% less.")
        if not abs(self.temp_shift) <= MOST_SHIFT:
            raise InputError(f"Temperature can be shifted by up to {MOST_SHIFT:g} °C either way.")
        if not all(isinstance(file, Record | None) for file in (self.record, self.historical)):
            raise InputError("A scenario's weather must be a record. Make one with run.read(data) or raingate.read.")
        if self.historical is not None and self.record is None:
            raise InputError("A historical run is the baseline for a file of new weather: give that file too.")

    @classmethod
    def of(cls, record: "Record | Scenario | None", changes: "Scenario | Mapping[str, Any] | None" = None) -> Self:
        """From a record and changes by name, either of which may already be a scenario."""
        fields: dict[str, Any] = {}
        for given in (changes, record):
            if isinstance(given, Scenario):
                fields |= given.given
            elif isinstance(given, Mapping):
                fields |= given
            elif given is not None:
                fields["record"] = given
        if unknown := set(fields) - {"record", "historical", *UNADJUSTED}:
            raise InputError(f"A scenario has historical, {', '.join(UNADJUSTED)}, and no {min(unknown)}.")
        return cls(**fields)

    def __bool__(self) -> bool:
        return bool(self.given)

    @property
    def adjustments(self) -> dict[str, float]:
        """Those of the scales and the shift that change anything."""
        return {name: getattr(self, name) for name, usual in UNADJUSTED.items() if getattr(self, name) != usual}

    @property
    def files(self) -> "Scenario":
        """This scenario without its adjustments."""
        return Scenario(self.record, self.historical)

    @property
    def given(self) -> dict[str, Any]:
        """The fields that are not at their defaults."""
        files = {"record": self.record, "historical": self.historical}
        return {name: file for name, file in files.items() if file is not None} | self.adjustments

    @property
    def name(self) -> str:
        """As in "Rain −10%, temperature +2 °C"."""
        words = {
            "rain_scale": f"rain {100 * (self.rain_scale - 1):+.4g}%",
            "pet_scale": f"PET {100 * (self.pet_scale - 1):+.4g}%",
            "temp_shift": f"temperature {self.temp_shift:+g} °C",
        }
        adjusted = [words[name].replace("-", "−") for name in self.adjustments]
        if self.record is not None:
            return ", ".join([self.record.name or "Other weather", *adjusted])
        name = ", ".join(adjusted) or "the run's own weather"
        return name[0].upper() + name[1:]

    def baseline(self, own: Record | None, against: "Scenario | None" = None) -> "Baseline | None":
        """What this scenario may fairly be compared with, or None if there is nothing.

        A baseline passes through the model exactly as the scenario does, so unchanged weather gives no change.
        ``own`` is the run's record, and ``against`` the weather that the comparison starts from, if not that.
        """
        against = against or Scenario()
        if self.record is None or (self.record is against.record and self.historical is against.historical):
            return Baseline(against, "the unadjusted weather" if against else "the run's own weather", same_rows=True)
        if self.historical is not None and self.historical is not against.historical:
            reference = self.historical
            name = "its historical run"
        elif against.record is not None:
            reference = against.record
            name = "the baseline's weather"
        elif own is not None:
            reference = own
            name = "the run's own weather"
        else:
            return None
        if self.historical is not None or against.record is not None:
            reference = like(reference, self.record)
        dates = self.record.frame.index
        same_rows = _lies_within(dates, reference.frame.index)
        if same_rows:
            reference = replace(reference, frame=reference.frame.loc[dates], calendar=self.record.calendar)
            name = f"{name} from {row_label(dates, 0)} to {row_label(dates, -1)}"
        elif self.historical is None or not _cover_the_same_seasons(dates, reference.frame.index):
            return None
        return Baseline(replace(against, record=reference, historical=self.historical), name, same_rows)

    def outlook(self, run: Predictor) -> "Outlook":
        """The run's prediction under this scenario, beside its baseline's."""
        prediction = run.predict(self)
        baseline = self.baseline(run.record)
        if baseline is None:
            return Outlook(self, prediction, None, "")
        return Outlook(self, prediction, run.predict(baseline.scenario), baseline.name)


class ScenarioKeywords(ReadKeywords, total=False):
    """A scenario's fields and the reading options as keyword arguments, for type checkers and editors."""

    historical: Any  # in any form that `read` takes
    rain_scale: float
    pet_scale: float
    temp_shift: float


class Baseline(NamedTuple):
    scenario: Scenario
    name: str  # follows "against"
    same_rows: bool  # as the scenario that it is the baseline of


@dataclass(frozen=True, eq=False, repr=False)
class Outlook:
    """A prediction under a scenario. ``baseline`` is None where nothing can fairly be compared with it."""

    scenario: Scenario
    prediction: Prediction
    baseline: Prediction | None
    baseline_name: str

    def since(self, date: object) -> "Outlook":
        """From a date on. A baseline of other years stays whole."""
        baseline = self.baseline
        if baseline is not None and baseline.index.equals(self.prediction.index):
            baseline = baseline.since(date)
        return replace(self, prediction=self.prediction.since(date), baseline=baseline)

    @cached_property
    def change(self) -> Change | None:
        """In the mean, with its 90% range."""
        return None if self.baseline is None else mean_change(self.prediction, self.baseline)

    def to_frame(self) -> pd.DataFrame:
        """One row, named after the scenario: the mean ``before`` and ``after``, and the ``change`` with its 90% range.

        A change in rain or flow is in per cent. With no like-for-like baseline, the row is NaN.
        """
        row = dict.fromkeys(("before", "after", "change", "change_q05", "change_q95"), np.nan)
        units = dict.fromkeys(row, self.prediction.unit)
        if change := self.change:
            sizes = {"change": change.size, "change_q05": change.low, "change_q95": change.high}
            if change.relative:
                sizes = {name: 100 * size for name, size in sizes.items()}
                units |= dict.fromkeys(sizes, "%")
            row = {"before": change.before, "after": change.after} | sizes
        table = pd.DataFrame(row | {"against": self.baseline_name}, pd.Index([self.scenario.name], name="scenario"))
        return with_units(table, units)

    def to_xarray(self) -> "xr.Dataset":
        """`to_frame`, along the dimension ``scenario``."""
        return as_dataset(self.to_frame())

    def __repr__(self) -> str:
        return f"{self.scenario.name}\n{self}"

    def __str__(self) -> str:
        if self.change is None:
            return NO_BASELINE
        return f"Against {self.baseline_name}, the mean changes by {self.change}."


def like(record: Record, other: Record) -> Record:
    """The record without any PET or temperature that the other lacks, so that a model completes both alike."""
    pet = other.values("pet")
    lacking = set() if temperature_roles(other) else {"temp", "tmax", "tmin"}
    if pet is None or np.isnan(pet).all():
        lacking.add("pet")
    columns = {name: column for name, column in record.columns.items() if column.role not in lacking}
    if len(columns) == len(record.columns):
        return record
    return replace(record, frame=record.frame[list(columns)], columns=columns)


def _lies_within(rows: pd.Index, others: pd.Index) -> bool:
    """Row numbers say nothing of when a row fell, so undated tables must match whole."""
    if isinstance(rows, pd.DatetimeIndex) and isinstance(others, pd.DatetimeIndex):
        return bool(rows.isin(others).all())
    return rows.equals(others)


def _cover_the_same_seasons(one: pd.Index, other: pd.Index) -> bool:
    if not (isinstance(one, pd.DatetimeIndex) and isinstance(other, pd.DatetimeIndex)):
        return isinstance(one, pd.DatetimeIndex) == isinstance(other, pd.DatetimeIndex)
    long_enough = all(dates[-1] - dates[0] >= pd.Timedelta(days=364) for dates in (one, other))
    return long_enough and np.array_equal(np.unique(one.month), np.unique(other.month))
