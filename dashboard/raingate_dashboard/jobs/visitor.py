"""The queue as one visitor may use it. Hiding a button is no guard: a browser can still send its click."""

from typing import Any

from raingate.errors import InputError
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.jobs.queue import Queue


class VisitorQueue:
    """A `Queue` on which only a run's owner can change the run, or see its read-only link."""

    def __init__(self, queue: Queue, visitor: str) -> None:
        self._queue = queue
        self._visitor = visitor

    def __getattr__(self, name: str) -> Any:
        return getattr(self._queue, name)

    def owns(self, job: Job) -> bool:
        return job.about.owner == self._visitor

    def pause(self, job: Job) -> None:
        self._queue.pause(self._own(job))

    def proceed(self, job: Job) -> None:
        self._queue.proceed(self._own(job))

    def stop(self, job: Job) -> None:
        self._queue.stop(self._own(job))

    def delete(self, job: Job) -> None:
        self._queue.delete(self._own(job))

    def rename(self, job: Job, name: str) -> None:
        self._queue.store.rename(self._own(job), name)

    def link_token(self, job: Job) -> str:
        return self._own(job).about.token

    def withdraw_links(self, job: Job) -> None:
        self._queue.store.withdraw_links(self._own(job))

    def _own(self, job: Job) -> Job:
        if not self.owns(job):
            raise InputError("Only the browser that made this run can change it or share it.")
        return job
