"""``raingate inspect``: what was read from some files, and what looks wrong."""

from typing import Annotated, Any

import typer

from raingate.data import ReadOptions
from raingate.station import StationSettings
from raingate_dashboard.cli.flags import with_options
from raingate_dashboard.cli.output import AsJson, print_json, print_table
from raingate_dashboard.flags import with_flags


@with_options("reading", {"Reading files": ReadOptions})
def command(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Data files, or demo:NAME.")],
    reading: dict[str, Any],
    station: Annotated[bool, typer.Option("--station", help="A station table: flow may keep its own unit.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show the dates, columns, roles and units read from files, and check them."""
    from raingate.data import looks_like_catchment, names_with, require_units, summarise
    from raingate.workflows import read_strictly

    record = read_strictly(files, (StationSettings.reading if station else {}) | reading)
    if not station and looks_like_catchment(record) and names_with(record, "flow") and reading.get("daily", True):
        require_units(record)
    summary = summarise(record)
    summary["checks"] = [with_flags(doubt) for doubt in summary["checks"]]
    if as_json:
        print_json(summary)
        return
    print("{name}: {rows:,} {step} rows, from {first} to {last}".format(**summary))
    for key, form in (("area", "Area: {:,.6g} km²"), ("latitude", "Latitude: {:.4g}°")):
        if summary[key] is not None:
            print(form.format(summary[key]))
    print()
    rows = ([name, *about.values()] for name, about in summary["columns"].items())
    print_table(("Column", "Role", "Unit", "In the file", "Missing", "Mean"), rows)
    for title, lines in (("Notes", summary["notes"]), ("Checks", summary["checks"] or ["Nothing looks wrong."])):
        if lines:
            print(f"\n{title}", *lines, sep="\n- ")
