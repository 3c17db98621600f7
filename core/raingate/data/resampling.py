"""Tables put on one time step: finer columns are gathered into it, and coarser PET and temperature spread over it.

Values stay in the file's units, so a depth per row becomes a depth per new row. A row is labelled by its start.
"""

from math import gcd

import numpy as np
import pandas as pd

from raingate.data.durations import DAY, HOUR, counted_rows, step_name, step_text
from raingate.data.limits import check_shape
from raingate.data.options import ROLES, WATER, ReadOptions
from raingate.data.steps import column_step, step_seconds
from raingate.data.table import CHOSEN, Table
from raingate.data.units import parse_unit
from raingate.errors import InputError

COMPLETE_SHARE = 0.75
_NEVER_SPREAD = ("precip", "flow")  # their timing within the day is what a short step is for


def _own_step(table: Table, name: str) -> float:
    rows = step_seconds(table.frame.index) or DAY
    return column_step(table.frame[name], rows) if name in table.roles else rows


def _is_total(table: Table, name: str) -> bool:
    """Whether each value is an amount for its row, and not a rate or a state."""
    role = table.role(name)
    unit = parse_unit(table.units.get(name, ""))
    return role in WATER and (unit.seconds is None if unit else role != "flow")


def _stamped_at_end(table: Table, row_step: float) -> bool:
    """Whether a row's time is the end of its step, as in a file that runs from 01:00 to 24:00."""
    if row_step >= DAY:
        return False
    if table.hour_ending is not None:
        return table.hour_ending
    first, last = table.frame.index[[0, -1]]
    return bool(last == last.normalize() and (first - first.normalize()).total_seconds() == row_step)


def _spread(column: pd.Series, own_step: int, step: int, total: bool) -> pd.Series:
    """Each value shared evenly among the shorter steps inside its own, which keeps totals and means."""
    parts = own_step // step
    own_rows = column.groupby(column.index.floor(f"{own_step}s")).mean()
    check_shape(len(own_rows) * parts)
    offsets = np.arange(parts) * np.timedelta64(step, "s")
    times = (own_rows.index.to_numpy()[:, None] + offsets).ravel()
    return pd.Series(np.repeat(own_rows.to_numpy() / (parts if total else 1), parts), times)


def _gather(column: pd.Series, own_step: float, step: int, role: str, total: bool) -> pd.Series:
    """Totals, means or extremes. Rain, and any other total, needs all of its step. The rest need three quarters."""
    rows = column.groupby(column.index.floor(f"{step}s"))
    if total or role == "precip":
        complete = rows.count() >= step // own_step
    else:
        slot = int(max(own_step, HOUR) if step == DAY else own_step) or 1  # a burst of readings covers just its slot
        seen = column.notna().groupby(column.index.floor(f"{slot}s")).any()
        complete = seen.groupby(seen.index.floor(f"{step}s")).sum() * slot / step >= COMPLETE_SHARE
    how = "sum" if total else {"tmax": "max", "tmin": "min"}.get(role, "mean")
    return rows.agg(how).where(complete)


def _resample(table: Table, step: int) -> None:
    row_step = step_seconds(table.frame.index) or DAY
    at_end = _stamped_at_end(table, row_step)
    frame = table.frame.set_axis(table.frame.index - pd.Timedelta(seconds=int(at_end)))
    columns = {}
    spread = []
    for name, column in frame.items():
        own_step = _own_step(table, name)
        total = _is_total(table, name)
        if own_step > step:
            spread.append(f"{name} ({step_name(own_step)})")
        if step < DAY and own_step >= 1 and step % own_step:
            common_step = gcd(int(own_step), step)
            column = _spread(column, int(own_step), common_step, total)
            own_step = common_step
        columns[name] = _gather(column, own_step, step, table.role(name), total)
    resampled = pd.DataFrame(columns).rename_axis("date")
    if row_step < step:
        table.notes.append(_gathering_note(frame, resampled, row_step, step, at_end))
    elif at_end:
        table.notes.append(f"The times in {table.name} end their steps. Each row is now labelled by its start.")
    if spread:
        table.notes.append(f"Spread evenly over {step_name(step)} rows, keeping totals and means: {', '.join(spread)}.")
    table.frame = resampled


def _gathering_note(before: pd.DataFrame, after: pd.DataFrame, row_step: float, step: int, at_end: bool) -> str:
    had_values = before.notna().groupby(before.index.floor(f"{step}s")).any()
    short = int((after.isna() & had_values.reindex(after.index, fill_value=False)).any(axis=1).sum())
    made, noun = ("days", "day") if step == DAY else (f"{step_name(step)} rows", "step")
    return (
        f"{step_name(row_step).capitalize()} rows were made into {made}{', with midnight ending the day' * at_end}. "
        f"Totals need the whole {noun} and means {COMPLETE_SHARE:.0%} of it: "
        f"{counted_rows(short, step)} fell short in some column."
    )


def _require_fine_enough(tables: list[Table], step: int, role: str, options: ReadOptions) -> None:
    """Refuse rain or flow that is too coarse for the step, unless another column can take its place."""
    columns = [(table, name) for table in tables for name in table.frame if table.role(name) == role]
    unfit = [(table, name) for table, name in columns if step < _own_step(table, name) or _straddles(table, name, step)]
    spare = len(unfit) < len(columns) or options.columns.get(role, "").lower() == "none"
    for table, name in unfit:
        own_step = _own_step(table, name)
        chosen = table.roles[name][1] == CHOSEN
        if chosen or not (spare or table.frame[name].isna().all()):
            raise InputError(
                f"A step of {step_text(step)} cannot be made from {name}, because that {ROLES[role]} is "
                f"{step_name(own_step)}. The step must be {step_text(own_step)} or a multiple of it, up to a day."
            )
        table.frame = table.frame.drop(columns=name)
        del table.roles[name]
        table.notes.append(f"{name} in {table.name} is {step_name(own_step)}, and was left out.")


def _straddles(table: Table, name: str, step: int) -> bool:
    return step < DAY and bool(step % _own_step(table, name))


def require_step(tables: list[Table], step: int, options: ReadOptions) -> None:
    """Raise `InputError` unless the tables hold what a step of so many seconds needs."""
    row_steps = [step_seconds(table.frame.index) for table in tables]
    if None in row_steps:
        raise InputError(f"A step of {step_text(step)} needs dates and times, and the table has none.")
    for role in _NEVER_SPREAD:
        _require_fine_enough(tables, step, role, options)
    if (finest := min(filter(None, row_steps))) > step:
        raise InputError(f"A step of {step_text(step)} cannot be made from rows that are {step_name(finest)}.")


def to_step(tables: list[Table], step: int) -> None:
    """Put each table on a step of so many seconds, in place. Tables that are undated or coarser than daily stay."""
    for table in tables:
        row_step = step_seconds(table.frame.index)
        if row_step and row_step <= DAY and min(row_step, step) < DAY and len(table.frame.columns):
            _resample(table, step)
