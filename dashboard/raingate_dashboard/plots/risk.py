"""The figures of a loss assessment."""

import math
from collections.abc import Mapping
from typing import Any

import holoviews as hv
import numpy as np
import pandas as pd

from raingate.data import with_unit
from raingate.numerics import Array
from raingate.risk import RETURN_PERIODS, Assessment, length
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.house import (
    band,
    boxes,
    dots,
    framed,
    line,
    named_rows,
    rule,
    segments,
    shade,
    short_amounts,
)
from raingate_dashboard.plots.series import through_time

_EXPECTED = palette.series_colour(1)
_LARGEST = palette.series_colour(2)
_MEAN_ONLY = palette.series_colour(3)
_BINS = 60
_LONGEST_PERIOD = 250  # years


def _money(name: str, assessment: Assessment) -> str:
    return with_unit(name, assessment.settings.currency)


def _hazard(assessment: Assessment) -> str:
    return with_unit(assessment.hazard[0].upper() + assessment.hazard[1:], assessment.unit)


def _event_dots(assessment: Assessment, x: str, y: str) -> list[hv.Scatter]:
    events = assessment.events().rename_axis("date").reset_index()
    tips = {"Date": events["date"].astype(str), "Level": events["level"], "Loss": events["loss"]}
    return (
        [dots(events[x], events[y], palette.TRUTH, "Observed events", tips, size=5, alpha=0.75)] if len(events) else []
    )


def loss_curve(assessment: Assessment, height: int = 260) -> hv.Overlay:
    """What one event costs, against the level that it reaches."""
    threshold = assessment.threshold
    sign = assessment.settings.sign
    excess = sign * ((assessment.observed or assessment.mean_only).hazard - threshold)
    reach = 1.1 * max(np.nanmax(excess), assessment.damage.excess[-1])
    reach = reach if reach > 0 else 0.25 * np.nanstd(excess) or 1.0
    if sign < 0 < threshold and np.nanmax(excess) <= threshold:  # the hazard is never negative
        reach = min(reach, threshold)
    before = min(0.3 * reach, threshold if sign > 0 < threshold else np.inf)
    levels = threshold + sign * np.unique(
        [-before, 1e-6 * reach, *np.linspace(0, reach, 120), *assessment.damage.excess]
    )
    curve = line(levels, assessment.event_loss(levels), palette.BAND, "Loss from one event", line_width=2.5)
    layers = [curve, *_event_dots(assessment, "level", "loss")]
    return framed(layers, _hazard(assessment), _money("Loss", assessment), height, yformatter=short_amounts())


def events(assessment: Assessment, height: int = 260) -> hv.Overlay:
    """The hazard through time, with the threshold and the events."""
    index = assessment.index
    layers = [line(index, assessment.mean_only.hazard, _MEAN_ONLY, "The model's mean", line_width=1, alpha=0.55)]
    if assessment.observed:
        layers.insert(0, line(index, assessment.observed.hazard, palette.OBSERVED, "Observed", line_width=1))
    layers += [
        rule(hv.HLine, assessment.threshold, palette.TRUTH, "Threshold"),
        *_event_dots(assessment, "date", "level"),
    ]
    return through_time(index, layers, _hazard(assessment), height, drag="")  # a swipe scrolls the page


def histogram_edges(values: Array, low: float, high: float) -> Array:
    """Round bins. Where losses come in whole steps, as with a fixed loss, each bin holds as many steps."""
    span = high - low or high or 1.0
    power = 10 ** math.floor(math.log10(span / _BINS))
    width, shift = next(step * power for step in (1, 2, 2.5, 5, 10) if step * power * _BINS >= span), 0.0
    distinct = np.unique(values[:4000].astype(np.float32))
    step = float(np.diff(distinct).min(initial=span))
    if step > span / 2000 and len(distinct) > 1 and np.allclose(distinct / step, np.rint(distinct / step), atol=0.1):
        width, shift = step * math.ceil(span / _BINS / step), step / 2
    return np.arange(math.floor(low / width), math.floor(high / width) + 3) * width - shift


