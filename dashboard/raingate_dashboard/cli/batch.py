"""``raingate batch``."""

import shlex
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

import raingate
from raingate.errors import InputError
from raingate_dashboard.cli.fit import fit_options, read_options
from raingate_dashboard.cli.output import AsJson, print_json, print_table, progress_bar
from raingate_dashboard.flags import with_flags

_MODEL_HELP = (
    "A model to fit to every file: its experts, as in awbm,gr4j, or a name and any of fit's options, as in "
    "'Log errors: experts=gr4j likelihood=log'. May be repeated."
)
_SHOWN = {"fitted": "fitted", "converged": "converged", "crps": "CRPS", "nlpd": "NLPD", "nse": "NSE", "kge": "KGE"}
_SHOWN |= {"coverage90": "in 90% band", "wins": "best CRPS"}
_MOST_PROBLEMS = 10


@fit_options
@read_options
def command(
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="A file for each catchment, or their folder.")],
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Where to keep the runs and summary.csv.")],
    options: dict[str, Any],
    reading: dict[str, Any],
    model: Annotated[list[str] | None, typer.Option(metavar="'NAME: A=B ...'", help=_MODEL_HELP)] = None,
    workers: Annotated[int | None, typer.Option(help="How many local cores to use. Default: all.")] = None,
    scheduler: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Fit on this Dask cluster.")] = None,
    as_json: AsJson = False,
) -> None:
    """Fit many files with one or more models. Run it again to carry on: finished, unchanged fits are skipped."""
    from raingate.workflows import FAILED, SUMMARY, by_model

    models = dict(map(_model, model or ()))
    if len(models) < len(model or ()):
        raise InputError("Two models have the same name.")
    with progress_bar("Starting") as update:
        summary = raingate.batch(
            files,
            out,
            models=models,
            reading=reading,
            scheduler=scheduler,
            workers=workers,
            progress=lambda done, total: update(done / total, f"{done:,} of {total:,} fits done"),
            **options,
        )
    failed = summary[summary["status"] == FAILED]
    if len(failed) == len(summary):
        raise InputError(f"Nothing could be fitted: see {out / SUMMARY}. {failed['problem'].iloc[0]}")
    for row in failed.drop_duplicates(["file", "problem"]).head(_MOST_PROBLEMS).itertuples():
        print(f"Failed on {row.file}: {with_flags(row.problem)}", file=sys.stderr)
    if as_json:
        print_json(summary.astype(object).where(summary.notna(), None).to_dict("records"))
        return
    table = by_model(summary)
    print_table(["model", *_SHOWN.values()], table[list(_SHOWN)].itertuples())
    print(f"\nScores are held-out medians over the {table['compared'].iloc[0]:,} files that every model scored.")
    reused = summary["reused"].sum()
    print(f"{len(summary) - len(failed) - reused:,} fitted, {reused:,} unchanged and skipped, {len(failed):,} failed.")
    _print_trust(summary["trust"].tolist())
    if doubted := summary.loc[summary["warnings"].fillna("") != "", "file"].nunique():
        print(f"The data of {doubted:,} of the files look doubtful: see the summary's last column.")
    print(f"Saved to {out / SUMMARY}")


def _print_trust(levels: list[str]) -> None:
    from raingate.workflows import Trust

    for level in ("error", "warning", "success"):
        if count := levels.count(level):
            where = "" if level == "success" else " The summary's column 'cautions' says why."
            print(f"{count:,} of the fits: {Trust(level, []).headline}{where}")


def _model(text: str) -> tuple[str, dict[str, Any]]:
    name, colon, rest = (part.strip() for part in text.partition(":"))
    if not colon:
        return name.replace(",", "+"), {"experts": name}
    changes: dict[str, Any] = {}
    try:
        for word in shlex.split(rest):
            key, value = word.split("=", 1)
            if key == "prior":
                changes.setdefault("priors", []).append(value)
            else:
                changes[key.replace("-", "_")] = {"true": True, "false": False}.get(value.lower(), value)
    except ValueError:
        raise InputError(
            f"{text!r} is not a model. Write it as in 'Log errors: experts=gr4j likelihood=log'."
        ) from None
    return name or rest, changes
