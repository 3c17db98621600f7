"""The series that a runoff model needs, or the one question that stands in their way."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from raingate.data.durations import DAY, counted_rows, step_name, step_text
from raingate.data.options import FILLS, NEGATIVES, ROLES, WATER
from raingate.data.periods import row_label
from raingate.data.pet import oudin
from raingate.data.questions import Question
from raingate.data.record import Record
from raingate.data.remedies import seasonal_mean
from raingate.data.steps import step_seconds
from raingate.data.units import VOLUME, parse_unit, usual_units
from raingate.errors import InputError
from raingate.numerics.arrays import Array

DEW = 1.0  # mm/day. Reanalyses give slightly negative PET on days of condensation, which counts as none.
_DEW_DAYS = 0.25  # the part of a day in which it may all fall


@dataclass(frozen=True, eq=False)
class Forcing:
    """Unbroken rows of equal length, row for row with the record. Every array has the shape (rows,).

    Attributes:
        index: The start of each row.
        precip: Rain, as a rate in mm/day whatever the step. A row's depth is the rate times ``step``.
        pet: Potential evaporation in mm/day.
        flow: Observed flow in mm/day. It alone has gaps, which are NaN.
        temp: Mean temperature in °C, if the record has any.
        step: The length of a row in days: 1 for daily rows, and 1/24 for hourly ones.
    """

    index: pd.DatetimeIndex
    precip: Array
    pet: Array
    flow: Array
    temp: Array | None
    step: float = 1.0

    @property
    def interval(self) -> pd.Timedelta:
        """The length of a row."""
        return pd.Timedelta(seconds=round(self.step * DAY))

    def rows_in(self, days: float) -> int:
        """How many rows make up so many days."""
        return round(days / self.step)


def is_dew(pet: Array, step: float) -> Array:
    """Where PET (mm/day, in rows of ``step`` days) is negative by no more than a night's condensation."""
    return (pet < 0) & (pet > -DEW / max(step, _DEW_DAYS))


def names_with(record: Record, role: str) -> list[str]:
    return [name for name, column in record.columns.items() if column.role == role]


def temperature_roles(record: Record) -> tuple[str, ...]:
    """The roles that give the mean temperature, if any do."""
    present = {column.role for name, column in record.columns.items() if record.frame[name].notna().any()}
    return next((roles for roles in (("temp",), ("tmax", "tmin")) if present.issuperset(roles)), ())


def _holds_rates(record: Record) -> bool:
    return all(column.unit == "mm/day" for column in record.columns.values() if column.role in WATER)


def require_units(record: Record) -> None:
    """Ask whatever keeps the record's columns from being series in mm/day and °C."""
    step = step_seconds(record.frame.index)
    if step and step > DAY:
        raise InputError(f"This record is {step_name(step)}, and a catchment model needs daily values.")
    roles = ("flow", "precip", "pet", *temperature_roles(record))
    for role in roles:
        if len(names := names_with(record, role)) > 1:
            raise Question(f"More than one column could be the {ROLES[role]}. Which is it?", "columns", names, role)
        for name in names:
            stated = record.columns[name].unit
            if not ((unit := parse_unit(stated)) and unit.suits(role)) and record.frame[name].notna().any():
                fault = f"{stated!r} is not a known unit of {ROLES[role]}" if stated else "The file does not say"
                raise Question(f"What is the unit of {name}? {fault}.", "units", usual_units(role), name)
    if step is None:
        raise Question(
            "A catchment needs dates, and the table has none. If it is daily, when does it start?", "start_date"
        )
    if step < DAY and not record.chosen_step and not _holds_rates(record):
        choices = {"1d": "Make days"} | ({} if DAY % step else {step_text(step): f"Keep them {step_name(step)}"})
        raise Question(f"The rows are {step_name(step)}. At which step should the model run?", "step", choices)
    for name in names_with(record, "flow"):
        if (unit := parse_unit(record.columns[name].unit)) and unit.kind == VOLUME:
            raise Question(
                f"{name} is in {unit.label}. What is the catchment's area in km², to make it mm/day?", "area"
            )


def _rows(record: Record, mask: Array) -> str:
    first = f"{row_label(record.frame.index, int(mask.argmax()))} (row {mask.argmax() + 1:,})"
    rows = counted_rows(mask.sum(), step_seconds(record.frame.index))
    return f"on {first}" if mask.sum() == 1 else f"on {rows}, first on {first}"


def _absent(record: Record, role: str, more: str = "") -> InputError:
    text = f"A catchment needs {ROLES[role]}{' (PET)' * (role == 'pet')}, and no column of it was found.{more}"
    others = [name for name, column in record.columns.items() if column.role == "other"]
    if not others:
        return InputError(f"{text} Add a file that has it.")
    return Question(
        f"{text} Add a file that has it, or name its column.",
        "columns",
        dict.fromkeys(others, "Use it") if len(others) == 1 else others,
        role,
    )


def _temperature(record: Record) -> Array | None:
    """The mean of each row. In a gap it is the seasonal mean, which `checks` points out."""
    if not (roles := temperature_roles(record)):
        return None
    mean = record.frame[[names_with(record, role)[0] for role in roles]].mean(axis=1, skipna=False)
    return mean.fillna(seasonal_mean(mean)).to_numpy() if mean.notna().any() else None


def catchment_forcing(record: Record, need_flow: bool = True) -> Forcing:
    """The series that drive a runoff model, at the record's own step.

    Args:
        record: It needs rain, and either PET or both temperature and a latitude.
        need_flow: Whether to refuse a record that has no flow.

    Raises:
        Question: If a reading option would settle what is missing or unclear.
    """
    series = {
        role: values for role in WATER if (values := record.values(role)) is not None and not np.isnan(values).all()
    }
    for role in ("precip", "flow") if need_flow else ("precip",):
        if role not in series:
            raise _absent(record, role)
    require_units(record)
    index = record.frame.index
    seconds = step_seconds(index) or DAY
    step = seconds / DAY
    temp = _temperature(record)
    if DAY % seconds:
        raise Question(f"The rows are {step_name(seconds)}, which does not divide a day.", "step", {"1d": "Make days"})
    if record.calendar == "standard" and (skips := np.diff(index.to_numpy()) > np.timedelta64(int(seconds), "s")).any():
        last = row_label(index, int(skips.argmax()))
        raise Question(
            f"Rain is missing: the rows skip some {'days' if step == 1 else 'steps'} after {last}.", "fill", FILLS
        )
    if "pet" in series:
        series["pet"] = np.where(is_dew(series["pet"], step), 0.0, series["pet"])
    for role, values in series.items():
        name = names_with(record, role)[0]
        if (below := values < 0).any():
            text = f"{name} is negative {_rows(record, below)}, where it is {values[below.argmax()]:g}."
            raise Question(text, "negative", NEGATIVES)
        if role != "flow" and (gaps := np.isnan(values)).any():
            text = f"{name} is missing {_rows(record, gaps)}. A model needs every row: fill it, or narrow the dates."
            raise Question(text, "fill", FILLS if role == "precip" else {"seasonal": FILLS["seasonal"]})
    if "pet" not in series:
        if temp is None:
            raise _absent(record, "pet", " Temperature and a latitude would do instead.")
        if record.latitude is None:
            raise Question("There is no PET, so it will come from temperature. What is the latitude?", "latitude")
        series["pet"] = oudin(index, temp, record.latitude)
    flow = series.get("flow", np.full(len(index), np.nan))
    return Forcing(index, series["precip"], series["pet"], flow, temp, step)
