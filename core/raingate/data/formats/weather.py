"""Weather and air-quality agencies."""

import re
from calendar import monthrange
from itertools import pairwise

import pandas as pd

from raingate.data.formats.description import NUMBER, Flag, Format
from raingate.data.limits import check_shape
from raingate.data.options import ReadOptions
from raingate.data.questions import Question, pick
from raingate.data.table import Table, named
from raingate.data.units import parse_unit
from raingate.errors import InputError

_SEP = r'["\s,;]+'
_GHCN_ROLES = {"PRCP": "precip", "TMAX": "tmax", "TMIN": "tmin", "TAVG": "temp"}
_GHCN_TENTHS = {"PRCP": "0.1mm", "TMAX": "0.1°C", "TMIN": "0.1°C", "TAVG": "0.1°C"}
_GHCN_COLUMNS = {name: (role, _GHCN_TENTHS[name]) for name, role in _GHCN_ROLES.items()}
_GHCN_COLUMNS |= {"SNOW|SNWD": ("other", "mm"), r"AWND|WSF\w": ("other", "0.1 m/s"), "EVAP|WESD": ("other", "0.1mm")}
_GHCN_FLAGS = (Flag("{}_qflag", r"\w", "having failed a quality check"),)


def _ghcn_months(text: str, options: ReadOptions) -> str:
    """A fixed-width line for each month and element becomes a line for each day and element."""
    check_shape(31 * text.count("\n"))
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip() and not re.fullmatch(
            r"\w{11}[12]\d{3}(0[1-9]|1[0-2])\w{4}([ \d-]{4}\d[\w ]{3}){30}[ \d-]{4}\d[\w ]{0,3}\s*", line
        ):
            raise InputError(f"Line {number} is cut short, or is not a month of GHCN-Daily values.")
        for day in range(monthrange(int(line[11:15]), int(line[15:17]))[1] if line.strip() else 0):
            value, flag = line[21 + 8 * day : 26 + 8 * day], line[27 + 8 * day : 28 + 8 * day]
            rows.append(f"{line[:11]},{line[11:17]}{day + 1:02},{line[17:21]},{value},,{flag},,")
    return "\n".join(rows)


def _ghcn_elements(table: Table, options: ReadOptions) -> None:
    """A row for each day and element becomes a column for each element."""
    first = [str(cell) for cell in table.frame.iloc[0]]
    at = next((at for at, cell in enumerate(first) if re.fullmatch(r"[A-Z][A-Z\d]{3}", cell)), 0)
    if not 1 <= at < len(first) - 1:
        raise InputError("GHCN-Daily rows need a date, an element such as PRCP, and a value.")
    names = table.frame.columns
    long = pd.DataFrame(
        {"date": table.text(names[at - 1]), "element": table.text(names[at]), "value": table.frame[names[at + 1]]}
    )
    long["qflag"] = table.text(names[at + 3]) if at + 3 < len(names) else ""
    if at > 1:
        stations = table.text(names[0])
        table.gauge = pick(stations.unique(), options.gauge, "The file has several stations.", "gauge")
        long = long[stations == table.gauge]
    if (again := long.duplicated(["date", "element"])).any():
        raise InputError(f"Line {again.idxmax()} repeats the date {long.date[again.idxmax()]} (a duplicate).")
    lines = long.index.to_series().groupby(long.date).min()
    check_shape(len(lines), 2 * long.element.nunique())
    values, flags = (long.pivot(index="date", columns="element", values=name) for name in ("value", "qflag"))
    table.frame = (
        values.join(flags.add_suffix("_qflag")).rename_axis(columns=None).reset_index().set_axis(lines.to_numpy())
    )


