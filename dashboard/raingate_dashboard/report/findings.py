"""The report's sections on what the run found. Figures, tables and sentences are those of the dashboard."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from markupsafe import Markup

from raingate.data import FITTING, HELD_OUT, WARM_UP
from raingate.errors import InputError
from raingate.prediction import UNADJUSTED, Prediction, Scenario, Timeline
from raingate.risk import Assessment, Subject, assess_option, compare_options, suggested_options, wording
from raingate.runs import Run
from raingate.station import StationRun, explain
from raingate.workflows import Comparison
from raingate_dashboard.plots import calibration, risk as figures
from raingate_dashboard.plots.bands import bands
from raingate_dashboard.plots.series import log_floor, opening_rows, rain_strip
from raingate_dashboard.plots.units import Unit
from raingate_dashboard.report.document import Document
from raingate_dashboard.summaries.baselines import own_scorecard, score_table
from raingate_dashboard.summaries.comparison import HOW_TO_READ, headline, ranked_rows, ranking_table
from raingate_dashboard.summaries.outlook import OutlookSummary
from raingate_dashboard.summaries.plain import example_notice
from raingate_dashboard.summaries.predictions import score_tiles, scores_note
from raingate_dashboard.summaries.risk import EXCEEDANCE_LEAD, options_table, summary_tiles
from raingate_dashboard.ui import text

THIS_RUN = "This run"
_SIMULATION = {"currency", "series", "seed", "start", "persistence", "match_observed"}  # which say nothing of the harm
_MOST_PREDICTORS = 12


def _pairs(*blocks: str) -> Markup:
    return Markup("<div class='pairs'>{}</div>").format(Markup().join(blocks))


def risk(
    document: Document, run: Run, given: Mapping[str, Any], options: Mapping[str, Mapping[str, Any]], rain: Run | None
) -> Assessment | None:
    """Unless it was asked for, the section is left out for a record that cannot have one."""
    if any(given.get(name, usual) != usual for name, usual in UNADJUSTED.items()):
        raise InputError("In a report, rain_scale, pet_scale and temp_shift belong to the scenario.")
    example, asked = set(given) <= _SIMULATION, bool(given or options or rain)
    if not asked and not Timeline.of(run.prediction.index).dated:
        return None
    try:
        chosen: dict[str, Any] = (suggested_options(run) | {"currency": "$"} if example else {}) | dict(given)
        a, table = compare_options(run, options, rain=rain, **chosen)
    except InputError as error:
        if asked:
            raise
        document.section("Risk", text.notice(f"No losses were simulated. {error}", "warning"))
        return None
    periods, rows = wording.return_period_table(a), table.iloc[1:].to_dict("index")
    sentences = (wording.option_sentence(name, row, a.settings.currency) for name, row in rows.items())
    document.section(
        "Risk",
        example_notice(run, a.settings),
        summary_tiles(a),
        *map(text.paragraph, wording.headlines(a)),
        _pairs(
            document.figure("How much could be lost?", figures.histogram(a, height=230)),
            document.figure("What one event costs", figures.loss_curve(a, 230)),
        ),
        document.figure("How often?", figures.exceedance(a, 240), note=EXCEEDANCE_LEAD),
        text.table(periods) if len(periods) else "",
        *map(text.note, wording.cautions(a)),
    )
    if rows:
        document.section("Options", *map(text.paragraph, sentences), text.table(options_table(a, rows)))
    return a


def _first_year(prediction: Prediction) -> slice:
    """Of the held-out period if there is one, and never of the warm-up."""
    held_out = prediction.period == HELD_OUT
    first = int(np.argmax(held_out if held_out.any() else prediction.period != WARM_UP))
    start, end = opening_rows(prediction.index, prediction.period)
    return slice(first, first + end - start + 1)


def predictions(document: Document, run: Run, unit: Unit) -> None:
    prediction, scores = run.prediction, run.test_scores or run.prediction.scores()
    rows = _first_year(prediction)
    shown = prediction.take(rows)
    plots = [bands(shown, unit, rows=(0, -1), height=210)]
    note = f"The first {len(shown):,} rows of the {shown.period[0]} period."
    if prediction.is_flow and (rain := run.record.values("precip")) is not None:
        plots.insert(0, rain_strip(shown.index, rain[rows]).opts(xaxis=None))
        if log_floor(shown.observed):
            plots.append(bands(shown, unit, log=True, rows=(0, -1), height=210))
            note += " The lower plot has a log axis, which shows low flows."
    document.section(
        "Predictions",
        text.note(scores_note(run, scores)),
        score_tiles(scores, unit),
        document.figure("The error bars beside what happened", *plots, note=note),
    )
    if isinstance(run, StationRun):
        if run.test_scores:
            document.section("Against the baselines", score_table(own_scorecard(run)))
        survival = explain.survival(run).head(_MOST_PREDICTORS).reset_index()
        survival["survived"] = survival["survived"].map("{:.0%}".format)
        titles = ["Predictor", "Networks in which it survived pruning", "Rise in NLPD when it is shuffled"]
        document.section("The predictors that matter most", text.table(survival.set_axis(titles, axis=1), 2))


def scenario(
    document: Document, run: Run, weather: Scenario, losses: Assessment | None, rain: Run | None, unit: Unit
) -> None:
    outlook = OutlookSummary.of(run, weather)
    pieces: list[str] = [text.paragraph(f"The same model under other weather: {weather.name}. {outlook.basis}")]
    pieces += [text.tiles(outlook.tiles(unit)), *map(text.note, outlook.notes)]
    if losses and not (rain and weather.record):  # a chain takes its weather from the station
        subject = Subject(run, rain=rain)
        row = assess_option(subject, subject.source(losses.settings), losses, {"scenario": weather}, lambda share: None)
        row["against"] = row["against"] or "the run's own weather"
        pieces.append(text.paragraph(wording.option_sentence("This weather", row, losses.settings.currency)))
    prediction = outlook.outlook.prediction
    rows = _first_year(prediction)
    same_rows = outlook.baseline is not None and outlook.baseline.index.equals(prediction.index)
    baseline = outlook.baseline.take(rows) if outlook.baseline and same_rows else None
    drawn = bands(prediction.take(rows), unit, rows=(0, -1), baseline=baseline, height=230)
    document.section("Scenario", *pieces, document.figure("A stretch of the scenario", drawn))


def comparison(document: Document, compared: Comparison) -> None:
    table = Markup("<div class='ranking'>{}</div>").format(ranking_table(ranked_rows(compared)))
    document.section("Comparison", headline(compared), text.note(HOW_TO_READ), table, *map(text.note, compared.notes()))


def checks(document: Document, run: Run, unit: Unit) -> None:
    period = HELD_OUT if run.test_scores else FITTING
    found = calibration.checks(calibration.check_tables(run.prediction.during(period)), unit, run.prediction.step)
    blocks = [document.figure(title, figure.opts(height=215), note=lead) for title, figure, lead in found]
    document.section("Can the error bars be believed?", text.note(f"On the {period} period."), _pairs(*blocks))
