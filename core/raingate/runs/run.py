"""A finished fit: everything needed to predict, and to repeat the analysis."""

from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path
from typing import Any, Self, Unpack

import numpy as np
import pandas as pd
import xarray as xr

from raingate.data.keywords import ReadKeywords
from raingate.data.options import ReadOptions
from raingate.data.periods import HELD_OUT, row_label
from raingate.data.reading import Data, read_data
from raingate.data.record import Record
from raingate.display import Plotted
from raingate.errors import InputError
from raingate.outputs import RUN, check_output
from raingate.prediction.prediction import Prediction
from raingate.prediction.scenario import Scenario, ScenarioKeywords
from raingate.runs.file import encode
from raingate.runs.inference_data import PosteriorDraws, arviz_groups, for_arviz
from raingate.runs.settings import Settings
from raingate.sampling.evidence import Evidence
from raingate.writing import write_atomically


class Run(Plotted, ABC):
    """A finished fit, of a catchment or a station."""

    record: Record
    settings: Settings
    converged: bool
    verdict: str  # whether the fit can be trusted, in plain words
    evidence: Evidence | None = None  # see `no_evidence` before relying on it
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

    @property
    @abstractmethod
    def no_evidence(self) -> str:
        """Why `evidence` does not describe the model that predicts. Empty if it does."""

    @property
    def correlated_errors(self) -> bool:
        """Whether the likelihood lets one row's error depend on the last."""
        return False

    @property
    def sees_observations(self) -> bool:
        """Whether a row's prediction uses earlier observations of what is predicted."""
        return False

    @property
    def leaves_rows_out(self) -> bool:
        """Whether its cross-validated score comes from fits that left rows out, and not from a penalty."""
        return True

    @property
    def runoff_ratio(self) -> float | None:
        """Flow over rain on the gauged rows, for a run that has a water balance."""
        return None

    def posterior_draws(self, count: int) -> PosteriorDraws | None:
        """About ``count`` draws, or None if this run's members are not draws from one posterior."""
        return None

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
    def from_groups(cls, record: Record, settings: Any, groups: dict[str, xr.Dataset]) -> Self:
        """The run that gave these groups."""

    @cached_property
    def prediction(self) -> Prediction:
        """On the run's own record."""
        return self.predict_own()

    def predict(self, record: Data | Scenario | None = None, **changes: Unpack[ScenarioKeywords]) -> Prediction:
        """The predictive distribution on every row of the run's own record, or of other weather.

        Args:
            record: New forcing or predictors, in any form that `read` takes, or a whole `Scenario`.
            changes: Further fields of the scenario, such as ``rain_scale=0.9``, and any reading options.
        """
        reading = {name: value for name, value in changes.items() if name in ReadKeywords.__annotations__}
        if reading and (record is None or isinstance(record, Scenario)):
            raise InputError(f"The option {min(reading)!r} would have no effect: it needs data to read.")
        given: dict[str, Any] = {name: value for name, value in changes.items() if name not in reading}
        if given.get("historical") is not None:
            given["historical"] = self.read(given["historical"], **reading)
        weather = record if record is None or isinstance(record, Scenario) else self.read(record, **reading)
        scenario = Scenario.of(weather, given)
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

    def read(self, data: Data, **options: Any) -> Record:
        """New forcing or predictors from files or frames, read as this run's own were. A record stays as it is."""
        if isinstance(data, Record) and not options:
            return data
        return read_data(data, ReadOptions.from_dict(self.reading | options))

    def notes_on(self, scenario: Scenario) -> list[str]:
        """What to tell someone who predicts under this scenario."""
        return []

    def summary(self) -> dict[str, Any]:
        """What ``raingate fit --json`` prints."""
        head = {"model": self.title, "converged": self.converged, "verdict": self.verdict, "seconds": self.seconds}
        return head | self.figures() | {"test": self.test_scores, "settings": self.settings.to_dict()}

    def to_frame(self, draws: int = 0, seed: int = 0, flow_unit: str | None = None) -> pd.DataFrame:
        """`Prediction.to_frame` on the run's own record, with each row's period."""
        table = self.prediction.to_frame(draws, seed, flow_unit)
        table.insert(0, "period", self.prediction.period)
        return table

    def to_xarray(self, draws: int = 0, seed: int = 0, flow_unit: str | None = None) -> xr.Dataset:
        """`Prediction.to_xarray` on the run's own record, with the model and the verdict as attributes."""
        return self.prediction.to_xarray(draws, seed, flow_unit).assign_attrs(model=self.title, verdict=self.verdict)

    def to_arviz(self, draws: int = 1000, seed: int = 0) -> Any:
        """The run for ArviZ, on the observed rows of the fitting period.

        It has the groups ``posterior``, ``observed_data`` and ``posterior_predictive``, whose series are coherent.
        It has ``log_likelihood`` where leave-one-out has a meaning: for a catchment whose errors are not AR(1), and
        for a station with one likelihood whose weights were sampled.

        Args:
            draws: About how many draws to keep, spread evenly along the chains.
            seed: The same seed gives the same predictive series.
        """
        if draws < 1 or seed < 0:
            raise InputError("Ask for one draw or more, with a seed of zero or more.")
        return for_arviz(arviz_groups(self.prediction, self.posterior_draws(draws), draws, seed))

    def __repr__(self) -> str:
        index = self.record.frame.index
        lines = [
            f"{self.settings.kind.capitalize()} run: {self.title}",
            f"{self.record.name or 'Record'}, {row_label(index, 0)} to {row_label(index, -1)}",
            self.verdict,
        ]
        if scores := self.test_scores:
            crps = f"{scores['crps']:.3g} {self.prediction.unit}".strip()
            lines.append(
                f"Held out from {self.settings.test_from}: CRPS {crps}, NSE {scores['nse']:.2f}, "
                f"{scores['coverage90']:.0%} inside the 90% band"
            )
        return "\n".join(lines)

    def to_bytes(self) -> bytes:
        """The content of the run file."""
        return encode("run", self.record, self.settings, self.seconds, self.to_groups())

    def save(self, path: str | Path) -> None:
        """Write the run file, which `raingate.load` opens. Only an earlier run file is ever replaced."""
        check_output(path, RUN)
        write_atomically(Path(path), self.to_bytes())
