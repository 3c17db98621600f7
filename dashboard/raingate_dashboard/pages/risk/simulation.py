"""Refine an assessment on a thread, and drop it the moment the visitor asks for another."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from raingate.errors import InputError
from raingate.numerics import Array
from raingate.risk import Assessment, Source, Subject, observed_hazard, refine, source_key
from raingate.runs import Run
from raingate_dashboard.analysis.place import Place
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.ui.background import in_background
from raingate_dashboard.ui.layout import refresh_soon


@dataclass(frozen=True, eq=False)
class Outcome:
    subject: Subject
    source: Source
    assessment: Assessment
    levels: Array  # the fitting period's windows, sorted: what a percentile refers to


def rain_run(place: Place, find: Callable[[str], Job | None]) -> Run | None:
    """The station run that drives the catchment, if one was chosen and is still there."""
    job = find(place.risk.rain) if place.risk.rain else None
    return job.load_run() if job else None


class Simulator:
    """Follows a place's boxes, a round of series at each `tick`. Work ends when nothing ticks it."""

    def __init__(self, place: Place, find: Callable[[str], Job | None] = lambda _: None) -> None:
        self.place = place
        self.find = find
        self.first: Outcome | None = None  # the first answer to the latest question that has one
        self.latest: Outcome | None = None  # of the boxes as they stand
        self.fault = ""
        self._question: object = None
        self._outcomes: Iterator[Outcome] | None = None
        self._kept: tuple[Any, Subject, Source] | None = None
        self._busy = False

    @property
    def finished(self) -> Outcome | None:
        return self.latest if self.latest and self.latest.assessment.finished else None

    def tick(self) -> None:
        question = self.place.risk.question(), self.place.shown
        if question != self._question:
            self._question = question
            self._outcomes = self._refine()
            self.first = self.finished or self.first  # it stays on show until the next answer
            self.latest = None
            self.fault = ""
        if self._outcomes and not self._busy:
            self._advance(self._outcomes)

    def _refine(self) -> Iterator[Outcome]:
        run = self.place.run
        settings = self.place.risk.settings(self.place.shown, run.prediction.is_flow)
        key = *source_key(settings), self.place.risk.rain
        if not (self._kept and self._kept[0] == key):
            subject = Subject(run, rain=rain_run(self.place, self.find))
            self._kept = key, subject, subject.source(settings)
        _, subject, source = self._kept
        levels = np.zeros(0)
        with suppress(InputError):  # a window may fit the period simulated, and not the fitting period
            levels = np.sort(observed_hazard(source.fitted, settings))
        for assessment in refine(source, settings):
            _ = assessment.curve, assessment.rank_range, assessment.total_range  # cached off the loop
            yield Outcome(subject, source, assessment, levels)

    def _advance(self, outcomes: Iterator[Outcome]) -> None:
        def heard(outcome: Outcome | None, fault: str = "") -> None:
            self._busy = False
            if outcomes is self._outcomes:
                self.first = self.first if self.latest and outcome else outcome
                self.latest = outcome
                self.fault = fault
                self._outcomes = None if fault or self.finished else outcomes
            refresh_soon()

        self._busy = True
        in_background(lambda: next(outcomes), heard, lambda fault: heard(None, fault))
