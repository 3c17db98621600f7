"""``raingate glue``."""

from pathlib import Path
from typing import Annotated, Any

import typer

import raingate
from raingate.catchment import GlueSettings
from raingate_dashboard.cli.flags import with_options
from raingate_dashboard.cli.output import AsJson, print_json, print_table, progress_bar


@with_options("options", {"GLUE": GlueSettings})
def command(
    run: Annotated[Path, typer.Argument(metavar="RUN.nc", help="A catchment run: GLUE uses its first expert.")],
    options: dict[str, Any],
    out: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Write GLUE's band beside the Bayesian one.")
    ] = None,
    dotty: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Write every parameter set and its fit.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Set GLUE's band beside a run's Bayesian band."""
    from raingate.data import write_table
    from raingate.outputs import GLUE_BANDS, GLUE_SAMPLES, check_outputs

    check_outputs([(out, GLUE_BANDS), (dotty, GLUE_SAMPLES)], inputs=[run])
    with progress_bar("Running GLUE"):
        result = raingate.glue(raingate.load(run), **options)
    for path, table in ((out, result.bands), (dotty, result.samples)):
        if path:
            write_table(table, path)
    if as_json:
        print_json(result.summary())
    else:
        print_table(["figure", "value"], result.summary().items())
