"""A record at a glance, as ``raingate inspect`` and the Data page show it."""

from typing import Any

from raingate.data.durations import step_name
from raingate.data.forcing import catchment_forcing, names_with
from raingate.data.periods import row_label
from raingate.data.quality import checks
from raingate.data.record import Record
from raingate.data.steps import step_seconds
from raingate.errors import InputError


def looks_like_catchment(record: Record) -> bool:
    """It has flow, or rain with PET, and no column that calls itself the target of a station model."""
    water = names_with(record, "flow") or (names_with(record, "precip") and names_with(record, "pet"))
    return bool(water) and not any(name.lower() == "target" for name in record.columns)


def obstacle(record: Record) -> InputError | None:
    """What stops a catchment model being fitted to the record, if anything does."""
    try:
        catchment_forcing(record)
    except InputError as error:
        return error
    return None


def summarise(record: Record) -> dict[str, Any]:
    frame = record.frame
    missing = frame.isna().sum()
    means = frame.mean()
    stop = obstacle(record) if looks_like_catchment(record) and names_with(record, "flow") else None
    return {
        "name": record.name,
        "first": row_label(frame.index, 0),
        "last": row_label(frame.index, -1),
        "rows": len(frame),
        "step": step_name(step_seconds(frame.index)),
        "area": record.area,
        "latitude": record.latitude,
        "columns": {
            name: {
                "role": column.role,
                "unit": column.unit,
                "file_unit": column.file_unit,
                "missing": int(missing[name]),
                "mean": float(means[name]),
            }
            for name, column in record.columns.items()
        },
        "notes": list(record.notes),
        "checks": [str(doubt) for doubt in (stop, *checks(record)) if doubt],
    }
