"""What a visitor does, in the words of the page."""

import json
import re
from urllib.parse import urlencode

from playwright.sync_api import expect

_BEAT = "Bokeh.documents[0].roots()[0].tags[0]"


def settle(page):
    """Wait until the page has its title, and has shown no progress bar through two of the server's beats."""
    page.get_by_role("main").locator("h1").first.wait_for()
    waiting = page.locator(".bar:visible")
    quiet = 0
    while quiet < 2:
        page.wait_for_function(f"(last) => {_BEAT} > last", arg=page.evaluate(f"{_BEAT} ?? 0"))
        quiet = 0 if waiting.count() else quiet + 1
        expect(waiting).to_have_count(0)


def go(page, title):
    page.get_by_role("navigation").get_by_role("button", name=title).filter(
        has=page.get_by_text(title, exact=True)
    ).click()


def press(page, label):
    page.get_by_role("main").get_by_role("button").filter(has_text=label).first.click()


def pick(page, label, option):
    """Choose from a drop-down list."""
    name = re.compile(f"^{re.escape(label)}") if isinstance(label, str) else label
    page.get_by_role("combobox", name=name).click()
    page.locator("li:visible").filter(has_text=option).first.click()
    expect(page.locator("li:visible").filter(has_text=option)).to_have_count(0)


def open_demo(page, title):
    """From the start page."""
    press(page, title)
    page.wait_for_url("**page=data*")


def run_fit(page):
    """Press Run on the Model page, and wait for the fit to end."""
    go(page, "Model")
    press(page, "Run the fit")
    expect(page.get_by_role("button", name="See the predictions")).to_be_enabled()


def demo_link(server, demo="two-regimes", **settings):
    """The Model page of a demo, with these settings."""
    return f"{server.url}?{urlencode({'demo': demo, 'settings': json.dumps(settings)})}"


def enter(page, label, value):
    page.get_by_label(label, exact=True).fill(str(value))
    page.keyboard.press("Tab")


def tab(page, name):
    page.get_by_role("tab", name=name, exact=True).click()


def upload(page, label, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_text(label, exact=True).click()
    chooser.value.set_files(path)


def run_id(server, name):
    """Of the newest run with this name."""
    found = [(json.loads(path.read_text()), path) for path in server.home.glob("runs/*/about.json")]
    return max((about["created"], path.parent.name) for about, path in found if about["name"] == name)[1]


def open_run(page, run, path):
    """Save a run, upload it, and land on its predictions."""
    run.save(path)
    go(page, "My runs")
    upload(page, "Upload run files", path)
    press(page, "Open")
    page.wait_for_url("**page=predictions*")
