"""Catchment data sets and river gauging agencies."""

import re

import pandas as pd

from raingate.data.formats.description import NUMBER, Flag, Format, in_preamble
from raingate.data.options import ReadOptions
from raingate.data.questions import pick
from raingate.data.table import Table

_SEP = r'["\s,;]+'


def _camels_us_header(table: Table, options: ReadOptions) -> None:
    """Three bare lines: latitude, elevation, and area in m²."""
    lines = re.findall(rf"(?m)^\s*{NUMBER}[\s,;]*$", table.preamble)
    if len(lines) == 3:
        table.latitude = float(lines[0])
        table.area = float(lines[2]) / 1e6


def _camels_aus_gauge(table: Table, options: ReadOptions) -> None:
    """A file for each variable, with a column for each gauge."""
    days = table.matching("year|month|day")
    gauges = [name for name in table.frame if name not in days]
    table.gauge = pick(gauges, options.gauge, f"The file has {len(gauges)} gauges.", "gauge")
    table.frame = table.frame[[*days, table.gauge]].rename(columns={table.gauge: table.stem})
    if "infilled" in table.stem.lower():
        table.notes.append("This file includes gap-filled flow without flags. streamflow_MLd.csv leaves it out.")


def _mopex_dates(text: str, options: ReadOptions) -> str:
    """The date is fixed in width, so that 1948 1 1 and 20031231 both occur."""
    return re.sub(r"(?m)^(\d{4})([ \d]\d)([ \d]\d)(?= )", r"\1 \2 \3", text)


def _usgs_site(text: str, options: ReadOptions) -> str:
    """Each site has a table of its own."""
    tables = re.split(r"(?m)^(?=agency_cd\t)", text)[1:]
    sites = {found[1]: table for table in tables if (found := re.search(r"(?m)^[A-Z]+\d*\t(\w+)\t", table))}
    return sites[pick(sites, options.gauge, "The file has several sites.", "gauge")] if len(sites) > 1 else text


def _grdc_value(table: Table, options: ReadOptions) -> None:
    """Older files have the provider's value and GRDC's corrected one side by side."""
    if "MONTHLY" in table.preamble:  # where the flag is the percentage of days with a value
        table.frame = table.frame.drop(columns=table.matching("flag"))
    if table.matching("original") and table.matching("calculated"):
        original, calculated = (table.frame.pop(table.matching(name)[0]) for name in ("original", "calculated"))
        table.frame["Value"] = calculated.where(pd.to_numeric(calculated, errors="coerce") >= 0, original)


def _nrfa_series(table: Table, options: ReadOptions) -> None:
    about = dict(re.findall(r"(?im)^dataType[,;\t](\w+)[,;\t]([^,;\t\n]*)", table.preamble))
    name = "rainfall" if "rain" in about.get("parameter", about.get("name", "")).lower() else "flow"
    table.frame = table.frame.rename(columns={"value": name})
    table.units[name] = about.get("units", "")


def _bom_place(table: Table, options: ReadOptions) -> None:
    if (south := in_preamble(table, rf"{NUMBER}{_SEP}degrees S")) is not None:
        table.latitude = -abs(south)


def _source_header(text: str, options: ReadOptions) -> str:
    """Comment out the block above the names, whose numbered lines look like data."""
    header = re.search(r"(?m)^Date[,;].*\nEOH", text)
    return re.sub(r"(?m)^(?=.)", "#", text[: header.start()]) + text[header.start() :] if header else text


def _source_units(table: Table, options: ReadOptions) -> None:
    units = re.findall(r"(?m)^#\d+,([^,\n]*),", table.preamble)
    table.units.update(zip(table.frame.columns[1:], units, strict=False))
    if (code := in_preamble(table, rf"Missing data value,{NUMBER}")) is not None:
        table.frame = table.frame.mask(table.frame == code)


_ERA5_TEMPERATURES = {
    f"temperature_2m_{end}": (role, "°C") for end, role in (("mean", "temp"), ("max", "tmax"), ("min", "tmin"))
}

