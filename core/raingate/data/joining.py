"""Several files as one table: side by side on their dates, or end to end where they continue each other."""

import re

import pandas as pd

from raingate.data.durations import DAY, step_name
from raingate.data.limits import check_shape
from raingate.data.options import ROLES, WATER
from raingate.data.questions import Question
from raingate.data.steps import step_seconds
from raingate.data.table import Table
from raingate.errors import InputError

_ID = "gauge_id|station_id"
_ATTRIBUTES = {"area": "area|area_gages2|catchment_area", "latitude": "gauge_lat|lat_outlet"}


def is_attributes(table: Table) -> bool:
    """A CAMELS or Caravan list of gauges, with their areas and latitudes."""
    listed = table.matching(_ID) and table.matching("|".join(_ATTRIBUTES.values()))
    return bool(listed) and table.text(table.matching(_ID)[0]).is_unique


def add_attributes(joined: Table, attributes: Table, tables: list[Table], gauge: str | None) -> None:
    """Find the record's gauge by its id, or by the id in a file's name."""
    ids = attributes.text(attributes.matching(_ID)[0])
    names = " ".join([gauge] if gauge else [f"{table.gauge or ''} {table.name}" for table in tables])
    rows = ids.index[[bool(one and re.search(rf"(?i)(?<![a-z\d])0*{re.escape(one)}(?![a-z\d])", names)) for one in ids]]
    if len(rows) != 1:
        raise Question(f"Which gauge in {attributes.name} is this record's?", "gauge", ids)
    for field, pattern in _ATTRIBUTES.items():
        for name in attributes.matching(pattern)[:1]:
            value = pd.to_numeric(attributes.frame[name], errors="coerce")[rows[0]]
            if getattr(joined, field) is None and (0 < value < 1e7 if field == "area" else abs(value) <= 90):
                setattr(joined, field, float(value))
    joined.notes.append(f"{attributes.name} describes gauge {ids[rows[0]]}.")


def _check_alike(tables: list[Table]) -> None:
    steps = [step_seconds(table.frame.index) for table in tables]
    for table, step in zip(tables, steps, strict=True):
        if step is None and (any(steps) or len(table.frame) != len(tables[0].frame)):
            raise Question(f"{table.name} has no dates to join on. If it is daily, when does it start?", "start_date")
        water = any(role in WATER for role, _ in table.roles.values())
        if step and step > max(DAY, min(filter(None, steps))) and (water or step >= 28 * DAY):
            raise InputError(f"{table.name} is {step_name(step)}, so it cannot be joined to files with a shorter step.")
    if len({table.calendar == "360_day" for table in tables}) > 1:
        raise InputError("A file with a 360-day calendar cannot be joined to one with real dates.")


def joint_name(tables: list[Table]) -> str:
    """The words that all the files' names share, such as a river's, or else the first few names."""
    stems = list(dict.fromkeys(table.stem for table in tables))
    first, *others = (re.findall(r"[^\W_]+", stem) for stem in stems)
    shared = [word for word in first if others and all(word.lower() in map(str.lower, words) for words in others)]
    return " ".join(shared) or " + ".join(stems[:3])


def join(tables: list[Table]) -> Table:
    if len(tables) == 1:
        return tables[0]
    _check_alike(tables)
    first = tables[0]
    joined = Table(first.name, pd.DataFrame(), calendar=first.calendar)
    joined.area = next((table.area for table in tables if table.area), None)
    joined.latitude = next((table.latitude for table in tables if table.latitude is not None), None)
    columns: dict[str, pd.Series] = {}
    gauges: dict[str, str | None] = {}
    for number, table in enumerate(tables, 1):
        joined.notes += table.notes
        best = {name: role for role in ROLES for name in table.contenders(role)}
        for name, values in table.frame.items():
            key = name
            unit = table.units.get(name, "")
            if name in columns:
                alike = joined.units[name] == unit and gauges[name] == table.gauge
                if alike and columns[name].index.intersection(values.index).empty:
                    columns[name] = pd.concat([columns[name], values])
                    continue
                key = f"{name} of {table.stem}"
                key = f"{key} #{number}" if key in columns else key
            columns[key] = values
            joined.units[key] = unit
            gauges[key] = table.gauge
            if name in best:  # between files, only the user can say which is meant
                joined.roles[key] = best[name], 0
    index = first.frame.index.append([table.frame.index for table in tables[1:]]).unique().sort_values()
    check_shape(len(index), len(columns))
    joined.frame = pd.DataFrame({name: values.reindex(index) for name, values in columns.items()})
    spans = {name: (values.index.min(), values.index.max()) for name, values in columns.items()}
    if max(start for start, _ in spans.values()) > min(end for _, end in spans.values()):
        early = min(spans, key=lambda name: spans[name][1])
        late = max(spans, key=lambda name: spans[name][0])
        if early in joined.roles and late in joined.roles and joined.roles[early][0] != joined.roles[late][0]:
            when = f"{early} ends on {spans[early][1]:%Y-%m-%d} and {late} starts on {spans[late][0]:%Y-%m-%d}"
            raise InputError(f"The files have no dates in common: {when}.")
    return joined
