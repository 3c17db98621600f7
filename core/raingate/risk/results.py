"""What an assessment found."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import xarray as xr

from raingate.data.periods import row_label
from raingate.display import Plotted
from raingate.numerics.arrays import Array
from raingate.prediction.scenario import Scenario
from raingate.risk.amounts import money, rounded
from raingate.risk.curve import Curve
from raingate.risk.damage import Damage, charge
from raingate.risk.settings import LossSettings
from raingate.risk.tally import YearlyLosses
from raingate.risk.years import Years
from raingate.tables import as_dataset, with_units

RETURN_PERIODS = (2, 5, 10, 20, 50, 100, 200)
_FEWEST_EXCEEDANCES = 10  # simulated years beyond a return period, for it to be given


@dataclass(frozen=True, eq=False)
class History:
    """One series put through the loss rule: the observations, or the model's mean."""

    hazard: Array  # of the window that ends on each row; NaN where it does not count
    charges: Array  # the loss of the event that peaks on each row; NaN elsewhere
    annual: Array  # of each complete year
    yearly: float  # the mean loss a year

    @property
    def total(self) -> float:
        return float(np.nansum(self.charges))


class Merging(NamedTuple):
    """Spells past the threshold run together, so that a severer threshold would give a larger loss."""

    share_past: float  # of the time
    level: float  # about where the loss would be largest


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Assessment(Plotted):
    """The losses of ``len(totals)`` series. Until `finished`, more are to come."""

    settings: LossSettings
    scenario: Scenario
    hazard: str  # as in "3-day total of rain"
    unit: str  # of the hazard
    curve_levels: Curve
    damage: Damage
    index: pd.Index
    basis: Years
    supported_years: float  # longer return periods go beyond the record
    totals: Array  # each series' loss over the whole period
    yearly: Array  # each series' mean loss a year
    fit_error: Callable[[Array], float]  # of the mean of any figure of the series, between seeds of the fit
    events_per_year: float
    annual: YearlyLosses
    largest: YearlyLosses  # each year's largest event
    observed: History | None
    mean_only: History
    merging: Merging | None
    notes: tuple[str, ...]
    seconds: float

    @property
    def finished(self) -> bool:
        return len(self.totals) == self.settings.series

    @property
    def threshold(self) -> float:
        return self.curve_levels.threshold

    @property
    def years(self) -> float:
        """How many years, or seasons of a seasonal record, each series covers."""
        return self.basis.covered

    @cached_property
    def expected_annual(self) -> float:
        """The mean of the yearly losses whose quantiles `annual` gives."""
        return float(self.yearly.mean())

    @cached_property
    def expected_annual_se(self) -> float:
        """How far `expected_annual` scatters between seeds, of both the fit and the simulation."""
        return self.seed_error(self.yearly)

    def seed_error(self, figures: Array) -> float:
        """The same, for the mean of any figure that each series has.

        The fit's error is measured on simulated series, so it holds their noise too, unless there is only one member.
        """
        return max(float(figures.std(ddof=1)) / math.sqrt(len(figures)), self.fit_error(figures))

    @property
    def chance_of_no_loss(self) -> float:
        """In any one year."""
        return 1 - self.annual.exceedance(0.0)

    @property
    def observed_annual(self) -> float | None:
        return self.observed.yearly if self.observed else None

    @property
    def mean_only_annual(self) -> float:
        return self.mean_only.yearly

    @cached_property
    def observed_rank(self) -> float | None:
        """The share of series that lose less over the period than was observed. Ties count half."""
        if self.observed is None:
            return None
        tied = np.isclose(self.totals, self.observed.total, rtol=1e-9, atol=0)
        return float(np.mean((self.totals < self.observed.total) & ~tied) + tied.mean() / 2)

    @cached_property
    def total_range(self) -> Array:
        """The 5%, 50% and 95% points of the period's total."""
        return np.quantile(self.totals, [0.05, 0.5, 0.95])

    @cached_property
    def rank_range(self) -> Array:
        """The 5% and 95% points, across series, of the worst complete year, the second worst and so on."""
        ranked = np.sort(self.annual.sample[:10_000, self.basis.complete])[:, ::-1]
        return np.quantile(ranked, [0.05, 0.95], axis=0) if ranked.size else np.zeros((2, 0))

    def event_loss(self, levels: Array) -> Array:
        """The loss curve: what one event that peaks at each level costs."""
        excess = (self.threshold - levels) if self.settings.below else (levels - self.threshold)
        return np.array([charge(self.damage, size) if size > 0 else 0.0 for size in excess])

    def exceedance(self, return_periods: Sequence[float] | Array = RETURN_PERIODS) -> pd.DataFrame:
        """The year's loss and its largest event at each return period, with their 90% parameter ranges.

        A return period is one over the yearly chance. Those that too few simulated years reach are left out.
        """
        periods = np.asarray(return_periods, np.float64)
        periods = periods[(periods > 1) & (periods * _FEWEST_EXCEEDANCES <= self.annual.counts.sum())]
        table = pd.DataFrame({"return_period": periods, "chance": 1 / periods})
        for name, losses in (("annual", self.annual), ("largest", self.largest)):
            table[name] = losses.quantile(1 - 1 / periods)
            table[f"{name}_q05"], table[f"{name}_q95"] = losses.parameter_range(1 - 1 / periods)
        return table.assign(beyond_record=periods > self.supported_years)

    @cached_property
    def curve(self) -> pd.DataFrame:
        """`exceedance`, in fine steps out to 1,000 years."""
        return self.exceedance(np.unique([*np.geomspace(1.1, 1000, 60).round(2), *RETURN_PERIODS]))

    def events(self) -> pd.DataFrame:
        """The observed events: the day each peaked, its level and its loss."""
        history = self.observed or self.mean_only
        table = pd.DataFrame({"level": history.hazard, "loss": history.charges}, self.index.rename("date")).dropna()
        return table if self.observed else table.iloc[:0]

    def labelled(self, table: pd.DataFrame) -> pd.DataFrame:
        """One of this assessment's tables for export, with columns that say what it is of."""
        return table.assign(
            currency=self.settings.currency,
            hazard=self.hazard,
            unit=self.unit,
            threshold=self.threshold,
            period=f"{row_label(self.index, 0)} to {row_label(self.index, -1)}",
            scenario=self.scenario.name,
        )

    def to_frame(self, return_periods: Sequence[float] | Array = RETURN_PERIODS) -> pd.DataFrame:
        """`exceedance`, indexed by return period in years, with the currency in ``attrs["units"]``."""
        table = self.exceedance(return_periods).set_index("return_period")
        losses = [name for name in table if name.startswith(("annual", "largest"))]
        return with_units(table, dict.fromkeys(losses, self.settings.currency) | {"chance": "1/year"})

    def to_xarray(self, return_periods: Sequence[float] | Array = RETURN_PERIODS) -> xr.Dataset:
        """`to_frame` along ``return_period``, with the expected annual loss and the threshold."""
        dataset = as_dataset(self.to_frame(return_periods), hazard=self.hazard, scenario=self.scenario.name)
        dataset["return_period"].attrs["units"] = "years"
        yearly = {"units": f"{self.settings.currency or 1}/year"}
        return dataset.assign(
            expected_annual=((), self.expected_annual, yearly),
            expected_annual_se=((), self.expected_annual_se, yearly),
            threshold=((), self.threshold, {"units": self.unit}),
        )

    def __repr__(self) -> str:
        currency = self.settings.currency
        level = f"{rounded(self.threshold)} {self.unit}".strip()
        lines = [
            f"Losses from the {self.hazard} {'below' if self.settings.below else 'above'} {level}",
            f"{self.scenario.name}, {row_label(self.index, 0)} to {row_label(self.index, -1)}, "
            f"{len(self.totals):,} series",
            f"Expected: {money(self.expected_annual, currency)} ± {money(self.expected_annual_se, currency, 2)} a year",
        ]
        if self.observed:
            lines.append(f"Observed: {money(self.observed.yearly, currency)} a year")
        return "\n".join(lines)

    def summary(self) -> dict[str, Any]:
        """What ``raingate loss --json`` prints."""
        total = dict(zip(("q05", "q50", "q95"), self.total_range.tolist(), strict=True))
        return {
            "expected_annual": self.expected_annual,
            "expected_annual_se": self.expected_annual_se,
            "observed_annual": self.observed_annual,
            "mean_only_annual": self.mean_only_annual,
            "observed_rank": self.observed_rank,
            "chance_of_no_loss": self.chance_of_no_loss,
            "events_per_year": self.events_per_year,
            "annual_quantiles": {f"q{p}": float(self.annual.quantile(p / 100)) for p in (50, 90, 95, 99)},
            "tail_mean": {f"q{p}": self.annual.tail_mean(p / 100) for p in (95, 99)},
            "period_total": {"mean": float(self.totals.mean()), **total}
            | {
                "chance_of_no_loss": float(np.mean(self.totals == 0)),
                "observed": self.observed and self.observed.total,
            },
            "exceedance": self.exceedance().to_dict("records"),
            "hazard": self.hazard,
            "unit": self.unit,
            "threshold": self.threshold,
            "first": row_label(self.index, 0),
            "last": row_label(self.index, -1),
            "years": self.years,
            "year": self.basis.span,
            "scenario": self.scenario.name,
            "supported_years": self.supported_years,
            "series": len(self.totals),
            "merging": self.merging and self.merging._asdict(),
            "notes": list(self.notes),
            "seconds": self.seconds,
            "settings": self.settings.to_dict(),
        }
