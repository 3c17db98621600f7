"""Turn a record and settings into the rows, inputs and likelihoods that training starts from."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from raingate.data.periods import split
from raingate.data.record import Record
from raingate.errors import InputError, choose
from raingate.numerics.arrays import Array
from raingate.station.features import Feature, cycles, evaluate, find_column
from raingate.station.forms import LIKELIHOODS, Form, candidates, check_support, find_knee, find_resolution
from raingate.station.network import Shape
from raingate.station.predictors import LEAST_TURNS, Scaling, choose_columns, choose_features, copies, standardise
from raingate.station.settings import StationSettings
from raingate.station.straddle import straddled

STACKED = "stacked"  # the likelihood setting that leaves the form to the data
LEAST_ROWS = 30
_LEAST_WET = 15
_SMALL_TABLE = 1000
_MOST_WORK = 5 * 10**9  # rows × weights
_MOST_SAMPLED = 4000  # weights under MCMC
_ROWS_PER_WEIGHT = 5  # with fewer, uncalibrated error bars are far too narrow


def observations(record: Record, target: str) -> Array:
    values = record.frame[target].to_numpy(np.float64)
    return np.where(np.isfinite(values), values, np.nan)


def faintly_negative(observed: Array, fitted: Array, form: Form) -> Array:
    """Readings a hair below zero, as instruments give. A model with a mass at zero scores them as zero."""
    return (observed < 0) & (observed > -0.05 * fitted.std()) & bool(form.hurdle or form.unseen_zero)


def missing_note(features: list[Feature] | tuple[Feature, ...], table: Array) -> list[str]:
    """A sentence on the rows that lack a predictor, if any do."""
    missing = np.isnan(table)
    if not (rows := int(missing.any(axis=1).sum())):
        return []
    counts = missing.sum(axis=0)
    worst = ", ".join(
        f"{features[i].label}: {counts[i]:,}" for i in np.argsort(-counts, kind="stable")[:3] if counts[i]
    )
    return [f"{rows:,} of {len(table):,} rows lack a predictor, so they are not fitted, predicted or scored ({worst})."]


@dataclass(frozen=True, eq=False)
class Problem:
    settings: StationSettings  # with every choice filled in
    features: tuple[Feature, ...]
    scalings: tuple[Scaling, ...]
    forms: tuple[Form, ...]
    inputs: Array  # standardised, on the complete fitting rows
    values: Array  # the target on those rows
    notes: tuple[str, ...]

    @classmethod
    def of(cls, record: Record, settings: StationSettings) -> Self:
        settings = settings.replace(target=find_column(record, settings.target))
        name = settings.likelihood or STACKED
        target = settings.target
        index = record.frame.index
        choose(LIKELIHOODS | {STACKED: None}, name, "station likelihood")
        observed = observations(record, target)
        periods = split(index, observed, settings.test_from)
        fitting = ~np.isnan(observed) & (np.arange(len(index)) < periods.test_start)
        _check_target(observed[fitting], target, [])

        columns, notes = choose_columns(record, settings, fitting)
        features = choose_features(record, settings, columns, fitting)
        # Fill these in only where naming them gives the same fit, and the same notes.
        named = settings.predictors if notes else columns or ("none",)
        resolved = cycles(index[fitting], LEAST_TURNS)
        season = bool(resolved) if not resolved or resolved == cycles(index[fitting], 0) else None
        # Lags that were asked for are left as they are, and a forecast has no next day.
        if settings.straddle and not (settings.lags or settings.target_lags):
            neighbours = straddled(record, target, features, fitting)
            features += neighbours
            notes += _straddle_note(target, neighbours)
        table = evaluate(features, record)
        missing = missing_note(features, table)
        fitting &= ~np.isnan(table).any(axis=1)
        values = observed[fitting]
        table = table[fitting]
        _check_target(values, target, missing)
        faults = [_fault(feature, column, values) for feature, column in zip(features, table.T, strict=True)]
        notes += [f"{f.label} was left out: {fault}." for f, fault in zip(features, faults, strict=True) if fault]
        sound = [number for number, fault in enumerate(faults) if not fault]
        features = [features[number] for number in sound]
        table = table[:, sound]
        if not features:
            raise InputError(" ".join([f"There is nothing to predict {target} from.", *notes, "Add a predictor."]))

        scalings = tuple(Scaling.of(column) for column in table.T)
        inputs = standardise(scalings, table)
        knee = find_knee(inputs, values, signed=record.columns[target].role in ("temp", "tmax", "tmin"))
        names = candidates(values, knee) if name == STACKED else (name,)
        if name != STACKED:
            check_support(name, observed, target)
        resolution = find_resolution(values) if settings.resolution is None else settings.resolution
        if resolution > np.ptp(values):
            raise InputError(f"The resolution, {resolution:g}, is wider than the whole range of {target}.")
        single = settings.uncertainty == "none"
        forms = tuple(Form.of(n, values, knee, resolution, settings.components) for n in names[: 1 if single else None])
        if faint := int(faintly_negative(observed, values, forms[0]).sum()):
            notes.append(f"{target} is a hair below zero on {faint:,} unfitted rows, which are scored as zero.")
        notes += _check_size(settings, len(values), len(features), max(form.outputs for form in forms))
        settings = settings.replace(
            likelihood=forms[0].name if single else name,
            test_from=periods.test_from(index),
            predictors=named,
            season=season if settings.season is None else settings.season,
            restarts=settings.restarts or (20 if len(values) < _SMALL_TABLE else 10),
            calibrate=settings.calibrate and not single,
            resolution=resolution,
        )
        return cls(settings, tuple(features), scalings, forms, inputs, values, (*notes, *missing))


def _straddle_note(target: str, neighbours: list[Feature]) -> list[str]:
    added = ", ".join(feature.label for feature in neighbours)
    return [f"A day of {target} straddles two days of its predictors, so these were added: {added}."] if added else []


def _fault(feature: Feature, column: Array, values: Array) -> str:
    """A column that holds yesterday's target is sound, but its lead is the target itself."""
    if np.ptp(column) == 0:
        return "it is constant on the fitted rows"
    return "it duplicates the target" if feature.steps and copies(column, values) else ""


