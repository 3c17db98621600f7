"""An assessment of losses, and the options beside it."""

import math
from functools import partial

import pandas as pd
from markupsafe import Markup

from raingate.risk import BASELINE, Assessment, Difference, wording
from raingate_dashboard.ui import text

EXCEEDANCE_LEAD = (
    "Shading is the 90% range from uncertain parameters. Grey bars hold nine in ten simulated records of this length."
)


def summary_tiles(assessment: Assessment) -> Markup:
    a, currency = assessment, assessment.settings.currency
    error = f"± {wording.money(1.96 * a.expected_annual_se, currency, 1)} between seeds"
    return text.tiles(
        [
            text.Tile("Expected yearly loss", wording.money(a.expected_annual, currency), error),
            text.Tile(
                "A year with no loss",
                wording.chance(a.chance_of_no_loss),
                f"{wording.rounded(a.events_per_year, 2)} events a year",
            ),
            text.Tile(
                "A very bad year", wording.money(a.annual.tail_mean(0.95), currency), "Average of the worst 5% of years"
            ),
            text.Tile("Mean-only model", wording.money(a.mean_only_annual, currency), "A year, ignoring uncertainty"),
        ]
    )


Rows = dict[str, Difference]


def options_table(baseline: Assessment, rows: Rows) -> pd.DataFrame:
    money = partial(wording.money, currency=baseline.settings.currency)
    lines = [("", BASELINE, money(baseline.expected_annual), "", "", "")]
    for number, (name, found) in enumerate(rows.items(), 1):
        benefit = f"{money(found['benefit'])} ± {money(1.96 * found['benefit_se'], digits=1)}"
        benefit = "No baseline" if math.isnan(found["benefit"]) else benefit
        expected, cost, net = (money(found[amount]) for amount in ("expected_annual", "cost", "net_benefit"))
        if found["against"]:
            expected += f" (its baseline: {money(found['baseline_annual'])})"
        lines.append((str(number), name, expected, benefit, cost, net))
    return pd.DataFrame(
        lines, columns=["", "Option", "Expected yearly loss", "Loss avoided", "Yearly cost", "Net benefit"]
    )
