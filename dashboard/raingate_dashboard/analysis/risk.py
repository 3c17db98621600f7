"""What does harm, what it costs, and the options that are weighed against it."""

import re
import secrets
from collections.abc import Mapping
from typing import Any

import numpy as np
import param

from raingate.data import from_depth, is_discharge
from raingate.errors import InputError
from raingate.risk import BASELINE, MAX_OPTIONS, Costs, LossSettings, find_threshold, read_damage, suggested_options
from raingate.runs import Run
from raingate_dashboard.analysis.node import form_of
from raingate_dashboard.analysis.numbers import read_number, written
from raingate_dashboard.analysis.saved import Saved
from raingate_dashboard.analysis.weather import Weather
from raingate_dashboard.jobs.store import unused_name
from raingate_dashboard.plots.units import Unit
from raingate_dashboard.ui.link import DAMAGED

_CHAINED_SERIES = 10_000  # each costs about twenty times as much
_COSTS = ("cost", "capital", "life", "discount")


def table_text(damage: Any, unit: str) -> str:
    header = [f"level ({unit}), loss"] if unit else []
    return "\n".join(header + [f"{level:.10g}, {loss:.15g}" for level, loss in np.reshape(damage, (-1, 2))])


class Option(Weather):
    title = param.String()
    shift = param.String(doc="Of the threshold, in the unit of the other boxes.")
    cost = param.String()
    capital = param.String()
    life = param.String()
    discount = param.String()

    def costs(self) -> Costs:
        given: dict[str, Any] = {name: self.number(name) for name in _COSTS}
        return Costs(**{name: value for name, value in given.items() if value is not None})


