"""A finished fit: everything needed to predict, and to repeat the analysis."""

from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import xarray as xr

from raingate.data.periods import HELD_OUT
from raingate.data.record import Record
from raingate.outputs import RUN, check_output
from raingate.prediction.prediction import Prediction
from raingate.prediction.scenario import Scenario
from raingate.runs.file import encode
from raingate.runs.settings import Settings
from raingate.writing import write_atomically


class Run(ABC):
    """A finished fit, of a catchment or a station."""

    record: Record
    settings: Settings
    converged: bool
    verdict: str  # whether the fit can be trusted, in plain words
    seconds: float = 0.0
    notes: tuple[str, ...] = ()  # on how the record was used

    @property
    @abstractmethod
    def title(self) -> str:
        """The model in a few words."""

    @abstractmethod
    def methods(self) -> list[str]:
        """The model and how it was fitted, as sentences for a report."""

    def departures(self) -> list[str]:
        """Each parameter that was fixed or given another prior, such as "x1 fixed at 300" or "x4 ~ uniform(1, 3)"."""
        return []

    @abstractmethod
    def predict_under(self, scenario: Scenario) -> Prediction:
        """`predict`, for a scenario that is not empty."""

    @abstractmethod
    def predict_own(self) -> Prediction:
        """`predict`, on the run's own record."""

    @abstractmethod
    def figures(self) -> dict[str, Any]:
        """This kind's part of the summary."""

    @abstractmethod
    def to_groups(self) -> dict[str, xr.Dataset]:
        """This kind's groups of the run file."""

    @classmethod
    @abstractmethod
    def from_groups(cls, record: Record, settings: Any, groups: dict[str, xr.Dataset]) -> Self: ...

    @cached_property
    def prediction(self) -> Prediction:
        """On the run's own record."""
        return self.predict_own()

    def predict(self, record: Record | Scenario | None = None, **changes: Any) -> Prediction:
        """The predictive distribution on every row of the run's own record, or of other weather.

        Args:
            record: New forcing or predictors, or a whole `Scenario`.
            changes: Further fields of the scenario, such as ``rain_scale=0.9``.
        """
        scenario = Scenario.of(record, changes)
        return self.predict_under(scenario) if scenario else self.prediction

    @cached_property
    def test_scores(self) -> dict[str, float] | None:
        """Scores on the held-out period, if it has observations."""
        held_out = self.prediction.during(HELD_OUT)
        return held_out.scores() if np.isfinite(held_out.observed).any() else None

    @cached_property
    def baseline_scores(self) -> dict[str, dict[str, float]]:
        """Held-out scores of simple reference models, by name."""
        return {}

    @property
    def reading(self) -> dict[str, Any]:
        """The options with which to read new forcing or predictors for this run."""
        return self.settings.reading | self.record.reading

    def notes_on(self, scenario: Scenario) -> list[str]:
        """What to tell someone who predicts under this scenario."""
        return []

    def summary(self) -> dict[str, Any]:
        """What ``raingate fit --json`` prints."""
        head = {"model": self.title, "converged": self.converged, "verdict": self.verdict, "seconds": self.seconds}
        return head | self.figures() | {"test": self.test_scores, "settings": self.settings.to_dict()}

    def to_bytes(self) -> bytes:
        """The content of the run file."""
        return encode("run", self.record, self.settings, self.seconds, self.to_groups())

    def save(self, path: str | Path) -> None:
        check_output(path, RUN)
        write_atomically(Path(path), self.to_bytes())
