"""The unit in which a run's results are shown. Results themselves stay in mm/day."""

from dataclasses import replace
from typing import NamedTuple, Self

import pandas as pd

from raingate.data import Record, from_depth, is_discharge, with_unit
from raingate.prediction import Prediction, Scenario, labelled
from raingate.runs import Run


def _flow_unit(record: Record) -> tuple[str, float]:
    stated = next((column.file_unit for column in record.columns.values() if column.role == "flow"), "")
    if not (record.area and is_discharge(stated)):
        return "mm/day", 1.0
    return from_depth(stated if "/" in stated or stated == "cfs" else f"{stated}/day", record.area)


def own_unit(run: Run) -> str:
    """The unit of the file's flow, as it is shown."""
    return _flow_unit(run.record)[0] if run.prediction.is_flow else run.prediction.unit


class Unit(NamedTuple):
    name: str
    factor: float  # on a value in the prediction's own unit
    label: str  # of an axis
    area: float | None  # km²

    @classmethod
    def of(cls, prediction: Prediction, name: str | None = None, area: float | None = None) -> Self:
        """``area`` serves a run that has none of its own."""
        area = prediction.area or area
        name, factor = replace(prediction, area=area).in_unit(None if name == prediction.unit else name)
        return cls(name, factor, with_unit(prediction.name, name), area)

    @classmethod
    def of_record(cls, record: Record) -> Self:
        """A catchment's own, before there is any prediction."""
        name, factor = _flow_unit(record)
        return cls(name, factor, with_unit("Flow", name), record.area)

    def table(self, prediction: Prediction, draws: int = 0, scenario: Scenario | None = None) -> pd.DataFrame:
        """A prediction as it is downloaded."""
        unit = None if self.name == prediction.unit else self.name
        frame = replace(prediction, area=self.area).to_frame(draws, flow_unit=unit)
        return labelled(frame, prediction, scenario)

    def scaled(self, table: pd.DataFrame) -> pd.DataFrame:
        """A table whose numbers are all flows."""
        return table.assign(**self.factor * table.select_dtypes("number"), unit=self.name)