def histogram(assessment: Assessment, yearly: bool = False, height: int = 300) -> hv.Overlay:
    """Simulated losses over the whole period, or in single years, with the observed, expected and mean-only marks."""
    a = assessment
    histories = {
        ("Mean-only model ■", _MEAN_ONLY, "square"): a.mean_only,
        ("Observed ●", palette.TRUTH, "circle"): a.observed,
    }
    marks = {("Expected ▼", _EXPECTED, "inverted_triangle"): a.expected_annual if yearly else a.totals.mean()}
    marks |= {style: history.yearly if yearly else history.total for style, history in histories.items() if history}
    values, weights = (a.annual.values, a.annual.counts) if yearly else (a.totals, np.ones(len(a.totals)))
    low, high = a.annual.quantile(np.array([0.001, 0.995])) if yearly else np.quantile(values[:20_000], [0.001, 0.998])
    sample = a.annual.sample.ravel() if yearly else values
    edges = histogram_edges(sample, min(low, *marks.values()), max(high, *marks.values()))
    shares = 100 * np.histogram(values, edges, weights=weights)[0] / weights.sum()

    tips = {"From": edges[:-1], "To": edges[1:], "Share (%)": shares}
    layers = [boxes((edges[:-1], 0.0, edges[1:], shares), palette.BAND, "Simulated", tips, alpha=0.55)]
    for place, ((label, colour, marker), amount) in enumerate(marks.items()):
        top = shares.max() * (1.14 - 0.08 * place)
        layers += [
            line([amount] * 2, [0, top], colour, line_width=2.5),
            dots([amount], [top], colour, label, marker=marker, size=10),
        ]
    x_label = _money("Loss in one year" if yearly else f"Total loss over {length(a)}", a)
    y_label = f"Share of simulated {'years' if yearly else 'series'} (%)"
    return framed(layers, x_label, y_label, height, xformatter=short_amounts(), ylim=(0, 1.22 * shares.max()))


def exceedance(assessment: Assessment, height: int = 300) -> hv.Overlay:
    """Loss against return period. Observed years stand at their Weibull positions, with the range of like records."""
    curve = assessment.curve[assessment.curve["return_period"] <= _LONGEST_PERIOD]
    x = curve["return_period"]
    tips = {"One year in": x, "Year's loss": curve["annual"], "Largest event": curve["largest"]}
    layers = []
    for name, label, colour in (("largest", "Largest event", _LARGEST), ("annual", "Whole year", palette.BAND)):
        layers.append(band(x, curve[f"{name}_q05"], curve[f"{name}_q95"], colour, alpha=0.2))
        layers.append(line(x, curve[name], colour, label, tips if name == "annual" else None, line_width=2.5))
    if assessment.observed and len(years := np.sort(assessment.observed.annual)[::-1]):
        periods = (len(years) + 1) / np.arange(1, len(years) + 1)
        low, high = assessment.rank_range[:, : len(years)]
        layers.append(segments((periods, low, periods, high), palette.OBSERVED, alpha=0.5))
        layers.append(dots(periods, years, palette.TRUTH, "Observed years", size=5))
    layers.append(
        shade(max(assessment.supported_years, 1.0), _LONGEST_PERIOD, palette.WARM_UP_SHADE, "Beyond the record")
    )
    axes: dict[str, Any] = {
        "logx": True,
        "xlim": (1, _LONGEST_PERIOD),
        "xticks": [1, *RETURN_PERIODS],
        "ylim": (0, None),
    }
    return framed(
        layers, "Return period (years)", _money("Loss", assessment), height, yformatter=short_amounts(), **axes
    )


def benefits(rows: Mapping[str, Mapping[str, float]], baseline: Assessment) -> hv.Overlay:
    """Each option's yearly benefit with its 90% range, and its cost. ``rows`` come from `risk.options.difference`."""
    table = pd.DataFrame(list(rows.values()))
    y = np.arange(len(rows))
    costly = table["cost"].to_numpy() > 0
    layers = [
        segments(
            (table["benefit_q05"], y, table["benefit_q95"], y), palette.BAND, "90% range", alpha=0.35, line_width=12
        ),
        dots(table["benefit"], y, palette.BAND, "Expected benefit", size=11),
        line([0.0, 0.0], [-1, len(rows)], palette.OBSERVED),
    ]
    if costly.any():
        layers.append(dots(table["cost"][costly], y[costly], palette.TRUTH, "Yearly cost", marker="diamond", size=14))
    x_label = _money("Loss avoided each year", baseline)
    return framed(
        layers, x_label, "", 90 + 40 * len(rows), xformatter=short_amounts(), padding=0.06, **named_rows(list(rows))
    )
