"""Signs that a record is not what it seems, in plain words, each with its remedy."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from raingate.data.durations import DAY
from raingate.data.forcing import is_dew, names_with, temperature_roles
from raingate.data.options import WATER
from raingate.data.questions import Question
from raingate.data.record import Record
from raingate.data.remedies import suspicious_zeros
from raingate.data.steps import daily_means, step_seconds
from raingate.data.units import VOLUME, parse_unit, usual_units

ENOUGH_DAYS = 300
RUNOFF_RATIOS = (0.005, 1.0)
MEAN_PET = (0.3, 7.5)  # mm/day
WETTEST_DAY = 1830  # mm, just above the world record


def _runoff_ratio(record: Record, series: dict[str, pd.Series]) -> Iterator[Question]:
    if "precip" not in series or "flow" not in series:
        return
    both = pd.concat([series["precip"], series["flow"]], axis=1).dropna()
    rain, flow = both.sum()
    if len(both) < ENOUGH_DAYS or rain <= 0 or RUNOFF_RATIOS[0] <= flow / rain <= RUNOFF_RATIOS[1]:
        return
    size = "More water leaves than falls" if flow > rain else "Almost none of the rain leaves as flow"
    text = f"{size}: the runoff ratio is {flow / rain:.2g}."
    name = series["flow"].name
    unit = parse_unit(record.columns[name].file_unit)
    if unit and unit.kind == VOLUME and record.area:
        yield Question(f"{text} Is the area really {record.area:,.6g} km², and is {name} in {unit.label}?", "area")
    else:
        yield Question(f"{text} Is the unit of {name} right?", "units", usual_units("flow"), name)


def _timing(record: Record, series: dict[str, pd.Series]) -> Iterator[Question]:
    """A river rises on the day of the rain or after it."""
    if "precip" not in series or "flow" not in series:
        return
    rise, rain = np.sqrt(series["flow"].diff().clip(lower=0)), np.sqrt(series["precip"].clip(lower=0))
    if (rise.notna() & rain.notna()).sum() < ENOUGH_DAYS:
        return
    with np.errstate(invalid="ignore", divide="ignore"):
        match = {lead: np.nan_to_num(rise.shift(lead).corr(rain)) for lead in range(-3, 4)}
    lead = max(match, key=match.__getitem__)
    if lead > 0 and match[lead] > max(0.2, 1.1 * match[0]):
        days = "a day" if lead == 1 else f"{lead} days"
        text = f"Flow leads rain: the river rises {days} before the rain falls, so one series is probably shifted."
        yield Question(text, "shift_flow", {str(lead): f"Move flow {days} later"})


def _amounts(record: Record, series: dict[str, pd.Series]) -> Iterator[Question]:
    if (pet := series.get("pet")) is not None:
        mean = pet.mean()
        if pet.count() >= ENOUGH_DAYS and not MEAN_PET[0] <= mean <= MEAN_PET[1]:
            text = f"PET is implausible: {pet.name} averages {mean:.3g} mm/day, where 1 to 6 is usual."
            if (record.step or 1) < 1 and mean > MEAN_PET[1] and record.columns[pet.name].file_unit == "mm":
                yield Question(text, "units", {"mm/day": "Each row holds its whole day's PET"}, pet.name)
            elif temperature_roles(record):
                yield Question(text, "columns", {"none": "Compute PET from temperature instead"}, "pet")
            else:
                yield Question(f"{text} Is its unit right?", "units", usual_units("pet"), pet.name)
        rows = record.frame[pet.name]
        if dew := rows.index[is_dew(rows.to_numpy(), record.step or 1.0)].normalize().nunique():
            text = f"{pet.name} is slightly negative (condensation) on {dew:,} days, which a model takes as zero."
            yield Question(text, "negative", {"missing": "Treat negative values as missing instead"})
    if (rain := series.get("precip")) is not None and rain.max() > WETTEST_DAY:
        text = f"{rain.name} reaches {rain.max():g} mm on {rain.idxmax():%Y-%m-%d}, more than has ever fallen in a day."
        yield Question(f"{text} Is its unit right?", "units", usual_units("precip"), rain.name)


def _temperatures(record: Record, series: dict[str, pd.Series]) -> Iterator[Question]:
    if "tmax" in series and "tmin" in series:
        high, low = series["tmax"], series["tmin"]
        spread = (high - low).dropna()
        if (spread == 0).mean() > 0.5:
            text = f"{high.name} and {low.name} are equal (Tmax = Tmin), so they are daily means and not extremes."
            yield Question(text, "columns", {high.name: "Use them as the mean temperature"}, "temp")
        elif (spread < 0).mean() > 0.5:
            text = f"{high.name} is mostly below {low.name}."
            yield Question(text, "columns", {low.name: f"Use {low.name} as the maximum"}, "tmax")
    for role in temperature_roles(record) if "flow" in series else ():
        if role in series and (gaps := series[role].isna().sum()):
            text = (
                f"{series[role].name} is missing on {gaps:,} days, where a catchment model will use the seasonal mean."
            )
            yield Question(text, "columns", {"none": "Do without it"}, role)


def _zeros(record: Record, series: dict[str, pd.Series]) -> Iterator[Question]:
    for role in WATER:
        if role in series and (zeros := suspicious_zeros(series[role], role)).any():
            name = series[role].name
            first = series[role].index[zeros.argmax()]
            text = (
                f"{name} has suspicious runs of zeros: {zeros.sum():,} days, from {first:%Y-%m-%d}. They may be gaps."
            )
            yield Question(text, "drop_zero_runs", {name: "Treat them as missing"})


def checks(record: Record) -> list[Question]:
    """Doubts that do not stop a fit. Answering one applies its remedy. Shorter rows are judged by their days."""
    step = step_seconds(record.frame.index)
    if step is None or step > DAY or (step < DAY and not record.chosen_step):
        return []
    series = {
        column.role: daily_means(record.frame[name])
        for name, column in record.columns.items()
        if column.unit in ("mm/day", "°C") and len(names_with(record, column.role)) == 1
    }
    tests = (_runoff_ratio, _timing, _amounts, _temperatures, _zeros)
    return [doubt for test in tests for doubt in test(record, series)]