def _cdo_units(table: Table, options: ReadOptions) -> None:
    """An order is in US or metric units throughout and does not say which, so one answer settles every column."""
    present = {name: role for key, role in _GHCN_ROLES.items() for name in table.matching(key)}
    if not present:
        return
    systems = {"in": ("in", "°F"), "mm": ("mm", "°C"), "0.1mm": ("0.1mm", "0.1°C")}
    answers = [parse_unit(unit) for name, unit in options.units.items() if named(present, name)]
    system = next((pair for pair in systems.values() for unit in answers if unit and unit.label in pair), None)
    if system is None and [name.upper() for name in table.frame][:3] == ["STATION", "DATE", "LATITUDE"]:
        # NCEI's own station files are metric: whole tenths if daily, and plain units if monthly.
        values = table.frame[list(present)].apply(pd.to_numeric, errors="coerce").fillna(0)
        if re.fullmatch(r"\d{4}(-\d\d)?", table.text(table.frame.columns[1]).iloc[0]):
            system = systems["mm"]
        elif (values % 1 == 0).all(axis=None) and "precip" in present.values():
            system = systems["0.1mm"]
    if system is None and not answers:
        name, role = next(iter(present.items()))
        labels = ("Inches and °F", "Millimetres and °C", "Tenths of a mm and of a °C")
        choices = dict(zip(systems if role == "precip" else ("F", "C", "0.1C"), labels, strict=True))
        text = "NOAA's file does not say whether it is in inches and °F or in millimetres and °C."
        raise Question(text, "units", choices, name)
    if system:
        table.units |= {name: system[role != "precip"] for name, role in present.items()}


def _ecad_units(table: Table, options: ReadOptions) -> None:
    for name, unit in re.findall(r"(?m)^\d+-\d+ +(\w+) *:.* in (0\.\d+ ?\S+|%|degrees|oktas|cm|W/m2)", table.preamble):
        table.units[name] = unit.replace("&#176;", "°")


def _midas_current(table: Table, options: ReadOptions) -> None:
    """Version 1 is the current value of an observation, and version 0 what it was before correction."""
    for name in table.matching("version_num"):
        table.frame = table.frame[table.text(name) == "1"]
    table.units.update(re.findall(r"(?m)^long_name,(\w+),.*, ?([^,\n]*[a-zA-Z%][^,\n]*)$", table.preamble))
    table.hour_ending = True


def _ukair_status(table: Table, options: ReadOptions) -> None:
    """The column after each pollutant holds its status and unit, as in "V ugm-3 (FIDAS)"."""
    names = list(table.frame)
    for name, status in pairwise(names):
        if status.lower().startswith("status"):
            stated = table.text(status)
            units = [words[1] for cell in stated.unique() if len(words := cell.split()) > 1]
            table.units[name] = re.sub(r"([um]g)m-3", r"\1/m3", units[0]) if units else ""
            table.frame = table.frame.rename(columns={status: f"{name}_status"})
    table.hour_ending = True


def _silo_about(table: Table, options: ReadOptions) -> None:
    if table.matching("evap_pan|evap") and not table.matching("et_morton_wet|mwet|et_short_crop|fao56"):
        table.notes.append("The only evaporation here is from a pan, which overstates a catchment's PET.")
    for name in table.matching("metadata"):
        table.preamble += "\n".join(table.text(name).iloc[:10])


def _sdsm_dates(table: Table, options: ReadOptions) -> None:
    if not options.start_date:
        raise Question(
            "This file has a value for each day and no dates, as SDSM's do. When does it start?", "start_date"
        )
    table.frame.columns = [table.stem]


