"""Other weather for a run: files of it, and changes to every day."""

import json
from functools import lru_cache

import param

from raingate.data import ReadOptions, Record
from raingate.prediction import Scenario
from raingate.runs import Run
from raingate.workflows import read
from raingate_dashboard.analysis.node import Node, form_of
from raingate_dashboard.analysis.numbers import written
from raingate_dashboard.analysis.saved import Saved

CHANGES = ("rain_change", "pet_change", "warming")
ReadingForm = form_of(ReadOptions)


def offered(run: Run) -> list[str]:
    """The changes that a run's predictions can take."""
    has_temperature = any(column.role in ("temp", "tmax") for column in run.record.columns.values())
    return list(CHANGES[: 2 + has_temperature]) if run.prediction.is_flow else []


@lru_cache(maxsize=8)
def read_uploads(saved: Saved, files: str, options: str) -> Record:
    """Both arguments are JSON."""
    return read(saved.uploads(json.loads(files)), **json.loads(options))


class Weather(Node):
    files = param.List()
    historical = param.List()
    rain_change = param.String(doc="In per cent.")
    pet_change = param.String(doc="In per cent.")
    warming = param.String(doc="In °C.")

    def __init__(self, saved: Saved, path: str) -> None:
        super().__init__(saved, path)
        self.reading = ReadingForm(saved, f"{path}/reading")

    def state(self) -> str:
        return super().state() + self.reading.state()

    def changes(self) -> list[float]:
        return [self.number(name) or 0.0 for name in CHANGES]

    def set_changes(self, *changes: float) -> None:
        self.param.update({name: written(value) if value else "" for name, value in zip(CHANGES, changes, strict=True)})

    def scenario(self, run: Run) -> Scenario:
        """It reads the files, which can be slow, and may raise a `Question`."""
        options = json.dumps(run.reading | self.reading.options())
        record, historical = (
            read_uploads(self.saved, json.dumps(files), options) if files and self.files else None
            for files in (self.files, self.historical)
        )
        rain, pet, warming = self.changes()
        return Scenario(record, historical, (100 + rain) / 100, (100 + pet) / 100, warming)
