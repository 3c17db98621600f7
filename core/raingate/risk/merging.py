"""Notice a threshold so mild that separate floods run together, and are charged as one."""

import numpy as np

from raingate.numerics.arrays import Array
from raingate.risk.charging import Charger
from raingate.risk.damage import damage_from
from raingate.risk.events import charge_events
from raingate.risk.results import Merging

_SHARES = np.geomspace(0.9, 0.02, 14)  # of the windows past the event level that are past each trial level
_NOTICEABLE = 1.01


def merging_of(charger: Charger, windows: Array) -> Merging | None:
    """Try severer thresholds on a few series' rolled windows. If one of them loses more, spells are merging."""
    settings = charger.settings
    curve = charger.curve
    signed = settings.sign * charger.factor * windows[charger.windows.counted]
    past = signed[signed > settings.sign * curve.event_level]
    if settings.every_day or not len(past):
        return None

    def loss_at(level: float) -> float:
        threshold = settings.sign * max(settings.sign * level, settings.sign * curve.threshold)
        start = curve.start if settings.damage or curve.start != curve.threshold else threshold
        rule = charger.windows.rule(settings, level, threshold, charger.factor)
        damage = damage_from(settings, threshold, start)
        charges = charge_events(windows, np.arange(windows.shape[1]), rule, damage, charger.years.lending)
        return float(charges.totals.sum())

    levels = settings.sign * np.quantile(past, 1 - _SHARES)
    losses = np.array([loss_at(level) for level in levels])
    own = loss_at(curve.event_level)
    if losses.max() <= _NOTICEABLE * own:
        return None
    return Merging(len(past) / signed.size, float(levels[losses.argmax()]))
