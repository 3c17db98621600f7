"""The three levels of a loss curve: where it starts, where events are formed, and what is protected."""

from collections.abc import Collection
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from raingate.errors import InputError
from raingate.prediction.prediction import Prediction
from raingate.risk.damage import table_start
from raingate.risk.hazard import observed_hazard
from raingate.risk.settings import LossSettings

_EVERYDAY = 0.2  # a level that is passed for more of the time than this cannot tell one event from the next


class Curve(NamedTuple):
    """Levels in the unit of the hazard."""

    start: float  # where the losses would begin with no defence
    threshold: float  # events that peak short of this cost nothing
    event_level: float  # a spell past this is one event


def curve_of(fitted: Prediction, settings: LossSettings) -> Curve:
    """A threshold beyond a table's start is a defence, which must not split one flood into several."""
    threshold = find_threshold(fitted, settings)
    start = table_start(settings) if settings.damage else threshold
    everyday = start != threshold and _share_past(fitted, settings, start) > _EVERYDAY
    return Curve(start, threshold, threshold if everyday else start)


def curve_of_option(fitted: Prediction, settings: LossSettings, baseline: Curve, changed: Collection[str]) -> Curve:
    """An option's curve, for the same hazard as its baseline's. ``changed`` names the settings that it changes.

    It keeps the baseline's start and events, so a formula and a table of the same line give one answer, and
    protection never adds loss. A threshold milder than the start takes the whole curve with it.
    """
    milder = max if settings.below else min
    if "damage" in changed and settings.damage:
        threshold = find_threshold(fitted, settings)
        start = table_start(settings)
    elif "threshold" in changed:
        threshold = baseline.start if settings.threshold is None else _stated_threshold(fitted, settings)
        start = milder(baseline.start, threshold)
    else:
        return baseline
    return Curve(start, threshold, milder(threshold, baseline.event_level))


def find_threshold(fitted: Prediction, settings: LossSettings) -> float:
    """A percentile is of the run's own record, so it is the same level in every period and scenario."""
    if not settings.damage:
        threshold = _stated_threshold(fitted, settings)
    elif settings.threshold is None:
        threshold = table_start(settings)
    else:
        threshold = (min if settings.below else max)(_stated_threshold(fitted, settings), table_start(settings))
    if settings.below and threshold <= 0 and fitted.distribution.mass_at_zero:
        raise InputError(
            f"The threshold is {threshold:g}, and {fitted.name} cannot fall below zero. To charge for dry spells, give "
            "a small value above zero, a higher percentile or a longer window."
        )
    return threshold


def _stated_threshold(fitted: Prediction, settings: LossSettings) -> float:
    level, unit = settings.threshold_parts()
    return float(np.percentile(observed_hazard(fitted, settings), level)) if unit == "%" else level


def _share_past(fitted: Prediction, settings: LossSettings, level: float) -> float:
    with suppress(InputError):  # there may be no observed windows to go by
        return float(np.mean(settings.sign * observed_hazard(fitted, settings) > settings.sign * level))
    return 0.0
