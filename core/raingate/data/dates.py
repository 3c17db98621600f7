"""Dates in one column or several, in any usual spelling and calendar."""

import io
import re
from datetime import date

import numpy as np
import pandas as pd

from raingate.data.cells import TIME_NAME, Kind, kind_of
from raingate.data.options import DATE_ORDERS, ReadOptions
from raingate.data.questions import Question
from raingate.data.table import Table, named
from raingate.errors import InputError
from raingate.numerics.arrays import Array

_PARTS = {
    "year": r"year|yr|yyyy|yy|jahr|ann[eé]e|a[nñ]o",
    "month": r"month|mnth|mon|mo|mm|monat|mois|mes",
    "day": r"day|dy|dd|tag|jour|d[ií]a",
    "doy": r"doy|jday|yday|day.?of.?year|julian.?day",
    "hour": r"hour|hr|hh|stunde",
    "minute": r"minute|min|mi",
}
_MONTHS: tuple[str, ...] = (
    "jan|ene",
    "f[eé][bv]",
    "m[aä]r|mrz",
    "a[pbv]r",
    "ma[yi]",
    "jun|juin",
    "jul|juil",
    "aug|ao[uû]|ago",
)
_MONTHS += ("sep", "o[ck]t", "nov", "d[eéi][cz]")
_ZONE = r"(?m)(?<=:\d\d)(?:\.\d+)? ?(?:z|utc|gmt)?(?:([-+])(\d\d):?(\d\d)?)?$"
_EXCEL_EPOCH = np.datetime64("1899-12-30", "us")


def _aligned_fields(cells: pd.Series) -> Array | None:
    """As `_fields`, and many times faster, if every cell has digits just where the first has."""
    first = str(cells.iloc[0])
    if not re.fullmatch(r"\d{1,4}([-/.]\d{1,4}){2}([ T]\d\d(:\d\d){1,2})?", first, re.ASCII):
        return None
    try:
        letters = cells.to_numpy(object).astype(f"S{len(first) + 1}").view(np.uint8).reshape(len(cells), -1)
    except UnicodeError:
        return None
    digits = letters - ord("0")
    if not np.where(digits[0] < 10, digits < 10, letters == letters[0]).all():
        return None
    fields = np.full((len(cells), 6), np.nan)
    for column, number in enumerate(re.finditer(r"\d+", first)):
        fields[:, column] = digits[:, number.start() : number.end()] @ 10.0 ** np.arange(len(number[0]))[::-1]
    return fields


def _fields(cells: pd.Series) -> Array:
    """The first six numbers in each cell. A month's name becomes minus its number."""
    text = "\n".join(cell.replace("\n", " ") for cell in cells.tolist()).lower()
    if re.search(r":\d\d(?:[-+.zug ])", text):
        text = re.sub(_ZONE, "", text)
    text = text.translate(str.maketrans('-/.:,_"', "       "))
    if re.search(r"[^\d\s]", text):
        words = dict.fromkeys(re.findall(r"[^\d\s]+", text), " ")
        for word in words:
            month = next((number for number, start in enumerate(_MONTHS, 1) if re.match(start, word)), None)
            words[word] = f" -{month} " if month else " "
        text = re.sub(r"[^\d\s]+", lambda word: words[word[0]], text)
    try:
        stream = io.BytesIO(f"0 0 0 0 0 0 0\n{text}\n0".encode())
        fields = pd.read_csv(stream, sep=r"\s+", header=None, usecols=range(6), dtype=float, skip_blank_lines=False)
    except ValueError:
        raise InputError(f"The dates cannot be read. The first is {cells.iloc[0][:40]!r}.") from None
    return fields.to_numpy(copy=True)[1:-1]


def _unpack_digits(fields: Array) -> Array:
    """20010131, 2001013118 and 200101311830 as separate numbers."""
    digits = len(f"{np.nanmedian(fields[:, 0]):.0f}")
    if digits not in (6, 8, 10, 12, 14):
        return fields
    powers = 10.0 ** np.arange(digits - 4, -1, -2)
    parts = fields[:, :1] // powers
    parts[:, 1:] %= 100
    return np.hstack([parts, fields[:, 1:]])[:, :6]


