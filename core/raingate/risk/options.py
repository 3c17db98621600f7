"""Options and scenarios side by side. Each shares the baseline's random numbers, so differences are sharp."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Unpack

import numpy as np
import pandas as pd
import xarray as xr

from raingate.data.reading import Data
from raingate.data.units import is_discharge
from raingate.errors import InputError
from raingate.options import Options, option
from raingate.prediction.prediction import Prediction
from raingate.prediction.scenario import Scenario
from raingate.risk.amounts import rounded
from raingate.risk.assessment import assess, loss_settings, subject_and_settings
from raingate.risk.curve import Curve, curve_of_option
from raingate.risk.keywords import LossKeywords
from raingate.risk.levels import level_unit
from raingate.risk.relevance import refuse_idle
from raingate.risk.results import Assessment
from raingate.risk.settings import MAX_MONEY, LossSettings
from raingate.risk.sources import Source
from raingate.risk.subject import Subject, source_key
from raingate.runs.run import Run
from raingate.tables import as_dataset, with_units

BASELINE = "Baseline"
MAX_OPTIONS = 12


@dataclass(frozen=True, kw_only=True)
class Costs(Options):
    cost: float = option(0.0, "Each year.")
    capital: float = option(0.0, "Paid once, at the start.")
    life: float = option(50.0, "Years that the works last.")
    discount: float = option(4.0, "The real discount rate, in per cent a year.")

    def __post_init__(self) -> None:
        super().__post_init__()
        limits = {"cost": (0, MAX_MONEY), "capital": (0, MAX_MONEY), "life": (1, 1000), "discount": (0, 100)}
        for name, (low, high) in limits.items():
            if not low <= (value := getattr(self, name)) <= high:
                raise InputError(f"An option's {name} must be a number from {low} to {high:g}, not {value:g}.")

    @property
    def yearly(self) -> float:
        """With the capital as an annuity: the equal payments, at the end of each year, that are worth as much."""
        rate = self.discount / 100
        return self.cost + self.capital * (rate / -math.expm1(-self.life * math.log1p(rate)) if rate else 1 / self.life)


_COSTS = tuple(Costs().to_dict())
_ROUNDING = 1e-5  # of a loss: series are in single precision, so a smaller difference is none
_BENEFITS = ("benefit", "benefit_se", "benefit_q05", "benefit_q95", "net_benefit", "benefit_cost_ratio", "chance_pays")

Difference = dict[str, Any]
Progress = Callable[[float], object]


def difference(option: Assessment, baseline: Assessment | None, cost: float = 0.0, against: str = "") -> Difference:
    """An option's yearly benefit, the loss it avoids, against its yearly ``cost``.

    ``benefit_se`` is its scatter between seeds. ``benefit_q05`` and ``benefit_q95`` bound the average yearly benefit
    over one period like the record, and ``chance_pays`` is how often it beats the cost. All are NaN with no baseline.
    ``against`` names a baseline that is the option's own.
    """
    cost = Costs(cost=cost).yearly
    row = {"expected_annual": option.expected_annual, "baseline_annual": math.nan, "against": against, "cost": cost}
    if baseline is None:
        return row | dict.fromkeys(_BENEFITS, math.nan)
    if (option.settings.seed, len(option.totals)) != (baseline.settings.seed, len(baseline.totals)):
        raise InputError("An option must have the baseline's seed and number of series.")
    benefits = baseline.yearly - option.yearly
    benefits[abs(benefits) <= _ROUNDING * baseline.yearly] = 0.0
    benefit = float(benefits.mean())
    low, high = np.quantile(benefits, [0.05, 0.95])
    return row | {
        "baseline_annual": baseline.expected_annual,
        "benefit": benefit,
        "benefit_se": baseline.seed_error(benefits),
        "benefit_q05": float(low),
        "benefit_q95": float(high),
        "net_benefit": benefit - cost,
        "benefit_cost_ratio": benefit / cost if cost else math.nan,
        "chance_pays": float(np.mean(benefits > cost)) if cost else math.nan,
    }


def side_by_side(baseline: Assessment, differences: Mapping[str, Difference]) -> pd.DataFrame:
    rows = {BASELINE: {"expected_annual": baseline.expected_annual}, **differences}
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="option"))


class OptionComparison(NamedTuple):
    """The baseline's assessment, and a table with its row and a row of `difference` for each alternative."""

    baseline: Assessment
    table: pd.DataFrame

    def to_frame(self) -> pd.DataFrame:
        """`table`, with the unit of each yearly amount in ``attrs["units"]``."""
        amounts = self.table.columns.difference(["against", "benefit_cost_ratio", "chance_pays"])
        return with_units(self.table, dict.fromkeys(amounts, f"{self.baseline.settings.currency or 1}/year"))

    def to_xarray(self) -> xr.Dataset:
        """`to_frame`, along the dimension ``option``."""
        return as_dataset(self.to_frame(), hazard=self.baseline.hazard)

    def __repr__(self) -> str:
        table = self.table.filter(["expected_annual", "benefit", "benefit_se", "cost", "net_benefit"]).rename_axis(None)
        return f"{self.baseline!r}\n{table.to_string(float_format=rounded, na_rep='')}"


