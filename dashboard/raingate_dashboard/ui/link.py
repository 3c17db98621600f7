"""Addresses that carry settings: making them, showing them to be copied, and reading them back."""

import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import urlencode

import panel as pn
from markupsafe import Markup

from raingate.errors import InputError

TRAILING = ".,;:!?)>\"' "  # what a sentence may leave on the end of a link
DAMAGED = "The settings in this link are damaged. Ask for the link again."

# navigator.clipboard is missing on a plain-HTTP classroom server, where the older command still works.
_BOX = Markup(
    "<div style='display:flex;gap:8px'><input readonly aria-label='{label}' value='{address}' onfocus='this.select()' "
    "style='{look};flex:1;min-width:0;color:inherit;background:none;border:1px solid var(--mui-palette-divider)'>"
    "<button style='{look};font-weight:700;cursor:pointer;border:0;background:var(--mui-palette-primary-main);"
    "color:var(--mui-palette-primary-contrastText)' onclick='this.previousElementSibling.select();"
    "if (document.execCommand(`copy`)) this.textContent = `Copied`'>Copy</button></div>"
)


def query(settings: Mapping[str, Any], options: Mapping[str, Any] | None = None, **arguments: str) -> str:
    parts = {"settings": settings, "options": options}
    carried = {name: json.dumps(part, separators=(",", ":")) for name, part in parts.items() if part}
    return "?" + urlencode(arguments | carried, safe=":,")


def carried(settings: str) -> dict[str, Any]:
    """The settings or the options of a `query`."""
    try:
        found = json.loads(settings.rstrip(TRAILING) or "{}")
    except (ValueError, RecursionError):
        found = None
    if not isinstance(found, dict):
        raise InputError(DAMAGED)
    return found


def full_address(search: str) -> str:
    """As this visitor's browser reaches the server, so that it holds behind a proxy."""
    here = pn.state.location.href if pn.state.location else ""
    return here.partition("#")[0].partition("?")[0] + search


def link_box(label: str, address: str) -> Markup:
    return _BOX.format(label=label, address=address, look="font:inherit;padding:8px 14px;border-radius:8px")
