"""Where the series of an assessment come from."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from raingate.data.record import Record
from raingate.errors import InputError
from raingate.numerics.arrays import Array
from raingate.prediction.generator import Consumer, SeriesGenerator
from raingate.prediction.prediction import Prediction
from raingate.risk.settings import LossSettings
from raingate.runs.periods import WARM_UP

if TYPE_CHECKING:
    from raingate.runs.run import Run


@dataclass(eq=False, kw_only=True)
class Source:
    """A prediction as a generator. Keep one to try many thresholds and damage curves: its tables are built once."""

    prediction: Prediction  # of the rows simulated
    fitted: Prediction  # on the run's own record
    scale: float = 1.0  # on every simulated value
    hypothetical: bool = False  # the observations belong to other weather, and only say which windows count
    notes: tuple[str, ...] = ()
    effort: int = 1  # the relative cost of a series

    @cached_property
    def generator(self) -> SeriesGenerator:
        return SeriesGenerator(self.prediction)

    @property
    def tabulated(self) -> SeriesGenerator:
        """The generator whose tables the series need."""
        return self.generator

    def sketch(self, members: int) -> "Source":
        """A rough stand-in, for a first answer."""
        rough = replace(self)
        rough.generator = self.generator.sketch(members)
        return rough

    def run(self, series: range, seed: int, consume: Consumer, persistent: bool) -> None:
        self.generator.run(series, seed, consume, persistent)

    def draws_of(self, series: Array, seed: int) -> Array:
        """The number of the parameter draw behind each series."""
        return self.generator.members_of(series, seed)


def source_key(settings: LossSettings) -> tuple[Any, ...]:
    """The settings that `open_source` depends on."""
    return settings.start, settings.rain_scale, settings.pet_scale


def is_rain(prediction: Prediction) -> bool:
    return prediction.distribution.mass_at_zero and prediction.unit in ("mm", "mm/day", "")


def open_source(
    model: "Run | Prediction",
    settings: LossSettings,
    record: Record | None = None,
    rain: "Run | None" = None,
    **scenario: Any,
) -> Source:
    """``scenario`` goes to the station's `Run.predict`. With ``rain``, the record holds that station's predictors."""
    if rain is not None:
        from raingate.risk.chain import chain

        return chain(model, rain, rain.predict(record, **scenario) if record or scenario else rain.prediction, settings)
    fitted = prediction = model if isinstance(model, Prediction) else model.prediction
    if record is not None or scenario:
        if isinstance(model, Prediction):
            raise InputError("New forcing needs a run, and not a prediction.")
        prediction = model.predict(record, **scenario)
    scale, hypothetical = settings.rain_scale, (settings.rain_scale, settings.pet_scale) != (1, 1)
    if hypothetical and not isinstance(model, Prediction) and model.settings.kind == "catchment":
        changed = model.predict(record, rain_scale=settings.rain_scale, pet_scale=settings.pet_scale)
        prediction, scale = replace(changed, observed=prediction.observed), 1.0
    elif settings.pet_scale != 1:
        raise InputError("Only a catchment has PET to scale.")
    elif hypothetical and not is_rain(prediction):
        raise InputError(f"This run predicts {prediction.name}, so there is no rain to scale. Give new predictors.")
    prediction = prediction if settings.start is None else prediction.since(settings.start)
    if not len(rows := np.flatnonzero(prediction.period != WARM_UP)):
        raise InputError("Every day of this record is needed to warm the model up.")
    forecasts = not isinstance(model, Prediction) and getattr(model.settings, "target_lags", False)
    notes = ("This model sees earlier observations, so each series is a run of forecasts that follow the record.",)
    return Source(
        prediction=prediction.take(rows),
        fitted=fitted,
        scale=scale,
        hypothetical=hypothetical,
        notes=notes if forecasts else (),
    )
