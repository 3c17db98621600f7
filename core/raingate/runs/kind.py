"""The parts that make up a kind of fit."""

from collections.abc import Callable
from typing import Any, NamedTuple

import xarray as xr

from raingate.numerics.arrays import Array
from raingate.runs.engine import Engine
from raingate.runs.run import Run
from raingate.runs.settings import Settings


class Kind(NamedTuple):
    """A row of the table of kinds. Each function takes this kind's own settings or run."""

    settings: type[Settings]
    engine: type[Engine]
    run: type[Run]
    migrate: Callable[[int, dict[str, Any], dict[str, xr.Dataset]], None]  # a stored format, settings and groups
    idle_options: Callable[[Any], dict[str, str]]  # those that play no part in a model, each with what it needs
    cross_validate: Callable[[Any], Array]  # the log density of each fitting row, from a fit that left it out
