"""The Risk page's questions: the hazard, the loss and the simulation."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any

import numpy as np
import panel as pn
import panel_material_ui as pmui

from raingate.data import FLOW_UNITS, from_depth, is_discharge, sources
from raingate.errors import InputError
from raingate.risk import STATISTICS, LossSettings, read_damage, rounded, suggested_options
from raingate.runs import Run
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.pages.risk.simulation import Outcome, Request
from raingate_dashboard.ui import text
from raingate_dashboard.ui.layout import FIELD, NUMBER, Text, card, grid, row, stack
from raingate_dashboard.ui.transfer import Upload

_CHOICE = {"size": "small", "variant": "outlined", "sizing_mode": "stretch_width", "margin": 0}
_SWITCH = {"size": "small", "margin": 0}
_FORMULA, _TABLE, _OWN_RAIN = "Fixed + rising", "Damage table", "The record's own rain"
_MAX_TABLE_BYTES, _MAX_TABLE_CHARACTERS = 2_000_000, 60_000


def pair(*fields: Any) -> pn.Column:
    return grid(*fields, least=100, gap=10)


class Controls:
    """Calls ``changed`` whenever the visitor asks for something else. ``stations`` may supply a catchment's rain."""

    def __init__(self, run: Run, changed: Callable[[], object], stations: Sequence[Job] = ()) -> None:
        self._changed, self._quiet = changed, False
        start, test_from = suggested_options(run), run.settings.test_from
        periods = {"The whole record": None} | ({} if test_from == "none" else {"The held-out period": test_from})
        units = {FLOW_UNITS[0]: ""} | {unit: unit for unit in FLOW_UNITS[1:]}
        self._area = run.record.area
        self._unit_in_use = ""  # which the chosen unit replaces once there is an area
        self._fields = {
            "window": pmui.FloatInput(label="Days", value=start["window"], start=0, step=1, **NUMBER),
            "statistic": pmui.Select(
                label="Measure",
                options={word.title(): key for key, word in STATISTICS.items()},
                value=start["statistic"],
                **FIELD,
            ),
            "level_unit": pmui.Select(label="Unit", options=units, value="", visible=run.prediction.is_flow, **FIELD),
            "catchment_area": pmui.FloatInput(label="Catchment area (km²)", value=0, start=0, visible=False, **NUMBER),
            "below": pmui.RadioButtonGroup(options={"Too high": False, "Too low": True}, value=False, **_CHOICE),
            "fixed": pmui.FloatInput(label="Loss from any event", value=start["fixed"], start=0, step=1000, **NUMBER),
            "rate": pmui.FloatInput(
                label="Plus, per unit past the threshold",
                value=start["rate"],
                start=0,
                step=start["rate"] / 10,
                **NUMBER,
            ),
            "deductible": pmui.FloatInput(label="Deductible, per event", value=0, start=0, step=1000, **NUMBER),
            "cap": pmui.FloatInput(label="Cap, per event (0 for none)", value=0, start=0, step=1000, **NUMBER),
            "currency": pmui.TextInput(label="Currency", value="$", max_length=20, **FIELD),
            "every_day": pmui.Switch(label="Charge every day of an event", **_SWITCH),
            "start": pmui.Select(
                label="Period", options={name: when or "" for name, when in periods.items()}, value="", **FIELD
            ),
            "persistence": pmui.Switch(label="Errors persist from day to day", value=True, **_SWITCH),
            "series": pmui.Select(
                label="Series", options={f"{10**k:,}": 10**k for k in (4, 5, 6)}, value=10**5, **FIELD
            ),
            "seed": pmui.IntInput(label="Seed", value=0, start=0, **FIELD),
        }
        self._slider = pmui.FloatSlider(show_value=False, size="small", sizing_mode="stretch_width", margin=(0, 8))
        self._level = pmui.FloatInput(label="Threshold", **NUMBER)
        self._percentile = pmui.FloatInput(label="Percentile", value=99, start=0, end=100, step=0.1, **NUMBER)
        self._leader = self._percentile  # of the three, the one that was last set
        self._unit = Text()
        self._kind = pmui.RadioButtonGroup(options=[_FORMULA, _TABLE], value=_FORMULA, **_CHOICE)
        self._table = pmui.TextAreaInput(label="Level, loss", rows=5, max_length=_MAX_TABLE_CHARACTERS, **FIELD)
        self._table_fault = ""
        upload = Upload(self._use_table, _MAX_TABLE_BYTES, label="Upload a table", variant="outlined", size="small")
        hint = (
            "Type or paste a row for each level, then click outside. A header may name the unit, as in "
            "“flow (m3/s), loss”. Past the last row, the loss stays the same."
        )
        self._forms = {
            _FORMULA: stack(self._fields["fixed"], self._fields["rate"], gap=12),
            _TABLE: stack(self._table, text.note(hint), row(upload), gap=6),
        }
        self._form = stack(self._forms[_FORMULA])
        self._stations = {f"{number}. {job.about.name}": job for number, job in enumerate(stations, 1)}
        chained = run.settings.kind == "catchment" and bool(stations)
        self._rain = pmui.Select(
            label="Rain", options=[_OWN_RAIN, *self._stations], value=_OWN_RAIN, visible=chained, **FIELD
        )
        for widget in (
            *self._fields.values(),
            self._slider,
            self._level,
            self._percentile,
            self._kind,
            self._table,
            self._rain,
        ):
            widget.param.watch(self._edited, "value")

    def restore(self, options: Mapping[str, Any]) -> None:
        """Set the answers that ``options``, fields of `LossSettings`, give."""
        settings = LossSettings.from_dict(options)
        with self._quietly():
            self._fields["catchment_area"].value = settings.catchment_area or 0
            self._adopt_unit(next(filter(is_discharge, settings.stated_units.values()), ""))
            for name, widget in self._fields.items():
                if name != "level_unit" and name in options and (value := getattr(settings, name)) is not None:
                    if isinstance(widget, pmui.Select) and value not in widget.options.values():
                        raise InputError(f"{value} is not one of this page's choices of {widget.label.lower()}.")
                    widget.value = value
            if settings.damage:
                self._write_table(settings.damage, settings.damage_unit)
                self._kind.value = _TABLE
                self._show_form()
            if settings.threshold is not None or not settings.damage:
                level, unit = settings.threshold_parts()
                self._leader = self._percentile if unit == "%" else self._level
                self._leader.value = level

    def request(self) -> Request:
        """Raises `InputError` if the answers do not make sense."""
        options = {name: widget.value for name, widget in self._fields.items()}
        if None in (options["window"], self._leader.value):
            raise InputError("Give the number of days, and a threshold.")
        options |= {name: options[name] or None for name in ("cap", "start", "catchment_area")}
        options |= {name: options[name] or 0 for name in ("fixed", "rate", "deductible", "seed")}
        if self._leader is not self._table:
            options["threshold"] = f"{self._leader.value:.10g}" + "%" * (self._leader is self._percentile)
        if self._kind.value == _TABLE:
            if self._table_fault:
                raise InputError(self._table_fault)
            options |= {"fixed": None, "rate": None} | read_damage(f"{self._table.value}\n")
            options["currency"] = self._fields["currency"].value
        return Request(LossSettings(**options), self._stations.get(self._rain.value))

    def reflect(self, outcome: Outcome) -> None:
        """Show the threshold in the forms that the visitor did not use."""
        assessment, levels = outcome.assessment, outcome.levels
        if not outcome.first:
            return
        threshold = assessment.threshold
        with self._quietly():
            if self._leader is not self._slider and len(levels):
                self._slider.param.update(
                    **_slider_range(levels, threshold, assessment.settings.below), value=threshold
                )
            if self._leader is not self._level:
                self._level.param.update(value=float(f"{threshold:.4g}"), step=self._slider.step)
            if self._leader is not self._percentile and len(levels):
                self._percentile.value = round(
                    100 * float(np.searchsorted(levels, threshold, "right")) / len(levels), 2
                )
        measured = f"In {assessment.unit}. " if assessment.unit else ""
        self._unit.show(text.note(f"{measured}The percentile is of the fitting period."))

    @contextmanager
    def _quietly(self) -> Iterator[None]:
        self._quiet = True
        try:
            yield
        finally:
            self._quiet = False

    def _edited(self, event: Any) -> None:
        if self._quiet:
            return
        widget, fields = event.obj, self._fields
        with self._quietly():
            if widget in (self._slider, self._level, self._percentile):
                self._leader = widget
            elif widget is self._table:
                self._leader, self._table_fault = widget, ""
                with suppress(InputError):  # `request` reports it
                    self._follow_table(read_damage(f"{widget.value}\n"))
            elif widget in (fields["level_unit"], fields["catchment_area"]):
                self._convert()
            elif widget is self._kind:
                self._show_form()
            elif widget is fields["below"]:
                self._leader, self._percentile.value = self._percentile, round(100 - (self._percentile.value or 99), 2)
            elif widget in (fields["window"], fields["statistic"]) and self._leader is not self._table:
                self._leader = self._percentile  # as rare an event, on the new scale
            elif widget is self._rain:
                fields["start"].param.update(value="", disabled=widget.value != _OWN_RAIN)
                fields["series"].value = 10**5 if widget.value == _OWN_RAIN else 10**4
        self._changed()

    def _follow_table(self, table: Mapping[str, Any]) -> None:
        """Take up the unit and the currency that a table names."""
        if "currency" in table:
            self._fields["currency"].value = table["currency"]
        if table["damage_unit"]:
            self._adopt_unit(table["damage_unit"])

    def _adopt_unit(self, stated: str) -> None:
        choice = self._fields["level_unit"]
        unit = from_depth(stated, 1.0)[0] if choice.visible and is_discharge(stated) else ""
        choice.param.update(options=choice.options | ({unit: unit} if unit else {}), value=unit)
        self._convert()

    def _convert(self) -> None:
        """Restate the threshold, the rate and the table in the unit now chosen, so that no loss changes."""
        unit, area, rate = (self._fields[name] for name in ("level_unit", "catchment_area", "rate"))
        area.visible = bool(unit.value) and not self._area
        size = area.value or self._area
        if unit.value == self._unit_in_use or not size:
            return

        def ratio_from(old: str) -> float:
            return from_depth(unit.value or "mm", size)[1] / from_depth(old or "mm", size)[1]

        ratio = ratio_from(self._unit_in_use)
        rate.value = _restated((rate.value or 0) / ratio)
        rate.step = float(f"{rate.step / ratio:.1g}")
        exact = self._slider.value if self._leader is self._slider else self._level.value
        self._level.value = _restated((exact or 0) * ratio)
        self._leader = self._level if self._leader is self._slider else self._leader
        with suppress(InputError):  # an empty table, or one whose fault `request` reports
            table = read_damage(f"{self._table.value}\n")
            ratio = ratio_from(table["damage_unit"] or self._unit_in_use)
            if ratio != 1:  # its header then names the unit, so that its levels cannot be read in another
                rows = [(_restated(level * ratio), loss) for level, loss in np.reshape(table["damage"], (-1, 2))]
                self._table.value = _table_text(rows, unit.value)
        self._unit_in_use = unit.value

    def _show_form(self) -> None:
        if self._kind.value == _FORMULA:
            self._leader = self._level if self._leader is self._table else self._leader
        elif not self._table.value:  # start from the curve on show
            step = (self._slider.end - self._slider.start) / 8 * (-1 if self._fields["below"].value else 1)
            fixed, rate = (self._fields[name].value or 0 for name in ("fixed", "rate"))
            rows = (
                (float(f"{(self._level.value or 0) + k * step:.4g}"), fixed + rate * abs(k * step))
                for k in (0, 1, 2, 4)
            )
            self._table.value = "\n".join(f"{level:g}, {rounded(loss).replace(',', '')}" for level, loss in rows)
        self._form.objects = [self._forms[self._kind.value]]  # last, or the table could land on what the visitor types

    def _use_table(self, files: dict[str, bytes]) -> None:
        try:
            table = read_damage(sources.Upload(*next(iter(files.items()))))
        except InputError as error:
            self._table_fault = str(error)
        else:
            with self._quietly():
                self._write_table(table["damage"], table["damage_unit"])
                self._follow_table(table)
        self._changed()

    def _write_table(self, damage: Any, unit: str) -> None:
        self._table.value = _table_text(damage, unit)
        self._leader = self._table
        self._table_fault = ""

    def cards(self) -> tuple[Any, Any, Any]:
        """The hazard, the loss and the simulation."""
        field = self._fields
        return (
            card(
                "What does harm?",
                field["below"],
                pair(field["window"], field["statistic"]),
                pair(self._level, self._percentile),
                self._slider,
                self._unit,
                field["level_unit"],
                field["catchment_area"],
            ),
            card(
                "What does it cost?",
                self._kind,
                self._form,
                field["deductible"],
                field["cap"],
                field["currency"],
                field["every_day"],
            ),
            card("Simulation", self._rain, field["start"], pair(field["series"], field["seed"]), field["persistence"]),
        )


def _restated(value: float) -> float:
    """With enough digits that no amount on the page moves."""
    return float(f"{value:.7g}")


def _table_text(damage: Any, unit: str) -> str:
    header = [f"level ({unit}), loss"] if unit else []
    return "\n".join(header + [f"{level:.10g}, {loss:.15g}" for level, loss in np.reshape(damage, (-1, 2))])


def _slider_range(levels: Any, threshold: float, below: bool) -> dict[str, float]:
    """From the median to somewhat past the record, in round steps."""
    middle, worst = float(np.median(levels)), float(levels[0] if below else levels[-1])
    far = worst + 0.2 * (worst - middle)
    low, high = min(middle, max(far, 0) if levels[0] >= 0 else far, threshold), max(middle, far, threshold)
    step = 10.0 ** math.floor(math.log10((high - low or 1) / 150))
    return {"start": math.floor(low / step) * step, "end": (math.ceil(high / step) + 1) * step, "step": step}
