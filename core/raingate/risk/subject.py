"""What is assessed: a run, the weather that it is given, and perhaps a station's rain to drive it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from raingate.prediction.prediction import Prediction
from raingate.prediction.scenario import UNADJUSTED, Scenario
from raingate.risk.chain import chain
from raingate.risk.settings import LossSettings
from raingate.risk.sources import Source, direct_source
from raingate.runs.run import Run


@dataclass(frozen=True)
class Subject:
    """``weather`` holds a scenario's files. Its adjustments are among the loss settings.

    With ``rain``, the files hold that station's predictors.
    """

    model: Run | Prediction
    weather: Scenario = field(default_factory=Scenario)
    rain: Run | None = None

    def scenario(self, settings: LossSettings) -> Scenario:
        return replace(self.weather, **_adjustments(settings))

    def source(self, settings: LossSettings) -> Source:
        scenario = self.scenario(settings)
        if self.rain is None:
            return direct_source(self.model, scenario, settings.start)
        return chain(self.model, self.rain.predict(scenario.files), scenario, settings.start)


def source_key(settings: LossSettings) -> tuple[Any, ...]:
    """The settings that a subject's source depends on."""
    return settings.start, *_adjustments(settings).values()


def _adjustments(settings: LossSettings) -> Mapping[str, Any]:
    return {name: getattr(settings, name) for name in UNADJUSTED}
