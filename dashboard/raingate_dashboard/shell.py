"""The frame around every page: header, navigation, the address bar and who the visitor is."""

import re
import secrets
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

import panel as pn
import panel_material_ui as pmui
import param
from bokeh.models import CustomJS
from markupsafe import Markup
from panel.custom import JSComponent
from panel.io.state import set_curdoc
from panel.util import edit_readonly

from raingate.errors import InputError
from raingate_dashboard import access
from raingate_dashboard.jobs.queue import shared_queue
from raingate_dashboard.pages import PAGES
from raingate_dashboard.ui import link, text
from raingate_dashboard.ui.background import explain
from raingate_dashboard.ui.layout import button, card, stack
from raingate_dashboard.ui.theme import ASSETS, LOGO, PAGE_STYLE, RECONNECT_JS, THEME
from raingate_dashboard.ui.views import live_text, on_change, rebuilt, refresh, ticking
from raingate_dashboard.workspace import Workspace

TICK_MILLISECONDS = 200
_BEAT_SECONDS = 0.4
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


class Browser(JSComponent):
    """The address bar, the visitor's cookie and the device's theme."""

    cookie = param.String()
    search = param.String(None, doc="A change of page or lesson adds to the history. Any other change does not.")
    device_dark = param.Boolean()

    _esm = (ASSETS / "browser.js").read_text(encoding="utf-8")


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


def keep_refreshed(page: pmui.Page) -> None:
    """Call once the browser has loaded the page: changes made before then can be lost."""
    document = pn.state.curdoc

    def tick() -> None:
        with set_curdoc(document), pn.io.unlocked():  # one message a frame
            for root in (*page.header, *page.sidebar, *page.main):
                refresh(root)
            # Panel can leave a message in its queue until the next one is sent, so there is always a next one.
            document.roots[0].tags = [int(time.monotonic() / _BEAT_SECONDS)]

    document.refresh = tick
    document.add_periodic_callback(tick, TICK_MILLISECONDS)  # Panel's own wrapper costs 70 ms a tick
    tick()


def _menu(workspace: Workspace, chosen: Callable[[], object]) -> pmui.MenuList:
    def navigate(item: dict[str, str]) -> None:
        workspace.go(next(name for name, page in PAGES.items() if page.title == item["label"]))
        chosen()

    def follow() -> None:
        menu.active = (list(PAGES).index(workspace.page or "start"),)

    menu = pmui.MenuList(
        items=[{"label": page.title, "icon": page.icon} for page in PAGES.values()],
        sizing_mode="stretch_width",
        margin=(4, 8),
        sx={
            "& .MuiListItemButton-root": {"borderRadius": "8px", "my": "2px", "py": "8px"},
            "& .MuiIcon-root": {"color": "text.secondary"},
        },
    )
    menu.on_click(navigate)
    return on_change(menu, lambda: workspace.page, follow)


def _status(workspace: Workspace) -> str:
    wait = text.notice(workspace.waiting[0] + text.progress()) if workspace.waiting else ""
    message = text.notice(workspace.problem, "error") if workspace.problem else wait
    backed = Markup("<div style='background:var(--mui-palette-background-paper);border-radius:8px'>{}</div>")
    return backed.format(message) if message else ""


def _subject(workspace: Workspace) -> object:
    """What the page on show is a view of. It is None while that is missing."""
    needs = PAGES[workspace.page].needs if workspace.page else None
    return (workspace.analysis.has_data or None) if needs == "record" else getattr(workspace, needs or "page")


def _state(workspace: Workspace) -> object:
    """The page is built again when this changes."""
    subject = _subject(workspace)
    return workspace.page, subject, subject is None and workspace.is_loading


def _body(workspace: Workspace) -> Any:
    if not (page := PAGES.get(workspace.page)):
        return None
    if page.needs and _subject(workspace) is None:
        if page.needs == "run" and workspace.is_loading:
            return text.title(page.title) + text.note("Opening the run…") + text.progress()
        message, before = _MISSING[page.needs]
        onward = button(f"Go to {PAGES[before].title}", lambda: workspace.go(before))
        return stack(text.title(page.title), card("", message, onward))
    return import_module(f"raingate_dashboard.pages.{workspace.page}").view(workspace)


def _follow_browser(workspace: Workspace, page: pmui.Page) -> Browser:
    analysis = workspace.analysis
    browser = Browser(cookie=f"{VISITOR_COOKIE}={workspace.visitor}; max-age=34560000; path=/; samesite=lax")
    browser.device_dark = analysis.device_dark

    def dark() -> bool:
        return analysis.device_dark if analysis.dark is None else analysis.dark

    def follow() -> None:
        analysis.device_dark = browser.device_dark
        page.dark_theme = dark()
        if workspace.page:
            browser.search = workspace.address or ("" if workspace.page == "start" else f"?page={workspace.page}")

    ticking(browser, follow)
    page.param.watch(lambda event: event.new != dark() and analysis.param.update(dark=event.new), "dark_theme")
    return browser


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

        return brief_page(token.rstrip(link.TRAILING), argument("settings"), argument("options"))
    workspace = Workspace(shared_queue(), _visitor())
    on_phone = "Mobi" in pn.state.headers.get("User-Agent", "")  # where the menu covers the page
    wanted = argument("page") if argument("page") in PAGES else ""
    if not (argument("run") or argument("demo")) and wanted in ("", "start"):
        workspace.page = "start"
    page = frame(
        live_text(lambda: _status(workspace), styles={"position": "sticky", "top": "0", "z-index": "5"}),
        rebuilt(lambda: _state(workspace), lambda: _body(workspace)),
        sidebar=[_menu(workspace, lambda: on_phone and page.param.update(sidebar_open=False))],
        sidebar_open=not on_phone,
        sidebar_width=190,
        sidebar_resizable=False,
    )
    page.header = [_follow_browser(workspace, page)]
    arguments = {name: argument(name) for name in ("run", "demo", "settings", "lesson")}

    def begin() -> None:
        _follow_address(workspace, wanted, arguments)
        _ = workspace.run  # it starts to load, whichever page is on show
        keep_refreshed(page)

    pn.state.onload(begin)
    return page


def _follow_address(workspace: Workspace, page: str, arguments: dict[str, str]) -> None:
    """An address may name a run, or a demo with settings. Either goes into the analysis, and leaves the address."""
    try:
        if job := workspace.queue.store.find(arguments["run"]):
            workspace.open(job, page or "run")
            if not workspace.analysis.has_data:
                workspace.duplicate(job, page or "run")
        elif arguments["run"]:
            raise InputError("There is no run at this address. It may have been deleted.")
        elif arguments["demo"]:
            workspace.analysis.use_demo(arguments["demo"].rstrip(link.TRAILING), link.carried(arguments["settings"]))
            workspace.go(page or "model")
        elif not workspace.page:
            workspace.go(page)
            if page == "lessons" and arguments["lesson"]:
                lesson = arguments["lesson"].rstrip(link.TRAILING)
                workspace.address = link.query(link.carried(arguments["settings"]), page=page, lesson=lesson)
    except InputError as error:
        workspace.go("start")
        workspace.problem = explain(error)


def open_panel_session() -> pmui.Page:
    """`open_session`, with the guards that ``raingate serve`` sets up before it starts."""
    access.keep_sessions_apart()
    access.screen_this_session()
    return frame(text.notice(_NEEDS_PASSWORD, "error")) if access.is_exposed() else open_session()
