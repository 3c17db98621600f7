"""Files to and from the browser. Figures save themselves, with the button on their toolbar."""

import asyncio
import io
import re
from collections.abc import Callable
from typing import Any

import pandas as pd
import panel as pn
import panel_material_ui as pmui

from raingate.errors import InputError
from raingate_dashboard.ui.background import POOL, explain
from raingate_dashboard.ui.layout import Text, row
from raingate_dashboard.ui.text import note, notice


def file_name(text: str, suffix: str) -> str:
    """A name that is safe on any system."""
    return (re.sub(r"\W+", "-", text).strip("-")[:80] or "raingate") + suffix


def download(label: str, name: str, suffix: str, make: Callable[[], bytes], **params: Any) -> pn.Row:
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
        return io.BytesIO(made)

    style = {"variant": "outlined", "size": "small", "icon": "download"} | params
    control = pmui.FileDownload(callback=content, filename=file_name(name, suffix), label=label, **style)
    return row(control, status, sizing_mode=None)


def table_downloads(name: str, make: Callable[[], pd.DataFrame], label: str = "") -> pn.Row:
    """CSV and Excel buttons for one table."""
    from raingate.data import table_bytes

    def one(kind: str, suffix: str) -> pn.Row:
        return download(f"{label} ({kind})" if label else kind, name, suffix, lambda: table_bytes(make(), suffix))

    return row(one("CSV", ".csv"), one("Excel", ".xlsx"), sizing_mode=None)


class Upload(pmui.FileInput):
    """Passes ``{file name: bytes}`` to ``received``. Unlike Panel's own, it checks the size on the server too."""

    def __init__(self, received: Callable[[dict[str, bytes]], object], max_bytes: int, **params: Any) -> None:
        super().__init__(max_file_size=max_bytes, chunk_size=4_000_000, **{"margin": 0} | params)
        self._received, self._max_bytes, self._bytes = received, max_bytes, 0
        self.relabel(self.label)

    def relabel(self, label: str) -> None:
        """The label stays after an upload, since the page says what became of the file."""
        self.param.update(label=label, uploaded_label=label)

    def _handle_msg(self, msg: dict[str, Any]) -> None:
        if msg["status"] == "error":  # the browser refused the file, and says so itself
            self._forget()
        else:
            super()._handle_msg(msg)

    def _forget(self) -> None:
        self._buffer: list[dict[str, Any]] = []
        self._file_buffer: dict[str, Any] = {}
        self._bytes = 0

    def _process_chunk(self, msg: dict[str, Any]) -> None:
        self._bytes += len(msg["data"])
        if self._bytes <= self._max_bytes:
            super()._process_chunk(msg)

    def _flush_buffer(self) -> None:
        files, size = {entry["filename"]: entry["value"] for entry in self._buffer}, self._bytes
        self._forget()
        if size > self._max_bytes:
            raise InputError(f"Uploads are limited to {self._max_bytes // 10**6} MB.")
        if files:
            self._received(files)
