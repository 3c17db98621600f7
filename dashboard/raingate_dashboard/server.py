"""The web server behind ``raingate serve``."""

import gc
import logging
import re
import secrets
import socket
import sys
import threading
import warnings
import webbrowser
from contextlib import suppress
from importlib import import_module
from itertools import product

import panel as pn
import psutil
from bokeh.server.util import bind_sockets
from bokeh.settings import settings as bokeh_settings
from tornado.websocket import WebSocketClosedError

from raingate.errors import InputError
from raingate.workflows import KINDS
from raingate_dashboard.access import is_loopback, keep_sessions_apart
from raingate_dashboard.jobs import store
from raingate_dashboard.jobs.queue import shared_queue
from raingate_dashboard.pages import PAGES, section
from raingate_dashboard.shell import open_session
from raingate_dashboard.ui.theme import ASSETS


def host_names(address: str) -> list[str]:
    """The names by which a browser may reach this address, the most useful first."""
    if address != "0.0.0.0":
        return [address, "localhost"] if is_loopback(address) else [address]
    own = [entry.address for card in psutil.net_if_addrs().values() for entry in card if entry.family == socket.AF_INET]
    name = socket.gethostname().lower()
    return [*sorted(own, key=is_loopback), name, f"{name}.local", "localhost"]


def _cookie_secret() -> str:
    """Kept in the data folder, so that nobody has to sign in again after a restart."""
    path = store.home() / "cookie-secret"
    if not path.is_file():
        path.touch(mode=0o600)
        path.write_text(secrets.token_hex(32))
    return path.read_text()


def _preload() -> None:
    for name in PAGES:
        with suppress(ImportError):  # reported when the page is opened
            import_module(f"raingate_dashboard.pages.{name}")
    for kind, page in product(KINDS, ("model", "run", "predictions")):
        with suppress(ImportError):
            section(kind, page)
    gc.set_threshold(50_000)  # a figure is thousands of small objects
    gc.freeze()  # every closed session sets off a collection, which need not look through the libraries again


def _quieten() -> None:
    """Two things that happen all day are reported as faults."""

    def matters(entry: logging.LogRecord) -> bool:
        return not (entry.exc_info and isinstance(entry.exc_info[1], WebSocketClosedError))

    logging.getLogger("asyncio").addFilter(matters)  # a tab is closed while an update is on its way
    warnings.filterwarnings("ignore", "reference already known")  # BokehJS resends a button with its first click


def serve(port: int, address: str, password: str | None, origins: list[str], show: bool) -> None:
    exposed = not is_loopback(address) or origins or bokeh_settings.allowed_ws_origin()
    if exposed and not password:
        password = secrets.token_urlsafe(6)
    hosts = host_names(address)
    if bad := [name for name in (*hosts, *origins) if not re.fullmatch(r"[\w.-]+(:\d+)?", name)]:
        raise InputError(f"{bad[0]!r} is not a host name or IPv4 address. Write it as in example.org or 10.0.0.5.")
    try:
        store.home().mkdir(parents=True, exist_ok=True)
        login = {}
        if password:
            template = str(ASSETS / "login.html")
            login = {"basic_auth": password, "login_template": template, "logout_template": template}
            login["cookie_secret"] = _cookie_secret() + password  # a new password signs everyone out
        sockets, port = bind_sockets(address, port)  # to learn a free port, which the origins must name
        for listener in sockets:
            listener.close()
        server = pn.serve(
            open_session,
            port=port,
            address=address,
            websocket_origin=[f"{host}:{port}" for host in hosts] + origins,
            title="Raingate",
            start=False,
            show=False,
            verbose=False,
            **login,
        )
    except OSError as error:
        raise InputError(f"Could not serve {store.home()} on {address}, port {port}: {error.strerror}.") from error
    sys.setswitchinterval(0.001)  # pages get the interpreter back from a fit within a millisecond
    keep_sessions_apart()
    _quieten()
    shared_queue()
    threading.Thread(target=_preload, daemon=True).start()
    url = f"http://{hosts[0]}:{port}/"
    print(f"Raingate is at {url}", *([f"Password: {password}"] if password else []), sep="\n")
    print(f"Runs are kept in {store.home()}. Press Ctrl+C to stop.", flush=True)
    if show:
        webbrowser.open(url)
    server.start()
    with suppress(KeyboardInterrupt):
        server.io_loop.start()
