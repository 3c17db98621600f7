"""Where the table lies in a text: its separator, header, row of units, and first and last rows.

Lines from all through the text show what a row of data looks like. Titles, notes and totals are what differs.
"""

import csv
import re
from collections import Counter
from dataclasses import dataclass

from raingate.data.cells import DECIMAL_COMMA, DECIMAL_POINT, TIME_NAME, Kind, kind_of
from raingate.data.limits import MAX_LINE, check_shape
from raingate.data.units import looks_like_unit
from raingate.errors import InputError

COMMENT = r'[ \t]*"?(?:#(?![A-Z/0]{2,6}[!?]?(?:[,;\t"]|$))|!|%|//|```)'  # but not a spreadsheet's #N/A
PREAMBLE_LINES = 3000
FOOTER_LINES = 200
SAMPLE_LINES = 40
_SUMMARY = re.compile(r"(grand )?(totals?|sum|summe|mean|average):?", re.I)


@dataclass(frozen=True)
class Layout:
    separator: str  # a space stands for any run of white space
    names: list[str]  # empty if there is no header
    units: list[str]
    kinds: list[Kind]
    decimal: str | None
    preamble: str
    first_line: int  # counted from 1
    body: str
    footer: list[str]


def _split(line: str, separator: str) -> list[str]:
    if len(line) > MAX_LINE:
        raise InputError(f"A line is longer than the limit of {MAX_LINE:,} characters, or has too many columns.")
    line = line.replace("\t", " ").strip() if separator == " " else line
    cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]
    check_shape(1, len(cells))
    return cells


def _is_blank(line: str) -> bool:
    return not line.strip(' \t,;|"\xa0')


