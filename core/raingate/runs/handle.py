"""The one handle through which Python, the command line and the dashboard drive a fit."""

import threading
import time
from pathlib import Path
from typing import Literal, Self

import numpy as np
import xarray as xr

from raingate.numerics.threads import serial_blas
from raingate.outputs import CHECKPOINT, check_output
from raingate.runs import file
from raingate.runs.engine import Engine, Snapshot
from raingate.runs.run import Run
from raingate.writing import write_atomically

CHECKPOINT_SECONDS = 5.0

State = Literal["running", "paused", "finished", "stopped", "failed"]


class Handle:
    """Drives an engine. `start` runs it on a thread of its own; a job queue calls `advance` instead.

    With ``checkpoint``, its state is saved there every few seconds. ``extensions`` is how many times to run the fit
    for longer. The count is kept in the run's settings, so that the run can be repeated.
    """

    def __init__(self, engine: Engine, extensions: int = 0, checkpoint: str | Path | None = None) -> None:
        if checkpoint:
            check_output(checkpoint, CHECKPOINT)
        self._engine = engine
        self.record = self._engine.record
        self.settings = self._engine.settings.replace(extensions=extensions)
        self._extensions_due = extensions
        self.state: State = "running"
        self.run: Run | None = None  # set on finishing, and on stopping late enough to keep something
        self.error: Exception | None = None
        self.seconds = 0.0  # spent working: pauses and queues do not count
        self._checkpoint = Path(checkpoint) if checkpoint else None
        self._saved_at = 0.0
        self._snapshot = self._engine.snapshot()
        self._stopping = False
        self._changed = threading.Condition()
        self._thread: threading.Thread | None = None

    def _carry_on(self, stored: file.Stored, extensions: int | None, checkpoint: Path) -> None:
        """Take up the state that `save_checkpoint` stored."""
        groups = stored.groups
        self._extensions_due = int(groups["handle"]["extensions_due"]) if "handle" in groups else 0
        if state := {str(name): array.to_numpy() for name, array in groups["state"].items()}:
            self._engine.restore(state)
        self.settings = self.settings.replace(extensions=extensions)
        self._checkpoint = checkpoint
        self.seconds = self._saved_at = stored.seconds
        self._snapshot = self._engine.snapshot()

    @property
    def done(self) -> bool:
        return self.state not in ("running", "paused")

    def snapshot(self) -> Snapshot:
        return self._snapshot

    def advance(self) -> bool:
        """Take one step on the calling thread, unless paused or done. True while the fit is running."""
        if self.state != "running":
            return False
        began = time.perf_counter()
        try:
            stopping = self._stopping
            with serial_blas:
                more = not stopping and self._step()
                run = None if more else self._engine.result()
            self._snapshot = self._engine.snapshot()
            self.seconds += time.perf_counter() - began
            if run:
                run.seconds = self.seconds
                run.settings = run.settings.replace(extensions=None if stopping else self.settings.extensions)
            if not more:
                self.run = run
                self._enter("stopped" if stopping else "finished")
            elif self.seconds - self._saved_at > CHECKPOINT_SECONDS:
                self.save_checkpoint()
        except Exception as error:  # raised again by `wait`, on the thread that asked
            self.error = error
            self._enter("failed")
        return self.state == "running"

    def _step(self) -> bool:
        if self._engine.step():
            return True
        if not self._extensions_due:
            return False
        self._extensions_due -= 1
        self._engine.extend()
        return True

    def save_checkpoint(self) -> None:
        """Call only between steps."""
        if self._checkpoint:
            state = self._engine.checkpoint()
            arrays = {name: ([f"{name}_{axis}" for axis in range(a.ndim)], a) for name, a in state.items()}
            handle = xr.Dataset({"extensions_due": np.int64(self._extensions_due)})
            groups = {"state": xr.Dataset(arrays), "handle": handle}
            content = file.encode("checkpoint", self.record, self.settings, self.seconds, groups)
            write_atomically(self._checkpoint, content)
            self._saved_at = self.seconds

    def start(self) -> Self:
        self._thread = threading.Thread(target=self._work, name="raingate-fit", daemon=True)
        self._thread.start()
        return self

    def pause(self) -> None:
        self._enter("paused", only_from="running")

    def resume(self) -> None:
        self._enter("running", only_from="paused")

    def stop(self) -> None:
        """End after the current step, and keep what there is."""
        self._stopping = True
        self.resume()

    def extend(self) -> None:
        """Continue a stopped fit, or give a finished one about as much work again."""
        if self.state not in ("finished", "stopped"):
            return
        if self._thread:
            self._thread.join()
        if self.state == "finished":
            if self.settings.extensions is not None:
                self.settings = self.settings.replace(extensions=self.settings.extensions + 1)
            self._engine.extend()
        self._stopping = False
        self._enter("running")
        if self._thread:
            self.start()

    def wait(self, timeout: float | None = None) -> Run | None:
        """The run, or None if the time ran out first or the fit was stopped too early to keep anything."""
        with self._changed:
            if not self._changed.wait_for(lambda: self.done, timeout):
                return None
        if self.error:
            raise self.error
        return self.run

    def _enter(self, state: State, only_from: State | None = None) -> None:
        with self._changed:
            if only_from in (None, self.state):
                self.state = state
                self._changed.notify_all()

    def _work(self) -> None:
        while not self.done:
            if not self.advance():
                with self._changed:
                    self._changed.wait_for(lambda: self.state != "paused")
