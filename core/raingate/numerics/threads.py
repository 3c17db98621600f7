"""One shared pool for serial kernels. Work is split by the caller, so results never depend on the thread count."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any, TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")
R = TypeVar("R")

_local = threading.local()


def _cores() -> int:
    return max(1, int(os.environ.get("RAINGATE_THREADS") or os.cpu_count() or 1))


def thread_count() -> int:
    """How many threads the calling thread may spread its work over."""
    return getattr(_local, "limit", None) or _cores()


@contextmanager
def limit_threads(count: int) -> Iterator[None]:
    """Cap the threads used by work started from this thread."""
    before = getattr(_local, "limit", None)
    _local.limit = count
    try:
        yield
    finally:
        _local.limit = before


class _SerialBlas:
    """While any thread is inside, BLAS uses one thread. Its own pool would spin, and fight this one for the cores."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0

    @cached_property
    def _controller(self) -> ThreadpoolController:
        return ThreadpoolController()

    def __enter__(self) -> None:
        with self._lock:
            if not self._inside:
                self._limit = self._controller.limit(limits=1, user_api="blas")
            self._inside += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._inside -= 1
            if not self._inside:
                self._limit.restore_original_limits()


serial_blas = _SerialBlas()


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(_cores(), thread_name_prefix="raingate")


def parallel_map(function: Callable[[T], R], items: Iterable[T]) -> list[R]:
    """Like ``map``, in order. The caller works too, so a busy pool or a nested call cannot block it."""
    jobs = list(enumerate(items))
    workers = min(thread_count(), len(jobs))
    if workers <= 1:
        return [function(item) for _, item in jobs]
    results: dict[int, R] = {}
    queue = iter(jobs)
    share = max(1, thread_count() // workers)

    def work() -> None:
        with limit_threads(share):
            for position, item in queue:
                results[position] = function(item)

    helpers = [_pool().submit(work) for _ in range(workers - 1)]
    try:
        work()
    finally:
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [results[position] for position, _ in jobs]


def in_parallel(tasks: Iterable[Callable[[], Any]]) -> list[Any]:
    """What each task returns."""
    return parallel_map(lambda task: task(), tasks)
