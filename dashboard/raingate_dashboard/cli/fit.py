"""``raingate fit``."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import raingate
from raingate.catchment import CatchmentSettings
from raingate.data import ReadOptions
from raingate.errors import InputError
from raingate.runs import Settings
from raingate.station import StationSettings
from raingate_dashboard.cli.flags import with_options
from raingate_dashboard.cli.output import AsJson, print_json, print_table, print_trust, progress_bar, trust_json
from raingate_dashboard.flags import with_flags

if TYPE_CHECKING:
    from raingate.data import Record
    from raingate.runs import Run
    from raingate.workflows import Fit, Trust

Files = Annotated[list[str], typer.Argument(metavar="FILE...", help="Data files, or a demo such as demo:leaf-river.")]
fit_options = with_options(
    "options", {"Fitting": Settings, "Catchments": CatchmentSettings, "Stations": StationSettings}
)
read_options = with_options("reading", {"Reading files": ReadOptions})

_SCORES = {
    "crps": "CRPS",
    "nlpd": "NLPD",
    "coverage90": "90% coverage",
    "nse": "NSE",
    "kge": "KGE",
    "volume_bias": "bias",
}


@fit_options
@read_options
def command(
    files: Files,
    out: Annotated[Path, typer.Option(metavar="RUN.nc", help="Where to save the run.")],
    options: dict[str, Any],
    reading: dict[str, Any],
    index_file: Annotated[Path | None, typer.Option(help="TOPMODEL's histogram, as a table of index and area.")] = None,
    as_json: AsJson = False,
) -> None:
    """Fit a catchment or, with --target, a station. Give a run file in place of data to repeat or vary that run.

    An interrupted fit carries on from its last checkpoint when the same command is run again.
    """
    from raingate.data import read_numbers
    from raingate.outputs import CHECKPOINT, RUN, check_output
    from raingate.runs import is_run_file
    from raingate.workflows import Fit, amend_stored, settings_from, trust

    inputs = [*files, index_file]
    check_output(out, RUN, inputs)
    checkpoint = out.with_name(out.name + ".checkpoint")
    check_output(checkpoint, CHECKPOINT, inputs)
    if index_file:
        if "topographic_index" in options:
            raise InputError("Give TOPMODEL's histogram with --index-file or with --topographic-index, not both.")
        options["topographic_index"] = read_numbers(index_file, columns=2).to_numpy().ravel()
    if len(files) == 1 and is_run_file(Path(files[0])):
        earlier = raingate.load(files[0])
        settings = settings_from(options, earlier.settings)
        record = _remarked(amend_stored(earlier.record, settings.reading | reading)) if reading else earlier.record
        if earlier.settings.extensions is None and not (options or reading):
            print(f"{files[0]} was stopped early, or is from an older Raingate. This fit will differ.", file=sys.stderr)
    else:
        settings = settings_from(options)
        record = read_record(files, settings.reading | reading)
    run = finish(Fit.resumed(record, settings, checkpoint))
    run.save(out)
    for note in run.notes:
        print(note, file=sys.stderr)
    checkpoint.unlink(missing_ok=True)
    if as_json:
        print_json(run.summary() | {"trust": trust_json(trust(run))})
    else:
        _describe(run, trust(run))
        print(f"\nSaved to {out}")


def read_record(files: list[str], reading: dict[str, Any]) -> "Record":
    """Read, and say on stderr what was converted and what looks wrong."""
    from raingate.workflows import read_strictly

    return _remarked(read_strictly(files, reading))


def _remarked(record: "Record") -> "Record":
    from raingate.data import checks

    for remark in (*record.notes, *checks(record)):
        print(with_flags(remark), file=sys.stderr)
    return record


def finish(fit: "Fit", label: str = "") -> "Run":
    with progress_bar("Starting") as update:
        update(0.0, label + fit.snapshot().phase)
        while fit.advance():
            update(fit.snapshot().progress, label + fit.snapshot().phase)
    if not (run := fit.wait()):
        raise InputError("The fit ended before it had anything to keep.")
    return run


def _describe(run: "Run", trust: "Trust") -> None:
    from raingate.catchment import CatchmentRun, criticism

    print(f"{run.title}, fitted in {run.seconds:.1f} s\n{run.verdict}\n")
    print_trust(trust)
    print()
    if isinstance(run, CatchmentRun):
        table = run.parameters()[["unit", "q05", "q50", "q95", "rhat", "ess_bulk"]]
        table["ess_bulk"] = table["ess_bulk"].map("{:,.0f}".format, na_action="ignore")
        print_table(["parameter", "unit", "5%", "median", "95%", "R-hat", "ESS"], table.itertuples())
        print(*run.notices(), *criticism.findings(run), sep="\n")
        if run.model.has_rain_error:
            shares = criticism.band_shares(criticism.band_parts(run))
            print("Width of the 90% band: " + ", ".join(f"{part} {share:.0%}" for part, share in shares.items()))
    if run.test_scores:
        print(f"\nHeld out from {run.settings.test_from}:")
        rows = {"This model": run.test_scores} | run.baseline_scores
        print_table(["", *_SCORES.values()], ([name, *map(scores.get, _SCORES)] for name, scores in rows.items()))
