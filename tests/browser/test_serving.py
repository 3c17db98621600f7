"""The ways of serving the dashboard."""

import re
import socket
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlencode

import psutil
import pytest
from bokeh.util.token import get_session_id, get_token_payload
from playwright.sync_api import expect

WELCOME = "How much water, and how sure?"
OTHER_NAME = "raingate.localhost"


def test_a_password_guards_the_dashboard(own_server, visit):
    server = own_server("--password", "spring tide")
    listening = [link.laddr.ip for link in psutil.Process(server.process.pid).net_connections() if not link.raddr]
    assert listening == ["127.0.0.1"]
    page = visit(f"{server.url}?page=runs")
    for password, words in (("neap tide", "That is not the password"), ("spring tide", "You have no runs yet")):
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_text(words)).to_be_visible()


def sign_in(page):
    page.get_by_label("Password").fill("spring tide")
    page.get_by_role("button", name="Sign in").click()


def visitor(page):
    """The cookie that owns this browser's runs, once the page has set it."""
    page.wait_for_function("document.cookie.includes('raingate_visitor')")
    return next(cookie["value"] for cookie in page.context.cookies() if cookie["name"] == "raingate_visitor")


def expect_to_stay_apart(first, second, url):
    """Neither a made-up session name nor the first browser's real one lets the second join it."""
    first.goto(f"{url}?page=runs&bokeh-session-id=x")
    expect(first.get_by_text("You have no runs yet")).to_be_visible()
    token = re.search(r'"token":\s*"([^"]+)"', first.content())[1]
    real = get_session_id(token)
    for naming in ({"bokeh-session-id": "x"}, {"bokeh-session-id": real}, {"bokeh-token": token}):
        html = second.goto(f"{url}?page=runs&{urlencode(naming)}").text()
        expect(second.get_by_text("You have no runs yet")).to_be_visible()
        given = re.search(r'"token":\s*"([^"]+)"', html)[1]
        assert get_session_id(given) not in ("x", real)
        assert visitor(second) != visitor(first) and visitor(first) not in str(get_token_payload(given))
    assert second.request.get(url, headers={"Bokeh-Session-Id": real}).status == 403
    embedded = second.request.get(f"{url.rstrip('/')}/autoload.js?bokeh-autoload-element=a&bokeh-session-id={real}")
    assert embedded.status == 403


def test_signed_in_browsers_never_share_a_session(own_server, visit):
    server = own_server("--password", "spring tide")
    pages = visit(server.url), visit(server.url)
    for page in pages:
        sign_in(page)
        expect(page.get_by_text(WELCOME)).to_be_visible()
    expect_to_stay_apart(*pages, server.url)


@pytest.fixture
def panel_url(tmp_path, monkeypatch):
    """``panel serve`` on a free loopback port."""
    monkeypatch.setenv("RAINGATE_HOME", str(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    app, log = Path(__file__).parents[2] / "dashboard" / "app.py", tmp_path / "log"
    where = ["--address", "127.0.0.1", "--port", str(port), "--allow-websocket-origin", f"127.0.0.1:{port}"]
    where += ["--allow-websocket-origin", f"{OTHER_NAME}:{port}"]
    with log.open("w") as output:
        process = subprocess.Popen([sys.executable, "-m", "panel", "serve", app, *where], stdout=output, stderr=output)
    try:
        while "running at" not in log.read_text():
            assert process.poll() is None, log.read_text()
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/app"
    finally:
        process.kill()
        process.wait()


def test_panel_serve_shows_the_same_dashboard_with_the_same_guards(browser, visit, panel_url):
    expect_to_stay_apart(visit("about:blank"), visit("about:blank"), panel_url)  # from the very first request
    page = visit(panel_url)
    expect(page.get_by_text(WELCOME)).to_be_visible()
    page.get_by_role("button", name="Open a saved run").click()
    expect(page.get_by_text("You have no runs yet")).to_be_visible()

    with browser.new_context() as context:  # by another name, which Chromium resolves to loopback
        page = context.new_page()
        page.goto(panel_url.replace("127.0.0.1", OTHER_NAME))
        expect(page.get_by_text("This server has no password")).to_be_visible()