def _check_size(settings: StationSettings, rows: int, inputs: int, outputs: int) -> list[str]:
    """Refuse networks too large to train, and warn of those too large for their rows."""
    weights = Shape(inputs, settings.hidden_units, outputs).size
    advice = "Use fewer predictors or hidden units."
    if rows * weights > _MOST_WORK:
        raise InputError(f"{rows:,} rows × {weights:,} weights is over the limit of {_MOST_WORK:,}. {advice}")
    if settings.uncertainty == "mcmc" and weights > _MOST_SAMPLED:
        raise InputError(f"MCMC takes up to {_MOST_SAMPLED:,} weights, and these networks have {weights:,}. {advice}")
    if rows >= _ROWS_PER_WEIGHT * weights or (settings.calibrate and settings.uncertainty != "none"):
        return []
    return [f"With {rows:,} rows for {weights:,} weights and no calibration, the error bars may be far too narrow."]


def _check_target(values: Array, target: str, causes: list[str]) -> None:
    if len(values) < LEAST_ROWS:
        shortfall = f"The fitting period has {len(values)} usable rows of {target}, and needs {LEAST_ROWS}."
        raise InputError(" ".join([shortfall, *causes]))
    if np.ptp(values) == 0:
        raise InputError(f"{target} is always {values[0]:g} in the fitting period, so there is nothing to learn.")
    amounts = values[values != 0]
    if len(amounts) < _LEAST_WET:
        raise InputError(f"{target} differs from zero on {len(amounts)} fitting rows, and needs to on {_LEAST_WET}.")
    if np.ptp(amounts) == 0:
        raise InputError(f"{target} is only ever 0 or {amounts[0]:g}. Raingate predicts amounts, not categories.")
