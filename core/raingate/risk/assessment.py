"""Turn a source of series into a distribution of losses, by Monte Carlo."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from raingate.data.periods import FITTING, WARM_UP
from raingate.data.questions import Question
from raingate.data.reading import Data
from raingate.data.units import parse_unit
from raingate.errors import InputError, argument
from raingate.numerics.arrays import Array
from raingate.prediction.prediction import Prediction
from raingate.prediction.scenario import Scenario
from raingate.prediction.timeline import Timeline
from raingate.risk.amounts import rounded
from raingate.risk.charging import Charger
from raingate.risk.curve import Curve
from raingate.risk.damage_table import read_damage
from raingate.risk.hazard import hazard_name
from raingate.risk.keywords import LossKeywords
from raingate.risk.levels import level_unit
from raingate.risk.merging import merging_of
from raingate.risk.relevance import refuse_idle
from raingate.risk.results import Assessment
from raingate.risk.settings import LossSettings
from raingate.risk.sources import Source
from raingate.risk.subject import Subject
from raingate.risk.tally import Tally
from raingate.runs.run import Run

MAX_VALUES = 200_000_000_000  # series × rows × effort: several minutes of work
_FIRST_VALUES = 12e6  # in a round
_GRADUAL_VALUES = 70e6
_MOST_VALUES = 1e9
_FEWEST_SERIES = 256
_MOST_SERIES = 262_144
_PROMPT_ROWS = 40_000  # of tables that can be built before the first answer is due
_YEAR = 365.25


def loss(
    model: Run | Prediction,
    record: Data | None = None,
    *,
    rain: Run | None = None,
    scenario: Scenario | Mapping[str, Any] | None = None,
    **options: Unpack[LossKeywords],
) -> Assessment:
    """Simulate the losses of a run.

    Args:
        model: A run, or a prediction.
        record: New forcing or predictors. By default, the run's own.
        rain: A station run whose generated rain drives the catchment.
        scenario: Other weather, as a `Scenario` or its fields by name.
        options: The fields of `LossSettings`. ``damage`` may also be pairs of level and loss, or a `Path` to a table.
    """
    began = time.perf_counter()
    subject, settings = subject_and_settings(model, record, scenario, rain, options)
    refuse_idle(options, settings, {})
    assessment = assess(subject.source(settings), settings)
    return replace(assessment, seconds=time.perf_counter() - began)


def subject_and_settings(
    model: Run | Prediction,
    record: Data | None,
    changes: Scenario | Mapping[str, Any] | None,
    rain: Run | None,
    options: Mapping[str, Any],
) -> tuple[Subject, LossSettings]:
    if not isinstance(model, Run | Prediction):
        raise InputError(f"Losses need a run or a prediction, and this is of type {type(model).__name__}.")
    reader = rain or model
    if record is not None and isinstance(reader, Run) and not isinstance(record, Scenario):
        try:
            record = reader.read(record)
        except Question as question:
            raise InputError(f"{question} Pass that to run.read, and its record to this function.") from None
    scenario = Scenario.of(record, changes)  # type: ignore[arg-type]
    return Subject(model, scenario.files, rain), loss_settings({**options, **scenario.adjustments})


def loss_settings(options: Mapping[str, Any]) -> LossSettings:
    table = read_damage(options["damage"]) if isinstance(options.get("damage"), Path) else {}
    chosen = {name: options[name] for name in ("currency", "damage_unit") if options.get(name)}
    stated, given = table.get("damage_unit"), chosen.get("damage_unit")
    if stated and given and (parse_unit(stated) or stated) != (parse_unit(given) or given):
        raise InputError(f"The damage table's header says {stated}, and {argument('damage_unit')} says {given}.")
    return LossSettings.from_dict({**options, **table, **chosen})


def assess(
    source: Source,
    settings: LossSettings,
    progress: Callable[[float], object] | None = None,
    curve: Curve | None = None,
) -> Assessment:
    """``progress`` hears the share that is done. ``curve`` is by default the one that the settings give."""
    for assessment in refine(source, settings, gradually=False, curve=curve):
        if progress:
            progress(len(assessment.totals) / settings.series)
    return assessment


def refine(
    source: Source, settings: LossSettings, gradually: bool = True, curve: Curve | None = None
) -> Iterator[Assessment]:
    """Assessments of ever more series, the first within moments. The last is the same however it was reached."""
    began = time.perf_counter()
    cost = len(source.prediction) * source.effort
    if settings.series * cost > MAX_VALUES:
        raise InputError(f"A record this long allows at most {MAX_VALUES // cost:,} series, not {settings.series:,}.")
    charger = Charger(source, settings, curve)
    slow_start = source.tabulated.untabulated_rows > 2 * _PROMPT_ROWS and settings.series * cost > 2 * _FIRST_VALUES
    if gradually and slow_start and settings.series > _FEWEST_SERIES:
        sketch = source.sketch(max(_PROMPT_ROWS // len(source.prediction), 2))
        yield next(_rounds(sketch, charger, gradually, began))
    yield from _rounds(source, charger, gradually, began)


def _rounds(source: Source, charger: Charger, gradually: bool, began: float) -> Iterator[Assessment]:
    prediction = source.prediction
    settings = charger.settings
    years = charger.years
    tally = Tally(settings.series, len(years))
    comparable = not source.scenario.adjustments and not np.isnan(prediction.observed[charger.rows]).any()
    observed = charger.history(prediction.observed) if comparable else None
    mean_only = charger.history(prediction.mean() * source.scale)

    def consume(series: Array, values: Array) -> None:
        windows = charger.roll(values)
        tally.keep_windows(series, windows)
        tally.add(series, charger.charge(windows, series))

    done = 0
    while done < settings.series:
        batch = range(done, min(done + _round_size(source, done, gradually), settings.series))
        source.run(batch, settings.seed, consume, settings.persistence)
        done = batch.stop
        draws = source.draws_of(np.arange(min(done, len(tally.annual.sample))), settings.seed)
        events_per_year = float(tally.events[:done].mean(dtype=np.float64))
        yield Assessment(
            settings=settings,
            scenario=source.scenario,
            hazard=hazard_name(prediction.name, charger.windows, settings),
            unit=level_unit(prediction, settings).label,
            curve_levels=charger.curve,
            damage=charger.damage,
            index=prediction.index,
            basis=years,
            supported_years=min(years.covered, _fitted_years(source.fitted, years.share_of_year) or np.inf),
            totals=tally.totals[:done],
            yearly=tally.yearly[:done],
            fit_error=partial(source.fit_error, seed=settings.seed),
            events_per_year=events_per_year,
            annual=tally.annual.result(draws),
            largest=tally.largest.result(draws),
            observed=observed,
            mean_only=mean_only,
            merging=merging_of(charger, tally.kept_windows) if done == settings.series else None,
            notes=(*source.doubts, *source.notes, *_notes(prediction, charger, events_per_year)),
            seconds=time.perf_counter() - began,
        )


def _round_size(source: Source, done: int, gradually: bool) -> int:
    """How many series to simulate next."""
    if not source.tabulated.keeps_tables and (done or not gradually):  # each round rebuilds them, so have few
        return _MOST_SERIES
    cost = len(source.prediction) * source.effort
    values = min(_FIRST_VALUES + 3 * done * cost, _GRADUAL_VALUES) if gradually else _MOST_VALUES
    return min(max(int(values / cost), _FEWEST_SERIES), _MOST_SERIES)


def _fitted_years(fitted: Prediction, share_of_year: float) -> float:
    """In years or, for a season that takes this share of the year, seasons."""
    seen = fitted.index[(fitted.period == FITTING) & ~np.isnan(fitted.observed)]
    if len(seen) < 2:
        return 0.0
    timeline = Timeline.of(seen)
    by_count = len(seen) * timeline.step / share_of_year / _YEAR
    by_span = timeline.days[-1] / _YEAR + 1 - share_of_year
    return float(min(by_count, by_span))


def _notes(prediction: Prediction, charger: Charger, events_per_year: float) -> Iterator[str]:
    years = charger.years
    if years.seasonal:
        yield f"The period covers only part of the year, so a year here is one season, from {years.span}."
    else:
        yield f"A year runs from {years.span}."
    share = charger.windows.counted.sum() / np.sum(prediction.period != WARM_UP)
    if share < 0.9:
        yield f"Complete windows cover {share:.0%} of the period. Gaps are made up from the same days of other years."
    if (curve := charger.curve).start != curve.event_level == curve.threshold and charger.settings.damage:
        yield (
            f"The damage table starts at {rounded(curve.start)}, which is passed too often to tell one event from the "
            "next, so events are formed at the threshold. To weigh a defence at that level, add it as an option."
        )
    if events_per_year == 0:
        yield "No simulated series reached the threshold. Check its level and its unit."
