"""A real server and a real Chromium. A test fails if its pages make an outside request or raise an error."""

import os
import re
import shutil
import subprocess
import sys
import time
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
PATIENCE_MS = int(os.environ.get("RAINGATE_PATIENCE_MS", "90000"))  # kernels may have to compile
# Panel raises this for a widget that left the page before it had been mounted.
HARMLESS = "Page error: Cannot read properties of null (reading 'unmount')"

expect.set_options(timeout=PATIENCE_MS)


class Server:
    """``raingate serve`` on a free loopback port, with its own data folder."""

    def __init__(self, home, *options):
        self.home, self.options, self.port = home, options, 0
        self.log = home / "server.log"
        self.start()

    def start(self):
        command = [sys.executable, "-m", "raingate_dashboard", "serve", "--port", str(self.port), *self.options]
        with self.log.open("w") as log:
            self.process = subprocess.Popen([*command, "--home", str(self.home)], stdout=log, stderr=log)
        deadline = time.monotonic() + PATIENCE_MS / 1000
        while not (found := re.search(r"http://\S+:(\d+)/", self.log.read_text())):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                pytest.fail(f"The server did not start:\n{self.log.read_text()}")
            time.sleep(0.1)
        self.url, self.port = found[0], int(found[1])

    def kill(self):
        self.process.kill()
        self.process.wait()


@pytest.fixture(scope="session")
def browser():
    names = (os.environ.get("RAINGATE_BROWSER", "chromium"), "chromium-browser", "google-chrome", "chrome")
    path = next(filter(None, map(shutil.which, names)), None)
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("No Chromium on PATH or in RAINGATE_BROWSER")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=FLAGS)
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    server = Server(tmp_path_factory.mktemp("home"))
    yield server
    server.kill()


@pytest.fixture
def own_server(browser, tmp_path):
    """Start a server that this test may kill: ``own_server("--password", "x")``."""
    started = []

    def start(*options):
        started.append(Server(tmp_path, *options))
        return started[-1]

    yield start
    for server in started:
        server.kill()


@pytest.fixture
def visit(browser):
    """Open an address as a new visitor. Keyword options are those of a Playwright context."""
    contexts, faults = [], []

    def check(request):
        if request.url.startswith("http") and urlsplit(request.url).hostname != "127.0.0.1":
            faults.append(f"Outside request: {request.url}")

    def open_page(url, **options):
        context = browser.new_context(**{"viewport": {"width": 1440, "height": 1000}} | options)
        contexts.append(context)
        context.set_default_timeout(PATIENCE_MS)
        context.on("request", check)
        context.on("weberror", lambda error: faults.append(f"Page error: {error.error}"))
        page = context.new_page()
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not [fault for fault in faults if fault != HARMLESS]


@pytest.fixture
def page(server, visit):
    """A new visitor on the start page. The server must log no traceback while they are there."""
    logged = len(server.log.read_text())
    page = visit(server.url)
    expect(page.get_by_text("How much water, and how sure?")).to_be_visible()
    yield page
    assert "Traceback" not in server.log.read_text()[logged:], server.log.read_text()[logged:]