class Alternative(NamedTuple):
    settings: LossSettings
    weather: Scenario  # its files
    costs: Costs
    changed: frozenset[str]  # the settings that it gives

    @classmethod
    def of(cls, changes: Mapping[str, Any], baseline: LossSettings, weather: Scenario) -> "Alternative":
        """What is not changed is the baseline's. A damage table replaces a fixed loss and rate, and the reverse."""
        scenario = Scenario.of(changes.get("record"), changes.get("scenario"))
        own = {name: value for name, value in changes.items() if name not in (*_COSTS, "record", "scenario")}
        own |= scenario.adjustments
        replaced = ("fixed", "rate") if "damage" in own else ("damage",) if {"fixed", "rate"} & set(own) else ()
        kept = {name: value for name, value in baseline.to_dict().items() if name not in replaced}
        kept["level_unit"] = next(filter(is_discharge, baseline.stated_units.values()), "")  # for a bare level
        costs = Costs(**{name: changes[name] for name in _COSTS if name in changes})
        if not costs.capital and (costs.life, costs.discount) != (Costs.life, Costs.discount):
            raise InputError("An option's life and discount would have no effect: they need a capital cost.")
        return cls(loss_settings(kept | own), replace(weather, **scenario.files.given), costs, frozenset(own))


def assess_option(
    subject: Subject, source: Source, baseline: Assessment, changes: Mapping[str, Any], progress: Progress
) -> Difference:
    """One alternative's `difference` from a baseline that came from ``source``.

    Where that baseline is not like for like, in its weather, its days or its events, one that is takes its place.
    """
    alternative = Alternative.of(changes, baseline.settings, subject.weather)
    settings = alternative.settings
    cost = alternative.costs.yearly
    curve = _curve(source.fitted, baseline, alternative)
    sources = _sources(subject, source, baseline.settings, alternative)
    assessment = assess(sources.option, settings, progress, curve)
    if sources.baseline is None:
        return difference(assessment, None, cost)
    events = baseline.curve_levels._replace(event_level=curve.event_level) if curve else baseline.curve_levels
    if sources.baseline is source and events == baseline.curve_levels:
        return difference(assessment, baseline, cost)
    against = sources.against or "the baseline with its events formed at the option's threshold"
    return difference(assessment, assess(sources.baseline, baseline.settings, progress, events), cost, against)


def _curve(fitted: Prediction, baseline: Assessment, alternative: Alternative) -> Curve | None:
    """None for an option that measures another hazard, whose levels are its own."""
    settings = alternative.settings
    usual = baseline.settings
    if (settings.window, settings.statistic, settings.below) != (usual.window, usual.statistic, usual.below):
        return None
    unit = level_unit(fitted, settings)
    if not math.isclose(unit.factor, level_unit(fitted, usual).factor):
        raise InputError(
            f"An option's levels are in {unit.label}, but the baseline's in {baseline.unit}. Use one unit."
        )
    return curve_of_option(fitted, settings, baseline.curve_levels, alternative.changed)


