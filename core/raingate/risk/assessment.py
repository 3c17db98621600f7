"""Turn a run into a distribution of losses, by Monte Carlo."""

import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from raingate.data.record import Record
from raingate.errors import InputError
from raingate.numerics.arrays import Array
from raingate.prediction.prediction import Prediction
from raingate.prediction.timeline import Timeline
from raingate.risk.damage import damage_from
from raingate.risk.damage_table import read_damage
from raingate.risk.events import charge_events, roll
from raingate.risk.hazard import YEAR, Windows, find_threshold, hazard_name, windows_of
from raingate.risk.levels import level_unit
from raingate.risk.results import Assessment, History
from raingate.risk.settings import LossSettings
from raingate.risk.sources import Source, open_source
from raingate.risk.tally import Tally
from raingate.runs.periods import FITTING, WARM_UP

if TYPE_CHECKING:
    from raingate.runs.run import Run

MAX_VALUES = 200_000_000_000  # series × rows × effort: several minutes of work
_FIRST_VALUES, _GRADUAL_VALUES, _MOST_VALUES = 12e6, 70e6, 1e9  # in a round
_FEWEST_SERIES, _MOST_SERIES = 256, 262_144
_PROMPT_ROWS = 40_000  # of tables that can be built before the first answer is due


def loss(
    model: "Run | Prediction",
    record: Record | None = None,
    *,
    rain: "Run | None" = None,
    scenario: Mapping[str, Any] | None = None,
    **options: Any,
) -> Assessment:
    """Assess the losses of a run, on its own record or a new one. The options are the fields of `LossSettings`.

    ``damage`` may also be pairs of level and loss, or a `Path` to a table. With ``rain``, a station run's rain
    drives the catchment. ``scenario`` holds further arguments for a station's `Run.predict`.
    """
    began, settings = time.perf_counter(), loss_settings(options)
    assessment = assess(open_source(model, settings, record, rain, **(scenario or {})), settings)
    return replace(assessment, seconds=time.perf_counter() - began)


def loss_settings(options: Mapping[str, Any]) -> LossSettings:
    table = read_damage(options["damage"]) if isinstance(options.get("damage"), Path) else {}
    chosen = {"currency": options["currency"]} if options.get("currency") else {}
    return LossSettings.from_dict({**options, **table, **chosen})


def assess(source: Source, settings: LossSettings, progress: Callable[[float], object] | None = None) -> Assessment:
    """``progress`` hears the share that is done."""
    for assessment in refine(source, settings, gradually=False):
        if progress:
            progress(len(assessment.totals) / settings.series)
    return assessment


def refine(source: Source, settings: LossSettings, gradually: bool = True) -> Iterator[Assessment]:
    """Assessments of ever more series, the first within moments. The last is the same however it was reached."""
    began, cost = time.perf_counter(), len(source.prediction) * source.effort
    if settings.series * cost > MAX_VALUES:
        raise InputError(f"A record this long allows at most {MAX_VALUES // cost:,} series, not {settings.series:,}.")
    slow_start = source.tabulated.untabulated_rows > 2 * _PROMPT_ROWS and settings.series * cost > 2 * _FIRST_VALUES
    if gradually and slow_start and settings.series > _FEWEST_SERIES:
        yield next(_rounds(source.sketch(max(_PROMPT_ROWS // len(source.prediction), 2)), settings, gradually, began))
    yield from _rounds(source, settings, gradually, began)


def _rounds(source: Source, settings: LossSettings, gradually: bool, began: float) -> Iterator[Assessment]:
    prediction, cost = source.prediction, len(source.prediction) * source.effort
    windows, compared = _windows(prediction, settings)
    threshold = find_threshold(source.fitted, settings)
    damage, years = damage_from(settings, threshold), windows.whole_years
    rule, tally = windows.rule(threshold, settings, windows.factor * source.scale), Tally(settings.series, years)

    def history(values: Array) -> History:
        hazard = windows.hazard(values)  # in double precision, so that a total equal to the threshold stays equal
        own = windows.rule(threshold, settings, 1.0)
        annual, largest, _, charges = charge_events(hazard.astype(np.float32).reshape(-1, 1), own, damage, years + 1)
        return History(hazard, charges, annual[0, :years], largest[0, :years])

    def consume(series: Array, values: Array) -> None:
        if windows.length > 1:
            roll(values, windows.length, windows.largest)
        tally.add(series, *charge_events(values, rule, damage, years + 1)[:3])

    observed = history(prediction.observed) if compared and not source.hypothetical else None
    mean_only, done = history(prediction.mean() * source.scale), 0
    while done < settings.series:
        values = min(_FIRST_VALUES + 3 * done * cost, _GRADUAL_VALUES) if gradually else _MOST_VALUES
        size = min(max(int(values / cost), _FEWEST_SERIES), _MOST_SERIES)
        if not source.tabulated.keeps_tables:  # each round rebuilds them, so have few
            size = _MOST_SERIES if done or not gradually else size
        batch = range(done, done := min(done + size, settings.series))
        source.run(batch, settings.seed, consume, settings.persistence)
        draws = source.draws_of(np.arange(min(done, len(tally.annual.sample))), settings.seed)
        yield Assessment(
            settings=settings,
            hazard=hazard_name(prediction.name, windows, settings),
            unit=level_unit(prediction, settings).label,
            threshold=threshold,
            damage=damage,
            index=prediction.index,
            years=windows.years,
            supported_years=min(windows.years, _fitted_years(source.fitted) or np.inf),
            totals=tally.totals[:done],
            events_per_year=tally.events / done / windows.years,
            annual=tally.annual.result(draws),
            largest=tally.largest.result(draws),
            observed=observed,
            mean_only=mean_only,
            notes=(*source.notes, *_notes(prediction, windows, tally.events / done)),
            seconds=time.perf_counter() - began,
        )


def _windows(prediction: Prediction, settings: LossSettings) -> tuple[Windows, bool]:
    """The windows that count, and whether they were all observed."""
    present, seen = ~np.isnan(prediction.mean()) & (prediction.period != WARM_UP), ~np.isnan(prediction.observed)
    compared = bool(seen[present].any() if settings.match_observed else seen[present].all())
    return windows_of(prediction, present & (seen | (not compared)), settings), compared


def _fitted_years(fitted: Prediction) -> float:
    return float(
        np.sum((fitted.period == FITTING) & ~np.isnan(fitted.observed)) * Timeline.of(fitted.index).step / YEAR
    )


def _notes(prediction: Prediction, windows: Windows, events: float) -> Iterator[str]:
    days = windows.timeline.days[prediction.period != WARM_UP]
    if (share := windows.years * YEAR / (np.ptp(days) + windows.timeline.step)) < 0.9:
        yield (
            f"Complete windows cover {share:.0%} of the period. A year here is 365 days of covered time: "
            "if the rest is a season without losses, a calendar year loses less."
        )
    if not windows.whole_years:
        yield "The period is shorter than a year. Its loss is scaled up to a year, and there are no return periods."
    if events == 0:
        yield "No simulated series reached the threshold. Check its level and its unit."
