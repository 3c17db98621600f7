"""Runs side by side."""

from typing import Any

import pandas as pd
from markupsafe import Markup

from raingate.runs.comparison import Comparison
from raingate_dashboard.ui import text

_SCORES = {"crps": "CRPS", "nlpd": "NLPD", "nse": "NSE", "kge": "KGE"}


def _share(value: float) -> str:
    return (
        ""
        if pd.isna(value)
        else Markup("<div style='min-width:90px'>{}{}</div>").format(f"{value:.0%}", text.progress(value))
    )


def ranking_table(rows: pd.DataFrame) -> str:
    def name(row: Any) -> str:
        doubt = Markup(" <b style='color:var(--mui-palette-warning-main)'>not converged</b>") * (row.converged is False)
        return Markup("<b>{}</b>{}").format(row.run, doubt) + text.note(row.model)

    shown = pd.DataFrame({"Run": pd.Series([name(row) for row in rows.itertuples()], dtype=object)})
    if rows["log_evidence"].notna().any():
        pairs = zip(rows["log_evidence"], rows["log_evidence_se"], strict=True)
        shown["Log evidence"] = [
            "" if pd.isna(value) else f"{value:,.1f}\xa0±\xa0{error:.2f}".replace("-", "−") for value, error in pairs
        ]
        shown["Cross-check"] = [
            "" if pd.isna(value) else f"{value:,.1f}".replace("-", "−") for value in rows["log_evidence_check"]
        ]
        shown["Probability"] = pd.Series(list(map(_share, rows["weight"])), dtype=object)
    shown["Stacking weight"] = pd.Series(list(map(_share, rows["stacking_weight"])), dtype=object)
    if "crps" in rows:
        shown = shown.assign(**{title: rows[score] for score, title in _SCORES.items()})
        shown["90% band holds"] = [f"{share:.0%}" for share in rows["coverage90"]]
    return text.table(shown)


def headline(table: pd.DataFrame) -> str:
    sentences = []
    if table["weight"].notna().any():
        best = table.loc[table["weight"].idxmax()]
        sentences.append(
            f"The evidence favours {best['run']} ({best['model']}), with a probability of {best['weight']:.0%}."
        )
    if "crps" in table:
        sentences.append(f"On held-out data, {table.loc[table['crps'].idxmin(), 'run']} has the best CRPS.")
    return text.notice(" ".join(sentences)) if sentences else ""


def ranked_rows(comparison: Comparison) -> pd.DataFrame:
    """The runs, best first, and then their combinations."""
    ranked = comparison.table.sort_values(["log_evidence", "stacking_weight"], ascending=False)
    combined = [
        {"run": way, "model": "These runs together"} | scores for way, scores in comparison.combined_scores().items()
    ]
    return pd.DataFrame([*ranked.to_dict("records"), *combined])
