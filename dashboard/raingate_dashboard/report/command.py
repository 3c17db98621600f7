"""The arguments with which ``raingate report`` gives a report again. Files get stand-in names, never their paths."""

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

from raingate.prediction import Scenario
from raingate.risk import LossSettings, idle_options, loss_settings
from raingate_dashboard.flags import flag_name


def _word(value: Any) -> str:
    if isinstance(value, tuple):
        return ",".join(map(_word, value))
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


def loss_flags(settings: LossSettings, options: Mapping[str, Mapping[str, Any]]) -> list[str]:
    """For what is not at its default. The window is always given, or the report would suggest its own example."""
    words = []
    idle = idle_options(settings, options)
    for entry in fields(settings):
        if entry.name in idle:
            continue
        value, flag = getattr(settings, entry.name), flag_name(entry)
        if isinstance(value, bool):
            words += [flag if value else f"--no-{flag[2:]}"] * (value != entry.default)
        elif value != entry.default or entry.name == "window":
            words += [flag, _word(value)]
    return words


def option_flags(baseline: LossSettings, options: Mapping[str, Mapping[str, Any]]) -> list[str]:
    words = []
    for number, (name, given) in enumerate(options.items(), 1):
        changes = {key: value for key, value in given.items() if key not in ("record", "scenario")}
        if "damage" in changes:
            changes["damage"] = loss_settings(
                {"damage": changes["damage"], "below": changes.get("below", baseline.below)}
            ).damage
        scenario = Scenario.of(given.get("record"), given.get("scenario"))
        changes |= scenario.adjustments
        if scenario.record:
            changes["file"] = f"OPTION{number}.csv"
        if scenario.historical:
            changes["historical"] = f"HISTORICAL{number}.csv"
        words += ["--option", f"{name.replace(':', '')}: " + " ".join(f"{k}={_word(v)}" for k, v in changes.items())]
    return words


def scenario_flags(scenario: Scenario) -> list[str]:
    words = ["SCENARIO.csv"] * bool(scenario.record) + ["--historical", "HISTORICAL.csv"] * bool(scenario.historical)
    for name, value in scenario.adjustments.items():
        words += ["--" + name.replace("_", "-"), _word(value)]
    return words
