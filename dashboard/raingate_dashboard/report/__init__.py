"""One self-contained HTML file that says what a run found, how far to trust it, and how to repeat it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from raingate.data import Record
from raingate.errors import InputError
from raingate.outputs import REPORT, check_output
from raingate.prediction import Scenario
from raingate.risk import as_changes
from raingate.runs import Run
from raingate.workflows import compare as compare_runs, trust
from raingate.writing import write_atomically
from raingate_dashboard.plots.units import Unit, own_unit
from raingate_dashboard.report import command, findings, provenance
from raingate_dashboard.report.document import Document
from raingate_dashboard.summaries.plain import trust_notice


def report(
    run: Run,
    out: str | Path | None = None,
    *,
    title: str = "",
    risk: Mapping[str, Any] | bool = True,
    options: Mapping[str, Mapping[str, Any] | Scenario] | None = None,
    rain: Run | None = None,
    compare: Mapping[str, Run] | None = None,
    record: Record | None = None,
    scenario: Scenario | Mapping[str, Any] | None = None,
    unit: Unit | None = None,
) -> str:
    """The report's HTML, which is also written to ``out`` if that is given.

    ``risk`` holds the options of `raingate.loss`. True takes an example that suits the run, and False leaves risk out.
    ``options`` are as in `raingate.compare_options`, and ``rain`` as in `raingate.loss`. ``compare`` names other runs
    on the same data. ``record`` and ``scenario`` are what `Run.predict` takes, and add a section on that scenario.
    Flow is drawn in the ``unit`` of the run's own file, unless another is given.
    """
    if out is not None:
        check_output(out, REPORT)
    if risk is False and (options or rain):
        raise InputError("With risk=False there are no losses, so options and rain would have no effect.")
    unit = unit or Unit.of(run.prediction, own_unit(run))
    weather = Scenario.of(record, scenario)
    alternatives = as_changes(options or {})
    document = Document(title or run.record.name or "Raingate report", run.title)
    comparison = compare_runs({findings.THIS_RUN: run, **compare}) if compare else None
    losses = None if risk is False else findings.risk(document, run, {} if risk is True else risk, alternatives, rain)
    findings.predictions(document, run, unit)
    if weather:
        findings.scenario(document, run, weather, losses, rain, unit)
    if comparison:
        findings.comparison(document, comparison)
    findings.checks(document, run, unit)
    provenance.methods(document, run)
    provenance.data(document, run)
    arguments = command.scenario_flags(weather)
    if title:
        arguments += ["--title", title]
    if losses:
        arguments += command.loss_flags(losses.settings, alternatives)
        arguments += command.option_flags(losses.settings, alternatives)
    arguments += ["--no-risk"] * (losses is None) + ["--rain", "RAIN.nc"] * bool(rain and losses)
    arguments += [word for number in range(len(compare or ())) for word in ("--compare", f"OTHER{number + 1}.nc")]
    provenance.repeat(document, run, arguments)
    html = document.html(first=trust_notice(trust(run).given(losses)))
    if out is not None:
        write_atomically(Path(out), html.encode())
    return html
