"""The figures of a loss assessment. Each is complete when made, needs no server, and can be updated in place."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from bokeh import plotting
from bokeh.models import (
    BoxAnnotation,
    ColumnDataSource,
    CustomJSTickFormatter,
    DataRange1d,
    FixedTicker,
    HoverTool,
    PlainText,
    Range1d,
    Span,
)

from raingate.numerics import Array
from raingate.risk import RETURN_PERIODS, Assessment, length
from raingate_dashboard.plots import palette
from raingate_dashboard.plots.figures import figure
from raingate_dashboard.plots.series import Series, positions, time_figure

EXPECTED, MEAN_ONLY, LARGEST = palette.series_colour(1), palette.series_colour(3), palette.series_colour(2)
_BINS = 60
_SHORT = """
const [size, suffix] = [[1e9, "bn"], [1e6, "m"], [1e3, "k"], [0, ""]].find(([size]) => Math.abs(tick) >= size)
return `${Number((tick / (size || 1)).toPrecision(4))}${suffix}`
"""
_AMOUNT = "{0,0.[00]}"


def _label(axes: Any, text: str) -> None:
    """Reuse the label, since a new model makes Bokeh search the whole page."""
    if axes[0].axis_label:
        axes[0].axis_label.text = text
    else:
        axes[0].axis_label = PlainText(text)


def _money_label(name: str, assessment: Assessment) -> str:
    currency = assessment.settings.currency
    return f"{name} ({currency})" if currency else name


def _hazard_label(assessment: Assessment) -> str:
    name = assessment.hazard[0].upper() + assessment.hazard[1:]
    return f"{name} ({assessment.unit})" if assessment.unit else name


def _short_amounts() -> CustomJSTickFormatter:
    return CustomJSTickFormatter(code=_SHORT)


def _from_zero() -> DataRange1d:
    return DataRange1d(start=0, range_padding=0.1)


def _events(assessment: Assessment) -> dict[str, Array]:
    events = assessment.events()
    return {"x": positions(events.index), "level": events["level"].to_numpy(), "loss": events["loss"].to_numpy()}


def _event_dots(plot: plotting.figure, x: str, y: str, source: ColumnDataSource) -> None:
    dots = plot.scatter(x, y, source=source, color=palette.TRUTH, size=6, alpha=0.75, line_color=None)
    tips = [("Date", "@x{%F}"), ("Level", f"@level{_AMOUNT}"), ("Loss", f"@loss{_AMOUNT}")]
    plot.add_tools(HoverTool(renderers=[dots], tooltips=tips, formatters={"@x": "datetime"}, visible=False, limit=3))


class LossCurve:
    """What one event costs, against the level that it reaches."""

    def __init__(self, assessment: Assessment, height: int = 260) -> None:
        self.figure = figure(height=height)
        self.figure.yaxis.formatter = _short_amounts()
        self._curve, self._events = ColumnDataSource(), ColumnDataSource()
        self.update(assessment)
        self.figure.varea("level", 0, "loss", source=self._curve, color=palette.BAND, alpha=0.12)
        self.figure.line("level", "loss", source=self._curve, color=palette.BAND, line_width=2.5)
        _event_dots(self.figure, "level", "loss", self._events)

    @staticmethod
    def key(assessment: Assessment) -> dict[str, str]:
        return {"Loss from one event": palette.BAND} | (
            {"Observed events": palette.TRUTH} if assessment.observed else {}
        )

    def update(self, assessment: Assessment) -> None:
        threshold, sign = assessment.threshold, -1 if assessment.settings.below else 1
        excess = sign * ((assessment.observed or assessment.mean_only).hazard - threshold)
        least = 0.25 * np.nanstd(excess) or 1.0
        reach = 1.1 * max(np.nanmax(excess), assessment.damage.excess[-1])
        reach = reach if reach > 0 else least
        if sign < 0 < threshold and np.nanmax(excess) <= threshold:  # the hazard is never negative
            reach = min(reach, threshold)
        before = min(0.3 * reach, threshold if sign > 0 < threshold else np.inf)
        steps = np.unique([-before, 1e-6 * reach, *np.linspace(0, reach, 120), *assessment.damage.excess])
        levels = threshold + sign * steps
        self._curve.data, self._events.data = (
            {"level": levels, "loss": assessment.event_loss(levels)},
            _events(assessment),
        )
        _label(self.figure.xaxis, _hazard_label(assessment))
        _label(self.figure.yaxis, _money_label("Loss", assessment))


class EventSeries:
    """The hazard through time, with the threshold and the events. `update` needs the same rows."""

    def __init__(self, assessment: Assessment, height: int = 260) -> None:
        self.figure, self.index = time_figure(assessment.index, "", height), assessment.index
        self._columns = self._hazards(assessment)
        self._series, self._events, self._line = (
            Series(self.figure, self.index, floor=None, **self._columns),
            ColumnDataSource(),
            ColumnDataSource(),
        )
        self.update(assessment)
        self._series.line("observed", palette.OBSERVED, line_width=1)
        self._series.line("mean", MEAN_ONLY, line_width=1, alpha=0.55)
        self.figure.line("x", "y", source=self._line, color=palette.TRUTH, line_dash="dashed", line_width=1.5)
        _event_dots(self.figure, "x", "level", self._events)

    @staticmethod
    def key(assessment: Assessment) -> dict[str, str]:
        if assessment.observed is None:
            return {"The model's mean": MEAN_ONLY, "Threshold": palette.TRUTH}
        return {"Observed": palette.OBSERVED, "The model's mean": MEAN_ONLY, "Threshold and events": palette.TRUTH}

    @staticmethod
    def _hazards(assessment: Assessment) -> dict[str, Array]:
        mean = assessment.mean_only.hazard
        return {"observed": assessment.observed.hazard if assessment.observed else mean * np.nan, "mean": mean}

    def update(self, assessment: Assessment) -> None:
        columns = self._hazards(assessment)
        if not all(np.array_equal(columns[name], self._columns[name], equal_nan=True) for name in columns):
            self._columns = columns
            self._series.update(**columns)
        self._events.data = _events(assessment)
        self._line.data = {"x": positions(self.index[[0, -1]]), "y": np.full(2, assessment.threshold)}
        _label(self.figure.yaxis, _hazard_label(assessment))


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


class LossHistogram:
    """Simulated losses over the whole period, or in single years, with the observed, expected and mean-only marks."""

    def __init__(self, assessment: Assessment, yearly: bool = False, height: int = 300) -> None:
        self.figure = plot = figure(height=height, y_range=_from_zero())
        plot.xaxis.formatter = _short_amounts()
        self._bars, self._marks = ColumnDataSource(), ColumnDataSource()
        self.update(assessment, yearly)
        bars = plot.quad(
            "left", "right", "share", 0, source=self._bars, color=palette.BAND, fill_alpha=0.55, line_alpha=0.25
        )
        plot.segment("x", 0, "x", "top", source=self._marks, color="colour", line_width=2.5)
        plot.scatter("x", "top", source=self._marks, color="colour", size=11, marker="marker")
        tips = [("Loss", f"@left{_AMOUNT} to @right{_AMOUNT}"), ("Share", "@share{0.0[0]}%")]
        plot.add_tools(HoverTool(renderers=[bars], tooltips=tips, visible=False))

    @staticmethod
    def key(assessment: Assessment) -> dict[str, str]:
        observed = {"Observed ●": palette.TRUTH} if assessment.observed else {}
        return {"Simulated": f"{palette.BAND}99", "Expected ▼": EXPECTED, **observed, "Mean-only model ■": MEAN_ONLY}

    def update(self, assessment: Assessment, yearly: bool = False) -> None:
        a = assessment
        amounts = {
            (EXPECTED, "inverted_triangle", 1.12): a.expected_annual if yearly else a.totals.mean(),
            (MEAN_ONLY, "square", 0.96): a.mean_only.yearly if yearly else a.mean_only.total,
        }
        if a.observed:
            amounts[palette.TRUTH, "circle", 1.04] = a.observed.yearly if yearly else a.observed.total
        marks = np.array(list(amounts.values()))
        values, weights = (a.annual.values, a.annual.counts) if yearly else (a.totals, None)
        low, high = (
            a.annual.quantile(np.array([0.001, 0.995])) if yearly else np.quantile(values[:20_000], [0.001, 0.998])
        )
        edges = histogram_edges(a.annual.sample.ravel() if yearly else values, min(low, *marks), max(high, *marks))
        shares = (
            100 * np.histogram(values, edges, weights=weights)[0] / (a.annual.counts.sum() if yearly else len(values))
        )
        colours, markers, heights = zip(*amounts, strict=True)
        self._bars.data = {"left": edges[:-1], "right": edges[1:], "share": shares}
        self._marks.data = {
            "x": marks,
            "top": shares.max() * np.array(heights),
            "colour": list(colours),
            "marker": list(markers),
        }
        _label(self.figure.xaxis, _money_label("Loss in one year" if yearly else f"Total loss over {length(a)}", a))
        _label(self.figure.yaxis, f"Share of simulated {'years' if yearly else 'series'} (%)")


class ExceedanceCurve:
    """Loss against return period. Observed years stand at their Weibull positions, with the range of like records."""

    def __init__(self, assessment: Assessment, height: int = 300) -> None:
        axes = {"x_axis_type": "log", "x_range": Range1d(1, 250), "y_range": _from_zero()}
        self.figure = plot = figure("Return period (years)", height=height, **axes)
        plot.xaxis.ticker = plot.xgrid.ticker = FixedTicker(ticks=[1, *RETURN_PERIODS])
        plot.yaxis.formatter = _short_amounts()
        self._beyond = BoxAnnotation(fill_color=palette.WARM_UP_SHADE, fill_alpha=0.14, line_alpha=0, level="underlay")
        plot.add_layout(self._beyond)
        self._curve, self._years = ColumnDataSource(), ColumnDataSource()
        self.update(assessment)
        plot.segment("period", "low", "period", "high", source=self._years, color=palette.OBSERVED, alpha=0.5)
        for name, colour in (("largest", LARGEST), ("annual", palette.BAND)):
            plot.varea("return_period", f"{name}_q05", f"{name}_q95", source=self._curve, color=colour, alpha=0.2)
            line = plot.line("return_period", name, source=self._curve, color=colour, line_width=2.5)
        plot.scatter("period", "loss", source=self._years, color=palette.TRUTH, size=6, line_color=None)
        tips = [
            ("One year in", "@return_period{0.[0]}"),
            ("Year's loss", f"@annual{_AMOUNT}"),
            ("Largest event", f"@largest{_AMOUNT}"),
        ]
        plot.add_tools(
            HoverTool(renderers=[line], tooltips=tips, mode="vline", line_policy="nearest", visible=False, limit=1)
        )

    @staticmethod
    def key(assessment: Assessment) -> dict[str, str]:
        observed = {"Observed years": palette.TRUTH} if assessment.observed else {}
        return {
            "Whole year": palette.BAND,
            "Largest event": LARGEST,
            **observed,
            "Beyond the record": f"{palette.WARM_UP_SHADE}40",
        }

    def update(self, assessment: Assessment) -> None:
        curve = assessment.curve[assessment.curve["return_period"] <= 250]
        self._curve.data = {name: values.to_numpy(np.float64) for name, values in curve.items()}
        years = np.sort(assessment.observed.annual)[::-1] if assessment.observed else np.zeros(0)
        low, high = assessment.rank_range[:, : len(years)]
        self._years.data = {
            "period": (len(years) + 1) / np.arange(1, len(years) + 1),
            "loss": years,
            "low": low,
            "high": high,
        }
        self._beyond.left = max(assessment.supported_years, 1.0)
        _label(self.figure.yaxis, _money_label("Loss", assessment))


def benefit_figure(rows: Mapping[str, Mapping[str, float]], baseline: Assessment) -> plotting.figure:
    """Each option's yearly benefit with its 90% range, and its cost. ``rows`` come from `risk.options.difference`."""
    table = pd.DataFrame(list(rows.values())).assign(y=np.arange(len(rows)))
    plot = figure(height=80 + 40 * len(rows), y_range=Range1d(len(rows) - 0.5, -0.5), tools="save")
    plot.xaxis.formatter = _short_amounts()
    _label(plot.xaxis, _money_label("Loss avoided each year", baseline))
    labels = {y: PlainText(name if len(name) <= 28 else f"{name[:27]}…") for y, name in enumerate(rows)}
    plot.yaxis.update(ticker=FixedTicker(ticks=list(labels)), major_label_overrides=labels)
    plot.ygrid.visible = False
    plot.add_layout(Span(location=0, dimension="height", line_color=palette.OBSERVED))
    plot.scatter([0], [0], alpha=0)  # keeps zero in view
    plot.segment("benefit_q05", "y", "benefit_q95", "y", source=table, color=palette.BAND, alpha=0.35, line_width=12)
    plot.scatter("benefit", "y", source=table, color=palette.BAND, size=12)
    costs = table[table["cost"] > 0]
    plot.scatter(
        "cost", "y", source=costs, color=palette.TRUTH, marker="dash", angle=math.pi / 2, size=24, line_width=3
    )
    return plot


def benefit_key(rows: Mapping[str, Mapping[str, float]]) -> dict[str, str]:
    costs = {"Yearly cost": palette.TRUTH} if any(row["cost"] for row in rows.values()) else {}
    return {"Expected benefit": palette.BAND, "90% range": f"{palette.BAND}59"} | costs
