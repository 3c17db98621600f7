"""What one cell of text looks like."""

import re
from enum import Enum

_MISSING = (
    "|na|n/a|n.a.|nan|-nan|<na>|null|none|nil|nd|-|--|---|–|—|.|?|*|**|***|m|missing|no data|nodata|--:--"
    "|#n/a|#nv|#div/0!|#value!|#ref!|#num!|#name?|#null!"
)
MISSING_WORDS = frozenset(_MISSING.split("|"))
TIME_NAME = re.compile(
    r"date.*|.*[ _]date|datum|mess_datum|fecha|data|time.?stamp|time|day|dy|year|yr|yyyy.?mm.?dd", re.I
)

_MONTH = r"[^\W\d_]{3,9}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_TIME = r"\d\d?(?:[:.h]?\d\d){0,2}(?:\.\d+)?(?: ?[ap]\.?m\.?)?(?: ?(?:z|[a-z]{2,3}[tc]|[-+]\d\d:?(?:\d\d)?))?"
_DATE = re.compile(
    rf"(?:[a-z]{{3,9}},? )?(?:\d{{1,4}}([-/.]) ?\d\d?\1 ?\d{{1,4}}|{_DAY}[-/ ]?{_MONTH}[-/ ,]*\d{{2,4}}"
    rf"|{_MONTH}[- ]{_DAY}[-, ]+\d{{2,4}}|\d{{4}}[-/ ]{_MONTH}[-/ ]\d\d?"
    rf"|\d{{4}} \d\d \d\d|\d{{8}}(?=[t ]\d\d:?\d\d))(?:[t ,_]+{_TIME}|z)?"
    r"|\d{4}[-/]\d\d?|\d\d?[-/]\d{4}|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[- ]\d{4}"
    r"|\d{4}年\d\d?月\d\d?日",
    re.I,
)
_NUMBER = re.compile(
    r"[-+−(]?[.,]?\d[\d.,'\xa0\u202f]*[-)]?(?:e[-+]?\d+)?(?: ?(?:mm|in|°[cf]|%)| [^\d\s]\S{0,7})?", re.I
)
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d)?( ?[ap]m)?", re.I)
# 1,234 and 1.234 could hold either a decimal mark or a thousands mark. These patterns cannot.
DECIMAL_COMMA = r"[-+−]?(?:(?![1-9]\d{0,2},\d{3}$)\d*|\d{1,3}(?:[. \xa0\u202f]\d{3})+),\d+(?:[eE][-+]?\d+)?"
DECIMAL_POINT = r"[-+−]?(?:(?![1-9]\d{0,2}\.\d{3}$)\d*|\d{1,3}(?:[, \xa0\u202f]\d{3})+)\.\d+(?:[eE][-+]?\d+)?"


class Kind(Enum):
    BLANK, NUMBER, DATE, CLOCK, TEXT = range(5)


def kind_of(cell: str) -> Kind:
    if cell.lower() in MISSING_WORDS:
        return Kind.BLANK
    if len(cell) <= 48:
        for kind, pattern in ((Kind.DATE, _DATE), (Kind.NUMBER, _NUMBER), (Kind.CLOCK, _CLOCK)):
            if pattern.fullmatch(cell):
                return kind
    return Kind.TEXT