def _full_years(years: Array) -> Array:
    """Two-digit years, in the latest century that keeps the record in order and out of the future."""
    steps = np.nan_to_num(np.diff(years, prepend=years[0]))
    years = years + 100 * np.cumsum((steps < -50).astype(int) - (steps > 50))
    return years + 100 * ((date.today().year - np.nanmax(years)) // 100)


def _days(year: Array, month: Array, day: Array, calendar: str | None) -> Array:
    """NaT where there is no such day. A 360-day year is spread evenly over the real one."""
    valid = (year >= 1000) & (year <= 3000) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 366)
    valid &= (year == np.floor(year)) & (month == np.floor(month)) & (day == np.floor(day))
    year, month, day = (np.where(valid, part, 1).astype(np.int64) for part in (year - 1970, month, day))
    if calendar == "360_day":
        first = year.astype("M8[Y]").astype("M8[D]")
        length = ((year + 1).astype("M8[Y]").astype("M8[D]") - first).astype(int)
        days = first + (30 * (month - 1) + day - 1) * (length - 1) // 359
        valid &= day <= 30
    else:
        months = (12 * year + month - 1).astype("M8[M]")
        days = months.astype("M8[D]") + (day - 1)
        valid &= days.astype("M8[M]") == months
    return np.where(valid, days, np.datetime64("NaT", "D"))


def _dated(table: Table, year: Array, month: Array, day: Array) -> tuple[Array, str | None]:
    thirty = ((month == 2) & (day == 30)).any() and not (day == 31).any() and len(day) > 59
    calendar = table.calendar or ("360_day" if thirty else None)
    return _days(year, month, day, calendar), calendar


def _from_fields(table: Table, name: str, fields: Array, order: str | None) -> Array:
    first, second, third = fields[:, :3].T
    if np.isnan(third).all():  # months
        year = np.fmax(first, second)
        month = np.abs(np.fmin(first, second))
        return _days(np.where(np.isnan(second), np.nan, year), month, np.ones(len(year)), None)
    readings = {"dmy": (third, second, first), "mdy": (third, first, second), "ymd": (first, second, third)}
    long = (np.fmax(first, third) > 999).mean() > 0.5
    year_first = first > 999
    if year_first.all():
        readings = {"ymd": readings["ymd"]}
        order = None
    results = {}
    for key, (year, month, day) in readings.items():
        if long:  # a cell that starts with its year says so itself, whatever the others do
            year, month, day = (
                np.where(year_first, *pair) for pair in zip((first, second, third), (year, month, day), strict=True)
            )
        elif not np.isnan(year).all():
            year = _full_years(np.where(year < 0, np.nan, year) if (year >= 0).any() else year)
        month, day = np.where(day < 0, day, month), np.where(day < 0, month, day)
        results[key] = _dated(table, year, np.abs(month), day)
    faults = {key: np.isnat(days).sum() for key, (days, _) in results.items()}
    best = [key for key in results if faults[key] == min(faults.values())]
    if "ymd" in best and len(best) > 1 and not faults["ymd"]:  # the wrong one of 01/02/03 leaps a year a row
        leaps = {key: (np.abs(np.diff(results[key][0]).astype(int)) > 360).sum() for key in best}
        best = [key for key in best if leaps[key] <= min(leaps.values()) + len(first) / 2]
    differ = np.any([results[key][0] != results[best[0]][0] for key in best], axis=0)
    if order is None and differ.any() and not faults[best[0]]:
        text = f"The dates, such as {table.text(name).iloc[differ.argmax()]}, can be read in more than one order."
        raise Question(text, "date_order", {key: DATE_ORDERS[key] for key in best})
    days, table.calendar = results[order or best[0]]
    if not long and not np.isnat(days).any():
        table.notes.append(f"Years have two digits. The record was taken to run from {days.min()} to {days.max()}.")
    return days


