"""Files to a record: read each, join them, settle roles and units, and apply what the user asked for."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from typing import Any, TypeAlias

import pandas as pd

from raingate.data.durations import DAY, counted_rows, parse_step, step_name
from raingate.data.frames import InMemory
from raingate.data.joining import add_attributes, is_attributes, join, joint_name
from raingate.data.limits import check_shape
from raingate.data.options import ROLES, WATER, ReadOptions
from raingate.data.periods import row_at
from raingate.data.questions import Question
from raingate.data.record import Column, Record
from raingate.data.remedies import apply_remedies
from raingate.data.resampling import require_step, to_step
from raingate.data.roles import evident_unit
from raingate.data.series import open_table, to_series
from raingate.data.sources import Source, Upload, load
from raingate.data.steps import column_step, step_seconds
from raingate.data.table import CHOSEN, Table, named
from raingate.data.units import DEPTH, TEMPERATURE, VOLUME, parse_unit, usual_units
from raingate.errors import InputError, argument

Data: TypeAlias = Source | InMemory | Iterable[Source | InMemory] | Record


def _tables(sources: list[Source | InMemory], options: ReadOptions) -> tuple[list[Table], list[Table]]:
    """The time series, and any lists of gauges that came with them."""
    series = []
    attributes = []
    files = _opened(sources)
    names = ["none"]
    for file in files:
        label = file.name if isinstance(file, Upload) else type(file).__name__
        try:
            table, format = open_table(file, options)
            names += list(table.frame)
            if len(files) > 1 and is_attributes(table):
                attributes.append(table)
            else:
                to_series(table, format, options)
                series.append(table)
        except Question as open_point:
            raise Question(
                f"{label}: {open_point.text}", open_point.option, open_point.choices, open_point.key
            ) from None
        except InputError as error:
            raise InputError(f"{label}: {error}") from None
    if not named(dict.fromkeys(names), wanted := options.columns.get("date", "none")):
        raise Question(f"There is no column called {wanted!r}.", "columns", names[1:], "date")
    if not series:
        raise InputError("These files list gauges. Add a file of daily values.")
    return series, attributes


def _opened(sources: list[Source | InMemory]) -> list[Upload | InMemory]:
    frames = [source for source in sources if isinstance(source, InMemory)]
    files = [source for source in sources if not isinstance(source, InMemory)]
    return [*frames, *load(files)] if files or not frames else [*frames]


def _apply_answers(table: Table, options: ReadOptions) -> None:
    for role, wanted in options.columns.items():
        if role != "date" and (name := named(table.frame, wanted)):
            table.roles[name] = role, CHOSEN
    for wanted, unit in options.units.items():
        for name in [found] if (found := named(table.frame, wanted)) else table.contenders(wanted):
            table.units[name] = unit


def _settle_roles(table: Table, options: ReadOptions) -> dict[str, str]:
    """Each role goes to its best-named column. A tie stands until someone needs it settled."""
    roles: dict[str, str] = {}
    for role in ROLES:
        wanted = options.columns.get(role)
        if wanted is None:
            roles |= dict.fromkeys(table.contenders(role), role)
        elif wanted.lower() != "none" and not named(table.frame, wanted):
            raise Question(f"There is no column of numbers called {wanted!r}.", "columns", table.frame.columns, role)
    roles |= {name: role for role in ROLES if (name := named(table.frame, options.columns.get(role, "")))}
    for wanted, text in options.units.items():
        name = named(table.frame, wanted) or next((name for name in roles if roles[name] == wanted), None)
        if name is None:
            columns = ", ".join(table.frame.columns[:30])
            raise InputError(f"{argument('units')} names {wanted!r}, and the columns are: {columns}.")
        if name in roles and not ((unit := parse_unit(text)) and unit.suits(roles[name])):
            raise Question(
                f"{text!r} is not a unit of {ROLES[roles[name]]}.", "units", usual_units(roles[name]), wanted
            )
    return roles


def _label_evident_units(table: Table) -> None:
    step = step_seconds(table.frame.index) or DAY
    for name, (role, _) in table.roles.items():
        if name not in table.frame or table.units.get(name) or step > DAY:
            continue
        column = table.frame[name]
        if unit := evident_unit(role, column.to_numpy(), DAY / column_step(column, step)):
            table.units[name] = unit
            table.notes.append(f"{name} has no unit in the file. Of the usual units, only {unit} fits its values.")


def _is_catchment(tables: list[Table]) -> bool:
    known = {
        role for table in tables for name, (role, _) in table.roles.items() if parse_unit(table.units.get(name, ""))
    }
    return "precip" in known and bool(known & {"flow", "pet"})


def _convert(table: Table, name: str, role: str, step: float | None, as_rates: bool) -> Column:
    """Convert a column in place where its unit allows. Otherwise it keeps the file's values and unit.

    With ``as_rates``, water in rows of ``step`` seconds becomes mm/day.
    """
    stated = table.units.get(name, "")
    unit = parse_unit(stated)
    if role == "other" or unit is None or not unit.suits(role):
        return Column(role, stated, stated)
    if unit.kind == TEMPERATURE:
        label = "°C"
    elif as_rates and (unit.kind == DEPTH or table.area):
        label = "mm/day"
    elif unit.kind == DEPTH and not unit.seconds:
        label = "mm/month" if step == 30 * DAY else "mm"
    else:
        return Column(role, unit.label, unit.label)
    row_seconds = step if as_rates and step else DAY
    per_row = unit.kind != TEMPERATURE and not unit.seconds and row_seconds < DAY
    if per_row or unit.label not in (label, "mm"):
        table.frame[name] = unit.standard(table.frame[name].to_numpy(), table.area, row_seconds)
        source = f"{unit.label} per {step_name(step)} row" if per_row else unit.label
        over = f" over {table.area:,.6g} km²" if unit.kind == VOLUME else ""
        table.notes.append(f"{name} was converted from {source} to {label}{over}.")
    return Column(role, label, unit.label)


def _between(frame: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    start = row_at(frame.index, options.first_date) if options.first_date else 0
    if options.last_date:
        row_at(frame.index, options.last_date)  # refuses what is not a date
        dated = isinstance(frame.index, pd.DatetimeIndex)
        frame = frame.loc[: options.last_date if dated else int(options.last_date)]
    if start >= len(frame):
        raise InputError(f"No rows lie between {argument('first_date')} and {argument('last_date')}.")
    return frame.iloc[start:]


def _trim_to_forcing(table: Table, roles: dict[str, str]) -> None:
    """Joined files seldom start and end together, and a model can run only where there is rain and PET."""
    driven = table.frame[[name for name, role in roles.items() if role in ("precip", "pet")]].notna().all(axis=1)
    kept = table.frame.loc[driven.idxmax() : driven[::-1].idxmax()]
    if len(kept) < len(table.frame):
        rows = counted_rows(len(table.frame) - len(kept), step_seconds(table.frame.index))
        table.notes.append(f"{rows} before or after the rain and PET were left out.")
    table.frame = kept


def _put_on_one_step(tables: list[Table], options: ReadOptions, catchment: bool) -> str | None:
    """Resample the tables. The result is the step, if the user chose it."""
    row_steps = {step_seconds(table.frame.index) for table in tables}
    if options.step:
        step = parse_step(options.step)
        require_step(tables, step, options)
        to_step(tables, step)
        return options.step
    if options.daily or (options.daily is None and (catchment or len(row_steps) > 1)):
        to_step(tables, DAY)
    return "1d" if options.daily and any(step and step < DAY for step in row_steps) else None


def _add_absent_rows(table: Table, step: float) -> None:
    first, last = table.frame.index[[0, -1]]
    interval = pd.Timedelta(seconds=step)
    check_shape((last - first) // interval + 1, table.frame.shape[1])
    times = pd.date_range(first, last, freq=interval, name="date", unit="us")
    if absent := len(times) - len(table.frame):
        table.notes.append(f"{counted_rows(absent, step)} have no row in the file, and count as missing.")
        table.frame = table.frame.reindex(times)


def _assemble(tables: list[Table], attributes: list[Table], options: ReadOptions) -> Record:
    for table in tables:
        _apply_answers(table, options)
        _label_evident_units(table)
    catchment = _is_catchment(tables)
    chosen_step = _put_on_one_step(tables, options, catchment)
    table = join(tables)
    _apply_answers(table, options)  # joining can rename columns
    for listing in attributes:
        add_attributes(table, listing, tables, options.gauge)
    table.area = options.area or table.area
    roles = _settle_roles(table, options)
    step = parse_step(options.step) if options.step else step_seconds(table.frame.index)
    as_rates = step == DAY or bool(options.step)
    if catchment and len(tables) > 1 and step:
        _trim_to_forcing(table, roles)
    table.frame = _between(table.frame, options)
    calendar = table.calendar or "standard"
    if calendar != "standard":
        spread = " Its days are spread evenly over real dates." * (calendar == "360_day")
        table.notes.append(f"The calendar has {calendar[:3]} days a year.{spread}")
    elif step and as_rates and ((catchment and options.daily is not False) or options.fill):
        _add_absent_rows(table, step)
    if step and step > DAY and any(role in WATER for role in roles.values()):
        table.notes.append(f"The rows are {step_name(step)}, not daily.")
    columns = {name: _convert(table, name, roles.get(name, "other"), step, as_rates) for name in table.frame}
    record = Record(
        table.frame,
        columns,
        name=joint_name(tables),
        area=table.area,
        latitude=table.latitude if options.latitude is None else options.latitude,
        calendar=calendar,
        notes=tuple(dict.fromkeys(table.notes)),
        chosen_step=chosen_step,
    )
    return apply_remedies(record, options)


def amend(record: Record, options: ReadOptions) -> Record:
    """Apply options to a demo or a run's record, as if it were a file in standard units. It keeps its step."""
    if options.replace(daily=options.daily or None) in (ReadOptions(), ReadOptions(step=record.chosen_step)):
        return record
    if not options.step and not options.daily:
        options = options.replace(step=record.chosen_step)
    table = Table(
        record.name,
        record.frame.copy(),
        units={name: column.unit for name, column in record.columns.items()},
        roles={name: (column.role, 0) for name, column in record.columns.items() if column.role != "other"},
        notes=list(record.notes),
        area=record.area,
        latitude=record.latitude,
        calendar=record.calendar,
        hour_ending=False if record.chosen_step else None,
    )
    return replace(_assemble([table], [], options), name=record.name, credit=record.credit)


def sources_in(data: Any) -> list[Source | InMemory]:
    """The one source, or each of several."""
    single = str | PathLike | Upload | InMemory
    sources = list(data) if isinstance(data, Iterable) and not isinstance(data, single | Mapping | bytes) else [data]
    for source in sources:
        if not isinstance(source, single):
            raise InputError(
                "Data must be a file's path, a pandas DataFrame, an xarray Dataset or a list of these, "
                f"and this is of type {type(source).__name__}."
            )
    return sources


def read_data(data: Data, options: ReadOptions) -> Record:
    """Raises `Question` if the data cannot be read without an answer, and `InputError` if they cannot be at all."""
    if isinstance(data, Record):
        return amend(data, options)
    return _assemble(*_tables(sources_in(data), options), options)
