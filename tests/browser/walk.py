"""A visitor who does things at random, and what must hold after each of them."""

import json
import random
import re
import time
from itertools import zip_longest

from browser.steps import go, settle
from playwright.sync_api import expect

PAGES = ["Start", "Data", "Model", "Run", "Predictions", "Predictions", "Risk", "Risk", "Compare", "Share", "My runs"]
TYPED = ["", "0", "2", "12", "-10", "80,5", "20,000", "£3000", "95%", "1985-06-01", "none", "<b>x</b>"]
LEFT_ALONE = re.compile("Delete|Upload|Download|CSV|Excel|Run file|Copy|study|Run for longer|Run the fit|Take a lesson")
KEPT_WITH_THE_RUN = {"Name"}

REMEMBER_SOCKETS = """
window.sockets = []
window.WebSocket = class extends WebSocket { constructor(...given) { super(...given); window.sockets.push(this) } }
"""

# A figure has drawn its data if its frame holds coloured pixels. Axes and grid lines are grey.
BLANK_FIGURES = """() => [...Bokeh.index.query((view) => view.model.type === "Figure")]
  .filter((view) => view.el.offsetWidth > 0)
  .filter((view) => {
    const {left, top, width, height} = view.frame.bbox
    if (!(width > 10 && height > 10)) return true
    const {data} = view.canvas_view.primary.canvas.getContext("2d").getImageData(left, top, width, height)
    for (let at = 0; at < data.length; at += 4) {
      const colour = data.subarray(at, at + 3)
      if (data[at + 3] > 60 && Math.max(...colour) - Math.min(...colour) > 24) return false
    }
    return true
  })
  .map((view) => view.model.left[0]?.axis_label?.text ?? "a figure")
"""

STATES = """(controls) => controls.map((control) => [
  control.labels?.[0]?.textContent ?? control.textContent,
  control.type === "checkbox" ? control.checked : control.matches("input, textarea") ? control.value : null,
])"""
BOXES = "input[type=text]:not([readonly], [role=combobox]):visible, textarea:not([readonly]):visible"
CHOSEN = "h1, [role=combobox], input[type=checkbox], [aria-pressed=true], [aria-selected=true]"


def patiently(page, fault):
    """What ``fault`` still finds once a busy browser has had time to draw."""
    deadline = time.monotonic() + 15
    while (found := fault()) and time.monotonic() < deadline:
        page.wait_for_timeout(200)
    return found


def blank_figures(page):
    return patiently(page, lambda: page.evaluate(BLANK_FIGURES))


def shown(page):
    return [page.url, *page.get_by_role("main").locator(f"{BOXES}, {CHOSEN}").evaluate_all(STATES)]


class Walk:
    def __init__(self, page, server, seed):
        self.page, self.server = page, server
        self.main = page.get_by_role("main")
        self.random = random.Random(seed)
        self.done = []
        self.errors = []
        self.logged = len(server.log.read_text())
        page.on("console", self._heard)
        page.add_init_script(REMEMBER_SOCKETS)
        self.reload()

    def _heard(self, message):
        if message.type == "error" or "reference" in message.text:
            self.errors.append(message.text)

    def _one_of(self, locator, but=None):
        found = [one for one in locator.all() if not (but and but.search(one.text_content()))]
        return self.random.choice(found) if found else None

    def open_a_page(self):
        go(self.page, title := self.random.choice(PAGES))
        return title

    def switch_tabs(self):
        return self._click(self._one_of(self.main.get_by_role("tab"))) or self.open_a_page()

    def tap(self):
        controls = self.main.locator("button.MuiButton-root, button.MuiToggleButton-root, input[type=checkbox]")
        return self._click(self._one_of(controls.and_(self.page.locator(":enabled:visible")), LEFT_ALONE))

    def choose(self):
        if self._click(self._one_of(self.main.locator("div[role=combobox]:not([aria-disabled]):visible"))):
            options = self.page.locator("li.MuiMenuItem-root:visible")
            options.first.wait_for()
            chosen = self._click(self._one_of(options.and_(self.page.locator(":not([aria-disabled=true])"))))
            self.page.keyboard.press("Escape")  # a list of several stays open
            expect(options).to_have_count(0)
            return chosen

    def type_and_tap(self):
        """There is no Enter and no pause between the two."""
        if box := self._one_of(self.main.locator(BOXES)):
            label = box.evaluate("(box) => box.labels[0]?.textContent")
            box.fill("")
            box.press_sequentially(typed := self.random.choice(TYPED))
            return label, typed, self.random.random() < 0.5 and self.open_a_page()

    def back(self):
        if self.page.evaluate("navigation.canGoBack"):
            self.page.go_back()

    def reload(self):
        self.page.reload()
        settle(self.page)

    def drop_the_connection(self):
        with self.page.expect_event("load"):
            self.page.evaluate("window.sockets.forEach((socket) => socket.close(4000))")
        self.errors = [error for error in self.errors if "connection" not in error.lower()]

    def _click(self, control):
        if control:
            name = control.text_content() or "a switch"
            control.click()
            return name

    def stored(self):
        cookie = next(one for one in self.page.context.cookies() if one["name"] == "raingate_visitor")
        return (self.server.home / "analyses" / cookie["value"] / "analysis.json").read_text()

    def check(self):
        settle(self.page)
        assert not blank_figures(self.page), self.done
        for label, value in self.main.locator(BOXES).evaluate_all(STATES):
            if value and label not in KEPT_WITH_THE_RUN:
                assert all(json.dumps(part)[1:-1] in self.stored() for part in value.split(", ")), (label, self.done)
        assert not self.errors, self.done
        log = self.server.log.read_text()[self.logged :]
        assert not re.search("Traceback|ERROR|WARNING(?!.*connection was closed)", log), log

    def step(self):
        weights = {
            self.open_a_page: 4,
            self.switch_tabs: 4,
            self.tap: 4,
            self.choose: 3,
            self.type_and_tap: 5,
            self.back: 1,
            self.drop_the_connection: 0.5,
        }
        (action,) = self.random.choices(list(weights), list(weights.values()))
        self.done.append((action.__name__, action()))
        self.check()
        self.reload_in_a_copy()

    def reload_in_a_copy(self):
        """A second tab is reloaded, so that the first goes on to its second click."""
        copy = self.page.context.new_page()
        copy.goto(self.page.url)
        settle(copy)
        patiently(copy, lambda: shown(self.page) != shown(copy))
        before, after = shown(self.page), shown(copy)
        copy.close()
        assert after == before, ([pair for pair in zip_longest(before, after) if pair[0] != pair[1]][:3], self.done)
