"""Where a batch's fits run: in this process, on this computer's cores, or on a Dask cluster."""

from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple

import loky

from raingate.errors import InputError
from raingate.numerics.threads import thread_count
from raingate.runs.batch.task import Result, Task, failure, perform

MAX_WORKERS = 1024
CONNECT_SECONDS = 10
ATTEMPTS = 3  # at a fit whose local worker dies. Dask counts its own.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}


class Workers(NamedTuple):
    submit: Callable[[Task], Future[Result]]
    room: Callable[[], int]  # how many fits to hand over at once, which bounds the data held in memory


@contextmanager
def local(count: int | None, tasks: int) -> Iterator[Workers]:
    """Loky, unlike multiprocessing, does not run the user's script again in each worker."""
    most = count or thread_count()
    processes = min(most, tasks)
    threads = most // processes

    def here(task: Task) -> Future[Result]:
        future: Future[Result] = Future()
        future.set_result(perform(task, threads))
        return future

    if processes == 1:
        yield Workers(here, lambda: 1)
        return
    pool = partial(loky.get_reusable_executor, processes, env=_ONE_THREAD)  # a new one, if a worker has died
    try:
        yield Workers(lambda task: pool().submit(perform, task, threads), lambda: processes)
    finally:
        pool().shutdown(kill_workers=True)


@contextmanager
def cluster(address: str) -> Iterator[Workers]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask. Install it with: pip install 'raingate[cluster]'") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. Write it as in tcp://HOST:8786.") from error

    def check_scheduler() -> None:
        if client.status != "running":
            raise InputError("The scheduler went away. Finished runs are kept: run the batch again to carry on.")

    def submit(task: Task) -> Future[Result]:
        check_scheduler()
        return executor.submit(perform, task)

    def room() -> int:
        check_scheduler()
        return 2 * max(1, sum(client.nthreads().values()))

    with client:
        executor = client.get_executor(pure=False)
        yield Workers(submit, room)


def results(workers: Workers, tasks: Sequence[Callable[[], Task]]) -> Iterator[tuple[int, Result]]:
    """Each task's position and result, as they finish. A task is built, and its file read, only when its turn comes."""
    waiting, attempts = deque(range(len(tasks))), Counter[int]()
    running: dict[Future[Result], int] = {}
    while waiting or running:
        room = workers.room()
        while waiting and len(running) < room:
            position = waiting.popleft()
            try:
                task = tasks[position]()
            except InputError as error:
                yield position, failure(error)
            else:
                attempts[position] += 1
                running[workers.submit(task)] = position
        for future in wait(running, timeout=2, return_when=FIRST_COMPLETED).done:  # workers may join meanwhile
            position = running.pop(future)
            try:
                result = future.result()
            except Exception as error:
                if isinstance(error, BrokenExecutor) and attempts[position] < ATTEMPTS:
                    waiting.append(position)
                    continue
                result = failure(f"The worker was lost, or could not start the fit ({type(error).__name__}).")
            yield position, result
