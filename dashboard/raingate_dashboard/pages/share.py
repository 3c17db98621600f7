"""The Share page: a read-only link, and a report. Both are made from the analysis as it stands."""

from contextlib import suppress
from dataclasses import fields
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from markupsafe import Markup

import raingate
from raingate.errors import InputError
from raingate.risk import LossSettings
from raingate.runs import Run
from raingate.workflows import Trust, trust
from raingate_dashboard.access import is_loopback
from raingate_dashboard.analysis.place import Place
from raingate_dashboard.analysis.weather import offered
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.jobs.store import unused_name
from raingate_dashboard.labels import with_labels
from raingate_dashboard.pages.compare import MOST_RUNS
from raingate_dashboard.pages.risk.simulation import rain_run
from raingate_dashboard.pages.scenarios import change_boxes
from raingate_dashboard.report import report
from raingate_dashboard.report.findings import THIS_RUN
from raingate_dashboard.summaries import plain
from raingate_dashboard.ui import link, text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.fields import box, several, slot, switch
from raingate_dashboard.ui.layout import Text, button, card, grid, row, stack
from raingate_dashboard.ui.transfer import download
from raingate_dashboard.ui.views import only_when, rebuilt
from raingate_dashboard.workspace import Workspace

_VERDICT_SERIES = 2000
_PREVIEW = Markup("<p><a href='{}' target='_blank' rel='noopener'>See what they will see</a></p>")
_LOOPBACK = (
    "This address works only on this computer. To reach others, send the report, or ask whoever runs the "
    "server to open it to the network."
)
_NOT_YOURS = "Only the browser that made this run can see or withdraw its links. Ask its owner for one."


def link_options(settings: LossSettings) -> dict[str, Any]:
    """Enough to restore them: what is not at its default, and what a brief would otherwise suggest."""
    usual = {
        entry.name: entry.default for entry in fields(settings) if entry.name not in ("window", "statistic", "currency")
    }
    return {name: value for name, value in settings.to_dict().items() if name not in usual or value != usual[name]}


def loss_arguments(place: Place, rain: Run | None = None) -> dict[str, Any]:
    """What makes `report` repeat the Risk page. An option that is still blank or faulty there is left out."""
    risk = place.risk
    if risk.statistic is None:
        return {}
    settings = risk.settings(place.shown, place.run.prediction.is_flow)
    options = {}
    for name, option in risk.alternatives().items():
        with suppress(InputError):
            options[name] = risk.changes(option, place.run, rain or place.run, place.shown, settings)
    return {"risk": settings.to_dict(), "rain": rain, "options": options}


def _link(workspace: Workspace, job: Job) -> str:
    place = workspace.place
    risk = place.risk
    notes = ["It opens on example amounts. Put in your own on the Risk page first, and the link will carry them."]
    settings = {}
    options: dict[str, Any] = {}
    if risk.statistic is not None:
        try:
            settings = link_options(risk.settings(place.shown, place.run.prediction.is_flow))
        except InputError as error:
            return text.notice(f"Put this right on the Risk page first. {with_labels(error)}", "warning")
        for name, option in risk.alternatives().items():
            with suppress(InputError):
                is_blank = not (option.number("shift") or any(option.changes()))
                options |= {} if option.files or is_blank else {name: risk.link_numbers(option, place.shown)}
        notes = ["It carries the threshold, the amounts and the options that are now on your Risk page."]
        notes += ["Options that are unfinished, or need a file, stay behind."] * (len(options) < len(risk.option_ids))
        notes += ["It uses the record's own rain, since a link opens one run only."] * bool(risk.rain)
    search = link.query(settings, options, brief=workspace.queue.link_token(job))
    address = link.full_address(search)
    notes += [_LOOPBACK] * is_loopback(urlsplit(address).hostname or "")
    return Markup().join([link.link_box("Read-only link", address), *map(text.note, notes), _PREVIEW.format(search)])


def _link_card(workspace: Workspace, job: Job) -> Any:
    if not workspace.queue.owns(job):
        return card("A read-only link", _NOT_YOURS)
    withdrawn = Text()

    def withdraw() -> None:
        done = text.notice("Earlier links no longer open. The one above is new.", "success")
        workspace.wait_for("Withdrawing…", partial(workspace.queue.withdraw_links, job), lambda _: withdrawn.show(done))

    lead = (
        "Opens a one-page brief in plain words, on any device. Anyone who has it can see this run's results and "
        "observations, and try their own figures. They cannot change the run or see your others."
    )
    address = rebuilt(lambda: job.about.token, partial(_link, workspace, job))
    withdrawing = row(button("Withdraw earlier links", withdraw, icon="link_off", variant="text"))
    return card("A read-only link", address, withdrawing, withdrawn, lead=lead)


def _report_card(workspace: Workspace, job: Job) -> Any:
    place = workspace.place
    run = place.run
    others: dict[str, Job] = {}
    for other in workspace.jobs:
        if other is not job and other.has_run and other.about.basis == job.about.basis:
            others[unused_name(other.about.name, {THIS_RUN, *others})] = other
    usual = workspace.analysis.compared or []

    def make() -> bytes:
        compared = usual if place.reported is None else place.reported
        rain = rain_run(place, workspace.queue.store.find)
        return report(
            run,
            title=place.title.strip() or job.about.name,
            compare={name: other.load_run() for name, other in others.items() if other.id in compared},
            scenario=place.weather.scenario(run) if place.with_scenario else None,
            unit=place.shown,
            **loss_arguments(place, rain) if place.with_losses else {"risk": False},
        ).encode()

    where = slot(place, "reported")._replace(label="Compare with")
    save = download(
        "Download the report", f"{job.about.name} report", ".html", make, variant="contained", size="medium"
    )
    changes = grid(*change_boxes(place.weather, offered(run)), least=150, gap=10)
    return card(
        "A report",
        box(slot(place, "title"), label="Title", placeholder=job.about.name),
        several(where, {name: other.id for name, other in others.items()}, usual, MOST_RUNS) if others else "",
        switch(slot(place, "with_losses"), "Include the losses"),
        switch(slot(place, "with_scenario"), "Include the scenario") if offered(run) or place.weather.files else "",
        only_when(lambda: place.with_scenario and offered(run), changes),
        row(save, download("Run file", job.about.name, ".nc", run.to_bytes, size="medium")),
        lead="One HTML file that opens offline and prints well. With the run file too, anyone can repeat it.",
    )


def view(workspace: Workspace) -> Any:
    job = workspace.job
    assert job is not None
    place = workspace.place

    def verdict() -> Trust:
        with suppress(InputError):
            if risk := loss_arguments(place).get("risk"):
                return trust(place.run).given(raingate.loss(place.run, **risk | {"series": _VERDICT_SERIES}))
        return trust(place.run)

    return stack(
        text.title("Share", f"{job.about.name}: {place.run.title}"),
        grid(_link_card(workspace, job), _report_card(workspace, job)),
        text.heading("What your readers will be told first"),
        Deferred(verdict, plain.trust_notice, "Checking the run…"),
    )