class _Sources(NamedTuple):
    option: Source
    baseline: Source | None  # like for like
    against: str = ""  # what that is, unless it is the usual one


def _sources(subject: Subject, source: Source, usual: LossSettings, alternative: Alternative) -> _Sources:
    settings = alternative.settings
    own = replace(subject, weather=alternative.weather)
    same_days = (settings.start, settings.match_observed) == (usual.start, usual.match_observed)
    if own == subject and same_days:
        return _Sources(source if source_key(settings) == source_key(usual) else own.source(settings), source)
    driven = subject.rain or subject.model
    fair = own.weather.baseline(driven.record if isinstance(driven, Run) else None, subject.weather)
    if fair is None or not fair.same_rows:  # the baseline's first day means nothing in other years
        option = own.source(settings if "start" in alternative.changed else settings.replace(start=None))
        if fair is None:
            return _Sources(option, None)
        before = replace(subject, weather=fair.scenario).source(usual.replace(start=None))
        option = option.counting(option.counted_rows(match_observed=False))
        return _Sources(option, before.counting(before.counted_rows(match_observed=False)), fair.name)
    option = own.source(settings)
    before = replace(subject, weather=fair.scenario).source(usual.replace(start=settings.start))
    if not option.prediction.index.equals(before.prediction.index):  # a gap in the predictors has cut a chain short
        return _Sources(option, None)
    rows = before.counted_rows(settings.match_observed) & option.counted_rows(match_observed=False)
    against = "the baseline on the same days" if own == subject else fair.name
    return _Sources(option.counting(rows), before.counting(rows), against)


def as_changes(alternatives: Mapping[str, Mapping[str, Any] | Scenario]) -> dict[str, Mapping[str, Any]]:
    return {name: {"scenario": own} if isinstance(own, Scenario) else own for name, own in alternatives.items()}


def compare_options(
    model: Run | Prediction,
    alternatives: Mapping[str, Mapping[str, Any] | Scenario],
    record: Data | None = None,
    *,
    rain: Run | None = None,
    scenario: Scenario | Mapping[str, Any] | None = None,
    progress: Progress = lambda share: None,
    **options: Unpack[LossKeywords],
) -> OptionComparison:
    """The baseline, as `loss` gives it, and a table with a row of `difference` for each named alternative.

    Args:
        model: A run, or a prediction.
        alternatives: By name, each a `Scenario` or the options that it changes, with any ``record``, ``scenario``,
            yearly ``cost``, or ``capital`` with its ``life`` in years and ``discount`` in per cent.
        record: New forcing or predictors for the baseline. By default, the run's own.
        rain: A station run whose generated rain drives the catchment.
        scenario: The baseline's weather, as a `Scenario` or its fields by name.
        progress: Hears the share of the work that is done.
        options: The baseline's, as in `loss`.
    """
    if len(alternatives) > MAX_OPTIONS or BASELINE in alternatives:
        raise InputError(f"Compare up to {MAX_OPTIONS} options, none of them called {BASELINE}.")
    subject, settings = subject_and_settings(model, record, scenario, rain, options)
    named = as_changes(alternatives)
    refuse_idle(options, settings, named)
    for changes in named.values():
        Alternative.of(changes, settings, subject.weather)  # refuses a bad one before any long work
    began = time.perf_counter()
    source = subject.source(settings)
    parts = 1 + len(named)
    baseline = assess(source, settings, lambda share: progress(share / parts))
    baseline = replace(baseline, seconds=time.perf_counter() - began)
    differences: dict[str, Difference] = {}
    for name, changes in named.items():
        differences[name] = assess_option(
            subject, source, baseline, changes, lambda share: progress((1 + len(differences) + share) / parts)
        )
    return OptionComparison(baseline, side_by_side(baseline, differences))
