"""Results as pandas and xarray objects that carry their units."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import pandas as pd

if TYPE_CHECKING:
    import xarray as xr


def with_units(frame: pd.DataFrame, units: Mapping[str, str]) -> pd.DataFrame:
    """A copy of a table whose ``attrs["units"]`` gives the unit of each column that has one."""
    labelled = frame.copy(deep=False)
    labelled.attrs["units"] = {name: unit for name, unit in units.items() if unit and name in frame}
    return labelled


def as_dataset(frame: pd.DataFrame, **attributes: Any) -> "xr.Dataset":
    """A table from `with_units`, as a variable for each column along its index, each with its ``units`` attribute."""
    dataset = frame.to_xarray()
    for name, unit in frame.attrs["units"].items():
        dataset[name].attrs["units"] = unit
    return dataset.assign_attrs(attributes)
