"""``raingate score``."""

import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import raingate
from raingate_dashboard.cli.fit import read_options
from raingate_dashboard.cli.output import AsJson, print_json, print_table

_COLUMNS = {"nlpd": "NLPD", "crps": "CRPS", "nmse": "NMSE", "coverage50": "in 50%", "coverage90": "in 90%", "n": "rows"}


@read_options
def command(
    file: Annotated[str, typer.Argument(metavar="PREDICTIONS.csv", help="One predictive distribution a row.")],
    reading: dict[str, Any],
    run_file: Annotated[
        Path | None, typer.Option("--run", metavar="RUN.nc", help="A station run whose held-out rows to score on.")
    ] = None,
    observed: Annotated[
        str | None, typer.Option(metavar="NAME", help="With no run, the column of observations. Default: observed.")
    ] = None,
    resolution: Annotated[
        float | None, typer.Option(help="The step of the measurements. Default: found from the observations.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score anyone's predictions: quantiles (q05, q50, q95...), a Gaussian (mean, sd) or a Gaussian mixture.

    With --run, that run and the baselines are scored on the same rows.
    """
    from raingate.workflows import read_strictly

    submitted = read_strictly([file], {"daily": False} | reading)
    card = raingate.score(submitted, raingate.load(run_file) if run_file else None, observed, resolution)
    for note in (*submitted.notes, *card.notes):
        print(note, file=sys.stderr)
    if as_json:
        first, *others = card.scores.items()
        print_json(first[1] | {"resolution": card.resolution, "others": dict(others)})
    else:
        print_scores(card.scores)
        if card.resolution:
            print(f"\nNo prediction counted as narrower than the resolution, {card.resolution:g}.")


def print_scores(models: dict[str, dict[str, float]]) -> None:
    rows = ([name, *(scores[key] for key in _COLUMNS)] for name, scores in models.items())
    print_table(["model", *_COLUMNS.values()], rows)
