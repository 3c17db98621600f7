"""Time steps as people spell them. This imports only the standard library, because the reading options use it."""

import re

from raingate.errors import InputError

MINUTE = 60
HOUR = 3600
DAY = 86_400

_UNITS = {r"d|days?": DAY, r"h|hrs?|hours?": HOUR, r"m|mins?|minutes?": MINUTE, r"s|secs?|seconds?": 1}
_WORDS = {"daily": "1d", "hourly": "1h", "half-hourly": "30min", "quarter-hourly": "15min"}
_NAMES = {HOUR: "hourly", DAY: "daily", 7 * DAY: "weekly", 30 * DAY: "monthly", 365 * DAY: "yearly"}


def _seconds_in(text: str) -> float | None:
    text = _WORDS.get(text, text)
    if clock := re.fullmatch(r"(?:(\d+) days?,? )?(\d+):(\d\d)(?::(\d\d))?", text):  # as a timedelta prints
        return sum(int(part or 0) * size for part, size in zip(clock.groups(), (DAY, HOUR, MINUTE, 1), strict=True))
    for pattern, size in _UNITS.items():
        if found := re.fullmatch(rf"(?:pt?)?(\d*\.?\d+)?[ -]?(?:{pattern})(?:ly)?", text):
            return float(found[1] or 1) * size
    return None


def parse_step(text: str) -> int:
    """The seconds in a step such as ``1h``, ``15 min``, ``3-hourly``, ``0:30`` or ``daily``. It must divide a day."""
    seconds = _seconds_in(text[:40].strip().lower())
    if seconds is None:
        raise InputError(f"{text!r} is not a time step. Write a number and its unit, as in 15min, 1h or 1d.")
    whole = round(seconds)
    if whole < 1 or abs(seconds - whole) > 1e-6 or DAY % whole:
        raise InputError(f"A day must be a whole number of time steps, as with 15min, 1h or 6h, and not {text!r}.")
    return whole


def parse_days(text: str) -> float:
    """The days in a span such as ``3``, ``6h`` or ``2 days``. Raises `ValueError` for anything else."""
    seconds = _seconds_in(text[:40].strip().lower())
    return float(text) if seconds is None else seconds / DAY


def step_text(seconds: float) -> str:
    """The shortest spelling that `parse_step` reads back, such as ``1h``."""
    sizes = {"d": DAY, "h": HOUR, "min": MINUTE}
    return next((f"{seconds / size:g}{unit}" for unit, size in sizes.items() if not seconds % size), f"{seconds:g}s")


def step_name(seconds: float | None) -> str:
    """An adjective for rows this far apart, such as "hourly" or "15-minute"."""
    if seconds is None:
        return "undated"
    seconds = round(seconds, 6)
    if seconds in _NAMES:
        return _NAMES[int(seconds)]
    sizes = {"day": DAY, "hour": HOUR, "minute": MINUTE}
    names = (f"{seconds / size:g}-{unit}" for unit, size in sizes.items() if seconds >= size)
    return next(names, f"{seconds:g}-second")


def counted_rows(count: int, seconds: float | None) -> str:
    """As in "3 days", "1 hour" or "8 15-minute steps"."""
    nouns: dict[float | None, str] = {None: "row", DAY: "day", HOUR: "hour"}
    noun = nouns.get(seconds and round(seconds, 6), f"{step_name(seconds)} step")
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
