"""``raingate predict``."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import raingate
from raingate.errors import InputError, choose
from raingate_dashboard.cli.fit import read_options, read_record
from raingate_dashboard.cli.output import AsJson, print_json, print_trust, trust_json

if TYPE_CHECKING:
    from raingate.prediction import Outlook, Scenario
    from raingate.runs import Run

RunFile = Annotated[Path, typer.Argument(metavar="RUN.nc", help="A run saved by raingate fit.")]
NewFiles = Annotated[
    list[str] | None, typer.Argument(metavar="[FILE...]", help="New forcing or predictors. Default: the run's own.")
]
Historical = Annotated[
    list[str] | None,
    typer.Option(metavar="FILE", help="The past run of the climate model that made FILE: its baseline."),
]


@read_options
def command(
    run_file: RunFile,
    out: Annotated[Path, typer.Option(metavar="OUT.csv", help="Where to write the table: .csv or .xlsx.")],
    reading: dict[str, Any],
    files: NewFiles = None,
    start: Annotated[str | None, typer.Option("--from", metavar="DATE", help="The first day to write.")] = None,
    draws: Annotated[int, typer.Option(help="How many coherent series to add.")] = 0,
    seed: Annotated[int, typer.Option(help="The same seed gives the same draws.")] = 0,
    rain_scale: Annotated[float, typer.Option(help="Catchments: multiply rain by this.")] = 1.0,
    pet_scale: Annotated[float, typer.Option(help="Catchments: multiply PET by this.")] = 1.0,
    temp_shift: Annotated[float, typer.Option(help="Catchments: add this many °C to the temperature.")] = 0.0,
    historical: Historical = None,
    form: Annotated[
        str | None, typer.Option("--format", help="Write gaussian, quantiles or mixture columns in place of the usual.")
    ] = None,
    parts: Annotated[
        bool, typer.Option("--parts", help="Catchments: add the parameter and input bands, and each expert's share.")
    ] = False,
    flow_unit: Annotated[
        str | None, typer.Option(metavar="UNIT", help="Catchments: write flow in m3/s, ML/d, L/s or cfs.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write each day's predictive mean, quantiles and log density and, if asked, coherent series."""
    import numpy as np

    from raingate.catchment import CatchmentRun, daily_parts
    from raingate.data import WARM_UP, ReadOptions, row_label, write_table
    from raingate.outputs import PREDICTION, check_output
    from raingate.prediction import labelled
    from raingate.station import FORMATS
    from raingate.workflows import trust

    if flow_unit and (form or parts):
        raise InputError("--flow-unit goes with the usual columns, and not with --format or --parts.")
    if form and draws:
        raise InputError("Draws go with the usual columns, and not with --format.")
    if seed and not draws:
        print("No draws were asked for, so the table is the same at every seed.", file=sys.stderr)
    check_output(out, PREDICTION, inputs=[run_file, *(files or ()), *(historical or ())])
    run = raingate.load(run_file)
    if flow_unit and run.settings.kind != "catchment":
        raise InputError("--flow-unit applies only to a catchment. A station's target keeps its own unit.")
    area = ReadOptions.from_dict(reading).area
    if area and not files:
        if not flow_unit:
            raise InputError("With no FILE, --area serves only --flow-unit.")
        del reading["area"]
    scenario = read_scenario(run, files, historical, reading)
    scenario = replace(scenario, rain_scale=rain_scale, pet_scale=pet_scale, temp_shift=temp_shift)
    outlook = scenario.outlook(run) if start is None else scenario.outlook(run).since(start)
    prediction = replace(outlook.prediction, area=area) if area else outlook.prediction
    table = choose(FORMATS, form, "format")(prediction) if form else prediction.to_frame(draws, seed, flow_unit)
    if parts:
        if not isinstance(run, CatchmentRun) or scenario:
            raise InputError("--parts describes a catchment run on its own record, with no scenario.")
        table = table.join(daily_parts(run))
    write_table(labelled(table, prediction, scenario), out)
    if warming := int((prediction.period == WARM_UP).sum()):
        days = round(warming * prediction.step)
        print(f"The first {days:,} days only fill the model's stores. Do not rely on them.", file=sys.stderr)
    if not files and (blank := int(np.isnan(prediction.mean()).sum())):
        print(f"{blank:,} rows lack a predictor, and have no prediction.", file=sys.stderr)
    first, last = row_label(table.index, 0), row_label(table.index, -1)
    if as_json:
        scores = prediction.scores() if len(prediction.scored()) else None
        moved = {"mean_change": _change_json(outlook), "baseline": outlook.baseline_name or None} if scenario else {}
        written = {"out": str(out), "rows": len(table), "first": first, "last": last}
        print_json(written | {"scores": scores, "trust": trust_json(trust(run))} | moved)
    else:
        print(f"Wrote {len(table):,} rows, {first} to {last}, to {out}")
        if scenario:
            print(outlook)
        print_trust(trust(run))


def _change_json(outlook: "Outlook") -> dict[str, Any] | None:
    return outlook.change and outlook.change._asdict() | {"size": outlook.change.size}


def read_scenario(
    run: "Run", files: list[str] | None, historical: list[str] | None, reading: dict[str, Any]
) -> "Scenario":
    """Says on stderr what the run makes of the files, such as how unfamiliar a station's new predictors are."""
    from raingate.prediction import Scenario

    if not files:
        if historical or reading:
            raise InputError("--historical and the options for reading files apply only when a FILE is given.")
        return Scenario()
    if reading.get("latitude", run.record.latitude) != run.record.latitude:
        raise InputError("--latitude would have no effect: new weather gets its PET as the run's own did.")
    options = run.reading | reading
    scenario = Scenario(read_record(files, options), read_record(historical, options) if historical else None)
    for note in run.notes_on(scenario):
        print(note, file=sys.stderr)
    return scenario
