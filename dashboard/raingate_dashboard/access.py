"""Which requests may reach a session.

Bokeh lets a request name the session that it joins, and hands it that session's page and cookies. Raingate never
needs this, so such a request is sent on to the same address without the name.
"""

import ipaddress
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

import panel as pn

_SESSION_ARGUMENTS = ("bokeh-session-id", "bokeh-token")


def is_loopback(address: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(address).is_loopback
    return address == "localhost"


def _request() -> Any:
    document: Any = pn.state.curdoc
    return document.session_context.request


def _admit(_user: object) -> bool | str:
    """Panel's verdict on the current request: True, False, or the address to go to instead."""
    request = _request()
    arguments = parse_qsl(request.query, keep_blank_values=True)
    harmless = [(name, value) for name, value in arguments if name not in _SESSION_ARGUMENTS]
    if harmless != arguments:
        return "?" + urlencode(harmless)
    return "bokeh-session-id" not in map(str.lower, request.headers)


def keep_sessions_apart() -> None:
    """Have Panel screen every later request, before it looks for a session."""
    # Inside a session, plain assignment would set it for that session alone.
    object.__setattr__(pn.config, "authorize_callback", pn.config.authorize_callback or _admit)


def screen_this_session() -> None:
    """Under ``panel serve``, Raingate first runs when the first request has its session already.

    If that request named the session, it is closed to everyone.
    """
    if (verdict := _admit(None)) is not True:
        pn.config.authorize_callback = lambda _user: verdict


def is_exposed() -> bool:
    """True if ``panel serve`` asks nobody to sign in, and the request came from or by way of another host."""
    request = _request()
    names = request.remote_ip, urlsplit(f"//{request.host}").hostname or ""
    return not (pn.config.basic_auth or pn.config.oauth_provider or all(map(is_loopback, names)))
