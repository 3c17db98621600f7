"""Figures and HTML for results. They come from the dashboard's package, which is imported on first use."""

import sys
from importlib import import_module
from typing import Any


def notebook() -> Any:
    return import_module("raingate_dashboard.notebook")


def in_notebook() -> bool:
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    return hasattr(shell, "kernel")


class Displayed:
    """A result that a notebook shows as HTML."""

    def _repr_html_(self) -> str:
        return str(notebook().html_of(self))


class Plotted(Displayed):
    @property
    def plot(self) -> Any:
        """This result's figures, as HoloViews objects: ``run.plot.bands()``, ``losses.plot.exceedance()`` and more."""
        return notebook().plots_of(self)
