"""The one table reader. Formats, workbooks and pasted text all pass through it."""

import io
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from raingate.data.cells import MISSING_WORDS, Kind
from raingate.data.layout import COMMENT, Layout, find_layout
from raingate.data.limits import check_shape
from raingate.errors import InputError

CHOSEN = -1000  # the rank of a role that the user gave
# A lone M stays, since it can be a flag. `numeric` blanks it among numbers.
_BLANKS = {"NaN"} | {spell(word) for word in MISSING_WORDS - {"m"} for spell in (str, str.upper, str.capitalize)}


@dataclass
class Table:
    """One file on its way to a record. Until it is dated, the frame's index holds line numbers."""

    name: str
    frame: pd.DataFrame
    preamble: str = ""
    decimal: str | None = None
    units: dict[str, str] = field(default_factory=dict)
    roles: dict[str, tuple[str, int]] = field(default_factory=dict)  # with a rank: the lowest takes the role
    notes: list[str] = field(default_factory=list)
    area: float | None = None
    latitude: float | None = None
    gauge: str | None = None
    calendar: str | None = None
    hour_ending: bool | None = None  # whether a reading stamped at midnight belongs to the day before, if known

    @property
    def stem(self) -> str:
        return re.sub(r"(?<=.)\.[A-Za-z]\w{0,3}$", "", self.name)

    def role(self, name: str) -> str:
        return self.roles[name][0] if name in self.roles else "other"

    def matching(self, pattern: str | re.Pattern[str]) -> list[str]:
        """The columns whose whole name fits a pattern, in any letter case."""
        pattern = pattern if isinstance(pattern, str) else pattern.pattern
        return [name for name in self.frame if re.fullmatch(pattern, name, re.I)]

    def contenders(self, role: str) -> list[str]:
        """The columns best fitted for a role: chosen by the user, not empty, and best named."""

        def rank(name: str) -> tuple[bool, int]:
            place = self.roles[name][1]
            return place != CHOSEN and self.frame[name].isna().all(), place

        ranks = {name: rank(name) for name in self.frame if name in self.roles and self.roles[name][0] == role}
        return [name for name in ranks if ranks[name] == min(ranks.values())]

    def text(self, name: str) -> pd.Series:
        """A column as stripped text, with "" for a blank and whole numbers without a point."""
        column = self.frame[name]
        if column.dtype.kind in "fiu":
            codes, values = pd.factorize(column)
            words = pd.Index([*(f"{value:.15g}" for value in values), ""])
            return pd.Series(words[codes], column.index)
        return column.fillna("").astype(str).str.strip()


def named(names: Iterable[str], wanted: str) -> str | None:
    """The column that a user means: as typed, in another letter case, or without its bracketed unit."""
    names = list(names)
    for spell in (str, str.casefold, lambda name: re.split(r"[(\[]", name)[0].strip().casefold()):
        found = [name for name in names if spell(name) in (wanted, wanted.casefold())]
        if wanted in found or len(found) == 1:
            return wanted if wanted in found else found[0]
    return None


def distinct(names: Iterable[str]) -> list[str]:
    taken: dict[str, None] = {}
    for position, name in enumerate(names, 1):
        name = name[:200] or f"column {position}"
        while name in taken:
            name = f"{name} #{position}"
        taken[name] = None
    return list(taken)


def _parse(layout: Layout, width: int, decimal: str | None) -> pd.DataFrame:
    body = layout.body
    check_shape(body.count("\n") + 1, width)
    if any(mark in body for mark in ("#", "!", "%", "//", "```")):
        body = re.sub(f"(?m)^{COMMENT}.*", "", body)
    try:
        frame = pd.read_csv(
            io.BytesIO(f"\n{body}\n".encode(errors="replace")),  # so that every real line is counted for width
            sep=r"\s+" if layout.separator == " " else layout.separator,
            names=range(width + 2),
            dtype={column: object for column, kind in enumerate(layout.kinds) if kind in (Kind.DATE, Kind.CLOCK)},
            decimal="," if decimal == "comma" else ".",
            na_values=_BLANKS,
            keep_default_na=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            low_memory=False,  # or a column could be numbers in one block of rows and text in the next
        )
    except (ValueError, OverflowError) as error:
        if place := re.search(r"in line (\d+)", str(error)):
            raise _too_wide(int(place[1]) + layout.first_line - 2) from None
        raise InputError(
            "The rows cannot be split into columns. Look for a quotation mark that is never closed."
        ) from None
    frame.index += layout.first_line - 1
    return frame.iloc[1:]


def _too_wide(line: int) -> InputError:
    return InputError(
        f"Line {line} has more cells than the table has columns. "
        "Look for a stray separator, or for decimal commas in a file that commas also separate."
    )


def read_table(name: str, text: str, names: Sequence[str] = (), decimal: str | None = None) -> Table:
    """Cells as they stand, under distinct names. ``names`` are for a format that has no header."""
    layout = find_layout(text, headed=not names)
    names = names or layout.names or [""] * len(layout.kinds)
    decimal = decimal or layout.decimal
    frame = _parse(layout, max(len(names), len(layout.kinds)), decimal)
    filled = frame.notna()
    rows = filled.any(axis=1)
    if len(names) == 1 and not rows.all():  # here NA is a row, and leaving it out would shift the days
        rows |= np.array([line.strip().lower() in ("na", "nan") for line in layout.body.split("\n")])
    if (extra := filled.iloc[:, len(names) :].any(axis=1)).any():
        raise _too_wide(extra.idxmax())
    if layout.separator == " " and layout.names:
        lines = layout.body.split("\n") if (short := rows & ~filled[len(names) - 1]).any() else []
        for line in frame.index[short]:
            if len(lines[line - layout.first_line].split()) < len(names):
                raise InputError(f"Line {line} has too few values, and spaces do not show which is missing. Write NA.")
    frame = frame.iloc[:, : len(names)].set_axis(distinct(names), axis=1)
    units = {name: unit.strip("()[] ") for name, unit in zip(frame, layout.units, strict=False) if unit.strip("()[]- ")}
    unused = [name for at, name in enumerate(frame) if not names[at] and not filled[at].any()]
    if not layout.names:  # columns are known only by position, which a hole must not shift
        unused = [name for name in unused if set(frame.columns[frame.columns.get_loc(name) :]) <= set(unused)]
    table = Table(name, frame.loc[rows].drop(columns=unused), layout.preamble, decimal, units)
    if table.frame.empty:
        raise InputError("There are no rows of data.")
    if layout.footer:
        table.notes.append(
            f"Below the table, {len(layout.footer)} lines were left out, from {layout.footer[-1][:40]!r}."
        )
    return table
