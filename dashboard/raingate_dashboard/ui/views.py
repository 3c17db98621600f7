"""Parts of a page that follow the analysis.

Nothing here is told of a change. Five times a second, and at once after a click, each part that is on show looks at
what it depends on. So a part cannot miss a change, and one that has left the page costs nothing.
"""

import time
from collections.abc import Callable
from typing import Any, TypeVar

import panel as pn

from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import Deferred, explain
from raingate_dashboard.ui.layout import Text, stack, viewable

T = TypeVar("T")
DRAWING_SECONDS = 0.6
_NEVER = object()


def ticking(part: T, tick: Callable[[], object]) -> T:
    """Call ``tick`` now, and then for as long as the part is on show."""
    vars(part)["tick"] = tick
    tick()
    return part


def refresh(part: Any) -> None:
    """From the outside in, so that a part which has just been replaced does no more work."""
    if tick := vars(part).get("tick"):
        tick()
    for inner in getattr(part, "objects", ()):
        refresh(inner)


def on_change(part: T, key: Callable[[], object], act: Callable[[], object]) -> T:
    """Act now, and whenever ``key`` gives something new."""
    seen = [_NEVER]

    def tick() -> None:
        if (now := key()) != seen[0]:
            seen[0] = now
            act()

    return ticking(part, tick)


def rebuilt(key: Callable[[], object], build: Callable[[], Any], **params: Any) -> pn.Column:
    """What ``build`` gives, built again whenever ``key`` changes."""
    holder = stack(**params)

    def rebuild() -> None:
        try:
            built = build()
        except Exception as error:
            built = text.notice(explain(error), "error")
        holder.param.update(objects=[viewable(built)] if built is not None else [], visible=built is not None)

    return on_change(holder, key, rebuild)


def derived(key: Callable[[], object], work: Callable[[], T], draw: Callable[[T], Any], message: str) -> pn.Column:
    """A `rebuilt` part whose slow part runs on a thread."""
    deferred = Deferred(None, draw, message)
    return on_change(stack(deferred), key, lambda: deferred.run(work))


def later(build: Callable[[], Any], seconds: float = DRAWING_SECONDS, height: int = 0) -> pn.Column:
    """Built once the browser has had a moment to draw the rest. Until then it holds ``height`` pixels free."""
    due = time.monotonic() + seconds

    def is_due() -> bool:
        return time.monotonic() > due

    return rebuilt(is_due, lambda: build() if is_due() else stack(text.progress(), min_height=height))


def live_text(words: Callable[[], str], **params: Any) -> Text:
    pane = Text(**params)
    return ticking(pane, lambda: pane.show(words()))


def only_when(condition: Callable[[], object], *items: Any, gap: int = 12) -> pn.Column:
    holder = stack(*items, gap=gap)
    return on_change(holder, lambda: bool(condition()), lambda: holder.param.update(visible=bool(condition())))
