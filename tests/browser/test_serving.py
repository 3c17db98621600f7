"""The ways of serving the dashboard."""

import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil
from playwright.sync_api import expect

WELCOME = "How much water, and how sure?"


def test_a_password_guards_the_dashboard(own_server, visit):
    server = own_server("--password", "spring tide")
    listening = [link.laddr.ip for link in psutil.Process(server.process.pid).net_connections() if not link.raddr]
    assert listening == ["127.0.0.1"]
    page = visit(f"{server.url}?page=runs")
    for password, words in (("neap tide", "That is not the password"), ("spring tide", "You have no runs yet")):
        page.get_by_label("Password").fill(password)
        page.get_by_role("button", name="Sign in").click()
        expect(page.get_by_text(words)).to_be_visible()


def test_panel_serve_shows_the_same_dashboard(visit, tmp_path, monkeypatch):
    monkeypatch.setenv("RAINGATE_HOME", str(tmp_path))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    app, log = Path(__file__).parents[2] / "dashboard" / "app.py", tmp_path / "log"
    where = ["--address", "127.0.0.1", "--port", str(port), "--allow-websocket-origin", f"127.0.0.1:{port}"]
    with log.open("w") as output:
        process = subprocess.Popen([sys.executable, "-m", "panel", "serve", app, *where], stdout=output, stderr=output)
    try:
        while "running at" not in log.read_text():
            assert process.poll() is None, log.read_text()
            time.sleep(0.1)
        page = visit(f"http://127.0.0.1:{port}/app")
        expect(page.get_by_text(WELCOME)).to_be_visible()
        page.get_by_role("button", name="Open a saved run").click()
        expect(page.get_by_text("You have no runs yet")).to_be_visible()
    finally:
        process.kill()
        process.wait()
