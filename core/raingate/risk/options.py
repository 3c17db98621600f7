"""Options and scenarios side by side. Each shares the baseline's random numbers, so differences are sharp."""

import math
import time
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from raingate.data.record import Record
from raingate.errors import InputError
from raingate.prediction.prediction import Prediction
from raingate.risk.assessment import assess, loss_settings
from raingate.risk.results import Assessment
from raingate.risk.settings import MAX_MONEY
from raingate.risk.sources import open_source, source_key

if TYPE_CHECKING:
    from raingate.runs.run import Run

BASELINE, MAX_OPTIONS = "Baseline", 12


def _cost(given: Any) -> float:
    if not 0 <= (cost := float(pd.to_numeric(str(given), errors="coerce"))) <= MAX_MONEY:
        raise InputError(f"An option's cost must be a number from 0 to {MAX_MONEY:g}, not {given}.")
    return cost


def difference(option: Assessment, baseline: Assessment, cost: float = 0.0) -> dict[str, float]:
    """An option's yearly benefit, the loss it avoids, against its yearly ``cost``.

    ``benefit_se`` is the Monte Carlo error of the expected benefit. ``benefit_q05`` and ``benefit_q95`` bound
    the average yearly benefit over one period like the record, and ``chance_pays`` is how often it beats the cost.
    """
    cost = _cost(cost)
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


def changed(options: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """The baseline's options with some changes. A damage table replaces a fixed loss and rate, and the reverse."""
    replaced = ("fixed", "rate") if "damage" in changes else ("damage",) if {"fixed", "rate"} & set(changes) else ()
    return {name: value for name, value in options.items() if name not in replaced} | dict(changes)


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

    An alternative holds the options that it changes, and may hold its yearly ``cost``, a ``record`` and a ``scenario``.
    """
    if len(alternatives) > MAX_OPTIONS or BASELINE in alternatives:
        raise InputError(f"Compare up to {MAX_OPTIONS} options, none of them called {BASELINE}.")
    settings, extras = loss_settings(options), ("cost", "record", "scenario")
    own = {
        name: loss_settings(changed(options, {key: value for key, value in changes.items() if key not in extras}))
        for name, changes in alternatives.items()
    }
    costs = {name: _cost(changes.get("cost", 0.0)) for name, changes in alternatives.items()}
    differences: dict[str, dict[str, float]] = {}
    began, source = time.perf_counter(), open_source(model, settings, record, rain, **(scenario or {}))
    baseline = assess(source, settings, lambda share: progress(share / (1 + len(own))))
    baseline = replace(baseline, seconds=time.perf_counter() - began)
    for name, changes in alternatives.items():
        other = source
        if source_key(own[name]) != source_key(settings) or {"record", "scenario"} & set(changes):
            other_scenario = changes.get("scenario", scenario) or {}
            other = open_source(model, own[name], changes.get("record", record), rain, **other_scenario)
        option = assess(other, own[name], lambda share: progress((1 + len(differences) + share) / (1 + len(own))))
        differences[name] = difference(option, baseline, costs[name])
    return baseline, side_by_side(baseline, differences)
