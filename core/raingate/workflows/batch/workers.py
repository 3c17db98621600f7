"""Where a batch's fits run: in this process, on this computer's cores, or on a Dask cluster."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Future, wait
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple, TypeVar

import loky

from raingate.errors import InputError
from raingate.numerics.threads import thread_count
from raingate.workflows.batch.task import Result, Task, failure, perform

T = TypeVar("T")

MAX_WORKERS = 1024
CONNECT_SECONDS = 10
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
        raise InputError("A scheduler needs Dask. Install it with: pip install distributed") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {address}. Write it as in tcp://HOST:8786.") from error

    def ask(question: Callable[[], T]) -> T:
        try:
            return question()
        except Exception as error:  # a lost connection is reported through several exception types
            raise InputError("The scheduler went away. Finished runs are kept: run the batch again.") from error

    with client:
        executor = client.get_executor(pure=False)
        yield Workers(
            lambda task: ask(partial(executor.submit, perform, task)),
            lambda: 2 * max(1, ask(lambda: sum(client.nthreads().values()))),
        )


def results(workers: Workers, tasks: Sequence[Callable[[], Task]]) -> Iterator[tuple[int, Result]]:
    """Each task's position and result, as they finish. A task is built, and its file read, only when its turn comes."""
    waiting = deque(range(len(tasks)))
    suspects = set[int]()
    running: dict[Future[Result], int] = {}
    while waiting or running:
        room = workers.room()
        while waiting and len(running) < (1 if waiting[0] in suspects else room):
            position = waiting.popleft()
            try:
                task = tasks[position]()
            except InputError as error:
                yield position, failure(error)
            else:
                running[workers.submit(task)] = position
        for future in wait(running, timeout=2, return_when=FIRST_COMPLETED).done:  # workers may join meanwhile
            position = running.pop(future)
            try:
                result = future.result()
            except Exception as error:
                # A local worker's death ends every fit under way, so each is tried again, alone. Dask has its own way.
                if isinstance(error, BrokenExecutor) and position not in suspects:
                    suspects.add(position)
                    waiting.append(position)
                    continue
                result = failure(f"The worker was lost, or could not start the fit ({type(error).__name__}).")
            yield position, result
