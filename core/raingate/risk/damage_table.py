"""Read a damage table as people write it."""

import re
from typing import Any

from raingate.data.numeric import numbers_of, small_text
from raingate.data.questions import Question
from raingate.data.sources import Source
from raingate.data.table import read_table
from raingate.data.units import parse_unit
from raingate.errors import InputError
from raingate.risk.levels import HEIGHTS

_SIGN = r"(?:[A-Z]{0,2}\$|[£€¥₹])"
_MULTIPLE = r"'?000s?|k|m|mn|bn|thousands?|millions?|billions?"


def _unit_in(name: str) -> str:
    """The longest run of words that is a unit, as in "Peak (m3 s-1)" or "flow_ml_per_day"."""
    words = re.findall(r"[^\s_(\[\]),]+", name)[-8:]
    for size in range(len(words), 0, -1):
        for start in range(len(words) - size, -1, -1):
            text = " ".join(words[start : start + size])
            preposition = text.lower() == "in" and start < len(words) - 1 and "(in)" not in name.lower()
            if (parse_unit(text) or HEIGHTS.fullmatch(text)) and not preposition:
                return text
    return ""


def _decimal_mark(text: str) -> str | None:
    """Money does not have three decimals, so a mark before three digits of it parts the thousands."""
    for mark, thousands in (("point", ","), ("comma", r"\.")):
        group = rf"\d{thousands}\d{{3}}"
        if re.search(rf"{group}{thousands}\d|{_SIGN} ?\d?\d?{group}\b|{group} ?{_SIGN}", text):
            return mark
    return "point" if re.search(r"\d,000\b", text) else None


def read_damage(source: Source) -> dict[str, Any]:
    """The settings given by a table of levels and losses: a `Path`, an `Upload` or pasted text."""
    text = small_text(source)
    if len(signs := set(re.findall(_SIGN, text))) > 1:
        raise InputError(f"The damage table mixes currencies: {', '.join(sorted(signs))}.")
    bare = re.sub(rf"{_SIGN} ?(?=\d)|(?<=\d) ?{_SIGN}", "", text)
    bare = re.sub(r"(?m)^[\d.,]+, [\d.,]+$", lambda row: re.sub(r",(?=\d{3}\b)", "", row[0]), bare)  # 200, 25,000
    if short := re.search(r'(?im)^"?\d.{0,30}?[,;\t ]"?([\d.]{1,20} ?(?:k|m|bn|million))"?$', bare):
        raise InputError(f"Write the damage table's amounts in full, and not as {short[1]}.")
    table = read_table("The damage table", bare, decimal=_decimal_mark(text))
    if not table.decimal and (unclear := re.search(r"(?m); ?([1-9]\d{0,2}\.\d{3})$", bare)):
        raise InputError(f"The point in {unclear[1]} could mark decimals or thousands. Write the amounts without it.")
    try:
        frame = numbers_of(table, columns=2)
    except Question as question:
        remedy = "Write the numbers without it." if question.option == "decimal" else "Correct it."
        raise InputError(f"{question.text} {remedy}") from None
    level = str(frame.columns[0])
    found = {"damage": tuple(frame.to_numpy().ravel()), "damage_unit": table.units.get(level) or _unit_in(level)}
    scaled = re.findall(rf"{_SIGN} ?(?i:{_MULTIPLE})\b", text)  # a header such as "Loss (£m)"
    return found | {"currency": (scaled or [*signs])[0]} if signs else found
