"""The daily series that a runoff model needs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from raingate.data.pet import oudin
from raingate.data.record import Record
from raingate.errors import InputError
from raingate.numerics.arrays import Array


@dataclass(frozen=True, eq=False)
class Forcing:
    """Unbroken days, row for row with the record. Only flow has gaps."""

    index: pd.DatetimeIndex
    precip: Array
    pet: Array
    flow: Array
    temp: Array | None


def catchment_forcing(record: Record, need_flow: bool = True) -> Forcing:
    precip, pet, flow, temp = map(record.values, ("precip", "pet", "flow", "temp"))
    if temp is None and (high := record.values("tmax")) is not None and (low := record.values("tmin")) is not None:
        temp = (high + low) / 2
    if pet is None and temp is not None and record.latitude is not None:
        pet = oudin(record.frame.index, temp, record.latitude)
    if precip is None or pet is None or (need_flow and flow is None):
        raise InputError("A catchment needs rain, PET and flow.")
    return Forcing(record.frame.index, precip, pet, np.full(len(precip), np.nan) if flow is None else flow, temp)
