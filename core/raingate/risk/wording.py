"""An assessment in plain words, for the page, the command line and reports. The sentences are text, not markup."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from raingate.data.periods import row_label
from raingate.prediction.scenario import NO_BASELINE
from raingate.prediction.timeline import Timeline
from raingate.risk.amounts import money, rounded
from raingate.risk.results import RETURN_PERIODS, Assessment


def chance(probability: float) -> str:
    if not math.isfinite(probability):
        return "–"
    return "under 1%" if probability < 0.005 else "over 99%" if probability > 0.995 else f"{probability:.0%}"


def level(assessment: Assessment, value: float) -> str:
    return f"{rounded(value)} {assessment.unit}".strip()


def event_sentence(assessment: Assessment) -> str:
    rate = assessment.events_per_year
    settings = assessment.settings
    often = (
        f"about {rounded(rate, 2)} times a year"
        if rate >= 1.05
        else "about once a year"
        if rate >= 0.95
        else f"about once in {rounded(1 / rate, 2)} years"
        if rate
        else ""
    )
    crossing = f"{'falls below' if settings.below else 'passes'} {level(assessment, assessment.threshold)}"
    if not rate:
        return f"The {assessment.hazard} never {crossing} in these simulations."
    return f"The {assessment.hazard} {crossing} {often}{', counting every day' if settings.every_day else ''}."


def length(assessment: Assessment) -> str:
    """Of the period, as in "2.7 years" or "1 season"."""
    count = rounded(assessment.years, 2)
    return f"{count} {'season' if assessment.basis.seasonal else 'year'}{'s' * (count != '1')}"


def merging_sentence(assessment: Assessment) -> str:
    assert assessment.merging
    severer = "lower" if assessment.settings.below else "higher"
    event_level = level(assessment, assessment.curve_levels.event_level)
    return (
        f"This figure may be too low. The {assessment.hazard} is past {event_level} "
        f"for {assessment.merging.share_past:.0%} of the time, so separate peaks merge into long events that are each "
        f"charged once, and losses that began at {level(assessment, assessment.merging.level)} would come to more. "
        f"Start the losses at a {severer} level, or charge every day."
    )


def headlines(assessment: Assessment) -> list[str]:
    """What happens, what it costs, how bad a year can be, and how the model compares with the record."""
    a = assessment
    currency = assessment.settings.currency
    sentences = [event_sentence(a)]
    if not a.expected_annual:
        return [*sentences, "No loss is expected."]
    each = f"each season ({a.basis.span})" if a.basis.seasonal else "a year"
    sentences.append(f"Expect to lose {money(a.expected_annual, currency)} {each} on average.")
    if len(table := a.curve[a.curve["return_period"].isin(RETURN_PERIODS)]):
        sentences[-1] += f" The chance of a year with no loss is {chance(a.chance_of_no_loss)}."
        supported = table[~table["beyond_record"] & (table["annual"] > 0)]
        if len(supported):
            row = supported.iloc[-1]
            sentences.append(f"One year in {row.return_period:.0f} loses {money(row.annual, currency)} or more.")
    if a.merging:
        sentences.append(merging_sentence(a))
    low, _, high = (money(amount, currency) for amount in a.total_range)
    sentences.append(f"Over {length(a)}, the total is between {low} and {high}, nine times in ten.")
    if a.observed is not None and a.observed_rank is not None:
        inside = a.total_range[0] <= a.observed.total <= a.total_range[2]
        side = (
            "above that range: the model may understate"
            if a.observed_rank > 0.5
            else "below that range: the model may overstate"
        )
        place = "inside that range" if inside else f"{side} this risk"
        sentences[-1] += f" The observed record gives {money(a.observed.total, currency)}, {place}."
    change = a.mean_only_annual / a.expected_annual - 1
    gap = "about the same" if abs(change) < 0.05 else f"{abs(change):.0%} {'less' if change < 0 else 'more'}"
    said = f"{money(a.mean_only_annual, currency)} a year, {gap}" if a.mean_only_annual else "there is no loss at all"
    return [*sentences, f"A model that predicts only the mean would say {said}."]


def cautions(assessment: Assessment) -> list[str]:
    """What the figures are, and are not."""
    a = assessment
    period = f"{row_label(a.index, 0)[:10]} to {row_label(a.index, -1)[:10]}"
    sentences = [
        f"Every series replays the conditions of {period}. Return periods over {rounded(a.supported_years, 2)} years "
        "go beyond what the record supports, and leave out weather that it never saw."
    ]
    if a.hazard.lower().endswith("flow") and not a.settings.below and Timeline.of(a.index).step >= 1:
        sentences.append("Flows are daily means, which are lower than flood peaks.")
    return [*sentences, *a.notes]


def return_period_table(assessment: Assessment) -> pd.DataFrame:
    """The exceedance table as text."""
    currency = assessment.settings.currency
    table = assessment.curve[assessment.curve["return_period"].isin(RETURN_PERIODS)]
    rows = [
        (
            f"1 in {row.return_period:.0f} years" + (" (beyond the record)" if row.beyond_record else ""),
            money(row.annual, currency),
            f"{money(row.annual_q05, currency)} to {money(row.annual_q95, currency)}",
            money(row.largest, currency),
        )
        for row in table.itertuples()
    ]
    return pd.DataFrame(rows, columns=["How often", "Loss in the year", "Parameter range (90%)", "Largest event"])


def option_sentence(name: str, row: Mapping[str, Any], currency: str) -> str:
    """For a row of `options.difference`."""
    loss = money(row["expected_annual"], currency)
    if math.isnan(row["benefit"]):
        return f"With {name}, expect to lose {loss} a year. {NO_BASELINE}"
    before = row["baseline_annual"]
    against = (
        f" The loss is {loss}, against {money(before, currency)} under {row['against']}." if row["against"] else ""
    )
    if row["benefit_q05"] == row["benefit"] == row["benefit_q95"] == 0:
        sentence = f"{name} makes no difference to the loss.{against}"
    else:
        sign = 1 if row["benefit"] >= 0 else -1
        low, high = sorted((sign * row["benefit_q05"] + 0.0, sign * row["benefit_q95"] + 0.0))
        share = f" That is {abs(row['benefit']) / before:.0%} of the baseline's loss." if before else ""
        sentence = (
            f"{name} {'avoids' if sign > 0 else 'adds'} {money(abs(row['benefit']), currency)} of loss a year "
            f"({money(low, currency)} to {money(high, currency)} over a period like this one, nine times in ten)."
            f"{against}{share}"
        )
    if row["cost"]:
        sentence += (
            f" On average it is {'worth' if row['net_benefit'] > 0 else 'not worth'} its cost of "
            f"{money(row['cost'], currency)} a year: it returns {rounded(row['benefit_cost_ratio'], 2)} times that, "
            f"and the chance that it pays for itself over the period is {chance(row['chance_pays'])}."
        )
    return sentence
