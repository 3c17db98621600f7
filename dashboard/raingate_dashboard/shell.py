"""The frame around every page: header, navigation, the address bar and who the visitor is."""

import re
import secrets
from importlib import import_module
from typing import Any

import panel as pn
import panel_material_ui as pmui
from bokeh.models import CustomJS
from markupsafe import Markup
from panel.util import edit_readonly

from raingate_dashboard import access, drafts
from raingate_dashboard.jobs.queue import shared_queue
from raingate_dashboard.pages import PAGES
from raingate_dashboard.ui import text
from raingate_dashboard.ui.background import explain
from raingate_dashboard.ui.layout import Text, button, card, stack
from raingate_dashboard.ui.theme import LOGO, PAGE_STYLE, RECONNECT_JS, THEME
from raingate_dashboard.workspace import Workspace

TICK_MILLISECONDS = 200
VISITOR_COOKIE = "raingate_visitor"

_NEEDS_PASSWORD = (
    "This server has no password, so it works only on its own computer. To serve others, start it with "
    "raingate serve, or give panel serve --basic-auth and --cookie-secret."
)
_MISSING = {
    "record": ("Choose a demo or upload your own file first.", "data"),
    "job": ("Nothing is running yet. Choose a model and press Run.", "model"),
    "run": ("This page fills in when a fit has finished.", "run"),
}


def frame(*main: Any, **options: Any) -> pmui.Page:
    """The header and theme around a session's content. Options are those of the Material page."""
    look = {"title": "Raingate", "logo": LOGO, "favicon": LOGO, "theme_config": THEME, "sx": PAGE_STYLE}
    content = stack(*main, styles={"padding": "20px clamp(10px, 2vw, 28px) 40px"})
    page = pmui.Page(main=[content], **look | {"site_url": "", "main_width": 1500, "busy_indicator": None} | options)
    with edit_readonly(page):
        page.busy = False  # else it follows a server-wide flag, and each click anywhere re-reads every page
    if document := pn.state.curdoc:
        document.js_on_event("connection_lost", CustomJS(code=RECONNECT_JS))
    return page


class Shell:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self._built: dict[str, tuple[object, Any]] = {}  # page: what it was built for, and its view
        self._showing: tuple[str, object, Any] = ("", None, None)
        self._status = Text(styles={"position": "sticky", "top": "0", "z-index": "5"})
        self._body = stack()
        self._menu = pmui.MenuList(
            items=[{"label": page.title, "icon": page.icon} for page in PAGES.values()],
            sizing_mode="stretch_width",
            margin=(4, 8),
            sx={
                "& .MuiListItemButton-root": {"borderRadius": "8px", "my": "2px", "py": "8px"},
                "& .MuiIcon-root": {"color": "text.secondary"},
            },
        )
        self._menu.on_click(self._navigate)
        self._on_phone = "Mobi" in pn.state.headers.get("User-Agent", "")  # where the menu covers the page
        sidebar = {"sidebar_open": not self._on_phone, "sidebar_width": 190, "sidebar_resizable": False}
        self.page = frame(self._status, self._body, sidebar=[self._menu], **sidebar)
        workspace.param.watch(self._show, ["page", "record", "job", "run"])
        workspace.param.watch(self._report, ["waiting", "problem"])

    def tick(self) -> None:
        self.workspace.follow_job()
        if tick := getattr(self._showing[2], "tick", None):
            with pn.io.unlocked():  # one message a frame
                tick()

    def _navigate(self, item: dict[str, str]) -> None:
        self.workspace.go(next(name for name, page in PAGES.items() if page.title == item["label"]))
        if self._on_phone:
            self.page.sidebar_open = False

    def _report(self, *_: object) -> None:
        waiting, problem = self.workspace.waiting, self.workspace.problem
        wait = text.notice(waiting + text.progress()) if waiting else ""
        message = wait or (text.notice(problem, "error") if problem else "")
        backed = Markup("<div style='background:var(--mui-palette-background-paper);border-radius:8px'>{}</div>")
        if problem and not self.workspace.page:  # what the address named could not be opened
            self.workspace.page = "start"
        self._status.show(backed.format(message) if message else "")

    def _show(self, *_: object) -> None:
        name, job = self.workspace.page, self.workspace.job
        if not (page := PAGES.get(name)):
            return
        subject = getattr(self.workspace, page.needs) if page.needs else None
        if pn.state.location:
            address = f"?page={name}" + (f"&run={job.id}" if job else "")
            pn.state.location.search = "" if address == "?page=start" else address
        if self._showing[0] == name and self._showing[1] is subject:
            return
        if not (page.keep and name in self._built and self._built[name][0] is subject):
            self._built[name] = subject, self._build(name, subject)
        self._showing = name, subject, self._built[name][1]
        self._menu.active = (list(PAGES).index(name),)
        self._body.objects = [self._showing[2]]

    def _build(self, name: str, subject: object) -> Any:
        page = PAGES[name]
        if page.needs and subject is None:
            message, before = _MISSING[page.needs]
            onward = button(f"Go to {PAGES[before].title}", lambda: self.workspace.go(before))
            return stack(text.title(page.title), card("", message, onward))
        try:
            return import_module(f"raingate_dashboard.pages.{name}").view(self.workspace)
        except Exception as error:
            return stack(text.title(page.title), text.notice(explain(error), "error"))


def _visitor() -> str:
    """A random name kept in a cookie. It is all that ties a visitor to their runs."""
    known = pn.state.cookies.get(VISITOR_COOKIE, "")
    return known if re.fullmatch(r"[0-9a-f]{32}", known) else secrets.token_hex(16)


def argument(name: str) -> str:
    """A value from the address that opened this session."""
    return pn.state.session_args.get(name, [b""])[0].decode(errors="replace")


def open_session() -> pmui.Page:
    if token := argument("brief"):
        from raingate_dashboard.brief import brief_page

        return brief_page(token, argument("settings"), argument("options"))
    document, workspace = pn.state.curdoc, Workspace(shared_queue(), _visitor())
    wanted, run_id = argument("page") if argument("page") in PAGES else "", argument("run")
    demo, settings = argument("demo"), argument("settings")
    shell = Shell(workspace)
    cookie = f"{VISITOR_COOKIE}={workspace.visitor}; max-age=34560000; path=/; samesite=lax"
    script = f"document.cookie = '{cookie}'; onpopstate = () => location.reload()"  # Panel ignores the Back button
    shell.page.header = [pn.pane.HTML(f"<script>{script}</script>", margin=0)]

    def begin() -> None:
        """Changes made while the browser is still loading the page can be lost, so everything else waits for it."""
        if wanted in ("data", "model") and not demo and (draft := drafts.recall(workspace.visitor)):
            workspace.use(*draft)
        if job := workspace.queue.store.find(run_id):
            workspace.open(job, wanted or "run", keep_draft=workspace.record is not None)
        elif demo:
            workspace.open_demo(demo, wanted or "model", settings)
        elif not workspace.page:
            workspace.go(wanted or "start")
            workspace.problem = "There is no run at this address. It may have been deleted." if run_id else ""
        document.add_periodic_callback(shell.tick, TICK_MILLISECONDS)  # Panel's own wrapper costs 70 ms a tick

    if not (run_id or demo) and wanted in ("", "start"):
        workspace.go("start")
    pn.state.onload(begin)
    return shell.page


def open_panel_session() -> pmui.Page:
    """`open_session`, with the guards that ``raingate serve`` sets up before it starts."""
    access.keep_sessions_apart()
    access.screen_this_session()
    return frame(text.notice(_NEEDS_PASSWORD, "error")) if access.is_exposed() else open_session()