FORMATS = (
    Format(
        name="CAMELS-US forcing",
        mark=rf"Year{_SEP}Mnth{_SEP}Day{_SEP}Hr{_SEP}dayl",
        adjust=_camels_us_header,
        drop="hr",
    ),
    Format(
        name="CAMELS-US model output",
        mark=rf"MOD_RUN{_SEP}OBS_RUN",
        columns={
            "prcp": ("precip", "mm/day"),
            "pet": ("pet", "mm/day"),
            "obs_run": ("flow", "mm/day"),
            "tair": ("temp", "°C"),
            "raim|et|mod_run": ("other", "mm/day"),
        },
        drop="hr",
    ),
    Format(
        name="CAMELS-US flow",
        mark=r"\A.*\n\s*\d{7,15} +\d{4} +\d\d? +\d\d? +-?[\d.]+ +[AMP]",
        names=("gauge", "year", "month", "day", "flow", "flag"),
        gauge="gauge",
        columns={"flow": ("flow", "cfs")},
        drop="flag",
    ),
    Format(
        name="CAMELS-GB, -DE or a sister set",
        mark=r"discharge_(spec|vol)",
        columns={
            r"precipitation(_mean|_cehgear|_haduk)?": ("precip", "mm/day"),
            r"pet(_chess|_hydrope|_hargreaves)?": ("pet", "mm/day"),
            r"peti(_chess|_hydrope)?": ("pet", "mm/day"),
            r"discharge_spec(_obs)?": ("flow", "mm/day"),
            r"discharge_vol(_obs)?": ("flow", "m3/s"),
            r"temperature(_mean|_chess|_haduk)?": ("temp", "°C"),
            "temperature_max": ("tmax", "°C"),
            "temperature_min": ("tmin", "°C"),
        },
    ),
    Format(
        name="CAMELS-AUS",
        mark=rf"\A(streamflow_m|precipitation_|et_|evap_|tm(ax|in)_).*\n\W?year{_SEP}month{_SEP}day{_SEP}[A-Z]?\d{{5}}",
        adjust=_camels_aus_gauge,
        columns={
            "streamflow_mmd.*": ("flow", "mm/day"),
            "streamflow_mld.*": ("flow", "ML/day"),
            "precipitation_(?!var).*": ("precip", "mm/day"),
            "et_morton_wet.*": ("pet", "mm/day"),
            "(et_(?!morton_actual)|evap_).*": ("pet", "mm/day"),
            "tmax_.*": ("tmax", "°C"),
            "tmin_.*": ("tmin", "°C"),
        },
    ),
    Format(
        name="CAMELS-AUS extract",
        mark=r"CAMELS.AUS[\s\S]*\d{5}[A-Z]?_Q\b",
        columns={
            r"\w+_p": ("precip", "mm/day"),
            r"\w+_pet": ("pet", "mm/day"),
            r"\w+_q": ("flow", "ML/day"),
            r"\w+_max_t": ("tmax", "°C"),
            r"\w+_min_t": ("tmin", "°C"),
        },
        drop="year|month|day",
    ),
    Format(
        name="Caravan",
        mark=r"total_precipitation_sum",
        columns={
            "total_precipitation_sum": ("precip", "mm/day"),
            "potential_evaporation_sum_fao_penman_monteith": ("pet", "mm/day"),
            "potential_evaporation_sum(_era5_land)?": ("pet", "mm/day"),
            "streamflow": ("flow", "mm/day"),
            **_ERA5_TEMPERATURES,
        },
    ),
    Format(
        name="MOPEX",
        mark=r"\A.*\.dly\n\d{4}[ \d]{4,6}( +-?\d+\.\d+){5}\s|\A.*\n\d{4}[ \d]\d[ \d]\d([ \d-]{5}\.\d{4}){5}\s",
        rewrite=_mopex_dates,
        names=("year", "month", "day", "precip", "pet", "flow", "tmax", "tmin"),
        columns={role: (role, "mm/day") for role in ("precip", "pet", "flow")}
        | {role: (role, "°C") for role in ("tmax", "tmin")},
        missing=("-99",),
    ),
    Format(
        name="USGS",
        mark=rf"agency_cd{_SEP}site_no",
        rewrite=_usgs_site,
        gauge="site_no",
        columns={
            r".*00060_00003": ("flow", "cfs"),
            r".*00060(_00000)?": ("flow", "cfs"),
            r".*00045(_00006)?": ("precip", "in"),
            r".*00065(_\d+)?": ("other", "ft"),
            r".*00010(_\d+)?": ("other", "°C"),
        },
        drop=r".*_cd",
        missing=("Ice", "Eqp", "Ssn", "Dis", "Bkw", "Rat", "Mnt", "Fld", "Dry", "Pr", "Zfl", "Tst", "-999999"),
    ),
    Format(
        name="GRDC",
        mark=r"GRDC.No|GRDC STATION DATA",
        adjust=_grdc_value,
        columns={"value|original|calculated": ("flow", "m3/s")},
        flags=(Flag("flag", "99", "not recommended for use"),),
        drop="hh:mm|flag",
        area=rf"Catchment area[^:\n]*:\s*{NUMBER}",
        latitude=rf"Latitude[^:\n]*:\s*{NUMBER}",
    ),
    Format(
        name="NRFA",
        mark=r"\ndataType[,;\t](id|name)[,;\t]",
        names=("date", "value", "flag"),
        adjust=_nrfa_series,
        columns={"flow": ("flow", ""), "rainfall": ("precip", "")},
        flags=(Flag("flag", "M", "missing"),),
        drop="flag",
        area=rf"^station,catchment.?area,{NUMBER}",
        latitude=rf"^station,latitude,{NUMBER}",
    ),
    Format(
        name="BoM Hydrologic Reference Stations",
        mark=r"Hydrologic Reference Stations|Bureau QCode",
        adjust=_bom_place,
        columns={r"q|flow( \(ML\))?": ("flow", "ML/day")},
        flags=(Flag(".*code", "G|300", "gap-filled"),),
        drop=".*code",
        area=rf"Catchment area:?{_SEP}{NUMBER}",
    ),
    Format(
        name="eWater Source",
        mark=r"\nEOM[\s,]",
        rewrite=_source_header,
        adjust=_source_units,
        columns={
            ".*flow( volume)?": ("flow", ""),
            ".*rainfall": ("precip", ""),
            ".*(pet|evapotranspiration)": ("pet", ""),
        },
    ),
)
