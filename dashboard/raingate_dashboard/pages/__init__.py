"""The table of pages. Each is a module here with ``view(workspace)``, which is built on every visit."""

from importlib import import_module
from typing import Any, Literal, NamedTuple


class Page(NamedTuple):
    title: str
    icon: str  # a Material icon's name
    needs: Literal["record", "job", "run"] | None = None  # the page waits for this, and is rebuilt when it changes


PAGES = {
    "start": Page("Start", "home"),
    "data": Page("Data", "table_chart"),
    "model": Page("Model", "tune", "record"),
    "run": Page("Run", "play_circle", "job"),
    "predictions": Page("Predictions", "ssid_chart", "run"),
    "risk": Page("Risk", "flood", "run"),
    "compare": Page("Compare", "balance"),
    "share": Page("Share", "share", "run"),
    "study": Page("Study", "scatter_plot"),
    "lessons": Page("Lessons", "school"),
    "runs": Page("My runs", "folder_open"),
}


def section(kind: str, page: str) -> Any:
    """The module that holds a kind of fit's own part of the Model, Run or Predictions page."""
    return import_module(f"{__name__}.{kind}.{page}")
