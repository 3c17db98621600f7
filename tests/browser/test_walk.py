"""A seeded random walk. For a long one: RAINGATE_WALK=seed,steps pytest tests/browser/test_walk.py"""

import os

from browser.steps import demo_link, run_fit
from browser.walk import Walk

SEED, STEPS = map(int, os.environ.get("RAINGATE_WALK", "1,8").split(","))


def test_nothing_that_a_visitor_does_breaks_a_page_or_is_lost(server, page):
    if SEED % 3:
        page.goto(demo_link(server, "fulda", experts=["gr4j"] * (SEED % 3), budget=20_000))
    else:
        page.goto(demo_link(server, "cascades-rain", restarts=2, likelihood="bernoulli-gamma"))
    run_fit(page)
    walk = Walk(page, server, SEED)
    for _ in range(STEPS):
        walk.step()
