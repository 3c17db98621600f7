"""One queue for every visitor's fits, worked through in short slices.

The visitor who has had least time goes next, and among their fits the one that has had least. Times are compared
in doubling bands, so places in the line hold still, and short fits pass long ones.
"""

import math
import os
import threading
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cache
from typing import Literal, Self

from raingate.data import Record
from raingate.errors import InputError
from raingate.numerics import limit_threads, thread_count
from raingate.runs import Settings
from raingate_dashboard.jobs import digests, work
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.jobs.store import Store, home

FIRST_BAND_SECONDS = 4.0


@dataclass(frozen=True)
class Limits:
    queue_length: int = 200  # unfinished fits, of all visitors together
    visitor_jobs: int = 20  # unfinished fits
    visitor_megabytes: int = 2000

    @classmethod
    def from_environment(cls) -> Self:
        """RAINGATE_QUEUE_LENGTH and so on."""
        given = {entry.name: os.environ.get(f"RAINGATE_{entry.name.upper()}") for entry in fields(cls)}
        return cls(**{name: int(value) for name, value in given.items() if value})


def _band(seconds: float) -> int:
    return int(math.log2(1 + seconds / FIRST_BAND_SECONDS))


class Queue:
    """Unfinished fits in the store carry on as soon as `start` is called."""

    def __init__(self, store: Store, limits: Limits) -> None:
        self.store, self.limits = store, limits
        self._changed = threading.Condition()
        self._admitting = threading.Lock()
        self._line = [job for job in reversed(store.all()) if job.about.state == "running"]  # oldest first
        self._working: set[Job] = set()
        self._served: Counter[str] = Counter()  # seconds, since the visitor last had nothing in the line
        self._workers = max(1, thread_count() - 1)  # with several visitors, one core is left for the pages

    def start(self) -> Self:
        for unfinished in self.store.folder.glob("*/.*.part"):  # from a write that a kill cut short
            unfinished.unlink(missing_ok=True)
        for _ in range(self._workers):
            threading.Thread(target=self._serve, name="raingate-queue", daemon=True).start()
        return self

    def submit(self, visitor: str, record: Record, settings: Settings, name: str = "") -> Job:
        from raingate.workflows import Fit

        def prepare(job: Job) -> None:
            job.fit = Fit(record, settings, job.checkpoint_path)
            job.fit.save_checkpoint()
            job.snapshot, resolved = job.fit.snapshot(), job.fit.settings
            job.about.basis, job.about.recipe = digests.basis(record, resolved), digests.recipe(record, resolved)

        with self._admitting:
            self.check_room(visitor, fits=1)
            job = self.store.create(prepare, owner=visitor, name=name or record.name or "Run", kind=settings.kind)
            self._join(job)
        return job

    def add_file(self, visitor: str, name: str, content: bytes) -> Job:
        """Store an uploaded run file."""
        self.check_room(visitor, size=len(content))
        return self.store.create(lambda job: work.adopt(job, content), owner=visitor, name=name, kind="")

    def check_room(self, visitor: str, fits: int = 0, size: int = 0) -> None:
        limits, own = self.limits, self.store.owned_by(visitor)
        if fits and sum(job.active for job in own) + fits > limits.visitor_jobs:
            raise InputError(
                f"You can have {limits.visitor_jobs} unfinished fits at a time. "
                "Let some finish, or stop them under My runs."
            )
        if fits and len(self._line) + fits > limits.queue_length:
            raise InputError("The server's queue is full. Please try again in a minute.")
        if sum(job.size for job in own) + size >= limits.visitor_megabytes * 10**6:
            raise InputError(
                f"Your runs fill the {limits.visitor_megabytes} MB that each visitor may store. "
                "Download and delete some under My runs, then try again."
            )

    def pause(self, job: Job) -> None:
        with self._changed:
            if job.about.state == "running":
                job.about.state = "paused"
                self._changed.notify_all()

    def stop(self, job: Job) -> None:
        """Cancel a fit, and keep its result if it has got far enough to have one."""
        if job.active:
            self._ask(job, "stop")

    def proceed(self, job: Job) -> None:
        """Resume a paused, stopped or failed fit, or give a finished one about as much work again."""
        if job.about.state != "running":
            self.check_room(job.about.owner, fits=0 if job.active else 1)
            self._ask(job, "extend" if job.about.state == "finished" else job.about.request)

    def delete(self, job: Job) -> None:
        with self._changed:
            job.deleted = True
            if job in self._line:
                self._line.remove(job)
            self._changed.notify_all()
        self.store.delete(job)

    def leader(self, job: Job) -> Job:
        """The job that does this one's work: itself, or an identical one that is ahead of it."""
        if job.about.recipe and job.about.state == "running":
            twins = (other for other in self._line.copy() if other.about.recipe == job.about.recipe)
            return next((twin for twin in twins if twin.about.state == "running"), job)
        return job

    def position(self, job: Job) -> int:
        """1 if the job is next in line, and so on. 0 if it is being worked on, or is not in the line."""
        with self._changed:
            order, job = self._order(), self.leader(job)
            return max(0, order.index(job) + 1 - self._workers) if job in order else 0

    def _ask(self, job: Job, request: Literal["", "stop", "extend"]) -> None:
        with self._changed:
            job.about.state, job.about.request, job.about.problem = "running", request, ""
            if request:
                job.about.recipe, job.about.reused = "", False
            self._join(job)
        with suppress(InputError):  # a full disk is reported when the fit next saves
            job.save_about()

    def _join(self, job: Job) -> None:
        with self._changed:
            if job not in self._line:
                self._line.append(job)
            self._changed.notify_all()

    def _order(self) -> list[Job]:
        def rank(job: Job) -> tuple[bool, int, int]:
            winding_up = job.about.state != "running" or job.about.request == "stop"
            return not winding_up, _band(self._served[job.about.owner]), _band(job.seconds)

        leaders: dict[str, Job] = {}
        for job in self._line:
            leaders.setdefault(job.about.recipe if job.about.recipe and job.about.state == "running" else job.id, job)
        return sorted(leaders.values(), key=rank)

    def _next(self) -> Job | None:
        return next((job for job in self._order() if job not in self._working), None)

    def _serve(self) -> None:
        while True:
            self.take_turn()

    def take_turn(self) -> None:
        """Wait for a job that needs work, and give it one slice."""
        with self._changed:
            job = self._changed.wait_for(self._next)
            assert job is not None
            self._working.add(job)
            order = self._order()
            cores = thread_count() if len({other.about.owner for other in order}) == 1 else self._workers
            threads = max(1, cores // min(len(order), self._workers))
        began = time.perf_counter()
        with limit_threads(threads):
            settled = work.take_slice(job, self.store, self._changed)
        with self._changed:
            self._working.remove(job)
            self._served[job.about.owner] += time.perf_counter() - began  # type: ignore[assignment]
            if settled and job.about.state != "running" and job in self._line:
                self._line.remove(job)
            for visitor in self._served.keys() - {other.about.owner for other in self._line}:
                del self._served[visitor]
            self._changed.notify_all()


@cache
def shared_queue() -> Queue:
    """The server's one queue."""
    return Queue(Store(home()), Limits.from_environment()).start()