class Risk(form_of(LossSettings)):  # type: ignore[misc]
    """``level_unit`` is the unit in which the boxes are written. Settings are given in the unit that is on show."""

    table = param.String()
    use_table = param.Boolean()
    rain = param.String(doc="The id of a station run that supplies the rain.")
    option_ids = param.List()

    def __init__(self, saved: Saved, path: str) -> None:
        super().__init__(saved, path)
        self._options: dict[str, Option] = {}

    def question(self) -> dict[str, Any]:
        """All that the baseline depends on."""
        return {name: value for name, value in self.param.values().items() if name != "option_ids"}

    def begin(self, run: Run, unit: Unit) -> None:
        """Fill the boxes with an example, unless they have been filled before."""
        if self.statistic is None:
            example = suggested_options(run)
            example["rate"] = float(f"{example['rate'] / unit.factor:.1g}")
            self.take(example | {"currency": "$", "level_unit": unit.name if unit.factor != 1 else ""}, {})

    def take(self, options: Mapping[str, Any], alternatives: Mapping[str, Any], area: float | None = None) -> None:
        """Fill the boxes from a link: the fields of `LossSettings`, and each option's list of numbers."""
        settings = LossSettings.from_dict(options)
        unit = next(filter(is_discharge, settings.stated_units.values()), "")
        given = {name: value for name, value in settings.to_dict().items() if name in (*options, "statistic")}
        self.adopt(given | {"window": written(settings.window), "damage": None, "damage_unit": None})
        self.param.update(level_unit=unit, use_table=bool(settings.damage))
        self.table = table_text(settings.damage, settings.damage_unit)
        for title, numbers in list(alternatives.items())[:MAX_OPTIONS]:
            try:
                shift, rain, pet, *costs = map(float, numbers)
                option = self.add_option(title=title, **dict(zip(_COSTS, map(written, costs[:4]), strict=True)))
                option.set_changes(rain, pet, *costs[4:] or [0.0])
            except (TypeError, ValueError, OverflowError):
                raise InputError(DAMAGED) from None
            option.shift = written(shift * self._factor(unit, settings.catchment_area or area)) if shift else ""

    def alternatives(self) -> dict[str, Option]:
        """By the names that results give them."""
        named: dict[str, Option] = {}
        for number, key in enumerate(self.option_ids, 1):
            if key not in self._options:
                self._options[key] = Option(self.saved, f"{self.path}/{key}")
            option = self._options[key]
            named[unused_name(option.title.strip() or f"Option {number}", {BASELINE, *named})] = option
        return named

    def add_option(self, **values: Any) -> Option:
        if len(self.option_ids) >= MAX_OPTIONS:
            raise InputError(f"Remove an option first: the limit is {MAX_OPTIONS}.")
        self.option_ids = [*self.option_ids, secrets.token_hex(4)]
        option = list(self.alternatives().values())[-1]
        option.param.update(**values)
        return option

    def remove_option(self, option: Option) -> None:
        self.option_ids = [key for key in self.option_ids if self._options[key] is not option]
        self.saved.put(option.path, None)

    def unit_of_levels(self, flow_unit: str) -> str:
        """Empty for the record's own. A total of discharge over several days is a volume."""
        if not is_discharge(flow_unit):
            return ""
        is_volume = self.statistic == "total" and (self.window or "").strip() != "1"
        return "ML" if is_volume else flow_unit

    def _factor(self, stated: str, area: float | None) -> float:
        unit = self.unit_of_levels(stated)
        if unit and not area:
            raise InputError(
                f"Levels in {unit} need the catchment's area. Choose that unit of flow, and give the area."
            )
        return from_depth(unit, area)[1] if unit else 1.0

    def ratio(self, stated: str, unit: Unit) -> float:
        """From levels in a stated unit, or else in the boxes', to levels in the unit on show."""
        return self._factor(unit.name, unit.area) / self._factor(stated or self.level_unit or "", unit.area)

    def _threshold(self, unit: Unit, is_flow: bool) -> str | None:
        if not (text := (self.threshold or "").strip()):
            return None
        stated = re.sub(r"^[-+−]?[\d\s.,']*(e[-+]?\d+)?", "", text).strip()
        try:
            level = read_number(text.removesuffix(stated))
        except InputError:
            raise InputError(f"“{text[:40]}” is not a threshold. Write a level, or a percentile such as 99%.") from None
        if stated == "%" or (stated and not (is_flow and is_discharge(stated))):
            return f"{level:.10g}{'' if stated == '%' else ' '}{stated}"
        return written(level * self.ratio(stated, unit))

    def settings(self, unit: Unit, is_flow: bool) -> LossSettings:
        """Raises `InputError` if a box makes no sense."""
        options = self.options() | {"threshold": self._threshold(unit, is_flow)}
        options["level_unit"] = self.unit_of_levels(unit.name) if is_flow else ""
        options["catchment_area"] = unit.area if options["level_unit"] else None
        if self.use_table:
            table = read_damage(f"{self.table}\n")
            if is_flow and (table["damage_unit"] in ("", "mm", "mm/day") or is_discharge(table["damage_unit"])):
                ratio = self.ratio(table.pop("damage_unit"), unit)
                table["damage"] = np.reshape(table["damage"], (-1, 2)) * [ratio, 1]
            options |= table | {
                "fixed": None,
                "rate": None,
                "currency": options.get("currency") or table.get("currency", ""),
            }
        else:
            options |= {"fixed": options.get("fixed", 0), "rate": options.get("rate", 0) / self.ratio("", unit)}
        if self.rain:
            options |= {"start": None, "series": options.get("series", _CHAINED_SERIES)}
        return LossSettings(**options)

    def changes(self, option: Option, run: Run, weather_for: Run, unit: Unit, baseline: LossSettings) -> dict[str, Any]:
        """An option as `compare_options` takes it."""
        costs = option.costs()
        changes: dict[str, Any] = costs.to_dict() if option.number("capital") else {"cost": costs.cost}
        if shift := option.number("shift"):
            threshold = find_threshold(run.prediction, baseline) + shift * self.ratio("", unit)
            changes["threshold"] = float(written(threshold))
        if scenario := option.scenario(weather_for):
            changes["scenario"] = scenario
        if not (shift or scenario):
            raise InputError("Move the threshold, change the weather or upload a file.")
        return changes

    def link_numbers(self, option: Option, unit: Unit) -> list[float]:
        """An option as a link carries it, with its shift in the record's own unit."""
        rain, pet, warming = option.changes()
        shift = (option.number("shift") or 0.0) / self._factor(self.level_unit or "", unit.area)
        return [shift, rain, pet, *option.costs().to_dict().values(), *[warming] * bool(warming)]

    def restate(self, unit: Unit) -> None:
        """Rewrite the boxes in another unit, so that no loss changes."""
        if self.statistic is None:
            return
        ratio = self.ratio("", unit)
        rate = self.number("rate")
        shifts = {option: option.number("shift") for option in self.alternatives().values()}
        changes = {"threshold": self._threshold(unit, True), "rate": rate and written(rate / ratio)}
        if self.table.strip() and not (table := read_damage(f"{self.table}\n"))["damage_unit"]:
            changes["table"] = table_text(table["damage"], self.unit_of_levels(self.level_unit or "") or "mm")
        self.param.update(**{name: text or "" for name, text in changes.items()}, level_unit=unit.name)
        for option, shift in shifts.items():
            option.shift = written(shift * ratio) if shift else ""
