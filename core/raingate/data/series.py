"""One file to a table of numbers in its own units, in order of time."""

import re

import numpy as np
import pandas as pd

from raingate.data import netcdf
from raingate.data.dates import take_dates
from raingate.data.durations import DAY
from raingate.data.formats import PLAIN, recognise
from raingate.data.formats.description import Format, flagged, in_preamble
from raingate.data.frames import InMemory, memory_table
from raingate.data.numeric import blank_codes, numbers
from raingate.data.options import WATER, ReadOptions
from raingate.data.questions import pick
from raingate.data.roles import understand
from raingate.data.sources import Upload, text_of
from raingate.data.steps import step_seconds
from raingate.data.table import Table, read_table
from raingate.data.units import parse_unit
from raingate.errors import InputError, argument

GAUGE = r"(station|site|gauge|basin|catchment)s?[ _]?(id|no|number|code|name)?|id|ob_hour_count"
_AREA = (
    r"(?im)(?:catchment|drainage|basin|^\W{0,4})[ _]?area\W{0,6}"
    r"(?:km[²2]\W{1,6}(\d++(?:\.\d+)?+)(?![, ]\d)|(\d+(?:\.\d+)?)\W{0,3}km\^?[²2])"
)
_LATITUDE = r"\blat(?:itude)?[\s:=,;\"]{1,6}(-?\d\d?\.\d++)(?!.{0,12}(?<![a-z])(?:S|south)\b)"


def open_table(file: Upload | InMemory, options: ReadOptions) -> tuple[Table, Format]:
    if not isinstance(file, Upload):
        table = memory_table(file, options.gauge)
        format = recognise("", ",".join(table.frame) if isinstance(file, pd.DataFrame) else "\n".join(table.frame))
    elif file.content.startswith(netcdf.SIGNATURES):
        table = netcdf.read_netcdf(file, options.gauge)
        format = recognise("", "\n".join(table.frame))
    else:
        text = text_of(file, options.sheet)
        format = recognise(file.name, text)
        text = format.rewrite(text, options) if format.rewrite else text
        table = read_table(file.name, text, format.names, options.decimal)
    if format.adjust:
        format.adjust(table, options)
    if table.frame.empty or table.frame.columns.has_duplicates:
        raise InputError(f"This looks like {format.name}, but its rows are not laid out that way.")
    if format is not PLAIN:
        table.notes.insert(0, f"{table.name} was read as {format.name}.")
    return table, format


def _describe(table: Table, format: Format) -> None:
    """Roles, units, area and latitude. What the file itself states comes before what its format implies."""
    for name in table.frame:
        role, unit = understand(name)
        stated = table.units.get(name) or unit
        for rank, (pattern, (known, usual)) in enumerate(format.columns.items()):
            if re.fullmatch(pattern, name, re.I):
                role = (known, rank - 100)
                stated = stated if parse_unit(stated) else usual or stated
                break
        table.units[name] = stated
        if role and role[0] != "other" and not re.fullmatch(format.drop, name, re.I):
            table.roles[name] = role
    if not format.area and (area := re.search(_AREA, table.preamble[:30_000])):
        table.area = float(area[1] or area[2])
    area_found = table.area or in_preamble(table, format.area)
    latitude = table.latitude
    if latitude is None:
        latitude = in_preamble(table, format.latitude or _LATITUDE)
    for name in table.matching(r"lat(itude)?( \(y\))?"):
        if latitude is None and table.frame[name].nunique() == 1 and table.frame[name].dtype.kind == "f":
            latitude = float(table.frame[name].max())
    table.area = area_found if area_found and 0 < area_found < 1e7 else None
    table.latitude = latitude if latitude is not None and abs(latitude) <= 90 else None


def _choose_gauge(table: Table, name: str, options: ReadOptions) -> np.ndarray:
    gauges = table.text(name)
    table.gauge = pick(
        gauges.unique(), options.gauge, f"The file has more than one gauge in its column {name}.", "gauge"
    )
    rows = (gauges == table.gauge).to_numpy()
    table.frame = table.frame[rows].drop(columns=name)
    return rows


def _refuse_duplicates(table: Table, times: pd.DatetimeIndex) -> None:
    if times.has_duplicates:
        time = times[times.duplicated().argmax()]
        lines = table.frame.index[times == time]
        when = str(time).removesuffix(" 00:00:00")
        many = times.nunique() <= len(times) / 2
        undated = f"If the rows are not a time series, give {argument('columns', 'none', 'date')}."
        fix = undated if many else "Remove or correct one."
        raise InputError(f"Lines {lines[0]} and {lines[1]} have the duplicate date {when}. {fix}")


def _to_numbers(table: Table, format: Format, options: ReadOptions) -> None:
    flags = {} if options.keep_flagged else flagged(table, format.flags)
    columns = {}
    words = []
    codes = set()
    for name in table.frame:
        if re.fullmatch(format.drop, name, re.I):
            continue
        values = numbers(table, name, format.missing + options.missing)
        if values is None:
            if name in table.roles and len(name) > 2:
                example = table.text(name).max()[:30]
                table.notes.append(f"{name} holds text, such as {example!r}, where numbers were expected.")
            words.append(name)
            continue
        values, found = blank_codes(values, table.roles.get(name, ("",))[0] in WATER)
        codes.update(found)
        if name in flags and (count := int((flags[name][0] & ~np.isnan(values)).sum())):
            values = np.where(flags[name][0], np.nan, values)
            table.notes.append(f"{count:,} values of {name} are flagged as {flags[name][1]} and were left out.")
        columns[name] = values
    if not columns:
        raise InputError("There is no column of numbers beside the dates.")
    if codes:
        table.notes.append(f"Read as missing: {', '.join(f'{code:g}' for code in sorted(codes))}.")
    if words:
        table.notes.append(f"Columns of text were left out: {', '.join(words)}.")
    table.frame = pd.DataFrame(columns)


def _lacks_leap_days(index: pd.DatetimeIndex) -> bool:
    skips = np.flatnonzero(np.diff(index.to_numpy()) != np.timedelta64(1, "D"))
    leap = (index[skips].month == 2) & (index[skips].day == 28) & (index[skips + 1].day_of_year == 61)
    return len(skips) > 1 and bool(leap.all()) and not ((index.month == 2) & (index.day == 29)).any()


def to_series(table: Table, format: Format, options: ReadOptions) -> None:
    """Leave the table with float columns, on a rising index of dates or row numbers."""
    for name in table.matching(format.gauge)[:1]:
        _choose_gauge(table, name, options)
    times = take_dates(table, options)
    if times is not None:
        for name in table.matching(GAUGE):
            if times.has_duplicates and 1 < table.frame[name].nunique() <= len(times) / 2 and table.gauge is None:
                times = times[_choose_gauge(table, name, options)]
        _refuse_duplicates(table, times)
    _describe(table, format)
    _to_numbers(table, format, options)
    if times is None:
        return
    table.frame.index = times
    if not times.is_monotonic_increasing:
        table.frame = table.frame.sort_index()
        table.notes.append("The rows were put in order of date.")
    days = table.frame.index.normalize()
    if (step_seconds(table.frame.index) or DAY) >= DAY and days.is_unique:  # daily readings stamped 09:00
        table.frame.index = days
    if table.calendar is None and _lacks_leap_days(days):
        table.calendar = "365_day"
