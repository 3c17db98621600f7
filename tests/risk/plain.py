"""The loss rule, written slowly and obviously."""

import pandas as pd


def event_losses(values, threshold, cost, window, statistic="total", below=False, every_day=False):
    hazard = pd.Series(values).rolling(window).agg({"total": "sum"}.get(statistic, statistic)).to_numpy()
    excess = threshold - hazard if below else hazard - threshold
    peaks, last = [], None
    for day in (excess > 0).nonzero()[0]:
        if every_day or last is None or day - last > window:
            peaks.append(0.0)
        peaks[-1], last = max(peaks[-1], excess[day]), day
    return [cost(peak) for peak in peaks]
