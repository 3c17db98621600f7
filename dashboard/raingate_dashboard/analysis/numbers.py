"""Numbers as people type them."""

import re

from raingate.errors import InputError

_MULTIPLES = {"": 1, "k": 1e3, "thousand": 1e3, "million": 1e6, "bn": 1e9, "billion": 1e9}
_DECORATION = r"[\s'’_£$€¥₹]"


def read_number(text: str, label: str = "") -> float:
    """``20,000,000``, ``£30 000``, ``80,5``, ``1.234,5`` and ``2.5 million`` all work. ``1,234`` is in thousands."""
    bare = re.sub(_DECORATION, "", text[:60].lower()).replace("−", "-")
    if "(%)" in label:
        bare = bare.removesuffix("%")
    found = re.fullmatch(r"([-+]?)([\d.,]+)(e[-+]?\d{1,2})?([a-z]*)", bare)
    if found and found[4] in _MULTIPLES:
        sign, digits, power, multiple = found.groups("")
        if re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?", digits):
            digits = digits.replace(",", "")
        elif re.fullmatch(r"[1-9]\d{0,2}((\.\d{3}){2,}(,\d*)?|\.\d{3},\d*)", digits):
            digits = digits.replace(".", "")
        if re.fullmatch(r"\d+[.,]?\d*|[.,]\d+", digits):
            return float(sign + digits.replace(",", ".") + power) * _MULTIPLES[multiple]
    raise InputError(f"“{text.strip()[:40]}” is not a number. Write it as in 25000, 25,000 or 80.5.")


def written(number: float) -> str:
    """With enough digits that no amount on a page moves."""
    return f"{number:.10g}"
