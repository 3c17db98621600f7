"""The report's sections on how the run was made, from what, and how to make it again."""

import hashlib

import numpy as np
import pandas as pd
from markupsafe import Markup

from raingate.catchment import CatchmentRun, criticism, gate
from raingate.data import ROLES, Record, checks, row_label
from raingate.experts import snow
from raingate.runs import Run
from raingate_dashboard.plots.series import positions
from raingate_dashboard.report.document import Document
from raingate_dashboard.report.shells import for_posix, for_powershell
from raingate_dashboard.summaries import plain
from raingate_dashboard.summaries.parameters import parameter_table
from raingate_dashboard.ui import text

_MOST_COLUMNS = 30


def data_checksum(record: Record) -> str:
    """SHA-256 of the dates and values as they were fitted, whatever the layout of the file that held them."""
    table = np.column_stack([positions(record.frame.index), record.frame.to_numpy(np.float64)])
    return hashlib.sha256(np.where(np.isnan(table), np.nan, table + 0.0).astype("<f8").tobytes()).hexdigest()


def methods(document: Document, run: Run) -> None:
    pieces = [text.paragraph(" ".join(run.methods())), text.paragraph(run.verdict)]
    if isinstance(run, CatchmentRun):
        parts = {expert.title: expert.equations for expert in run.model.experts}
        parts |= {"Snow": snow.EQUATIONS} if run.settings.snow else {}
        parts |= {"Gate": gate.EQUATIONS} if len(run.model.experts) > 1 else {}
        parts[f"{run.model.errors.title} errors"] = run.model.errors.equations
        pieces += [text.formulas([f"{title}:", *lines]) for title, lines in parts.items() if lines]
        pieces += map(text.paragraph, criticism.findings(run))
        pieces.append(Markup("<div class='parameters'>{}</div>").format(parameter_table(run)))
    document.section("Methods", *pieces)
    document.section("Assumptions and limits", *map(text.paragraph, (*plain.provenance(run), *plain.LIMITS)))


def data(document: Document, run: Run) -> None:
    record, frame = run.record, run.record.frame.iloc[:, :_MOST_COLUMNS]
    columns = pd.DataFrame(
        {
            "Column": list(frame),
            "Read as": [ROLES.get(record.columns[name].role, "") for name in frame],
            "Unit": [record.columns[name].unit for name in frame],
            "Mean": frame.mean().to_numpy(),
            "Missing": frame.isna().sum().to_numpy(),
        }
    )
    size = f"{len(frame):,} rows of {record.frame.shape[1]:,} columns"
    document.section(
        "Data",
        text.paragraph(f"{size}, from {row_label(frame.index, 0)} to {row_label(frame.index, -1)}."),
        text.table(columns),
        *map(text.note, record.notes),
        *(text.notice(check.text, "warning") for check in checks(record)),
    )


def _command_blocks(commands: list[list[str]]) -> list[str]:
    """One block if it suits both kinds of shell, and otherwise a block for each."""
    posix = "\n".join(map(for_posix, commands))
    powershell = "\n".join(map(for_powershell, commands))
    block = Markup("<pre>{}</pre>").format
    if posix == powershell:
        return [block(posix)]
    return [text.paragraph("In bash or zsh:"), block(posix), text.paragraph("In PowerShell:"), block(powershell)]


def repeat(document: Document, run: Run, arguments: list[str]) -> None:
    own = ["--plugin", "EXPERT.py"] if isinstance(run, CatchmentRun) and run.model.fingerprints else []
    arguments = [*arguments, *own]
    if run.settings.extensions is None:
        commands = [["raingate", "report", "RUN.nc", "--out", "NEW.html", *arguments]]
        how = (
            "This fit was stopped by hand, or made by an older Raingate, so fitting it again would give other figures, "
            "and perhaps another verdict. This command gives the report again from the fit that the file holds."
        )
    else:
        commands = [
            ["raingate", "fit", "RUN.nc", "--out", "NEW.nc", *own],
            ["raingate", "report", "NEW.nc", "--out", "NEW.html", *arguments],
        ]
        how = (
            "It holds the data, the settings and the seed, so with the same version of Raingate these commands give "
            "the same figures. Another kind of processor rounds differently, so there the new fit agrees only to "
            "within sampling error."
        )
    settings = (f"{name} = {value}" for name, value in run.settings.to_dict().items() if value not in (None, (), {}))
    document.section(
        "How to repeat this",
        text.paragraph(f"Ask the author for the run file, and any other file named here. {how}"),
        *_command_blocks(commands),
        Markup("<p>Seed: <code>{}</code></p>").format(run.settings.seed),
        Markup("<p>Data checksum (SHA-256): <code>{}</code></p>").format(data_checksum(run.record)),
        Markup("<p>Settings: <code>{}</code></p>").format("; ".join(settings)),
    )
