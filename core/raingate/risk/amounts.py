"""Numbers and money as people write them."""

import math
import re


def rounded(value: float, digits: int = 3) -> str:
    """A few significant digits, with thousands marked and no exponent."""
    if value == 0 or not math.isfinite(value):
        return "0" if value == 0 else "–"
    places = digits - 1 - math.floor(math.log10(abs(value)))
    text = f"{round(value, places):,.{min(max(places, 0), 12)}f}"
    return (text.rstrip("0").rstrip(".") if "." in text else text).replace("-", "−")


def money(amount: float, currency: str = "", digits: int = 3) -> str:
    """As in £1.25 million, or 340 EUR."""
    if not math.isfinite(amount):
        return "–"
    size = float(f"{abs(amount):.{digits}g}")
    unit, word = next(((u, w) for u, w in ((1e9, " billion"), (1e6, " million")) if size >= u), (1, ""))
    sign = "−" if amount < 0 else ""
    text = rounded(size / unit, digits) + word
    text += "0" * bool(currency and re.fullmatch(r"\d+\.\d", text))  # £3.60, not £3.6
    return f"{sign}{text} {currency}" if currency[-1:].isalnum() else f"{sign}{currency}{text}"
