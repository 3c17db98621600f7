"""Other weather for a run. One made on the Predictions page is carried to the Risk page and into the report."""

from dataclasses import dataclass
from typing import Any

from raingate.data.record import Record


@dataclass(frozen=True)
class Scenario:
    record: Record | None = None  # new forcing or predictors
    historical: Record | None = None  # the past run of the climate model that made them
    rain_change: float = 0.0  # in per cent
    pet_change: float = 0.0

    def __bool__(self) -> bool:
        return bool(self.record or self.scales)

    @property
    def name(self) -> str:
        changes = {"Rain": self.rain_change, "PET": self.pet_change}
        scaled = [f"{what} {change:+g}%".replace("-", "−") for what, change in changes.items() if change]
        return ", ".join([self.record.name or "Other weather", *scaled] if self.record else scaled)

    @property
    def scales(self) -> dict[str, float]:
        changes = {"rain_scale": self.rain_change, "pet_scale": self.pet_change}
        return {name: (100 + change) / 100 for name, change in changes.items() if change}

    @property
    def keywords(self) -> dict[str, Any]:
        """For `Run.predict`, after the record."""
        return self.scales | self._standardising

    @property
    def alternative(self) -> dict[str, Any]:
        """For `compare_options`."""
        weather = {"record": self.record, "scenario": self._standardising, "start": None} if self.record else {}
        return self.scales | weather

    @property
    def _standardising(self) -> dict[str, Any]:
        return {"historical": self.historical} if self.record and self.historical else {}