def _sample(text: str) -> list[str]:
    """Lines with digits from all through the text, leaning to the end, since a short file may be mostly preamble."""
    if len(text) < 50_000:
        lines = text.split("\n")
    else:
        starts = (text.rfind("\n", 0, len(text) * part // 200) + 1 for part in range(200))
        lines = [text[start : start + MAX_LINE + 1].partition("\n")[0] for start in starts]
    lines = [line for line in lines if re.search(r"\d", line) and not re.match(COMMENT, line)]
    if not lines:
        raise InputError("There are no rows of numbers." if text.strip() else "The file is empty.")
    longest = max(map(len, lines))
    check_shape(1, max(lines[0].count(mark) for mark in ",;\t") if longest > MAX_LINE else 1)

    def digit_share(line: str) -> float:
        return len(re.findall(r"\d", line[:300])) / (1 + len(re.findall(r"[^\W_]", line[:300])))

    typical = min(sorted(map(digit_share, lines[-7:]))[-2:])
    lines = [line for line in lines if digit_share(line) >= typical * 0.6]
    lines = lines[len(lines) // 4 :]
    return lines[:: 1 + len(lines) // SAMPLE_LINES]


def _is_spaced(line: str, mark: str) -> bool:
    """Spaces part this line's numbers, although it also has tabs or decimal commas."""
    if mark == ",":
        words = line.split()
        dated = re.search(r"\d:\d\d,|[a-z] \d+,\d+$", line, re.I)  # 31 Jan 2001,5 is a date and a whole number
        return (
            len(words) > 1 and not dated and all(re.fullmatch(r"[-+]?\d+,\d+", word) for word in words if "," in word)
        )
    return mark == "\t" and bool(re.fullmatch(r"[-\d./]+( +[-+\d.]+){2,}", line.partition(mark)[0].strip()[:80]))


def _separator(sample: list[str]) -> str:
    unquoted = [re.sub(r'"[^"]*"', "x", line).strip(" ") for line in sample]
    for separator in "\t;|,":
        if sum(separator in line and not _is_spaced(line, separator) for line in unquoted) > len(sample) / 2:
            return separator
    return " "


class _Rows:
    """Tells rows of data from other lines."""

    def __init__(self, sample: list[str]) -> None:
        self.separator = _separator(sample)
        rows = [_split(line, self.separator) for line in sample]
        self.width = Counter(map(len, reversed(rows))).most_common(1)[0][0]
        self.kinds = []
        for column in range(self.width):
            seen = Counter(kind_of(row[column]) for row in reversed(rows) if column < len(row))
            del seen[Kind.BLANK]
            self.kinds.append(seen.most_common(1)[0][0] if seen else Kind.BLANK)
        self.valued = [column for column, kind in enumerate(self.kinds) if kind in (Kind.NUMBER, Kind.DATE)]
        if not self.valued:
            raise InputError(f"There are no columns of numbers. A typical line is {sample[-1][:60]!r}.")
        self.anchor = self.kinds.index(Kind.DATE) if Kind.DATE in self.kinds else self.valued[0]
        cells = [cell for row in rows for cell in row if len(cell) < 40]
        marks = {"comma": DECIMAL_COMMA, "point": DECIMAL_POINT}
        counts = {mark: sum(bool(re.fullmatch(pattern, cell)) for cell in cells) for mark, pattern in marks.items()}
        self.decimal = max(counts, key=counts.__getitem__) if any(counts.values()) else None

    def cells(self, line: str) -> list[str]:
        cells = _split(line, self.separator)
        return cells + [""] * (self.width - len(cells))

    def is_data(self, line: str) -> bool:
        if _is_blank(line) or re.match(COMMENT, line):
            return False
        if self.width == 1 and line.strip().lower() in ("na", "nan"):
            return True
        cells = self.cells(line)
        found = {column: kind_of(cells[column]) for column in self.valued}
        if self.kinds[self.anchor] is Kind.DATE:
            return found[self.anchor] is Kind.DATE and not cells[0].endswith(":")
        tally = Counter(found.values())
        wide = len(_split(line, self.separator)) > self.width / 2
        labelled = _SUMMARY.fullmatch(cells[0]) or found[self.anchor] is Kind.TEXT
        return wide and not labelled and tally[Kind.NUMBER] > tally[Kind.TEXT]

    def has_numbers(self, line: str) -> bool:
        """A row of data whose date or first number is spoilt still has its other numbers."""
        cells = self.cells(line)
        others = [kind_of(cells[column]) for column in self.valued if column != self.anchor]
        labelled = any(_SUMMARY.fullmatch(cell) for cell in cells) or re.match(COMMENT, line)
        return not labelled and others.count(Kind.NUMBER) > len(others) / 2

    def labels(self, line: str) -> list[str] | None:
        """The line as names or units, if it has one for most columns."""
        line = re.sub(r"^\s*[#!%]+ ?", "", line)
        cells = _split(line, self.separator)
        if self.separator == " " and len(cells) != self.width:
            spellings = [re.findall(r"\S+(?: [(\[][^)\]]{0,30}[)\]])?", line), re.split(r"\s{2,}|\t", line.strip())]
            if Kind.CLOCK in self.kinds:
                clock = self.kinds.index(Kind.CLOCK)
                spellings += [[*names[:clock], "time", *names[clock:]] for names in spellings]
            if self.kinds[0] is Kind.NUMBER and line.startswith('"'):  # R's row names have no header
                spellings.append(["", *cells])
            cells = next((names for names in spellings if len(names) == self.width), [])
        named = [cells[column] for column in self.valued if column < len(cells) and cells[column]]
        enough = len(named) > len(self.valued) / 2 or (named and not cells[0])
        words = any(re.search(r"[^\W\d_]", cell) and kind_of(cell) is not Kind.DATE for cell in named)
        return cells if enough and words else None

    def are_units(self, cells: list[str]) -> bool:
        given = [cell for cell, kind in zip(cells, self.kinds, strict=False) if kind is Kind.NUMBER and cell]
        return bool(given) and sum(map(looks_like_unit, given)) > len(given) / 2


def _header(rows: _Rows, lines: list[str]) -> int | None:
    """Which of the lines above the data holds the names."""
    ranks = {}
    for number in [number for number, line in enumerate(lines) if not _is_blank(line)][-6:]:
        if cells := rows.labels(lines[number]):
            timed = any(TIME_NAME.fullmatch(cell) for cell in cells)
            words = {cell for cell in cells[: rows.width] if cell and kind_of(cell) in (Kind.TEXT, Kind.BLANK)}
            plain = not re.match(COMMENT, lines[number])
            named = not rows.are_units(cells)
            ranks[number] = (named and (plain or timed), timed and len(words) > 1, len(words), timed, number)
    return max(ranks, key=ranks.__getitem__, default=None)


def find_layout(text: str, headed: bool = True) -> Layout:
    rows = _Rows(_sample(text))
    lines = text[: 20 * MAX_LINE].split("\n", PREAMBLE_LINES)[:PREAMBLE_LINES]
    first = next((number for number, line in enumerate(lines) if rows.is_data(line)), None)
    if first is None:
        raise InputError(f"There are no rows of data in the first {PREAMBLE_LINES:,} lines.")
    header = _header(rows, lines[:first]) if headed else None
    if header is None and headed:  # what looked like data may be a title, such as a year
        header = next((n for n in range(first + 1, min(first + 6, len(lines))) if _is_header(rows, lines[n])), None)
        if header is not None:
            first = next((number for number in range(header, len(lines)) if rows.is_data(lines[number])), header + 1)
    names: list[str] = []
    units: list[str] = []
    if header is not None:
        names = rows.labels(lines[header]) or []
        for number in range(header + 1, first):
            cells = rows.cells(re.sub(r"^\s*[#!%]+ ?", "", lines[number]))
            if rows.has_numbers(lines[number]):
                first = number
                break
            if not units and rows.are_units(cells):
                units = cells
    start = sum(map(len, lines[:first])) + first
    end = text.find("\n", len(text.rstrip(' \t\n,;|"')))
    end = len(text) if end < 0 else end
    footer: list[str] = []
    while len(footer) < FOOTER_LINES and (above := text.rfind("\n", start, end)) >= 0:
        line = text[above + 1 : end]
        if rows.is_data(line) or (rows.has_numbers(line) and re.search(r"\d", rows.cells(line)[rows.anchor])):
            break
        footer.append(line)
        end = above
    footer = [line for line in footer if not _is_blank(line) and re.search(r"\d", line) and not re.match(COMMENT, line)]
    return Layout(
        rows.separator, names, units, rows.kinds, rows.decimal, text[:start], first + 1, text[start:end], footer
    )


def _is_header(rows: _Rows, line: str) -> bool:
    return not rows.is_data(line) and not rows.has_numbers(line) and rows.labels(line) is not None
