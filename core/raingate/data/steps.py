"""The time between rows, and sub-daily rows made into days."""

import numpy as np
import pandas as pd

from raingate.data.units import DAY, parse_unit

COMPLETE_SHARE = 0.75


def step_seconds(index: pd.Index) -> float | None:
    """The commonest gap between rows, or None if they are undated. Months count as 30 days."""
    if not isinstance(index, pd.DatetimeIndex):
        return None
    if len(index) < 2:
        return DAY
    gaps = np.diff(index.to_numpy()) / np.timedelta64(1, "s")
    return float(pd.Series(np.where((gaps >= 28 * DAY) & (gaps <= 31 * DAY), 30 * DAY, gaps)).mode().iloc[0])


def step_name(step: float | None) -> str:
    names: dict[float | None, str] = {
        None: "undated",
        3600: "hourly",
        DAY: "daily",
        7 * DAY: "weekly",
        30 * DAY: "monthly",
        365 * DAY: "yearly",
    }
    if step is None or step in names:
        return names[step]
    size, unit = next(pair for pair in ((DAY, "day"), (3600, "hour"), (60, "minute"), (0, "second")) if step >= pair[0])
    return f"{step / (size or 1):g}-{unit}"


def to_days(
    frame: pd.DataFrame, roles: dict[str, str], units: dict[str, str], hour_ending: bool
) -> tuple[pd.DataFrame, str]:
    """Daily totals, means and extremes in the same units, and a note of the rule.

    Rain, and any other total, needs every step of its day. The rest need three quarters of the day.
    """
    step = step_seconds(frame.index) or DAY
    first, last = frame.index[[0, -1]]
    hour_ending |= last == last.normalize() and (first - first.normalize()).total_seconds() == step
    times = frame.index - pd.Timedelta(seconds=int(hour_ending))
    days = frame.groupby(times.normalize())
    counts, slot = days.count(), max(step, 3600)
    slots = frame.notna().groupby(times.floor(pd.Timedelta(seconds=slot))).any()
    covered = slots.groupby(slots.index.normalize()).sum().reindex(counts.index) * slot / DAY
    columns = {}
    for name in frame:
        role, unit = roles.get(name), parse_unit(units.get(name, ""))
        total = role in ("precip", "pet", "flow") and (unit.seconds is None if unit else role != "flow")
        complete = counts[name] >= DAY // step if total or role == "precip" else covered[name] >= COMPLETE_SHARE
        how = "sum" if total else {"tmax": "max", "tmin": "min"}.get(role or "", "mean")
        columns[name] = days[name].agg(how).where(complete)
    daily = pd.DataFrame(columns).rename_axis("date")
    note = (
        f"{step_name(step).capitalize()} rows were made into days{', with midnight ending the day' * hour_ending}. "
        f"Totals need the whole day and means {COMPLETE_SHARE:.0%} of it: "
        f"{int((daily.isna() & (counts > 0)).any(axis=1).sum()):,} days fell short in some column."
    )
    return daily, note
