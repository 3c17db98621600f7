"""``raingate report``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import raingate
from raingate.errors import InputError
from raingate.risk import LossSettings
from raingate_dashboard.cli.fit import read_options
from raingate_dashboard.cli.flags import with_options
from raingate_dashboard.cli.loss import Alternatives, DamageTable, RainRun, loss_options, read_alternatives, unspent
from raingate_dashboard.cli.output import AsJson, print_json, progress_bar
from raingate_dashboard.cli.predict import Historical, RunFile, read_scenario

_COMPARE_HELP = "Another run on the same data, to set beside this one. May be repeated."


@with_options("options", {"Hazard and loss (default: an example that suits the run)": LossSettings})
@read_options
def command(
    run_file: RunFile,
    out: Annotated[Path, typer.Option(metavar="REPORT.html", help="Where to write the report.")],
    options: dict[str, Any],
    reading: dict[str, Any],
    files: Annotated[list[str] | None, typer.Argument(metavar="[FILE...]", help="A scenario's weather.")] = None,
    title: Annotated[str, typer.Option(help="Default: the name of the record.")] = "",
    risk: Annotated[bool, typer.Option(help="Include the section on losses.")] = True,
    compare: Annotated[list[Path] | None, typer.Option(metavar="RUN.nc", help=_COMPARE_HELP)] = None,
    damage_table: DamageTable = None,
    rain: RainRun = None,
    option: Alternatives = None,
    historical: Historical = None,
    as_json: AsJson = False,
) -> None:
    """Write one self-contained HTML report. FILE, a scale or --temp-shift adds a scenario."""
    from raingate.outputs import REPORT, check_output
    from raingate.prediction import UNADJUSTED, Scenario
    from raingate_dashboard.jobs.store import unused_name
    from raingate_dashboard.report import report
    from raingate_dashboard.report.findings import THIS_RUN

    inputs = (run_file, rain, damage_table, *(compare or ()), *(files or ()), *(historical or ()))
    check_output(out, REPORT, inputs)
    adjustments = {name: options.pop(name) for name in UNADJUSTED if name in options}
    if not risk and (options or damage_table or option or rain):
        raise InputError("The options for hazard and loss do not go with --no-risk.")
    run, rain_run = raingate.load(run_file), raingate.load(rain) if rain else None
    alternatives = read_alternatives(option, rain_run or run, reading)
    options = loss_options(options, damage_table, alternatives, None if rain else reading.get("area"))
    scenario = read_scenario(run, files, historical, unspent(reading, files, alternatives))
    others: dict[str, Any] = {}
    for path in compare or ():
        if path.resolve() != run_file.resolve():  # named without its folder, since a report is passed on
            others[unused_name(path.stem, {THIS_RUN, *others})] = raingate.load(path)
    with progress_bar("Writing the report"):
        report(
            run,
            out,
            title=title,
            risk=risk and options,
            options=alternatives,
            rain=rain_run,
            compare=others,
            scenario=Scenario.of(scenario, adjustments),
        )
    if as_json:
        print_json({"out": str(out)})
    else:
        print(f"Saved to {out}")