FORMATS = (
    Format(
        name="GHCN-Daily",
        mark=r"\A.*\n[A-Z]{2}\w{9}\d{6}[A-Z]\w{3}[ \d-]{5}",
        rewrite=_ghcn_months,
        names=("id", "date", "element", "value", "mflag", "qflag", "sflag", "time"),
        adjust=_ghcn_elements,
        columns=_GHCN_COLUMNS,
        flags=_GHCN_FLAGS,
        drop=".*_qflag",
        missing=("-9999",),
    ),
    Format(
        name="GHCN-Daily",
        mark=r'\d{4}-?\d\d-?\d\d"?[,;\t]"?(PRCP|TMAX|TMIN)"?[,;\t]"?-?\d+"?[,;\t\n]',
        adjust=_ghcn_elements,
        columns=_GHCN_COLUMNS,
        flags=_GHCN_FLAGS,
        drop=".*_qflag",
    ),
    Format(
        name="NOAA Climate Data Online",
        mark=r'(?-i:\n"?STATION\b.*\bDATE\b.*\b(PRCP|TMAX|TMIN|TAVG)\b)',
        adjust=_cdo_units,
        gauge="station",
        columns={name: (role, "") for name, role in _GHCN_ROLES.items()},
        flags=(Flag("{}_attributes", r"\w?,[A-Z],\w(,\d{0,4})?", "having failed a quality check"),),
        drop=r"(station_)?name|latitude|longitude|elevation|.*_attributes|.* flag( #\d+)?",
    ),
    Format(
        name="ECA&D",
        mark=rf"SOUID{_SEP}DATE",
        adjust=_ecad_units,
        gauge="staid",
        columns={"rr": ("precip", "0.1mm"), "tg": ("temp", "0.1°C"), "tx": ("tmax", "0.1°C"), "tn": ("tmin", "0.1°C")},
        flags=(Flag("q_{}", "[19]", "suspect"),),
        drop="souid|q_.*",
        missing=("-9999",),
    ),
    Format(
        name="MIDAS",
        mark=r"BADC-CSV|met_domain_name",
        adjust=_midas_current,
        columns={
            "prcp_amt": ("precip", "mm"),
            "max_air_temp": ("tmax", "°C"),
            "min_air_temp": ("tmin", "°C"),
            "air_temperature": ("temp", "°C"),
        },
        flags=(Flag("ob_day_cnt", r"[2-9]|\d\d+", "totals of several days"),),
        drop=r"(src_)?id|id_type|version_num|met_domain_name|rec_st_ind|ob_.*|.*_[qj]|.*_stmp_e?time",
        latitude=rf"^location,G,{NUMBER}",
    ),
    Format(
        name="Environment Canada",
        mark=r"Date/Time.*Temp Flag",
        gauge="climate id",
        flags=(Flag("{} flag", "[AF]", "totals of several days"),),
        drop=r".* flag|l\w+itude.*|station name|year|month|day|time.*|data quality",
        latitude=rf'^"?Latitude{_SEP}{NUMBER}',
    ),
    Format(
        name="DWD",
        mark=rf"STATIONS_ID{_SEP}MESS_DATUM",
        gauge="stations_id",
        columns={
            "rsk|rs|r1|niederschlagshoehe": ("precip", "mm"),
            "tmk|tt_tu|lufttemperatur": ("temp", "°C"),
            "txk|lufttemperatur_maximum": ("tmax", "°C"),
            "tnk|lufttemperatur_minimum": ("tmin", "°C"),
            "fx|fm|windgeschwindigkeit|windspitze_maximum": ("other", "m/s"),
            "pm|vpm|dampfdruck|luftdruck_stationshoehe": ("other", "hPa"),
            "upm|rf_tu|rel_feuchte": ("other", "%"),
            "sdk|sonnenscheindauer": ("other", "h"),
        },
        drop=r"qn(_\w+)?|qualitaets_niveau|struktur_version|mess_datum_ende|eor",
        missing=("-999",),
    ),
    Format(
        name="UK-AIR",
        mark=rf'supplied by UK-air|\n"?Date{_SEP}(End )?Time{_SEP}.*[,;\t]"?Status.*\n.*gm-3',
        adjust=_ukair_status,
        flags=(Flag("{}_status", r"S\b.*", "suspect"),),
        drop=".*_status",
        latitude=rf"^Latitude{_SEP}{NUMBER}",
    ),
    Format(
        name="BoM daily observations",
        mark=r"Bureau of Meteorology station number",
        gauge=".*station number",
        flags=(Flag("period over which.*|days of accumulation.*", r"[2-9]|\d\d+", "totals of several days"),),
        drop="product code|period over which.*|days of accumulation.*|quality",
    ),
    Format(
        name="SILO",
        mark=r"daily_rain|et_morton_|weather\.met\.weather|T\.Max\s+Smx|Date2\s+T\.Max",
        rewrite=lambda text, _: re.sub(r'\A"?17701231.*', "", text),  # a dummy row, for spreadsheets to sense widths
        adjust=_silo_about,
        columns={
            "daily_rain|rain": ("precip", "mm"),
            "et_morton_wet|mwet": ("pet", "mm"),
            "et_short_crop|fao56": ("pet", "mm"),
            "evap_pan|evap": ("pet", "mm"),
            r"max_temp|t\.max|maxt": ("tmax", "°C"),
            r"min_temp|t\.min|mint": ("tmin", "°C"),
            "et_.*|evap_.*": ("other", "mm"),
        },
        drop=r".*_source|metadata|station|l\w+itude|code|day|date2|s(mx|mn|rn|ev|sl|vp|sp|es|p)",
        latitude=rf"\bLat(?:itude|, Long)? ?[=:] *{NUMBER}",
    ),
    Format(name="SDSM", mark=r"\A.*\.dat\n( *-?[\d.]+(e[-+]?\d+)?[ \t]*\n){3}", adjust=_sdsm_dates, missing=("-999",)),
)
