"""``raingate compare``."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import raingate
from raingate_dashboard.cli.output import AsJson, print_json, print_table

if TYPE_CHECKING:
    from raingate.runs.comparison import Comparison

_SHOWN = {"run": "run", "log_evidence": "log evidence", "log_evidence_se": "±", "weight": "probability"}
_SHOWN |= {"stacking_weight": "stacking", "crps": "CRPS", "nlpd": "NLPD", "nse": "NSE"}


def command(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN.nc...", help="Runs on the same data and periods.")],
    averaged: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Write the model-averaged prediction.")
    ] = None,
    stacked: Annotated[Path | None, typer.Option(metavar="OUT.csv", help="Write the stacked prediction.")] = None,
    as_json: AsJson = False,
) -> None:
    """Put the runs' evidence beside their held-out scores."""
    from raingate.data.export import write_table
    from raingate.writing import check_writable

    comparison = raingate.compare({str(path): raingate.load(path) for path in runs})
    for path, prediction in ((averaged, comparison.averaged), (stacked, comparison.stacked)):
        if path:
            check_writable(path, inputs=runs)
            write_table(prediction().to_frame(), path)
    show(comparison, as_json)


def show(comparison: "Comparison", as_json: bool) -> None:
    rows = comparison.table.to_dict("records")
    if as_json:
        print_json(rows)
    else:
        rows += [{"run": name} | scores for name, scores in comparison.combined_scores().items()]
        print_table(list(_SHOWN.values()), ([row.get(column) for column in _SHOWN] for row in rows))
    for note in comparison.notes():
        print(note, file=sys.stderr)
