"""What a worker does with a job. Files are written before the job's state says so, so a kill loses no result."""

import logging
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from raingate.errors import InputError
from raingate_dashboard.jobs import digests
from raingate_dashboard.jobs.job import Job, State
from raingate_dashboard.jobs.store import Store

if TYPE_CHECKING:
    from raingate.workflows import Fit

SLICE_SECONDS = 0.5


def take_slice(job: Job, store: Store, lock: threading.Condition) -> bool:
    """Work on a job for a moment. True if it is now at rest on disk: paused, ended or failed.

    ``lock`` guards the job's state against visitors' requests.
    """
    try:
        if job.about.state == "paused":
            if job.fit:
                job.fit.save_checkpoint()
        elif not (state := _reuse(job, store) or _advance(job)):
            return False
        else:
            with lock:
                job.about.state, job.about.request = state, ""
        job.save_about()
    except Exception as error:
        if not job.deleted:
            _fail(job, error)
    job.fit = job.snapshot = None
    if job.deleted:
        store.delete(job)  # again, in case a file was being written
    return True


def adopt(job: Job, content: bytes) -> None:
    """Make an uploaded run file the job's result."""
    from raingate.workflows import load
    from raingate.writing import write_atomically

    with job.naming_faults():
        write_atomically(job.run_path, content)
        run = load(job.run_path)
    about = job.about
    about.name, about.kind, about.state = about.name.removesuffix(".nc"), run.settings.kind, "finished"
    about.model, about.converged, about.revision = run.title, bool(run.converged), 1
    about.basis = digests.basis(run.record, run.settings)


def _reuse(job: Job, store: Store) -> State | None:
    from raingate.workflows import load
    from raingate.writing import write_atomically

    about = job.about
    for twin in store.all() if about.recipe else ():
        if twin.about.recipe == about.recipe and twin.about.state == "finished":
            try:
                result, progress = twin.run_path.read_bytes(), twin.checkpoint_path.read_bytes()
                load(twin.run_path)
            except (OSError, InputError):  # a twin that is damaged, or just deleted, must not harm this job
                continue
            write_atomically(job.run_path, result)
            write_atomically(job.checkpoint_path, progress)
            about.model, about.converged, about.reused = twin.about.model, twin.about.converged, True
            about.revision += 1
            return "finished"
    return None


def _advance(job: Job) -> State | None:
    fit = job.fit = job.load_fit()
    if job.about.request == "extend":
        while fit.advance():  # a finished fit is restored one step short of knowing it
            pass
        fit.extend()
        fit.save_checkpoint()
        job.about.request = "" if job.about.request == "extend" else job.about.request
        job.save_about()
    deadline = time.perf_counter() + SLICE_SECONDS
    while not fit.done and job.about.state == "running" and not job.deleted:
        if job.about.request == "stop":
            fit.stop()
        fit.advance()
        job.snapshot, job.seconds = fit.snapshot(), fit.seconds
        if time.perf_counter() >= deadline:
            break
    return _keep(job, fit) if fit.done else None


def _keep(job: Job, fit: "Fit") -> State:
    from raingate.writing import write_atomically

    run = fit.wait()
    fit.save_checkpoint()
    if run:
        write_atomically(job.run_path, run.to_bytes())  # the job's own file, even if it is damaged
        job.about.model, job.about.converged = run.title, bool(run.converged)
        job.about.revision += 1
    return fit.state


def _fail(job: Job, error: Exception) -> None:
    job.about.state, job.about.problem = "failed", str(error)
    job.about.request = "" if job.about.request == "stop" else job.about.request
    if not isinstance(error, InputError):
        logging.getLogger("raingate").error("A fit failed", exc_info=error)
        job.about.problem = "The fit met a fault in Raingate itself. The server's log has the details."
    with suppress(InputError):  # the disk may be what failed
        job.save_about()
