"""The parts that make up a kind of fit."""

from collections.abc import Callable
from typing import Any, NamedTuple

import xarray as xr

from raingate.runs.engine import Engine
from raingate.runs.run import Run
from raingate.runs.settings import Settings


class Kind(NamedTuple):
    settings: type[Settings]
    engine: type[Engine]
    run: type[Run]
    migrate: Callable[[int, dict[str, Any], dict[str, xr.Dataset]], None]  # a stored format, settings and groups
