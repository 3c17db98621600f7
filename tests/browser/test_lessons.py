"""Each lesson, from its link to its result."""

import re

import pytest
from browser.steps import go, press
from playwright.sync_api import expect

from raingate_dashboard.ui.link import query


@pytest.fixture
def lesson(page, server):
    def open_link(name, **settings):
        page.goto(server.url + query(settings, page="lessons", lesson=name))
        expect(page.get_by_text("The equations")).to_be_visible()
        expect(page.locator("math").first).to_be_visible()
        return page

    return open_link


def tile(page, label):
    return page.locator(".tile").filter(has_text=label).first.locator("b")


def test_stores_follow_the_sliders_and_the_link_restores_them(page, visit):
    press(page, "Take a lesson")
    press(page, "1. Fill the stores")
    expect(tile(page, "Flow in the year")).to_have_text(re.compile(r"27\d mm"))
    history = page.evaluate("history.length")
    page.get_by_role("slider").nth(2).press("End")
    expect(tile(page, "Flow in the year")).to_have_text(re.compile(r"26\d mm"))
    assert page.evaluate("history.length") == history
    page.get_by_text("Show an answer").click()
    expect(page.get_by_text("water held in the soil can evaporate")).to_be_visible()
    box = page.get_by_label("Link to this lesson")
    expect(box).to_have_value(re.compile("c3%22:150"))
    expect(page).to_have_url(box.input_value())
    pupil = visit("about:blank", viewport={"width": 820, "height": 1180})
    pupil.goto(page.url)
    expect(tile(pupil, "Flow in the year")).to_have_text(tile(page, "Flow in the year").inner_text())
    pupil.get_by_role("slider").first.evaluate("(slider) => slider.scrollIntoView()")
    expect(pupil.locator(".bk-Figure").nth(1)).to_be_in_viewport(ratio=1)
    pupil.go_back()
    expect(pupil).to_have_url("about:blank")


@pytest.mark.slow
def test_the_race_plays_pauses_and_finishes(lesson):
    page = lesson("race", seed=5)
    press(page, "Run the fits")
    press(page, "Pause")
    expect(page.locator(".bk-Figure")).to_have_count(4)
    press(page, "Fast")
    page.get_by_role("button", name="Play", exact=True).click()
    expect(page.get_by_role("button", name="Replay")).to_be_visible()
    notes = page.get_by_text("of steps accepted").all_inner_texts()
    draws = [int(re.search(r"worth (\d+)", note.replace(",", ""))[1]) for note in notes]
    assert len(draws) == 3 and max(draws) == draws[2]


@pytest.mark.slow
def test_errors_and_glue(lesson):
    page = lesson("errors", threshold=0.3)
    press(page, "Run the fits")
    expect(tile(page, "GLUE 90% band holds")).to_have_text(re.compile(r"9\d%"))
    expect(tile(page, "50% band holds")).to_have_text(re.compile(r"[78]\d%"))
    page.get_by_role("slider").press("End")
    expect(tile(page, "GLUE 90% band holds")).to_have_text(re.compile(r"[67]\d%"))
    go(page, "My runs")
    expect(page.get_by_text("Lesson: Box-Cox errors").first).to_be_visible()


@pytest.mark.slow
def test_the_gate_with_two_regimes_and_with_one(lesson):
    page = lesson("gate")
    press(page, "Run the fits")
    expect(page.get_by_text("The second expert helps here")).to_be_visible()
    press(page, "One regime")
    expect(page.get_by_text("The second expert does not help here")).to_be_visible()


def test_error_bars_and_pruning(lesson):
    page = lesson("error-bars", units=64)
    press(page, "Run the fits")
    expect(page.get_by_text(re.compile(r"Pruning: \d\d? of 194 weights survive"))).to_be_visible()
    expect(page.locator(".bk-Figure")).to_have_count(3)


def test_the_mean_understates_loss(lesson):
    page = lesson("loss", threshold=70, seed=2)
    press(page, "Run the fits")
    expect(page.get_by_text("passes 70 mm")).to_be_visible()
    expect(page.get_by_text(re.compile(r"a year: [12]?\d% of the expected loss"))).to_be_visible()


def test_a_damaged_link_says_so(page, server):
    page.goto(f"{server.url}?page=lessons&lesson=loss&settings=%7B%22thresh")
    expect(page.get_by_role("alert")).to_contain_text("damaged")
    press(page, "Take a lesson")
    expect(page.get_by_text("6. Why the mean misses floods")).to_be_visible()
