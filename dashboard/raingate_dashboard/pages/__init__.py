"""The table of pages. Each is a module here with ``view(workspace)``, imported and built when first shown.

If what ``view`` returns has a ``tick()`` method, that is called five times a second while the page is showing.
"""

from importlib import import_module
from typing import Any, Literal, NamedTuple


class Page(NamedTuple):
    title: str
    icon: str  # a Material icon's name
    needs: Literal["record", "job", "run"] | None = None  # the page waits for this, and is rebuilt when it changes
    keep: bool = True  # False builds it afresh on every visit


PAGES = {
    "start": Page("Start", "home"),
    "data": Page("Data", "table_chart"),
    "model": Page("Model", "tune", "record", keep=False),
    "run": Page("Run", "play_circle", "job"),
    "predictions": Page("Predictions", "ssid_chart", "run"),
    "risk": Page("Risk", "flood", "run"),
    "compare": Page("Compare", "balance", keep=False),
    "share": Page("Share", "share", "run", keep=False),
    "study": Page("Study", "scatter_plot"),
    "lessons": Page("Lessons", "school"),
    "runs": Page("My runs", "folder_open", keep=False),
}


def section(kind: str, page: str) -> Any:
    """The module that holds a kind of fit's own part of the Model, Run or Predictions page."""
    return import_module(f"{__name__}.{kind}.{page}")
