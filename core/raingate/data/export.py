"""Tables out, as CSV or Excel. Text that a spreadsheet would run as a formula stays text."""

import io
from pathlib import Path

import pandas as pd

from raingate.errors import InputError
from raingate.writing import write_atomically

EXCEL_ROWS = 1_048_575
EXCEL_COLUMNS = 16_384
_FIRST_EXCEL_DATE = pd.Timestamp("1900-03-01")  # Excel has no dates before 1900, and takes that year for a leap year


def _inert(value: object) -> object:
    risky = isinstance(value, str) and value.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{value}" if risky else value


def table_bytes(frame: pd.DataFrame, suffix: str = ".csv") -> bytes:
    """The file's content. The index is written if it has a name."""
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    if suffix.lower().lstrip(".") == "xlsx":
        if len(frame) > EXCEL_ROWS or frame.shape[1] > EXCEL_COLUMNS:
            raise InputError("This table is too large for an Excel sheet. Save it as .csv.")
        for position, kind in enumerate(frame.dtypes):
            if kind.kind == "M" and (dates := frame.iloc[:, position]).min() < _FIRST_EXCEL_DATE:
                frame.isetitem(position, dates.astype(str))
        buffer = io.BytesIO()
        as_text = {"options": {"strings_to_formulas": False, "strings_to_urls": False}}
        frame.to_excel(buffer, index=False, engine="xlsxwriter", engine_kwargs=as_text)
        return buffer.getvalue()
    for position, kind in enumerate(frame.dtypes):
        if kind.kind == "O":
            frame.isetitem(position, frame.iloc[:, position].map(_inert))
    return frame.rename(columns=_inert).to_csv(index=False, lineterminator="\n").encode()


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write Excel if the name ends in .xlsx, and otherwise CSV. A failed write leaves an older file as it was."""
    write_atomically(Path(path), table_bytes(frame, Path(path).suffix))