def _clock(table: Table, cells: pd.Series | None, fields: Array) -> Array:
    """Hours, minutes and seconds as time since midnight."""
    hour, minute, second = np.nan_to_num(fields).T
    sample = "" if cells is None else f"{cells.iloc[0]} {cells.iloc[-1]}".lower()
    if cells is not None and re.search(r"\d ?[ap]\.?m\b", sample):
        hour = hour % 12 + 12 * cells.str.contains(r"(?i)\d ?p\.?m").to_numpy()
    if not minute.any() and hour.max() >= 100:  # 0930
        hour, minute = np.divmod(hour, 100)
    seconds = 3600 * hour + 60 * minute + second
    valid = (hour >= 0) & (seconds >= 0) & (seconds <= 86_400) & (minute < 60)
    if (hour == 24).any():
        table.hour_ending = True
    if cells is not None and hour.any() and re.search(r":\d\d ?[-+]\d\d", sample):  # undo daylight saving
        zones = cells.str.extract(_ZONE).fillna("0")
        offsets = np.where(zones[0] == "-", -60, 60) * (60 * zones[1].astype(int) + zones[2].astype(int)).to_numpy()
        seconds = seconds - (offsets - offsets.min())
    return np.where(valid, np.where(valid, seconds, 0).astype("m8[s]"), np.timedelta64("NaT", "s"))


