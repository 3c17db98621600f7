"""Reading options that would have no effect on their source are refused."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from raingate.data.record import Record
from raingate.errors import InputError
from raingate.workflows.reading import DEMO_PREFIX, read

_PARSING = ("gauge", "sheet", "date_order", "decimal", "start_date", "calendar", "missing", "keep_flagged")
_TEXT_SUFFIXES = (".csv", ".tsv", ".txt")


def _refuse_parsing(options: Mapping[str, Any], source: str) -> None:
    for name in _PARSING:
        if options.get(name):
            raise InputError(f"The option {name!r} would have no effect: {source} has already been read from its file.")


def check_sources(files: Sequence[str], options: Mapping[str, Any]) -> None:
    """Raise `InputError` for a reading option that suits none of these files."""
    if all(file.startswith(DEMO_PREFIX) for file in files):
        _refuse_parsing(options, "a demo")
    if options.get("sheet") and all(Path(file).suffix.lower() in _TEXT_SUFFIXES for file in files):
        raise InputError("The option 'sheet' would have no effect: it needs a workbook.")


def read_strictly(files: Sequence[str], options: Mapping[str, Any]) -> Record:
    """`read`, which here refuses an option that these files give it no use for."""
    check_sources(files, options)
    record = read(files, **options)
    if options.get("shift_flow") and all(column.role != "flow" for column in record.columns.values()):
        raise InputError("The option 'shift_flow' would have no effect: it needs a column of flow.")
    if options.get("start_date") and _have_dates(files, options):
        raise InputError("The option 'start_date' would have no effect: it needs a file that has no dates of its own.")
    return record


def _have_dates(files: Sequence[str], options: Mapping[str, Any]) -> bool:
    others = {name: value for name, value in options.items() if name != "start_date"}
    try:
        return isinstance(read(files, **others).frame.index, pd.DatetimeIndex)
    except InputError:
        return False


def amend_stored(record: Record, options: Mapping[str, Any]) -> Record:
    """A run's own record, changed by those reading options that can still act on it."""
    _refuse_parsing(options, "a run's record")
    if record.area and options.get("area", record.area) != record.area:
        raise InputError(
            f"This run's flow was read with an area of {record.area:,.6g} km². To change it, fit the data files again."
        )
    return read(record, **options)
