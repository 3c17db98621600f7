"""Options and scenarios side by side. Each shares the baseline's random numbers, so differences are sharp."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from raingate.data.record import Record
from raingate.data.units import is_discharge
from raingate.errors import InputError
from raingate.options import Options, option
from raingate.prediction.prediction import Prediction
from raingate.risk.assessment import assess, loss_settings
from raingate.risk.results import Assessment
from raingate.risk.settings import MAX_MONEY, LossSettings
from raingate.risk.sources import Source, open_source, source_key

if TYPE_CHECKING:
    from raingate.runs.run import Run

BASELINE, MAX_OPTIONS = "Baseline", 12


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


def difference(option: Assessment, baseline: Assessment, cost: float = 0.0) -> dict[str, float]:
    """An option's yearly benefit, the loss it avoids, against its yearly ``cost``.

    ``benefit_se`` is the Monte Carlo error of the expected benefit. ``benefit_q05`` and ``benefit_q95`` bound
    the average yearly benefit over one period like the record, and ``chance_pays`` is how often it beats the cost.
    """
    cost = Costs(cost=cost).yearly
    if (option.settings.seed, len(option.totals)) != (baseline.settings.seed, len(baseline.totals)):
        raise InputError("An option must have the baseline's seed and number of series.")
    benefits = baseline.totals / baseline.years - option.totals / option.years
    benefit, (low, high) = float(benefits.mean()), np.quantile(benefits, [0.05, 0.95])
    return {
        "expected_annual": option.expected_annual,
        "benefit": benefit,
        "benefit_se": float(benefits.std(ddof=1) / math.sqrt(len(benefits))),
        "benefit_q05": float(low),
        "benefit_q95": float(high),
        "cost": cost,
        "net_benefit": benefit - cost,
        "benefit_cost_ratio": benefit / cost if cost else math.nan,
        "chance_pays": float(np.mean(benefits > cost)) if cost else math.nan,
    }


def side_by_side(baseline: Assessment, differences: Mapping[str, Mapping[str, float]]) -> pd.DataFrame:
    rows = {BASELINE: {"expected_annual": baseline.expected_annual}, **differences}
    return pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="option"))


def _split(baseline: LossSettings, changes: Mapping[str, Any]) -> tuple[LossSettings, Costs]:
    """An alternative's own settings. A damage table replaces a fixed loss and rate, and the reverse."""
    replaced = ("fixed", "rate") if "damage" in changes else ("damage",) if {"fixed", "rate"} & set(changes) else ()
    kept = {name: value for name, value in baseline.to_dict().items() if name not in replaced}
    kept["level_unit"] = next(filter(is_discharge, baseline.stated_units.values()), "")  # for a bare level
    own = {name: value for name, value in changes.items() if name not in (*_COSTS, "record", "scenario")}
    return loss_settings(kept | own), Costs(**{name: changes[name] for name in _COSTS if name in changes})


@dataclass(frozen=True)
class Subject:
    """What the baseline assesses: the arguments of `loss` that are not options."""

    model: "Run | Prediction"
    record: Record | None = None
    rain: "Run | None" = None
    scenario: Mapping[str, Any] = field(default_factory=dict)

    def source(self, settings: LossSettings) -> Source:
        return open_source(self.model, settings, self.record, self.rain, **self.scenario)

    def weigh(
        self, source: Source, baseline: Assessment, changes: Mapping[str, Any], progress: Callable[[float], object]
    ) -> dict[str, float]:
        """One alternative's `difference` from a baseline that came from ``source``."""
        settings, costs = _split(baseline.settings, changes)
        weather = {name: changes[name] for name in ("record", "scenario") if changes.get(name)}
        if weather or source_key(settings) != source_key(baseline.settings):
            source = replace(self, **weather).source(settings)
        return difference(assess(source, settings, progress), baseline, costs.yearly)


def compare_options(
    model: "Run | Prediction",
    alternatives: Mapping[str, Mapping[str, Any]],
    record: Record | None = None,
    *,
    rain: "Run | None" = None,
    scenario: Mapping[str, Any] | None = None,
    progress: Callable[[float], object] = lambda share: None,
    **options: Any,
) -> tuple[Assessment, pd.DataFrame]:
    """The baseline, as `loss` gives it, and a table with a row of `difference` for each named alternative.

    An alternative holds the options that it changes, and may hold a ``record``, a ``scenario`` and its `Costs`.
    """
    if len(alternatives) > MAX_OPTIONS or BASELINE in alternatives:
        raise InputError(f"Compare up to {MAX_OPTIONS} options, none of them called {BASELINE}.")
    settings, subject = loss_settings(options), Subject(model, record, rain, scenario or {})
    for changes in alternatives.values():
        _split(settings, changes)  # refuses a bad one before any long work
    differences: dict[str, dict[str, float]] = {}
    began, source, parts = time.perf_counter(), subject.source(settings), 1 + len(alternatives)
    baseline = assess(source, settings, lambda share: progress(share / parts))
    baseline = replace(baseline, seconds=time.perf_counter() - began)
    for name, changes in alternatives.items():
        differences[name] = subject.weigh(
            source, baseline, changes, lambda share: progress((1 + len(differences) + share) / parts)
        )
    return baseline, side_by_side(baseline, differences)
