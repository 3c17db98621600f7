"""A station, from the Model page to a climate model's file."""

import re

import pandas as pd
from browser.steps import enter, go, open_demo, pick, press, run_fit, settle, tab, upload
from browser.walk import blank_figures
from playwright.sync_api import expect

import raingate


def test_the_synthetic_benchmark_is_drawn_against_the_truth(page):
    open_demo(page, "Synthetic benchmark")
    go(page, "Model")
    pick(page, "Likelihood", "Log-normal")
    expect(page.get_by_text("y is below zero on")).to_be_visible()
    pick(page, "Likelihood", "Mixture density")
    enter(page, "Restarts", 2)
    pick(page, "Uncertainty in the weights", "Ensemble, then MCMC")
    expect(page.get_by_text("Mixture density: predicts y from 1 input")).to_be_visible()
    run_fit(page)
    for words in ("Predictions and gating probabilities", "True median and 90% band", "MCMC traces", "of 101 weights"):
        expect(page.get_by_text(words).first).to_be_visible()
    press(page, "See the predictions")
    tab(page, "Predictors")
    expect(page.get_by_text("The prediction as one predictor changes.")).to_be_visible()
    expect(page.get_by_text("True median and 90% band")).to_be_visible()


def test_rain_from_predictors_to_a_new_file(page, tmp_path):
    open_demo(page, "Cascades rain")
    go(page, "Model")
    pick(page, "Likelihood", "Bernoulli-gamma")
    enter(page, "Restarts", 2)
    plan = page.get_by_text("Bernoulli-gamma: predicts precip")
    inputs = int(re.search(r"from (\d+) inputs", plan.inner_text())[1])
    pick(page, "Time of year", "Off")
    expect(plan).to_contain_text(f"from {inputs - 2} inputs")
    run_fit(page)
    expect(page.get_by_text("Surviving predictors")).to_be_visible()
    press(page, "See the predictions")

    tab(page, "Predictors")
    expect(page.get_by_role("combobox", name="Predictor")).to_contain_text("wrf_prec_tot")

    tab(page, "Density and exceedance")
    heading = page.get_by_text("The distribution on")
    expect(heading).to_contain_text("The distribution on 200")
    settle(page)
    assert not blank_figures(page)
    before = heading.inner_text()
    page.locator(".bk-events").first.click(position={"x": 150, "y": 60})
    expect(heading).not_to_have_text(before)
    page.get_by_label("Threshold (mm/day)").fill("1000")
    page.keyboard.press("Enter")
    expect(page.get_by_text("0.0 expected and 0 seen")).to_be_visible()

    tab(page, "Baselines")
    expect(page.get_by_role("cell", name="Seasonal climatology")).to_be_visible()
    frame = raingate.demo("cascades-rain").frame
    pd.DataFrame({"q10": 0.0, "q50": 2.0, "q90": 15.0}, frame.index[-101:-1]).to_csv(tmp_path / "rival.csv")
    upload(page, "Score other predictions", tmp_path / "rival.csv")
    expect(page.get_by_text("All on the same 100 held-out rows.")).to_be_visible()

    tab(page, "New predictors")
    biased = frame.drop(columns="precip")[:1500].assign(wrf_t=lambda table: table["wrf_t"] + 100)
    biased.to_csv(tmp_path / "model.csv")
    upload(page, "Upload new predictors", tmp_path / "model.csv")
    expect(page.get_by_text("On 100.0% of rows a predictor is outside")).to_be_visible()
    upload(page, "Upload a historical run", tmp_path / "model.csv")
    expect(page.get_by_text("Its baseline is model.csv")).to_be_visible()
    expect(page.get_by_text("On 100.0% of rows")).to_have_count(0)
    expect(page.get_by_text("How unfamiliar are these predictors?")).to_be_visible()