def _typical(table: Table, name: str) -> Kind:
    column = table.frame[name]
    if column.dtype.kind != "O":
        return Kind.NUMBER
    kinds = [kind_of(str(cell).strip()) for cell in column.iloc[:: 1 + len(column) // 9].dropna()]
    return max(kinds, key=kinds.count, default=Kind.BLANK)


def _date_column(table: Table, options: ReadOptions) -> str | None:
    if wanted := options.columns.get("date"):
        if wanted.lower() == "none":
            return None
        if name := named(table.frame, wanted):
            return name
    timed = [name for name in table.matching(rf"{TIME_NAME.pattern}|column 1") if not re.search("2$", name)]
    for name in [*timed, *table.frame]:
        if _typical(table, name) is Kind.DATE:
            return name
        if name in timed and _typical(table, name) is Kind.NUMBER:
            middle = pd.to_numeric(table.frame[name], errors="coerce").quantile(interpolation="lower")
            packed = re.fullmatch(r"(1[6-9]|2[0-4])\d\d(0\d|1[0-2])([0-3]\d(\d\d){0,3})?", f"{middle:.0f}")
            if (packed and (name != "column 1" or middle > 1e7)) or (
                re.match("(?i)dat[eu]", name) and 3000 < middle < 110_000
            ):
                return name
    for name in table.matching("date|datum|date.?time"):
        if _typical(table, name) is Kind.TEXT:
            raise InputError(f"The dates in {name}, such as {table.text(name).max()[:40]!r}, are not like 2001-12-31.")
    return None


def _from_column(table: Table, name: str, order: str | None) -> Array:
    cells = None
    if _typical(table, name) is Kind.NUMBER:
        serial = pd.to_numeric(table.frame[name], errors="coerce").to_numpy(np.float64)
        if (serial < 110_000).mean() > 0.5:  # a spreadsheet's days since 1900
            valid = (serial > 0) & (serial < 110_000)
            minutes = np.round(np.where(valid, serial, 0) * 1440).astype("m8[m]")
            table.notes.append(f"{name} was read as a spreadsheet's day numbers.")
            return np.where(valid, _EXCEL_EPOCH + minutes, np.datetime64("NaT", "us"))
        fields = np.pad(serial.clip(-1, 1e15)[:, None], ((0, 0), (0, 5)), constant_values=np.nan)
    elif (aligned := _aligned_fields(table.frame[name])) is not None:
        fields = aligned
    else:
        fields = _fields(cells := table.text(name))
    if np.isnan(fields[:, 0]).all():
        raise InputError(f"{name} holds no dates.")
    fields = _unpack_digits(fields)
    return _from_fields(table, name, fields, order) + _clock(table, cells, fields[:, 3:])


def _from_parts(table: Table, parts: dict[str, Array]) -> Array:
    year = _full_years(parts["year"]) if (parts["year"] < 100).all() else parts["year"]
    ones = np.ones(len(year))
    if "month" in parts and ("day" in parts or "doy" not in parts):
        days, table.calendar = _dated(table, year, parts["month"], parts.get("day", ones))
        return days
    day = parts.get("doy", parts.get("day", ones))
    valid = (day >= 1) & (day <= 366)
    first = _days(year, ones, ones, None)
    days = first + np.where(valid, day - 1, 0).astype(int)
    return np.where(valid & (days.astype("M8[Y]") == first.astype("M8[Y]")), days, np.datetime64("NaT", "D"))


def _part(table: Table, name: str) -> Array:
    if table.frame[name].dtype.kind == "O":
        return np.abs(_fields(table.text(name))[:, 0])
    return table.frame[name].to_numpy(np.float64)


def counted_dates(start: str, rows: int, calendar: str | None) -> Array:
    """A day for each row of an undated file."""
    found = re.fullmatch(r"(\d{4})[-/](\d\d?)[-/](\d\d?)( 00:00:00)?", start.strip())
    year, month, day = map(int, found.groups()[:3]) if found else (0, 0, 0)
    first = _days(np.array([year]), np.array([month]), np.array([day]), calendar)[0]
    if np.isnat(first):
        raise InputError(f"{start!r} is not a start date. Write it year first, as in 1961-01-01.")
    if calendar == "360_day":
        count = 360 * year + 30 * (month - 1) + day - 1 + np.arange(rows)
        return _days(count // 360, count % 360 // 30 + 1, count % 30 + 1, calendar)
    days = pd.DatetimeIndex(first + np.arange(rows + rows // 1000 + 2))
    return (days[(days.month != 2) | (days.day != 29)] if calendar == "365_day" else days).to_numpy()[:rows]


def take_dates(table: Table, options: ReadOptions) -> pd.DatetimeIndex | None:
    """Each row's time, with the columns that gave it taken out of the table. None if the table is undated."""
    table.calendar = options.calendar or table.calendar
    parts = {part: found[0] for part, pattern in _PARTS.items() if (found := table.matching(pattern))}
    if name := _date_column(table, options):
        used = [name]
        times = _from_column(table, name, options.date_order)
    elif "year" in parts and parts.keys() & {"month", "day", "doy"} and options.columns.get("date") != "none":
        wanted = ("year", "month", "day") if "month" in parts and "day" in parts else ("year", "month", "day", "doy")
        used = [parts[part] for part in wanted if part in parts]
        times = _from_parts(table, {part: _part(table, parts[part]) for part in wanted if part in parts})
    elif options.start_date:
        used = []
        times = counted_dates(options.start_date, len(table.frame), table.calendar)
    else:
        return None
    known = times[~np.isnat(times)]
    if used and (known == known.astype("M8[D]")).all() and pd.Index(known).has_duplicates:
        if clocks := [name for name in table.frame if _typical(table, name) is Kind.CLOCK]:
            cells = table.text(clocks[0])
            used = [*used, clocks[0]]
            times = times + _clock(table, cells, _fields(cells)[:, :3])
        elif hours := [name for name in table.matching(f"{_PARTS['hour']}|time") if name not in used]:
            names = [hours[0], *([parts["minute"]] if "minute" in parts else [])]
            clock = np.zeros((len(times), 3))
            clock[:, : len(names)] = np.column_stack([_part(table, name) for name in names])
            used = used + names
            times = times + _clock(table, None, clock)
    if (bad := np.isnat(times)).any():
        written = " ".join(table.text(name).iloc[bad.argmax()][:40] for name in used)
        fault = f": {written!r} is not a date" if written.strip() else " has no date"
        raise InputError(f"Line {table.frame.index[bad.argmax()]}{fault}.")
    table.frame = table.frame.drop(columns=used)
    return pd.DatetimeIndex(times.astype("M8[us]"), name="date")
