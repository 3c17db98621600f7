"""Model criticism: when each expert dominates, and how their parameters differ."""

from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

from raingate.catchment import CatchmentRun, criticism
from raingate_dashboard.plots.gating import by_condition
from raingate_dashboard.ui import text
from raingate_dashboard.ui.layout import card, grid, plot


class Criticism(NamedTuple):
    conditions: pd.DataFrame
    differences: pd.DataFrame
    findings: list[str]


def work_out(run: CatchmentRun) -> Criticism:
    return Criticism(criticism.conditions(run), criticism.differences(run), criticism.findings(run))


def _differences(table: pd.DataFrame) -> str:
    if table.empty:
        return text.note("These experts have no fitted parameter in common.")
    shown = {
        "Parameter": [f"{row.parameter} ({row.unit})" if row.unit else row.parameter for row in table.itertuples()],
        "Experts": [f"{row.first} and {row.second}" for row in table.itertuples()],
        "First": table["first_median"],
        "Second": table["second_median"],
        "Chance that the first is larger": [f"{chance:.0%}" for chance in table["chance_first_larger"]],
    }
    return text.table(pd.DataFrame(shown))


def cards(run: CatchmentRun, found: Criticism) -> Any:
    count = len(run.model.experts)
    when = card(
        "When each expert dominates",
        plot(by_condition(found.conditions)),
        Markup().join(map(text.paragraph, found.findings[:count])),
        lead="The mean gate probability on each kind of day.",
    )
    how = card(
        "How the experts differ",
        _differences(found.differences),
        Markup().join(map(text.note, found.findings[count:])),
        lead="Medians of the parameters they share. A clear difference shows what one model alone could not do.",
    )
    return grid(when, how)
