"""What the brief and the report both tell a reader who did not make the run."""

import math

from markupsafe import Markup

from raingate.data import FITTING, HELD_OUT, row_label
from raingate.risk import LossSettings, level_unit, suggested_options
from raingate.runs import Run
from raingate.workflows import Trust
from raingate_dashboard.ui import text

EXAMPLE = "The amounts of money are only an example. Put in your own before you act on them."
LIMITS = (
    "The past stands in for the future. Changes in climate, land use or defences are not included, except in an "
    "option or scenario that says so.",
    "The ranges allow for the errors that the model made on this record. They cannot allow for faulty measurements "
    "that nobody noticed, or for events unlike any in the record.",
)


def trust_notice(found: Trust) -> Markup:
    """A failure is a solid block, which shows even in a black-and-white print."""
    reasons = Markup().join(map(text.paragraph, found.reasons))
    if found.level == "error":
        block = "<div class='notice error' role='alert' style='background:#b3261e;color:#fff'><h1>⚠ {}</h1>{}</div>"
        return Markup(block).format(found.headline, reasons)
    return text.notice(Markup("<h2>{}</h2>{}").format(found.headline, reasons), found.level)


def example_notice(run: Run, settings: LossSettings) -> str:
    """For as long as nobody has said what an event costs."""
    suggested = suggested_options(run)
    rate = (settings.rate or 0) * level_unit(run.prediction, settings).factor
    untouched = settings.fixed == suggested["fixed"] and math.isclose(
        rate, suggested["rate"], rel_tol=0.34
    )  # it was rounded
    return text.notice(EXAMPLE) if untouched else ""


def provenance(run: Run) -> list[str]:
    """Where the data came from, and which of them the model saw."""
    prediction, sentences = run.prediction, []
    for period, start in ((FITTING, "The model was fitted to"), (HELD_OUT, "It was then tested on")):
        if len(rows := prediction.index[prediction.period == period]):
            kind = "rows" if rows.dtype.kind == "i" else "the record from"
            sentences.append(f"{start} {kind} {row_label(rows, 0)} to {row_label(rows, -1)}.")
    credit = run.record.credit.rstrip(".")
    return [" ".join(sentences), *([f"Data: {credit}."] if credit else [])]
