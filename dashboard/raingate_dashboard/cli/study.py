"""``raingate study``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import raingate
from raingate_dashboard.cli.compare import show
from raingate_dashboard.cli.fit import Files, finish, read_options, read_record
from raingate_dashboard.cli.output import AsJson


@read_options
def command(
    files: Files,
    reading: dict[str, Any],
    out: Annotated[Path | None, typer.Option(metavar="FOLDER", help="Keep the sixteen runs here.")] = None,
    test_from: Annotated[str | None, typer.Option(metavar="DATE", help="First held-out day.")] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same result.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Compare AWBMs of 1 to 4 stores, with constant or heteroscedastic, independent or AR(1) errors."""
    from raingate.outputs import RUN, check_output
    from raingate.writing import make_folder

    record = read_record(files, reading)
    models = raingate.study_settings(test_from=test_from, seed=seed)
    paths = {}
    if out:
        make_folder(out)
        for name, settings in models.items():
            paths[name] = out / f"{settings.experts[0]}-{settings.likelihood}-{settings.autocorrelation}.nc"
            check_output(paths[name], RUN, inputs=files)
    runs = {}
    for name, settings in models.items():
        runs[name] = finish(raingate.Fit(record, settings), f"{name}: ")
        if out:
            runs[name].save(paths[name])
    show(raingate.compare(runs), as_json)
