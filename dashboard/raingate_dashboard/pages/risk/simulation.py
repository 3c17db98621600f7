"""Refine an assessment on a thread, and drop it the moment the visitor asks for another."""

import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from raingate.errors import InputError
from raingate.numerics import Array
from raingate.risk import Assessment, LossSettings, Source, Subject, observed_hazard, refine, source_key
from raingate.runs import Run
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.ui.background import DRAWING_MILLISECONDS, in_background

_SECONDS_BETWEEN_FRAMES = 0.35


@dataclass(frozen=True)
class Request:
    settings: LossSettings
    rain: Job | None = None  # a station run that drives the catchment

    @property
    def source_key(self) -> tuple[Any, ...]:
        return *source_key(self.settings), self.rain


@dataclass(frozen=True, eq=False)
class Outcome:
    subject: Subject
    source: Source
    assessment: Assessment
    levels: Array  # the fitting period's windows, sorted: what a percentile refers to
    first: bool


class Simulator:
    def __init__(self, run: Run, show: Callable[[Outcome], object], fail: Callable[[str], object]) -> None:
        self._run, self._show, self._fail = run, show, fail
        self._kept: tuple[Any, Subject, Source] | None = None
        self._wanted: Iterator[Outcome] | None = None
        self._busy = False

    def is_ready_for(self, request: Request) -> bool:
        return self._kept is not None and self._kept[0] == request.source_key

    def start(self, request: Request) -> None:
        self._wanted = self._outcomes(request)
        self._advance()

    def cancel(self) -> None:
        self._wanted = None

    def _outcomes(self, request: Request) -> Iterator[Outcome]:
        mine, opening = self._wanted, self._kept is None
        if not self.is_ready_for(request):
            subject = Subject(self._run, rain=request.rain.load_run() if request.rain else None)
            self._kept = request.source_key, subject, subject.source(request.settings)
        assert self._kept is not None
        _, subject, source = self._kept
        levels, shown = np.zeros(0), 0.0
        with suppress(InputError):  # a window may fit the period simulated, and not the fitting period
            levels = np.sort(observed_hazard(source.fitted, request.settings))
        for assessment in refine(source, request.settings):
            if assessment.finished or time.monotonic() - shown > _SECONDS_BETWEEN_FRAMES or not shown:
                _ = assessment.curve, assessment.rank_range, assessment.total_range  # cached off the loop
                yield Outcome(subject, source, assessment, levels, first=not shown)
                if opening and not shown:
                    time.sleep(DRAWING_MILLISECONDS / 1000)  # leaves the cores to the first figures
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
