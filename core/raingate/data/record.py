"""A table of measurements in standard units, with the role of each column."""

import json
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

from raingate.data.durations import DAY, counted_rows
from raingate.data.periods import row_label
from raingate.data.roles import understand
from raingate.data.steps import step_seconds
from raingate.data.units import parse_unit
from raingate.numerics.arrays import Array
from raingate.tables import as_dataset, with_units

if TYPE_CHECKING:
    import xarray as xr

_COLUMNS_SHOWN = 8


@dataclass(frozen=True)
class Column:
    """``role`` is precip, pet, flow, temp, tmax, tmin or other. ``unit`` is that of the stored values."""

    role: str = "other"
    unit: str = ""
    file_unit: str = ""  # before conversion


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    """A table of measurements, with the role and unit of each column.

    It has float columns under the file's own names, with NaN for missing. Water is in mm/day, temperature in °C.

    A column whose unit is still an open question keeps the file's values, and `forcing` refuses it.
    The index rises strictly. It holds dates or, for an undated table, row numbers.
    """

    frame: pd.DataFrame
    columns: dict[str, Column]
    name: str = ""
    area: float | None = None  # km²
    latitude: float | None = None
    calendar: str = "standard"  # or 365_day or 360_day, whose rows follow on although their dates skip
    credit: str = ""
    notes: tuple[str, ...] = ()  # what was converted, filled or left out, in plain words
    truth: dict[str, float] = field(default_factory=dict)  # the parameters that generated a synthetic record
    chosen_step: str | None = None  # the reading option ``step``, such as "1h", if the rows were put on one

    @property
    def step(self) -> float | None:
        """The usual length of a row in days, or None if the rows are undated."""
        seconds = step_seconds(self.frame.index)
        return seconds and seconds / DAY

    @property
    def reading(self) -> dict[str, Any]:
        """The options with which more data for the same place are read like this record."""
        known = {"area": self.area, "latitude": self.latitude, "step": self.chosen_step}
        return {name: value for name, value in known.items() if value is not None}

    def values(self, role: str) -> Array | None:
        """The column with this role, if there is one."""
        name = next((name for name, column in self.columns.items() if column.role == role), None)
        return None if name is None else self.frame[name].to_numpy(np.float64)

    def to_frame(self) -> pd.DataFrame:
        """A copy of the table, whose ``attrs`` give its units, name, area and latitude."""
        names = {name: self._true_name(name) for name in self.columns}
        units = {names[name]: column.unit for name, column in self.columns.items()}
        table = with_units(self.frame.rename(columns=names).rename_axis("date"), units)
        known = {"name": self.name, "area": self.area, "latitude": self.latitude}
        table.attrs |= {name: value for name, value in known.items() if value not in (None, "")}
        return table

    def _true_name(self, name: str) -> str:
        """A name such as flow_m3s must not outlive its unit."""
        column = self.columns[name]
        stated = parse_unit(understand(name)[1])
        if not stated or stated.label == column.unit or (stated.label == "mm" and self.step == 1):
            return name
        renamed = f"{column.role}_{'c' if column.unit == '°C' else column.unit.replace('/', '_per_')}"
        return renamed if renamed not in self.columns else f"{renamed} #{list(self.columns).index(name) + 1}"

    def to_xarray(self) -> "xr.Dataset":
        """A variable for each column along ``date``, with its ``units``. Any area and latitude are coordinates."""
        dataset = as_dataset(self.to_frame(), name=self.name)
        if self.area:
            dataset = dataset.assign_coords(area=((), self.area, {"units": "km2"}))
        return dataset if self.latitude is None else dataset.assign_coords(latitude=self.latitude)

    def __repr__(self) -> str:
        index = self.frame.index
        rows = counted_rows(len(index), step_seconds(index))
        lines = [f"Record of {self.name or 'data'}: {rows}, {row_label(index, 0)} to {row_label(index, -1)}"]
        for name, column in list(self.columns.items())[:_COLUMNS_SHOWN]:
            about = [column.role, column.unit, f"{self.frame[name].isna().sum():,} missing"]
            lines.append(f"  {name}: {', '.join(filter(None, about))}")
        if (more := len(self.columns) - _COLUMNS_SHOWN) > 0:
            lines.append(f"  and {more:,} more")
        return "\n".join(lines)

    def to_dataset(self) -> "xr.Dataset":
        """The record as a group of a run file. Names go in JSON, since NetCDF forbids some characters."""
        import xarray as xr

        about = {name: value for name, value in vars(self).items() if name != "frame"}
        if self.chosen_step is None:
            del about["chosen_step"]
        about["columns"] = {name: asdict(self.columns[name]) for name in self.frame}
        values = (("time", "column"), self.frame.to_numpy(np.float64))
        return xr.Dataset({"values": values}, {"time": self.frame.index.to_numpy()}, {"about": json.dumps(about)})

    @classmethod
    def from_dataset(cls, dataset: "xr.Dataset") -> Self:
        about = json.loads(dataset.attrs["about"])
        columns = {name: Column(**column) for name, column in about.pop("columns").items()}
        frame = pd.DataFrame(dataset["values"].to_numpy(), dataset.indexes["time"].rename("date"), list(columns))
        return cls(frame, columns, **about | {"notes": tuple(about["notes"])})
