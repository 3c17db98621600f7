"""Runs side by side."""

from typing import Any

import pandas as pd
from markupsafe import Markup

from raingate.workflows import Comparison, gap_in_words
from raingate_dashboard.ui import text

HOW_TO_READ = (
    "Runs are ranked by how well they predict stretches of the fitting period that they were refitted without. "
    "The other scores are of the held-out period. NLPD and CRPS are better when lower, and NSE and KGE when nearer 1. "
    "Under a score is its gap to the leader, with a standard error."
)
_DOUBTS = {"warning": "use with care", "error": "do not rely on it"}

Row = dict[Any, Any]


def _name(row: Row) -> Markup:
    name = Markup("<b>{}</b>").format(row["run"])
    if doubt := "not converged" if row["converged"] is False else _DOUBTS.get(row["trust"]):
        name += Markup(" <b style='color:var(--mui-palette-warning-main)'>{}</b>").format(doubt)
    details = [detail for detail in (row["model"], row["departures"]) if pd.notna(detail) and detail]
    return name + Markup().join(map(text.note, details))


def _share(value: float) -> str:
    if pd.isna(value):
        return ""
    return Markup("<div style='min-width:70px'>{}{}</div>").format(f"{value:.0%}", text.progress(value))


def _score(row: Row, score: str) -> str:
    if pd.isna(row[score]):
        return ""
    gap = gap_in_words(row, score).replace(" ± ", "\xa0±\xa0")
    return Markup("{}{}").format(text.number(row[score]), text.note(f"+{gap}") if gap else "")


def _evidence(row: Row) -> str:
    if pd.isna(row["log_evidence"]):
        return ""
    estimate = f"{row['log_evidence']:,.1f}\xa0±\xa0{row['log_evidence_se']:.2f}".replace("-", "−")
    check = f"{row['log_evidence_check']:,.1f}".replace("-", "−")
    return Markup("{}{}").format(estimate, text.note(f"cross-check {check}"))


def _cells(row: Row, with_evidence: bool, with_probability: bool) -> dict[str, Any]:
    cells = {
        "Run": _name(row),
        "Cross-validated NLPD": _score(row, "cv_nlpd"),
        "Stacking weight": _share(row["stacking_weight"]),
    }
    if "crps" in row:
        cells["CRPS"] = _score(row, "crps")
        cells["NLPD"] = _score(row, "nlpd")
        cells["NSE"] = text.number(row["nse"])
        cells["KGE"] = text.number(row["kge"])
        cells["90% band holds"] = f"{row['coverage90']:.0%}"
    if with_evidence:
        cells["Log evidence"] = _evidence(row)
    if with_probability:
        cells["Probability"] = _share(row["weight"])
    return cells


def ranking_table(rows: pd.DataFrame) -> str:
    """The table of `ranked_rows`, without the columns that no run fills."""
    filled = rows.notna().any()
    cells = [_cells(row, filled["log_evidence"], filled["weight"]) for row in rows.to_dict("records")]
    return text.table(pd.DataFrame(cells, dtype=object))


def headline(comparison: Comparison) -> Markup:
    """What the comparison shows, and any doubts about the runs that lead it."""
    findings = comparison.findings()
    notices = [text.notice(" ".join(findings))] if findings else []
    return Markup().join(notices + [text.notice(caution, "warning") for caution in comparison.cautions()])


def ranked_rows(comparison: Comparison) -> pd.DataFrame:
    """The runs in the order of their cross-validated score, and then their combinations and any baselines."""
    ranked = comparison.table.sort_values("cv_nlpd", kind="stable")
    combined = [{"run": way} | scores for way, scores in comparison.combined_scores().items()]
    return pd.DataFrame([*ranked.to_dict("records"), *combined])
