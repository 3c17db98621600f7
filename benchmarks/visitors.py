"""A server on loopback, and light visitors that speak Bokeh's protocol to it without a browser."""

import asyncio
import json
import os
import re
import secrets
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

import psutil
from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import websocket_connect

PATIENCE = 900.0  # seconds


class Server(NamedTuple):
    url: str
    process: subprocess.Popen[bytes]
    log: Path

    def megabytes(self) -> float:
        return psutil.Process(self.process.pid).memory_info().rss / 1e6


@contextmanager
def serving(home: Path, **environment: str) -> Iterator[Server]:
    """``raingate serve`` on a free port. Leaving the block kills it."""
    home.mkdir(exist_ok=True)
    log = home / "server.log"
    command = [sys.executable, "-m", "raingate_dashboard", "serve", "--port", "0", "--home", str(home)]
    with log.open("wb") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | environment)
    try:
        while not (found := re.search(r"http://\S+/", log.read_text())):
            if process.poll() is not None:
                sys.exit(log.read_text())
            time.sleep(0.05)
        yield Server(found[0], process, log)
    finally:
        process.kill()
        process.wait()


def link(url: str, demo: str, **settings: object) -> str:
    return f"{url}?{urlencode({'demo': demo, 'settings': json.dumps(settings)})}"


class Visitor:
    """Loads a page as a browser would, and reads every update that the server sends."""

    def __init__(self) -> None:
        self.name = secrets.token_hex(16)
        self.ids_seen: set[str] = set()

    async def open(self, address: str) -> None:
        headers = {"Cookie": f"raingate_visitor={self.name}"}
        page = await AsyncHTTPClient(max_clients=100).fetch(address, headers=headers, request_timeout=PATIENCE)
        token = re.findall(r'"token":\s*"([^"]+)"', page.body.decode())[0]
        socket = HTTPRequest(address.partition("?")[0].replace("http", "ws", 1) + "ws", request_timeout=PATIENCE)
        self._socket = await websocket_connect(socket, subprotocols=["bokeh", token], max_message_size=10**9)
        await self.read_until("ACK")
        await self._send("PULL-DOC-REQ", {})
        await self.read_until('"roots"')
        await self._event("document_ready", [])

    async def read_until(self, wanted: str) -> str:
        async with asyncio.timeout(PATIENCE):
            while (frame := await self._socket.read_message()) is not None:
                if isinstance(frame, str):
                    self.ids_seen.update(re.findall(r"\b[0-9a-f]{32}\b", frame))
                    if wanted in frame:
                        return frame
        raise ConnectionError(f"The server hung up before sending {wanted!r}")

    async def find_button(self, label: str) -> str:
        before = (await self.read_until(f'"{label}"')).partition(f'"{label}"')[0]
        return re.findall(r'ReactComponent","id":"(\w+)"', before)[-1]

    async def press(self, button: str) -> None:
        await self._event("dom_event", [["model", {"id": button}], ["node", "click"], ["data", {"type": "map"}]])

    def close(self) -> None:
        self._socket.close()

    async def _event(self, name: str, entries: list[Any]) -> None:
        event = {"type": "event", "name": name, "values": {"type": "map", "entries": entries}}
        await self._send(
            "PATCH-DOC", {"events": [{"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": event}]}
        )

    async def _send(self, kind: str, content: dict[str, Any]) -> None:
        for part in ({"msgid": secrets.token_hex(8), "msgtype": kind}, {}, content):
            await self._socket.write_message(json.dumps(part))
