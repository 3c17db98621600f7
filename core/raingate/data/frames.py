"""A pandas or xarray object as a table, which is then read exactly as a file's is."""

from typing import TYPE_CHECKING, Any, Protocol, runtime_checkable

import numpy as np
import pandas as pd

from raingate.data.limits import check_shape
from raingate.data.netcdf import dataset_table
from raingate.data.table import Table, distinct
from raingate.errors import InputError

if TYPE_CHECKING:
    import xarray as xr


@runtime_checkable
class InMemory(Protocol):
    """A DataFrame, Series, Dataset or DataArray. It is described by what it has, since pandas comes without types."""

    @property
    def attrs(self) -> Any: ...

    def pipe(self, *args: Any, **kwargs: Any) -> Any: ...


def memory_table(data: Any, gauge: str | None) -> Table:
    if isinstance(data, pd.Series | pd.DataFrame):
        return _frame_table(pd.DataFrame(data), data.attrs)
    return _dataset_table(data.to_dataset(name=data.name or "value") if hasattr(data, "to_dataset") else data, gauge)


def _frame_table(frame: pd.DataFrame, attributes: dict[Any, Any]) -> Table:
    """Units come from the columns' names or from ``attrs["units"]``. An index that only counts rows is dropped."""
    check_shape(*frame.shape)
    if frame.empty:
        raise InputError("There are no rows of data.")
    counts_rows = frame.index.name is None and pd.api.types.is_integer_dtype(frame.index)
    dated = isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex) or frame.index.names == [None]
    frame = frame.set_axis([_name(label) for label in frame.columns], axis=1)
    frame = (frame.rename_axis("date") if dated else frame).reset_index(drop=counts_rows, allow_duplicates=True)
    columns = {name: _cells(frame.iloc[:, at]) for at, name in enumerate(distinct(map(str, frame.columns)))}
    table = Table(str(attributes.get("name", "DataFrame")), pd.DataFrame(columns).dropna(how="all"))
    table.frame.index += 1
    if isinstance(units := attributes.get("units"), dict):
        table.units = {str(name): str(unit) for name, unit in units.items()}
    table.area = attributes.get("area")
    table.latitude = attributes.get("latitude")
    return table


def _name(label: Any) -> str:
    """A header on two levels, such as ("Flow", "m3/s"), reads as "Flow (m3/s)"."""
    first, *rest = map(str, label if isinstance(label, tuple) else [label])
    return first.strip() + "".join(f" ({part})" for part in rest if part)


def _cells(column: pd.Series) -> pd.Series:
    """Floats, or else text as a file would hold it."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if pd.api.types.is_numeric_dtype(column := column.infer_objects()):
        return pd.Series(column.to_numpy(np.float64, na_value=np.nan))
    return column.astype(str).astype(object).where(column.notna())


def _dataset_table(dataset: "xr.Dataset", gauge: str | None) -> Table:
    import xarray as xr

    coder = xr.coders.CFDatetimeCoder()
    clocks = {name: coder.encode(dataset[name].variable.to_base_variable()) for name in dataset.coords}
    return dataset_table(str(dataset.attrs.get("name", "Dataset")), dataset.assign_coords(clocks), gauge)
