"""The loss rule, written slowly and obviously."""

import pandas as pd


def losses_by_row(values, threshold, cost, window, statistic="total", below=False, every_day=False):
    """Each event's loss, by the row on which it peaks."""
    hazard = pd.Series(values).rolling(window).agg({"total": "sum"}.get(statistic, statistic)).to_numpy()
    excess = threshold - hazard if below else hazard - threshold
    events = []
    for day in (excess > 0).nonzero()[0]:
        if every_day or not events or day - events[-1][-1] > window:
            events.append([])
        events[-1].append(day)
    peaks = [max(days, key=excess.__getitem__) for days in events]
    return {day: cost(excess[day]) for day in peaks}


def event_losses(*arguments, **rule):
    return list(losses_by_row(*arguments, **rule).values())
