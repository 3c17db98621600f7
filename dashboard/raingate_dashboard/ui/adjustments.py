"""A scenario's adjustments as people give them: changes in per cent, and in degrees."""

from dataclasses import replace

from raingate.prediction import Scenario
from raingate.runs import Run

LABELS = {"rain_scale": "Change in rain (%)", "pet_scale": "Change in PET (%)", "temp_shift": "Warming (°C)"}


def offered(run: Run) -> list[str]:
    """The adjustments that a run's predictions can take."""
    if not run.prediction.is_flow:
        return []
    has_temperature = any(column.role in ("temp", "tmax") for column in run.record.columns.values())
    return [name for name in LABELS if name != "temp_shift" or has_temperature]


def adjusted(scenario: Scenario, changes: dict[str, float]) -> Scenario:
    values = {name: change if name == "temp_shift" else (100 + change) / 100 for name, change in changes.items()}
    return replace(scenario, **values)  # type: ignore[arg-type]


def change_in(scenario: Scenario, name: str) -> float:
    value = getattr(scenario, name)
    return value if name == "temp_shift" else round(100 * (value - 1), 8)
