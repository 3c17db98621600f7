"""Refine an assessment on a thread, and drop it the moment the visitor asks for another."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

import raingate
from raingate.data.sources import Upload
from raingate.errors import InputError
from raingate.numerics.arrays import Array
from raingate.risk.assessment import refine
from raingate.risk.hazard import observed_hazard
from raingate.risk.results import Assessment
from raingate.risk.settings import LossSettings
from raingate.risk.sources import Source, open_source, source_key
from raingate.runs.run import Run
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.ui.background import in_background

_SECONDS_BETWEEN_FRAMES = 0.35


@dataclass(frozen=True)
class Request:
    settings: LossSettings
    rain: Job | None = None  # a station run that drives the catchment
    files: tuple[tuple[str, bytes], ...] = ()  # new forcing or predictors

    @property
    def source_key(self) -> tuple[Any, ...]:
        return *source_key(self.settings), self.rain, self.files


@dataclass(frozen=True, eq=False)
class Outcome:
    request: Request
    assessment: Assessment
    levels: Array  # the fitting period's windows, sorted: what a percentile refers to
    first: bool


class Simulator:
    def __init__(self, run: Run, show: Callable[[Outcome], object], fail: Callable[[str], object]) -> None:
        self._run, self._show, self._fail = run, show, fail
        self._kept: tuple[Any, Source] | None = None
        self._wanted: Iterator[Outcome] | None = None
        self._busy = False

    def is_ready_for(self, request: Request) -> bool:
        return self._kept is not None and self._kept[0] == request.source_key

    def source(self, request: Request, keep: bool = False) -> Source:
        """Slow, unless it is the one that was kept."""
        if (kept := self._kept) and kept[0] == request.source_key:
            return kept[1]
        rain = request.rain.load_run() if request.rain else None
        reading = {"daily": False} if (rain or self._run).settings.kind == "station" else {}
        record = raingate.read([Upload(*file) for file in request.files], **reading) if request.files else None
        source = open_source(self._run, request.settings, record, rain)
        if keep:
            self._kept = request.source_key, source
        return source

    def start(self, request: Request) -> None:
        self._wanted = self._outcomes(request)
        self._advance()

    def cancel(self) -> None:
        self._wanted = None

    def _outcomes(self, request: Request) -> Iterator[Outcome]:
        mine, source = self._wanted, self.source(request, keep=True)
        levels, shown = np.zeros(0), 0.0
        with suppress(InputError):  # a window may fit the period simulated, and not the fitting period
            levels = np.sort(observed_hazard(source.fitted, request.settings))
        for assessment in refine(source, request.settings):
            if assessment.finished or time.monotonic() - shown > _SECONDS_BETWEEN_FRAMES or not shown:
                _ = assessment.curve, assessment.annual.rank_range, assessment.total_range  # cached off the loop
                yield Outcome(request, assessment, levels, first=not shown)
                shown = time.monotonic()
            elif self._wanted is not mine:
                return

    def _advance(self) -> None:
        if self._busy or (outcomes := self._wanted) is None:
            return

        def done(outcome: Outcome | None) -> None:
            self._busy, current = False, self._wanted is outcomes
            if current and (outcome is None or outcome.assessment.finished):
                self._wanted = None
            if outcome and (
                current or (outcome.first and self._wanted)
            ):  # while a slider moves, show each first answer
                self._show(outcome)
            self._advance()

        def failed(message: str) -> None:
            self._busy = False
            if self._wanted is outcomes or self._wanted is None:
                self._wanted = None
                self._fail(message)
            self._advance()

        self._busy = True
        in_background(lambda: next(outcomes, None), done, failed)
