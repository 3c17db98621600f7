"""The daily series that a runoff model needs, or the one question that stands in their way."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from raingate.data.options import FILLS, NEGATIVES, ROLES, WATER
from raingate.data.pet import oudin
from raingate.data.questions import Question
from raingate.data.record import Record
from raingate.data.remedies import seasonal_mean
from raingate.data.steps import step_name, step_seconds
from raingate.data.units import DAY, VOLUME, parse_unit, usual_units
from raingate.errors import InputError
from raingate.numerics.arrays import Array

DEW = 1.0  # mm/day. Reanalyses give slightly negative PET on days of condensation, which counts as none.


@dataclass(frozen=True, eq=False)
class Forcing:
    """Unbroken days, row for row with the record. Only flow has gaps."""

    index: pd.DatetimeIndex
    precip: Array
    pet: Array
    flow: Array
    temp: Array | None


def names_with(record: Record, role: str) -> list[str]:
    return [name for name, column in record.columns.items() if column.role == role]


def temperature_roles(record: Record) -> tuple[str, ...]:
    """The roles that give the mean temperature, if any do."""
    present = {column.role for name, column in record.columns.items() if record.frame[name].notna().any()}
    return next((roles for roles in (("temp",), ("tmax", "tmin")) if present.issuperset(roles)), ())


def require_units(record: Record) -> None:
    """Ask whatever keeps the record's columns from being daily series in mm/day and °C."""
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
    if step < DAY:
        raise Question(
            f"The rows are {step_name(step)}, and a catchment model needs days.", "daily", {"yes": "Make days"}
        )
    for name in names_with(record, "flow"):
        if (unit := parse_unit(record.columns[name].unit)) and unit.kind == VOLUME:
            raise Question(
                f"{name} is in {unit.label}. What is the catchment's area in km², to make it mm/day?", "area"
            )


def _rows(record: Record, mask: Array) -> str:
    first = f"{record.frame.index[mask.argmax()]:%Y-%m-%d} (row {mask.argmax() + 1:,})"
    return f"on {first}" if mask.sum() == 1 else f"on {mask.sum():,} days, first on {first}"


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
    """The daily mean. In a gap it is the seasonal mean, which `checks` points out."""
    if not (roles := temperature_roles(record)):
        return None
    mean = record.frame[[names_with(record, role)[0] for role in roles]].mean(axis=1, skipna=False)
    return mean.fillna(seasonal_mean(mean)).to_numpy() if mean.notna().any() else None


def catchment_forcing(record: Record, need_flow: bool = True) -> Forcing:
    """PET comes from temperature and latitude where the record has none."""
    series = {
        role: values for role in WATER if (values := record.values(role)) is not None and not np.isnan(values).all()
    }
    for role in ("precip", "flow") if need_flow else ("precip",):
        if role not in series:
            raise _absent(record, role)
    require_units(record)
    index, temp = record.frame.index, _temperature(record)
    if record.calendar == "standard" and (skips := np.diff(index.to_numpy()) > np.timedelta64(1, "D")).any():
        raise Question(
            f"Rain is missing: the rows skip some days after {index[skips.argmax()]:%Y-%m-%d}.", "fill", FILLS
        )
    if "pet" in series:
        series["pet"] = np.where((series["pet"] < 0) & (series["pet"] > -DEW), 0.0, series["pet"])
    for role, values in series.items():
        name = names_with(record, role)[0]
        if (below := values < 0).any():
            text = f"{name} is negative {_rows(record, below)}, where it is {values[below.argmax()]:g}."
            raise Question(text, "negative", NEGATIVES)
        if role != "flow" and (gaps := np.isnan(values)).any():
            text = f"{name} is missing {_rows(record, gaps)}. A model needs every day: fill it, or narrow the dates."
            raise Question(text, "fill", FILLS if role == "precip" else {"seasonal": FILLS["seasonal"]})
    if "pet" not in series:
        if temp is None:
            raise _absent(record, "pet", " Temperature and a latitude would do instead.")
        if record.latitude is None:
            raise Question("There is no PET, so it will come from temperature. What is the latitude?", "latitude")
        series["pet"] = oudin(index, temp, record.latitude)
    return Forcing(index, series["precip"], series["pet"], series.get("flow", np.full(len(index), np.nan)), temp)
