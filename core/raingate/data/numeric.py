"""Cells to numbers: decimal marks, missing codes and words, and units typed beside the values."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from raingate.data.cells import DECIMAL_COMMA, DECIMAL_POINT, MISSING_WORDS, Kind, kind_of
from raingate.data.options import DECIMALS
from raingate.data.questions import Question
from raingate.data.sources import Source, Upload, load, text_of
from raingate.data.table import Table, read_table
from raingate.data.units import looks_like_unit
from raingate.errors import InputError
from raingate.numerics.arrays import Array

MISSING_CODES: tuple[float, ...] = (
    -9.999,
    -9.99,
    -99,
    -99.9,
    -99.99,
    -99.999,
    -999,
    -999.9,
    -999.99,
    -999.999,
    -9999,
    -9999.9,
)
MISSING_CODES += (-99999, -999999, -32767, -32768, 999.9, 9999, 9999.9, 99999, 999999, 1e20, -1e20)
_WORDS = {"t": "0", "tr": "0", "trace": "0", "true": "1", "false": "0"}
_ACCOUNTING = re.compile(r"^\(([\d.,]+)\)$|^([\d.,]+)-$")  # negatives as (1.5) or 1.5-
_VALUE = re.compile(r"([-+]?[.,]?\d(?:[\d.,']| \d{3})*(?:[eE][-+]?\d+)?) ?(\D.*)?")


def _decimal_mark(table: Table, name: str, cells: list[str]) -> str:
    if table.decimal == "comma" and any(re.fullmatch(DECIMAL_POINT, cell) for cell in cells):
        return "point"
    if table.decimal != "comma" and any("," in cell and re.fullmatch(DECIMAL_COMMA, cell) for cell in cells):
        return "comma"
    if table.decimal is None and (unclear := next((cell for cell in cells if "," in cell), None)):
        raise Question(f"In {name}, the comma in {unclear} could mark decimals or thousands.", "decimal", DECIMALS)
    return table.decimal or "point"


def _number(cell: str, mark: str) -> float:
    point, group = (",", r"[. ']") if mark == "comma" else (".", r"[, ']")
    if re.match(rf"[-+]?[1-9]\d{{0,2}}({group}\d{{3}})+($|[{point}])", cell):
        cell = re.sub(group, "", cell)
    try:
        return np.nan if mark == "comma" and "." in cell else float(cell.replace(point, "."))
    except ValueError:
        return np.nan


def _from_text(table: Table, name: str, missing: Sequence[str]) -> Array | None:
    codes, distinct = pd.factorize(table.text(name))
    absent = MISSING_WORDS | {word.lower() for word in missing}
    pointed = distinct.str.translate(str.maketrans(",.", ".,")) if table.decimal == "comma" else distinct
    plain = pd.to_numeric(pointed, errors="coerce").to_numpy(np.float64)
    if all(cell.lower() in absent for cell in distinct[np.isnan(plain)]):  # the usual case, and a quick one
        return plain[codes]
    cells = [unicodedata.normalize("NFKC", cell[:60]).replace("−", "-") for cell in distinct.tolist()]
    blank = np.array([cell.lower() in absent for cell in cells])
    spelt = (_ACCOUNTING.sub(r"-\1\2", cell) if cell.endswith((")", "-")) else cell for cell in cells)
    found = [_VALUE.fullmatch(_WORDS.get(cell.lower(), cell)) for cell in spelt]
    suffixes = {match[2] for match in found if match and match[2]}
    unit = suffixes.pop() if len(suffixes) == 1 and looks_like_unit(min(suffixes)) else None
    digits = [match[1] if match and match[2] in (None, unit) else "" for match in found]
    counts = np.bincount(codes)
    if 2 * counts[[bool(cell) for cell in digits] & ~blank].sum() < counts[~blank].sum():
        return None
    mark = _decimal_mark(table, name, digits)
    values = np.where(blank, np.nan, [_number(cell, mark) for cell in digits])
    if unit and 2 * counts[[bool(match and match[2]) for match in found]].sum() < counts[~blank].sum():
        values[[bool(match and match[2]) for match in found]] = np.nan  # one odd cell does not label a column
    elif unit:
        table.units[name] = unit
    if (spoilt := (np.isnan(values) & ~blank)[codes]).any():
        cell = cells[codes[row := spoilt.argmax()]]
        text = f"Line {table.frame.index[row]}: {cell!r} in {name} is not a number."
        raise Question(text, "missing", {cell: "Correct it, or treat it as missing"})
    return values[codes]


def numbers(table: Table, name: str, missing: Sequence[str] = ()) -> Array | None:
    """A column as floats, or None if it is text. A stray word among numbers is an error."""
    column = table.frame[name]
    values = column.to_numpy(np.float64) if column.dtype.kind in "fiub" else _from_text(table, name, missing)
    if values is None:
        return None
    values = np.where(np.isin(values, pd.to_numeric(list(missing), errors="coerce")), np.nan, values)
    if (endless := np.abs(values) > 1e100).any():
        value = f"{values[endless.argmax()]:g}"
        text = f"Line {column.index[endless.argmax()]}: {name} is {value}, which is not a measurement."
        raise Question(text, "missing", {value: "Correct it, or treat it as missing"})
    return values


def blank_codes(values: Array, never_negative: bool) -> tuple[Array, list[float]]:
    """Blank the usual missing codes, except where they are ordinary values: -99 among -98 and -101 is a number."""
    blanked = []
    single = values.clip(-1e30, 1e30).astype(np.float32)  # as NetCDF stores them
    coded = np.isin(single, np.array(MISSING_CODES, np.float32))
    for code in np.unique(single[coded]):
        here = single == code
        near = (np.abs(values - code) < 0.5 * abs(code)) & ~coded
        if (never_negative and code < 0) or not near.any() or here.sum() > max(2, near.sum() / 4):
            values = np.where(here, np.nan, values)
            blanked.append(float(code))
    return values, blanked


def small_text(source: Source) -> str:
    """Of a `Path` or an `Upload`. A string is pasted text, never a path."""
    file = load([Upload("The table", source.encode(errors="replace")) if isinstance(source, str) else source])[0]
    return text_of(file)


def read_numbers(source: Source, columns: int | None = None) -> pd.DataFrame:
    """A small table of numbers with no gaps."""
    return numbers_of(read_table("The table", small_text(source)), columns)


def numbers_of(table: Table, columns: int | None) -> pd.DataFrame:
    if table.notes:
        raise InputError(f"Every row must hold numbers. {table.notes[0].replace('were left out', 'do not')}")
    if any(kind_of(name) is Kind.NUMBER for name in table.frame):
        raise InputError("The first row mixes numbers and words.")
    found = {name: values for name in table.frame if (values := numbers(table, name)) is not None}
    frame = pd.DataFrame(found, table.frame.index)
    if columns is not None and frame.shape[1] != columns:
        raise InputError(f"The table needs {columns} columns of numbers, and it has {frame.shape[1]}.")
    if (gaps := frame.isna().any(axis=1)).any():
        raise InputError(f"Line {gaps.idxmax()} of the table lacks a number.")
    return frame.reset_index(drop=True)
