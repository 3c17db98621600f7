"""What every fit yields: a distribution for each row, and the way that rows hang together."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from raingate.data.periods import FITTING, WARM_UP, row_at, row_label
from raingate.data.units import from_depth
from raingate.errors import InputError
from raingate.likelihoods.distribution import Distribution
from raingate.likelihoods.mixture import Mixture
from raingate.numerics.arrays import Array
from raingate.prediction.generator import SeriesGenerator
from raingate.prediction.normals import stream_of
from raingate.prediction.persistence import Memory, Persistence, estimate
from raingate.prediction.scores import covered, crps, mean_scores, pit_range
from raingate.prediction.seed_error import PooledFits, SeedError, of_independent_members
from raingate.prediction.timeline import Timeline
from raingate.tables import as_dataset, with_units

if TYPE_CHECKING:
    import xarray as xr

MAX_DRAWN_VALUES = 100_000_000
_POOLED_CENTRES = 200


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Prediction:
    """A weighted pool of members: one for each parameter draw or network. A row with no prediction is NaN."""

    index: pd.Index
    observed: Array  # NaN where missing
    period: Array  # a label for each row
    name: str
    unit: str
    members: tuple[Distribution, ...]
    weights: Array | None = None  # of the members; equal by default
    persistence: Persistence | None = None
    resolution: float = 0.0  # of the measurements
    is_flow: bool = False  # a catchment's, in mm/day
    area: float | None = None  # of that catchment, in km²
    centres: Callable[[], Array] | None = None  # (draws, T) of the error-free simulation; by default, members' means
    split_ties: bool = False  # in coverage, count only the share of a dry day that lies inside the interval
    seed_error: SeedError = of_independent_members

    def __len__(self) -> int:
        return len(self.index)

    def __repr__(self) -> str:
        head = (
            f"Prediction of {self.name}" + f" ({self.unit})" * bool(self.unit) + f", from {len(self.members)} members"
        )
        if not len(self):
            return f"{head}\nNo rows"
        periods = ", ".join(f"{np.sum(self.period == label):,} {label}" for label in pd.unique(self.period))
        return f"{head}\n{row_label(self.index, 0)} to {row_label(self.index, -1)}\nRows: {periods}"

    @cached_property
    def step(self) -> float:
        """The usual time between rows, in days. It is 1 in an undated table."""
        return Timeline.of(self.index).step if len(self) else 1.0

    @cached_property
    def distribution(self) -> Mixture:
        """The members pooled."""
        weights = np.ones(len(self.members)) if self.weights is None else np.asarray(self.weights, np.float64)
        return Mixture(self.members, weights / weights.sum())

    def take(self, rows: Array | slice) -> Self:
        """Some rows, by position, mask or slice."""
        centres = self.centres
        return replace(
            self,
            index=self.index[rows],
            observed=self.observed[rows],
            period=self.period[rows],
            members=tuple(member.take(rows) for member in self.members),
            centres=None if centres is None else lambda: centres()[:, rows],
        )

    def during(self, *labels: str) -> Self:
        """The rows of some periods: "warm-up", "fitting" or "held-out"."""
        return self.take(np.flatnonzero(np.isin(self.period, labels)))

    def since(self, date: object) -> Self:
        """The rows from a date, written year first, or from a row number of an undated table."""
        if (first := row_at(self.index, date)) >= len(self):
            raise InputError(f"Nothing is predicted from {date}: the record ends on {row_label(self.index, -1)}.")
        return self.take(slice(first, None))

    def scored(self) -> Self:
        """The rows that can be scored: observed, predicted and past the warm-up."""
        predicted = ~np.isnan(self.members[0].score(self.observed))
        return self.take(np.flatnonzero(predicted & (self.period != WARM_UP)))

    def mean(self) -> Array:
        """The predictive mean in `unit`, shaped (T,)."""
        return self._mean.copy()

    @cached_property
    def _mean(self) -> Array:
        return self.distribution.mean()

    def quantiles(self, probabilities: Sequence[float]) -> Array:
        """In `unit`, shaped (len(probabilities), T). Each probability lies between 0 and 1."""
        scores = ndtri(np.asarray(probabilities, np.float64))
        if not np.isfinite(scores).all():
            raise InputError("A quantile's probability must lie between 0 and 1.")
        return self.distribution.quantiles(scores)

    def parameter_quantiles(self, probabilities: Sequence[float]) -> Array:
        """The band that parameter uncertainty alone gives, shaped (len(probabilities), T)."""
        return np.quantile(self._centres(), probabilities, axis=0)

    def _centres(self) -> Array:
        if self.centres is not None:
            return self.centres()
        means = np.array([member.mean() for member in self.members])
        weights = self.distribution.weights
        return means if np.ptp(weights) == 0 else np.repeat(means, np.rint(weights * _POOLED_CENTRES).astype(int), 0)

    def log_density(self) -> Array:
        """Of each observation, per `unit`, shaped (T,). At a mass at zero it is the log of a probability."""
        return self.distribution.log_density(self.observed)

    def pit(self, seed: int = 0) -> Array:
        """The probability integral transform (T,), randomised at a mass at zero and within the resolution."""
        lower, upper = pit_range(self.distribution, self.observed, self.resolution)
        return lower + (upper - lower) * np.random.default_rng(seed).random(len(self))

    def exceedance(self, threshold: float) -> Array:
        """The probability that each row lies above a threshold in `unit`, shaped (T,)."""
        return ndtr(-self.distribution.score(np.full(len(self), float(threshold))))

    def crps(self) -> Array:
        """The continuous ranked probability score of each observation, in `unit`, shaped (T,). Less is better."""
        return crps(self.distribution, self.observed)

    def covered(self, *levels: float) -> Array:
        """For each level, such as 0.9, whether each observation is in the central interval: (len(levels), T)."""
        lower, upper = pit_range(self.distribution, self.observed)
        return np.where(np.isnan(upper), np.nan, [covered(lower, upper, level, self.split_ties) for level in levels])

    def scores(self) -> dict[str, float]:
        """Averages over the rows that can be scored. NSE, KGE, NMSE and volume bias are of the predictive mean."""
        rows = self.scored()
        if not len(rows):
            raise InputError("There are no observations to score in this period.")
        half, most = rows.covered(0.5, 0.9).mean(axis=1)
        scores = {
            "crps": rows.crps().mean(),
            "nlpd": -rows.log_density().mean(),
            "coverage50": half,
            "coverage90": most,
        }
        return {k: float(v) for k, v in scores.items()} | mean_scores(rows.mean(), rows.observed) | {"n": len(rows)}

    def normal_scores(self) -> tuple[Array, Array]:
        """Each observation's normal score, and the floor at or below which the row is dry."""
        scores = self.distribution.score(self.observed)
        if not self.distribution.mass_at_zero:
            return scores, np.full(len(self), -np.inf)
        return scores, self.distribution.score(np.zeros(len(self)))

    def with_persistence(self) -> Self:
        """A copy whose persistence, estimated when first needed, and random stream come from its fitting rows."""

        def find() -> tuple[Memory, ...]:
            rows = self.during(FITTING).scored()
            return estimate(*rows.normal_scores(), Timeline.of(rows.index)) if len(rows) else ()

        fitted = self.observed[(self.period == FITTING) & np.isfinite(self.observed)]
        return replace(self, persistence=Persistence(find, stream_of(self.name, fitted)))

    def draws(self, count: int, seed: int = 0) -> Array:
        """Coherent series, shaped (count, T). Each keeps one member throughout, and the persistence."""
        if seed < 0 or not 0 <= count * max(len(self), 1000) <= MAX_DRAWN_VALUES:
            most = MAX_DRAWN_VALUES // max(len(self), 1000)
            raise InputError(f"Ask for 0 to {most:,} draws of these {len(self):,} rows, with a seed of zero or more.")
        return SeriesGenerator(self).draws(count, seed) if count and len(self) else np.empty((count, len(self)))

    def sketch(self, count: int) -> Self:
        """A rough stand-in whose series are quick to start, since it has only ``count`` of the members."""
        few = tuple(self.members[member] for member in SeriesGenerator(self).members_of(np.arange(count), 0))
        return replace(self, members=few, weights=None, seed_error=of_independent_members)

    def in_unit(self, flow_unit: str | None) -> tuple[str, float]:
        """A unit of flow such as m3/s as it is shown, and what to multiply values by. None is the prediction's own."""
        if flow_unit and not self.is_flow:
            raise InputError("Only a catchment's flow can be given in another unit.")
        return from_depth(flow_unit, self.area) if flow_unit else (self.unit, 1.0)

    def to_frame(self, draws: int = 0, seed: int = 0, flow_unit: str | None = None) -> pd.DataFrame:
        """The table that ``raingate predict`` writes, indexed by date, with its units in ``attrs["units"]``.

        Its columns are observed, mean, q05, q50, q95 and log_density, and then draw_1 and so on.

        Args:
            draws: How many coherent series to add.
            seed: The same seed gives the same series.
            flow_unit: A unit such as m3/s for a catchment's flow, in place of mm/day. A column then names it.
        """
        unit, factor = self.in_unit(flow_unit)
        series = pd.DataFrame(
            np.multiply(self.draws(draws, seed).T, factor, dtype=np.float32),
            columns=[f"draw_{i + 1}" for i in range(draws)],
            copy=False,
        )
        low, median, high = self.quantiles([0.05, 0.5, 0.95])
        columns = {"observed": self.observed, "mean": self.mean(), "q05": low, "q50": median, "q95": high}
        columns = {name: factor * values for name, values in columns.items()}
        columns["log_density"] = self.log_density() - np.log(factor) * (self.observed != 0)  # a dry day's is a chance
        frame = pd.concat([pd.DataFrame(columns | ({"unit": unit} if flow_unit else {})), series], axis=1)
        units = {name: unit for name in frame if name not in ("log_density", "unit")}
        return with_units(frame.set_axis(self.index.rename("date")), units)

    def to_xarray(self, draws: int = 0, seed: int = 0, flow_unit: str | None = None) -> "xr.Dataset":
        """`to_frame` along the dimension ``date``, with any series as one variable ``draws``, shaped (draw, date)."""
        unit, factor = self.in_unit(flow_unit)
        dataset = as_dataset(self.to_frame(flow_unit=flow_unit), name=self.name).drop_vars("unit", errors="ignore")
        if draws:
            dataset["draws"] = (("draw", "date"), factor * self.draws(draws, seed), {"units": unit})
        return dataset.assign_coords(period=("date", self.period.astype(str)))


def combine(predictions: Sequence[Prediction], weights: Sequence[float] | Array) -> Prediction:
    """Pool predictions of the same rows, for model averaging or stacking. Negligible ones are left out."""
    first = predictions[0]
    shares = np.asarray(weights, np.float64) / np.sum(weights)
    if not all(other.index.equals(first.index) for other in predictions):
        raise InputError("Only predictions of the same rows can be combined.")
    kept = [(prediction, share) for prediction, share in zip(predictions, shares, strict=True) if share > 1e-6]

    def centres() -> Array:
        own = ((prediction._centres(), round(share * _POOLED_CENTRES)) for prediction, share in kept)
        return np.vstack([rows[np.arange(count) * len(rows) // max(count, 1)] for rows, count in own])

    pooled = replace(
        first,
        members=tuple(member for prediction, _ in kept for member in prediction.members),
        weights=np.concatenate([share * prediction.distribution.weights for prediction, share in kept]),
        centres=centres,
        seed_error=PooledFits(
            tuple(prediction.seed_error for prediction, _ in kept),
            tuple(len(prediction.members) for prediction, _ in kept),
        ),
    )
    return pooled.with_persistence() if (first.period == FITTING).any() else pooled
