"""Place new forcing in time, relative to the record that a model was fitted to."""

from dataclasses import replace

import numpy as np
import pandas as pd

from raingate.catchment.model import CatchmentModel
from raingate.data.forcing import catchment_forcing
from raingate.data.record import Column, Record
from raingate.errors import InputError
from raingate.numerics.arrays import Array
from raingate.runs.periods import FITTING, HELD_OUT, WARM_UP


def _with_usual_pet(model: CatchmentModel, record: Record) -> Record:
    """Rain alone is enough: PET is then the fitting period's mean for the time of year."""
    roles = {column.role for column in record.columns.values()}
    record = replace(record, latitude=model.record.latitude) if record.latitude is None else record
    computable = record.latitude is not None and bool(roles & {"temp", "tmax"})
    if "pet" in roles or computable or not isinstance(record.frame.index, pd.DatetimeIndex):
        return record
    known = slice(model.periods.test_start)
    usual = pd.Series(model.forcing.pet[known]).groupby(model.forcing.index[known].day_of_year).mean()
    days = record.frame.index.day_of_year
    frame = record.frame.assign(usual_pet=np.interp(days, usual.index, usual, period=366))
    return replace(record, frame=frame, columns=record.columns | {"usual_pet": Column("pet", "mm/day")})


def _standard(model: CatchmentModel, record: Record) -> pd.DataFrame:
    forcing = catchment_forcing(record, need_flow=False)
    series = {"precip": forcing.precip, "pet": forcing.pet, "flow": forcing.flow}
    if model.settings.snow and forcing.temp is not None:
        series["temp"] = forcing.temp
    own = {term: record.frame[term].to_numpy() for term in model.terms if term in record.frame}
    return pd.DataFrame({f"({role})": values for role, values in series.items()} | own, forcing.index)


def continued(model: CatchmentModel, record: Record | None) -> tuple[Record | None, Array, slice]:
    """The record to simulate, the period of each of its days, and which of them were asked for.

    A record that starts within the fitted one, or the day after it, inherits its stores from the days before.
    Any other fills them by running through its own first year, which is labelled as warm-up.
    """
    if record is None:
        return None, model.periods.labels, slice(None)
    frame, fitted = _standard(model, _with_usual_pet(model, record)), model.forcing.index
    before, warm_up = 0, model.settings.warm_up
    if fitted[0] < frame.index[0] <= fitted[-1] + pd.Timedelta(days=1):
        earlier = _standard(model, model.record).loc[: frame.index[0] - pd.Timedelta(days=1)]
        frame, before = pd.concat([earlier, frame]), len(earlier)
    if len(frame) <= warm_up:
        raise InputError(
            f"The new record has {len(frame) - before} days, and the stores need {warm_up} to fill. "
            f"Give a longer one, or one that starts by {fitted[-1] + pd.Timedelta(days=1):%Y-%m-%d}."
        )
    period = np.full(len(frame), HELD_OUT, dtype=object)
    period[frame.index.isin(fitted[model.fitting])] = FITTING
    period[:warm_up] = WARM_UP
    columns = {name: Column() for name in frame}
    columns |= {
        f"({role})": Column(role, "°C" if role == "temp" else "mm/day") for role in ("precip", "pet", "flow", "temp")
    }
    whole = replace(record, frame=frame, columns={name: columns[name] for name in frame})
    return whole, period, slice(before, None)
