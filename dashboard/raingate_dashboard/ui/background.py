"""Slow work runs on a thread, so that no visitor waits for another. Only the event loop touches the page."""

import logging
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress
from typing import Any, Generic, TypeVar

import panel as pn
from panel.io.state import set_curdoc

from raingate.errors import InputError
from raingate_dashboard.labels import with_labels
from raingate_dashboard.ui.layout import Text, stack, viewable
from raingate_dashboard.ui.text import note, notice, progress

T = TypeVar("T")

POOL = ThreadPoolExecutor(4, thread_name_prefix="raingate-page")
_log = logging.getLogger("raingate")


def explain(error: BaseException) -> str:
    """What to tell the visitor. Anything but bad input is our fault, so its details go to the log."""
    if isinstance(error, InputError):
        return with_labels(error)
    _log.error("Unexpected error", exc_info=error)
    return "Something went wrong in Raingate itself. Your runs are safe, and the server's log has the details."


def in_background(
    work: Callable[[], T], done: Callable[[T], object], failed: Callable[[str], object], pool: Executor = POOL
) -> None:
    """Call ``work`` on a thread, then on the event loop either ``done(result)`` or ``failed(message)``."""
    document = pn.state.curdoc

    def finish(future: Future[T]) -> None:
        with set_curdoc(document), pn.io.unlocked():  # one message, with its changes in order
            try:
                done(future.result())
            except Exception as error:
                failed(explain(error))

    def hand_back(future: Future[T]) -> None:
        with suppress(AttributeError, RuntimeError):  # the tab was closed meanwhile, and its document destroyed
            document.add_next_tick_callback(lambda: finish(future))

    if document and document.session_context:
        pool.submit(work).add_done_callback(hand_back)
    else:  # no server, as in a script
        finish(pool.submit(work))


class Deferred(pn.viewable.Viewer, Generic[T]):
    """Shows a wait, then ``draw(work())`` or a message.

    `run` starts new work. One piece runs at a time, and only the newest is drawn.
    """

    def __init__(
        self, work: Callable[[], T] | None, draw: Callable[[T], Any], message: str = "Working…", pool: Executor = POOL
    ) -> None:
        super().__init__()
        self._draw, self._message, self._pool = draw, message, pool
        self._status = Text()
        self._content = stack()
        self._view = stack(self._status, self._content, gap=0, styles={"position": "relative"})
        self._next: Callable[[], T] | None = None
        self._busy = False
        if work:
            self.run(work)

    def run(self, work: Callable[[], T]) -> None:
        self._next = work
        if not self._busy:
            # Over what is out of date, so that nothing moves under a finger.
            self._status.styles = {"position": "absolute", "z-index": "2"} if self._content.objects else {}
            self._status.show(note(self._message), progress())
            self._content.styles = self._content.styles | {"opacity": "0.3"}
            self._start()

    def _start(self) -> bool:
        work, self._next = self._next, None
        self._busy = work is not None
        if work:
            in_background(work, self._done, self._failed, self._pool)
        return work is not None

    def _done(self, result: T) -> None:
        if not self._start():
            self._show(self._draw(result))

    def _failed(self, message: str) -> None:
        if not self._start():
            self._show(notice(message, "error"))

    def _show(self, drawn: Any) -> None:
        self._status.show()
        objects = [] if drawn is None else [viewable(drawn)]
        self._content.param.update(objects=objects, styles=self._content.styles | {"opacity": "1"})

    def __panel__(self) -> pn.Column:
        return self._view
