"""NetCDF time series, for one place or several, as a table."""

import io
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from raingate.data.limits import check_bytes, check_shape
from raingate.data.questions import pick
from raingate.data.sources import Upload
from raingate.data.table import Table
from raingate.errors import InputError

if TYPE_CHECKING:
    import xarray as xr

SIGNATURES = (b"CDF\x01", b"CDF\x02", b"\x89HDF")
_CALENDARS = {"noleap": "365_day", "365_day": "365_day", "360_day": "360_day"}


def _check_self_contained(content: bytes) -> None:
    """HDF5 can point at other files, and an upload must not read the server's."""
    import h5py

    with h5py.File(io.BytesIO(content)) as file:
        for name in file:
            linked = not isinstance(file.get(name, getlink=True), h5py.HardLink)
            if linked or getattr(file[name], "external", None) or getattr(file[name], "is_virtual", False):
                raise InputError("The NetCDF file refers to other files. Save a self-contained copy.")


def _one_place(dataset: "xr.Dataset", time: str, gauge: str | None) -> "tuple[xr.Dataset, str | None]":
    dataset = dataset.drop_vars([name for name in dataset.variables if str(name).endswith(("bnds", "bounds"))])
    series = [one for one in dataset.data_vars.values() if time in one.dims]
    places = {dim: size for one in series for dim, size in one.sizes.items() if dim != time}
    several = [dim for dim, size in places.items() if size > 1]
    if len(several) > 1:
        raise InputError(f"This is a grid ({' × '.join(map(str, several))}). Extract one cell or an areal mean first.")
    chosen = None
    position = dict.fromkeys(places, 0)
    if several:
        check_shape(places[several[0]])
        labels = [one.decode() if isinstance(one, bytes) else str(one) for one in dataset[several[0]].to_numpy()]
        chosen = pick(labels, gauge, f"The file has {len(labels):,} values of {several[0]}.", "gauge")
        position[several[0]] = labels.index(chosen)
    return dataset.isel(position), chosen


def dataset_table(name: str, dataset: "xr.Dataset", gauge: str | None) -> Table:
    import xarray as xr

    clocks = [
        key for key, one in dataset.variables.items() if one.ndim == 1 and " since " in str(one.attrs.get("units"))
    ]
    if not clocks:
        raise InputError("There is no time axis.")
    clock = dataset[clocks[0]]
    dataset, chosen = _one_place(dataset, str(clock.dims[0]), gauge)
    numeric = {str(key): one for key, one in dataset.variables.items() if one.dtype.kind in "fiu" and key not in clocks}
    series = {key: one for key, one in numeric.items() if one.dims == clock.dims}
    check_shape(clock.size, len(series))
    check_bytes(sum(one.nbytes for one in series.values()))
    for one in series.values():  # a chunk is unpacked whole, however little of it is wanted
        check_bytes(int(np.prod(one.encoding.get("chunksizes") or 1)) * one.dtype.itemsize)
    calendar = str(clock.attrs.get("calendar", "standard")).lower()
    coder = xr.coders.CFDatetimeCoder(time_unit="us")
    when = xr.decode_cf(xr.Dataset({"when": clock.variable}), decode_times=coder).when
    when = (when.dt.round("s") if (clock % 0.5).any() else when).dt  # an hour is not an exact fraction of a day
    if when.year.min() < 1000:
        raise InputError("The NetCDF file's years start before 1000. Give its time axis real years.")
    parts = when.year, when.month, when.day, when.hour, when.minute, when.second
    frame = pd.DataFrame({"date": np.column_stack(parts) @ 100.0 ** np.arange(5, -1, -1)})  # as 20010131183000
    frame = frame.join(pd.DataFrame({key: one.to_numpy() for key, one in series.items()}))
    frame.index += 1
    table = Table(name, frame, gauge=chosen, calendar=_CALENDARS.get(calendar))
    stated = {key: str(one.attrs.get("units", one.attrs.get("unit", ""))) for key, one in series.items()}
    table.units = {key: unit for key, unit in stated.items() if unit.strip("-1 ")}
    scalars = {key.lower(): one for key, one in numeric.items() if not one.ndim}
    table.latitude = next((float(scalars[key]) for key in ("lat", "latitude", "geo_y") if key in scalars), None)
    if "area" in scalars and ("km" in scalars["area"].attrs.get("units", "") or "streamflow" in series):
        table.area = float(scalars["area"])
    return table


def read_netcdf(file: Upload, gauge: str | None) -> Table:
    import xarray as xr

    engine = "scipy" if file.content.startswith(b"CDF") else "h5netcdf"
    try:
        if engine == "h5netcdf":
            _check_self_contained(file.content)
        lazily = {"decode_times": False, "decode_timedelta": False, "create_default_indexes": False}
        with xr.open_dataset(io.BytesIO(file.content), engine=engine, **lazily) as dataset:  # type: ignore[arg-type]
            return dataset_table(file.name, dataset, gauge)
    except InputError:
        raise
    except Exception as error:  # the libraries underneath raise a dozen kinds on a damaged file
        raise InputError(f"The NetCDF file is damaged, or not laid out as time series ({str(error)[:80]}).") from None
