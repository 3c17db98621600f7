"""The run file: one NetCDF file that ArviZ opens. Checkpoints share its layout."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import h5netcdf
import h5py
import xarray as xr

from raingate import __version__
from raingate.data.record import Record
from raingate.errors import InputError
from raingate.runs.settings import Settings

FORMAT_VERSION = 3
MAX_BYTES = 2**31  # unpacked


def is_run_file(path: Path) -> bool:
    """Whether a file is Raingate's own, as opposed to data."""
    try:
        with h5py.File(path) as file:
            return "raingate_format" in file.attrs
    except OSError:
        return False


def encode(content: str, record: Record, settings: Settings, seconds: float, groups: dict[str, Any]) -> bytes:
    """A file's bytes. ``content`` is "run" or "checkpoint"."""
    attributes = {
        "raingate_format": FORMAT_VERSION,
        "content": content,
        "kind": settings.kind,
        "settings": json.dumps(settings.to_dict()),
        "seed": str(settings.seed),
        "seconds": seconds,
        "versions": json.dumps({"raingate": __version__} | {name: version(name) for name in ("numpy", "numba")}),
    }
    buffer = io.BytesIO()
    with h5netcdf.File(buffer, "w") as file:  # `to_netcdf` would ask Dask for a lock, which fails on a cluster
        for name, group in {"": xr.Dataset(attrs=attributes), "record": record.to_dataset(), **groups}.items():
            # HDF5 then checks each array as it is read, so damage cannot pass for data.
            checked = {key: {"fletcher32": True} for key, array in group.data_vars.items() if _is_numbers(array)}
            store = xr.backends.H5NetCDFStore(file.create_group(name) if name else file, mode="w")
            group.dump_to_store(store, encoding=checked)
    return buffer.getvalue()


def _is_numbers(array: xr.DataArray) -> bool:
    return array.dtype.kind in "fiu" and array.ndim > 0 and array.size > 0


class Stored(NamedTuple):
    """What `encode` was given, in the format that it was written in."""

    format: int
    kind: str
    record: Record
    settings: dict[str, Any]
    seconds: float
    groups: dict[str, xr.Dataset]


@contextmanager
def opened(path: Path, content: str) -> Iterator[Stored]:
    """Any fault in the file, found here or in the block, becomes one message."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    try:
        with xr.open_datatree(path, engine="h5netcdf", phony_dims="sort") as tree:
            about = tree.attrs
            if about.get("raingate_format", 0) > FORMAT_VERSION:
                raise InputError(f"{path.name} was saved by a newer Raingate. Upgrade to open it.")
            if about.get("content") != content or tree.nbytes > MAX_BYTES:
                raise InputError(f"{path.name} is not a Raingate {content} file.")
            groups = {name: node.to_dataset().load() for name, node in tree.children.items()}
        record = Record.from_dataset(groups.pop("record"))
        settings = json.loads(about["settings"])
        yield Stored(about["raingate_format"], about["kind"], record, settings, float(about["seconds"]), groups)
    except InputError:
        raise
    except Exception as error:  # HDF5 reports damage through many exception types
        raise InputError(f"{path.name} is damaged, or is not a Raingate {content} file.") from error
