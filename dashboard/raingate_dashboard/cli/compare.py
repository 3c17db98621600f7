"""``raingate compare``."""

import math
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import raingate
from raingate_dashboard.cli.output import AsJson, print_json, print_table

if TYPE_CHECKING:
    from raingate.workflows import Comparison


def command(
    runs: Annotated[list[Path], typer.Argument(metavar="RUN.nc...", help="Runs on the same data and periods.")],
    stacked: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Write the stacked prediction: the recommended blend.")
    ] = None,
    averaged: Annotated[
        Path | None, typer.Option(metavar="OUT.csv", help="Write the model average, if the runs have valid evidence.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Rank runs by cross-validation, beside their held-out scores and any valid evidence."""
    from raingate.data import write_table
    from raingate.outputs import PREDICTION, check_outputs
    from raingate.prediction import labelled

    check_outputs([(stacked, PREDICTION), (averaged, PREDICTION)], inputs=runs)
    comparison = raingate.compare({str(path): raingate.load(path) for path in runs})
    for path, combine in ((averaged, comparison.averaged), (stacked, comparison.stacked)):
        if path:
            prediction = combine()
            write_table(labelled(prediction.to_frame(), prediction), path)
    show(comparison, as_json)


def show(comparison: "Comparison", as_json: bool) -> None:
    rows = comparison.table.to_dict("records")
    if as_json:
        print_json(rows)
    else:
        _print_tables(comparison, rows)
    print(*comparison.findings(), sep="\n", file=sys.stderr if as_json else sys.stdout)
    for note in (*comparison.cautions(), *comparison.notes()):
        print(note, file=sys.stderr)


def _print_tables(comparison: "Comparison", rows: list[dict[Any, Any]]) -> None:
    from raingate.workflows import gap_in_words

    ranked = sorted(rows, key=lambda row: row["cv_nlpd"])
    print("Cross-validation inside the fitting period:")
    print_table(
        ["run", "NLPD", "behind by", "stacking"],
        ([row["run"], row["cv_nlpd"], gap_in_words(row, "cv_nlpd"), f"{row['stacking_weight']:.0%}"] for row in ranked),
    )
    if comparison.held_out:
        combined = [{"run": name} | scores for name, scores in comparison.combined_scores().items()]
        print("\nHeld out:")
        print_table(
            ["run", "CRPS", "behind by", "NLPD", "NSE"],
            (
                [row["run"], row["crps"], gap_in_words(row, "crps"), row["nlpd"], row["nse"]]
                for row in ranked + combined
            ),
        )
    if with_evidence := [row for row in ranked if not math.isnan(row["log_evidence"])]:
        print("\nEvidence:")
        print_table(
            ["run", "log evidence", "±", "probability"],
            ([row["run"], row["log_evidence"], row["log_evidence_se"], row["weight"]] for row in with_evidence),
        )
    print()
    for row in ranked:
        if row["departures"]:
            print(f"{row['run']}: {row['departures']}")
