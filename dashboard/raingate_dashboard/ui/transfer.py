"""Files to and from the browser. Figures save themselves, with the button on their toolbar."""

import asyncio
import io
import re
from collections.abc import Callable
from typing import Any

import pandas as pd
import panel as pn
import panel_material_ui as pmui
import param
from panel.custom import JSComponent

from raingate_dashboard.ui.background import POOL, explain
from raingate_dashboard.ui.layout import Text, refresh_soon, row
from raingate_dashboard.ui.text import note, notice
from raingate_dashboard.ui.theme import ASSETS


def file_name(text: str, suffix: str) -> str:
    """A name that is safe on any system."""
    return (re.sub(r"\W+", "-", text).strip("-")[:80] or "raingate") + suffix


def download(
    label: str, name: str | Callable[[], str], suffix: str, make: Callable[[], bytes], **params: Any
) -> pn.Row:
    """A button that calls ``make`` on a thread when it is pressed."""
    status = Text(sizing_mode=None)  # not the button's own spinner, which can stick when the work is quick

    async def content() -> io.BytesIO:
        status.show(note("Preparing…"))
        control.data = None  # the browser saves on a change, and must do so for the same file again
        try:
            made = await asyncio.wrap_future(POOL.submit(make))
        except Exception as error:
            status.show(notice(explain(error), "error"))
            raise asyncio.CancelledError from error  # the one way to end Panel's transfer without a file
        status.show()
        control.filename = file_name(name() if callable(name) else name, suffix)
        return io.BytesIO(made)

    style = {"variant": "outlined", "size": "small", "icon": "download"} | params
    control = pmui.FileDownload(callback=content, filename=f"raingate{suffix}", label=label, **style)
    return row(control, status, sizing_mode=None)


def table_downloads(name: str, make: Callable[[], pd.DataFrame], label: str = "") -> pn.Row:
    """CSV and Excel buttons for one table."""
    from raingate.data import table_bytes

    def one(kind: str, suffix: str) -> pn.Row:
        return download(f"{label} ({kind})" if label else kind, name, suffix, lambda: table_bytes(make(), suffix))

    return row(one("CSV", ".csv"), one("Excel", ".xlsx"), sizing_mode=None)


class Upload(JSComponent):
    """A button that passes ``{file name: bytes}`` to ``received``. Files come in pieces, and the server counts them."""

    label = param.String()
    multiple = param.Boolean(True)
    filled = param.Boolean(doc="Whether it is the page's main action.")
    max_bytes = param.Integer()

    _esm = (ASSETS / "upload.js").read_text(encoding="utf-8")

    def __init__(
        self, label: str, received: Callable[[dict[str, bytes]], object], max_bytes: int, **params: Any
    ) -> None:
        super().__init__(label=label, max_bytes=max_bytes, margin=0, **params)
        self._received = received
        self._max_bytes = max_bytes
        self._files: dict[str, bytearray] = {}
        self.on_msg(self._take)

    def _take(self, event: Any) -> None:
        piece = event.data
        if piece["first"]:
            self._files = {}
        if sum(map(len, self._files.values())) <= self._max_bytes:
            self._files.setdefault(str(piece["name"])[:200], bytearray()).extend(piece["data"])
        if piece["last"]:
            files = {name: bytes(content) for name, content in self._files.items()}
            self._files = {}
            if sum(map(len, files.values())) <= self._max_bytes:  # the browser has said so already if they are not
                self._received(files)
                refresh_soon()
