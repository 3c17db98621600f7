"""Runs outlive tabs and servers, and belong to one visitor."""

import json

import numpy as np
import pytest
from browser.steps import demo_link, go, press, run_fit, run_id
from playwright.sync_api import expect

import raingate

QUICK = {"experts": "simple-awbm", "autocorrelation": "none"}
NAME = "<img src=x> **river**"


@pytest.mark.slow
def test_manage_compare_and_keep_runs_apart(page, server, visit):
    page.goto(demo_link(server, seed=11, **QUICK))
    expect(page.get_by_text("4 parameters to fit")).to_be_visible()
    page.reload()  # the choices made so far are still there
    expect(page.get_by_text("4 parameters to fit")).to_be_visible()
    run_fit(page)
    address = f"{server.url}?page=run&run={run_id(server, 'Two regimes (synthetic)')}"

    go(page, "My runs")
    page.get_by_label("Name").fill(NAME)
    expect(page.get_by_text(NAME)).to_be_visible()
    for _ in range(2):  # the same file again, too
        with page.expect_download() as download:
            press(page, "Download")
    assert download.value.suggested_filename == "img-src-x-river.nc"
    press(page, "Duplicate with changes")
    expect(page.get_by_label("Seed")).to_have_value("11")
    press(page, "2 experts")
    expect(page.get_by_text("2 × Simplified AWBM")).to_be_visible()
    run_fit(page)
    go(page, "Compare")
    expect(page.get_by_text("In cross-validation, Two regimes (synthetic) predicts best")).to_be_visible()
    expect(page.get_by_role("cell", name=NAME)).to_be_visible()

    page.go_back()
    expect(page.get_by_text("The fit took")).to_be_visible()

    other = visit(f"{server.url}?page=runs")
    expect(other.get_by_text("You have no runs yet")).to_be_visible()
    upload = other.locator("input[type=file]")
    files = {"notes.nc": b"not a run", "sent.nc": download.value.path().read_bytes()}
    upload.set_input_files([{"name": name, "mimeType": "", "buffer": content} for name, content in files.items()])
    expect(other.get_by_text("“notes.nc” is damaged")).to_be_visible()
    press(other, "Open")
    expect(other.get_by_text("held-out observations")).to_be_visible()
    other.goto(address)  # a run's address shows it to whoever holds it, without its controls
    expect(other.get_by_text("Flow", exact=True)).to_be_visible()
    expect(other.get_by_role("button", name="Run for longer")).to_be_hidden()
    received = []
    other.on("websocket", lambda socket: socket.on("framereceived", lambda frame: received.append(str(frame))))
    other.goto(address.replace("page=run", "page=share"))  # and without its link
    expect(other.get_by_text("Only the browser that made this run")).to_be_visible()
    tokens = [json.loads(path.read_text())["token"] for path in server.home.glob("runs/*/about.json")]
    assert received and not [token for token in tokens if token in "".join(received)]

    go(page, "My runs")
    page.get_by_text(NAME).click()
    expect(page.get_by_label("Name")).to_have_value(NAME)
    press(page, "Delete")
    press(page, "Delete for good")
    expect(page.get_by_text(NAME)).to_have_count(0)
    other.goto(address)
    expect(other.get_by_text("There is no run at this address")).to_be_visible()


@pytest.mark.slow
def test_a_fit_survives_a_closed_tab_and_a_killed_server(own_server, visit):
    server = own_server()
    page = visit(demo_link(server, seed=12))
    press(page, "Run the fit")
    page.wait_for_url("**page=run")
    page.go_back()
    go(page, "Run")
    press(page, "Pause")
    expect(page.get_by_role("heading", name="Paused")).to_be_visible()
    address, closed, page = page.url, page, page.context.new_page()
    closed.close()
    page.goto(address)
    press(page, "Resume")
    expect(page.get_by_role("button", name="Pause")).to_be_visible()
    server.kill()
    assert not list(server.home.glob("runs/*/run.nc"))
    expect(page.get_by_text("The connection is lost")).to_be_visible()
    server.start()
    expect(page.get_by_text("Converged.")).to_be_visible()
    (run,) = map(raingate.load, server.home.glob("runs/*/run.nc"))
    np.testing.assert_array_equal(run.draws, raingate.fit(run.record, run.settings).draws)
