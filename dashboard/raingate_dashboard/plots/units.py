"""The unit in which values are shown. A catchment's flow is held in mm/day, and may be shown as a discharge."""

from typing import NamedTuple

from raingate.data import Record, from_depth, is_discharge, with_unit
from raingate.prediction import Prediction
from raingate.runs import Run

DEPTH = "mm/day"


class DisplayUnit(NamedTuple):
    """Multiply stored values by ``factor`` to have them in ``unit``."""

    name: str  # of the quantity
    unit: str
    factor: float = 1.0

    @property
    def label(self) -> str:
        """For an axis or a column, as in "Flow (m³/s)"."""
        return with_unit(self.name, self.unit)


def file_unit(record: Record, area: float | None = None) -> str:
    """The unit in which the file gave its flow, if that is a discharge that can be worked out, and otherwise mm/day."""
    stated = next((column.file_unit for column in record.columns.values() if column.role == "flow"), "")
    area = area or record.area
    if not (area and is_discharge(stated)):
        return DEPTH
    unit = from_depth(stated, area)[0]
    return "ML/day" if unit == "ML" else unit


def flow_unit(record: Record, unit: str | None = None, area: float | None = None) -> DisplayUnit:
    """How to show a record's flow: in ``unit``, or else in the file's own. ``area`` (km²) overrides the record's.

    Raises:
        InputError: If the unit is not one of flow, or is a discharge and no area is known.
    """
    return DisplayUnit("Flow", *from_depth(unit or file_unit(record, area), area or record.area))


def display_unit(
    source: Run | Prediction, unit: str | None = None, area: float | None = None, prediction: Prediction | None = None
) -> DisplayUnit:
    """How to show what a run predicts. A station's values keep their own unit, whatever ``unit`` is.

    A bare prediction knows no file, so its default is mm/day. Give a run with a scenario's ``prediction`` to use the
    run's file unit and the scenario's area.
    """
    if prediction is None:
        prediction = source.prediction if isinstance(source, Run) else source
    if not prediction.is_flow:
        return DisplayUnit(prediction.name, prediction.unit)
    area = area or prediction.area
    if isinstance(source, Run):
        return flow_unit(source.record, unit, area)
    return DisplayUnit(prediction.name, *from_depth(unit or DEPTH, area))
