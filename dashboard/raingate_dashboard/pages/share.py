"""The Share page: a read-only link, and a report."""

from dataclasses import fields
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import panel as pn
import panel_material_ui as pmui
from markupsafe import Markup

from raingate.errors import InputError
from raingate.prediction import Scenario
from raingate.risk import LossSettings
from raingate.workflows import trust
from raingate_dashboard.access import is_loopback
from raingate_dashboard.jobs.job import Job
from raingate_dashboard.jobs.store import MAX_NAME, unused_name
from raingate_dashboard.pages.compare import MOST_RUNS
from raingate_dashboard.pages.risk.assessor import Assessor
from raingate_dashboard.report import report
from raingate_dashboard.report.findings import THIS_RUN
from raingate_dashboard.summaries import plain
from raingate_dashboard.ui import adjustments, link, text
from raingate_dashboard.ui.background import Deferred
from raingate_dashboard.ui.layout import FIELD, NUMBER, Text, button, card, grid, row, stack
from raingate_dashboard.ui.transfer import download
from raingate_dashboard.workspace import Workspace

_PREVIEW = Markup("<p><a href='{}' target='_blank' rel='noopener'>See what they will see</a></p>")
_LOOPBACK = (
    "This address works only on this computer. To reach others, send the report, or start the server with "
    "--address 0.0.0.0 and open it by the address that it prints."
)
_NOT_YOURS = "Only the browser that made this run can see or withdraw its links. Ask its owner for one."


def link_options(settings: LossSettings) -> dict[str, Any]:
    """Enough to restore them: what is not at its default, and what a brief would otherwise suggest."""
    usual = {
        entry.name: entry.default for entry in fields(settings) if entry.name not in ("window", "statistic", "currency")
    }
    return {name: value for name, value in settings.to_dict().items() if name not in usual or value != usual[name]}


class SharePage(pn.viewable.Viewer):
    def __init__(self, workspace: Workspace, job: Job) -> None:
        super().__init__()
        assert workspace.run is not None
        self._workspace, self._job, self._run = workspace, job, workspace.run
        self._risk: Assessor | None = workspace.risk if workspace.risk and workspace.risk.run is self._run else None
        self._link, self._withdrawn = Text(), Text()
        self._others: dict[str, Job] = {}
        for other in workspace.jobs:
            if other is not job and other.has_run and other.about.basis == job.about.basis:
                self._others[unused_name(other.about.name, {THIS_RUN, *self._others})] = other
        self._title = pmui.TextInput(label="Title", value=job.about.name, max_length=MAX_NAME, **FIELD)
        self._compared = pmui.MultiChoice(
            label="Compare with",
            options=list(self._others),
            max_items=MOST_RUNS,
            visual_size="small",
            sizing_mode="stretch_width",
            margin=0,
        )
        seen = [name for name, other in self._others.items() if other in workspace.compared]
        self._compared.param.update(value=seen, visible=bool(self._others))
        tried = workspace.scenario[1] if workspace.scenario and workspace.scenario[0] is self._run else Scenario()
        self._weather = tried.files
        self._with_weather = pmui.Switch(
            label="Include the scenario from your files", value=True, size="small", margin=0
        )
        self._with_weather.visible = bool(self._weather)
        self._changes = {
            name: pmui.FloatInput(label=adjustments.LABELS[name], value=adjustments.change_in(tried, name), **NUMBER)
            for name in adjustments.offered(self._run)
        }
        self._with_risk = pmui.Switch(label="Include the losses", value=True, size="small", margin=0)

    def _show_link(self) -> None:
        notes = ["It opens on example amounts. Put in your own on the Risk page first, and the link will carry them."]
        try:
            request = self._risk.controls.request() if self._risk else None
        except InputError as error:
            self._link.show(text.notice(f"Put this right on the Risk page first. {error}", "warning"))
            return
        added = self._risk.alternatives.added if self._risk else {}
        options = {name: option.to_link() for name, option in added.items() if not option.scenario.record}
        if request:
            notes = ["It carries the threshold, the amounts and the options that are now on your Risk page."]
            notes += ["Options that need a file stay behind. The report has them."] * (len(options) < len(added))
            notes += ["It uses the record's own rain, since a link opens one run only."] * bool(request.rain)
        token = self._workspace.queue.link_token(self._job)
        search = link.query(link_options(request.settings) if request else {}, options, brief=token)
        address = link.full_address(search)
        notes += [_LOOPBACK] * is_loopback(urlsplit(address).hostname or "")
        self._link.show(link.link_box("Read-only link", address), *map(text.note, notes), _PREVIEW.format(search))

    def _withdraw(self) -> None:
        def show(_: None) -> None:
            self._withdrawn.show(text.notice("Earlier links no longer open. The one above is new.", "success"))
            self._show_link()

        self._workspace.wait_for("Withdrawing…", partial(self._workspace.queue.withdraw_links, self._job), show)

    def _report(self) -> bytes:
        losses = (self._risk.report_arguments() if self._risk else {}) if self._with_risk.value else {"risk": False}
        weather = self._weather if self._with_weather.value else Scenario()
        scenario = adjustments.adjusted(weather, {name: field.value or 0 for name, field in self._changes.items()})
        return report(
            self._run,
            title=self._title.value,
            compare={name: self._others[name].load_run() for name in self._compared.value[:MOST_RUNS]},
            scenario=scenario,
            **losses,
        ).encode()

    def _link_card(self) -> Any:
        if not self._workspace.queue.owns(self._job):
            return card("A read-only link", _NOT_YOURS)
        self._show_link()
        withdraw = button("Withdraw earlier links", self._withdraw, icon="link_off", variant="text")
        lead = (
            "Opens a one-page brief in plain words, on any device. Anyone who has it can see this run's results and "
            "observations, and try their own figures. They cannot change the run or see your others."
        )
        return card("A read-only link", self._link, row(withdraw), self._withdrawn, lead=lead)

    def __panel__(self) -> Any:
        name = f"{self._job.about.name} report"
        save = download("Download the report", name, ".html", self._report, variant="contained", size="medium")
        writing = card(
            "A report",
            self._title,
            self._compared,
            text.note("A scenario to include:") if self._changes else "",
            grid(*self._changes.values(), least=150, gap=10),
            self._with_weather,
            self._with_risk,
            row(save, download("Run file", self._job.about.name, ".nc", self._run.to_bytes, size="medium")),
            lead="One HTML file that opens offline and prints well. With the run file too, anyone can repeat it.",
        )
        losses = self._risk.latest if self._risk else None
        verdict = Deferred(lambda: trust(self._run).given(losses), plain.trust_notice, "Checking the run…")
        title = text.title("Share", f"{self._job.about.name}: {self._run.title}")
        return stack(
            title, grid(self._link_card(), writing), text.heading("What your readers will be told first"), verdict
        )


def view(workspace: Workspace) -> SharePage:
    assert workspace.job is not None
    return SharePage(workspace, workspace.job)
