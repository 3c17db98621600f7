"""What it takes to describe an agency's format to the shared table reader."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from raingate.data.options import ReadOptions
from raingate.data.table import Table

NUMBER = r"(-?\d+(?:\.\d+)?)"


@dataclass(frozen=True)
class Flag:
    """Values to leave out. ``column`` names the flags, with {} for the values' column; ``bad`` fits a whole flag."""

    column: str
    bad: str
    meaning: str


@dataclass(frozen=True, kw_only=True)
class Format:
    """Patterns ignore letter case, and those of columns fit whole names."""

    name: str
    mark: str  # found in the file's name, a line break and the start of its text
    rewrite: Callable[[str, ReadOptions], str] | None = None  # for text that is not yet a table
    names: tuple[str, ...] = ()  # if there is no header
    adjust: Callable[[Table, ReadOptions], None] | None = None  # for what the fields below cannot say
    gauge: str = ""  # a column that tells gauges apart
    columns: dict[str, tuple[str, str]] = field(default_factory=dict)  # role and unit; earlier ones take the role
    flags: tuple[Flag, ...] = ()
    drop: str = ""  # columns that are not measurements
    missing: tuple[str, ...] = ()
    area: str = ""  # finds km² in the preamble
    latitude: str = ""


def in_preamble(table: Table, pattern: str) -> float | None:
    found = re.search(pattern, table.preamble, re.I | re.M) if pattern else None
    return float(found[1]) if found else None


def flagged(table: Table, flags: tuple[Flag, ...]) -> dict[str, tuple[np.ndarray, str]]:
    """For each column that has flags, its bad rows and what the flag means."""
    found = {}
    folded = {name.lower(): name for name in table.frame}
    for flag in flags:
        for name in table.frame:
            spellings = (name, re.sub(r" \(.*", "", name))
            if "{}" in flag.column:
                columns = [folded[key] for one in spellings if (key := flag.column.format(one).lower()) in folded]
            else:
                columns = table.matching(flag.column) if name in table.roles else []
            if columns:
                found[name] = table.text(columns[0]).str.fullmatch(flag.bad).to_numpy(bool), flag.meaning
    return found
