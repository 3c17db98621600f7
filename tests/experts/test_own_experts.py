"""Experts as users write them: what compiles, what is refused, and how a run knows its code."""

import json
import math
import random
import runpy

import numpy as np
import pytest
from catchment_tools import catchment, from_prior, in_lanes, write_csv

import raingate
from raingate import Expert, InputError, Parameter, where
from raingate.experts.table import EXPERTS

PARAMETERS = (
    Parameter("capacity", "mm", "Size", "loguniform(20, 1000)"),
    Parameter("leak", "", "Share that drains each day", "loguniform(0.001, 0.3)"),
)
RECORD = catchment(years=3)
RAIN = RECORD.values("precip")
PET = RECORD.values("pet")


def evaporated(pet, level, capacity):
    return pet * (1 - np.exp(-level / capacity))


def idiomatic(p, rain, pet, flow, soil, routing):
    capacity, leak = p
    level = 0.0
    for t, demand in enumerate(pet):
        bypass = where((rain[t] > 20) & (level > capacity / 2) | (demand < 0), 0.1, 0.0) * rain[t]
        water = np.clip(np.maximum(level + rain[t] - bypass - evaporated(demand, level, capacity), 0), 0, 1e4)
        level = min(water, capacity) * (1 - leak * where(demand > 2, 0.5, 1.0))
        flow[t] += water - level + bypass * where(rain[t] == 0, 0, 1)
        soil[t] = level


def branching(p, rain, pet, flow, soil, routing):
    stores = np.zeros(2)
    rain = where(rain > pet, rain, 0.0)
    for t in range(len(rain)):
        stores[0] += rain[t] - pet[t] * math.tanh(stores[0] / p[0])
        if stores[0] > p[0]:
            stores[1] += stores[0] - p[0]
            stores[0] = p[0]
        flow[t] = p[1] * stores[1] + 0.01 * rain[t - 1]
        stores[1] *= 1 - p[1]
        soil[t], routing[t] = stores


def reading_back(p, rain, pet, flow, soil, routing):
    for t in range(1, len(rain)):
        water = max(soil[t - 1] + rain[t] - pet[t], 0.0)
        soil[t] = min(water, p[0]) * (1 - p[1])
        routing[t] = 0.0
        flow[t] = water - soil[t]


@pytest.mark.parametrize(("simulate", "in_one_go"), [(idiomatic, True), (branching, False), (reading_back, True)])
def test_ordinary_python_gives_pythons_answer_and_likelihood(simulate, in_one_go):
    from scipy.stats import norm

    from raingate.catchment.likelihood import Likelihood
    from raingate.catchment.model import CatchmentModel

    expert = Expert("own", "Own", PARAMETERS, simulate)
    raingate.register(expert)
    assert (expert.stage.compiled.function is simulate) == in_one_go
    values = from_prior(expert)
    expected = np.zeros((3, len(RAIN), 16))
    for lane, p in enumerate(values):
        simulate(p, RAIN, PET, *expected[:, :, lane])
    np.testing.assert_allclose(in_lanes(expert, values, RAIN, PET), expected, rtol=1e-12, atol=1e-12)

    settings = raingate.CatchmentSettings(experts="own", likelihood="gaussian", test_from="none")
    likelihood = Likelihood(CatchmentModel(RECORD, settings))
    observed = RECORD.values("flow")[365:, None]
    densities = np.where(observed > 0, norm.logpdf(observed, expected[0, 365:]), norm.logcdf(0, expected[0, 365:]))
    for _ in range(2):  # the second time, the arrays hold what the first left
        np.testing.assert_allclose(likelihood(np.column_stack([values, np.ones(16)])), densities.sum(axis=0), 1e-8)


def with_a_file(p, rain, pet, flow, soil, routing):
    flow[0] = p[0]
    json.dumps(1)


def past_the_end(p, rain, pet, flow, soil, routing):
    for t in range(len(rain)):
        flow[t] = p[2] * rain[t]


def returning(p, rain, pet, flow, soil, routing):
    flow = p[1] * rain
    return flow


def at_random(p, rain, pet, flow, soil, routing):
    for t in range(len(rain)):
        flow[t] = random.random()


@pytest.mark.parametrize(
    ("simulate", "message"),
    [
        (with_a_file, r"cannot be compiled at line \d+ of test_own_experts.py \(json.dumps\(1\)\)"),
        (past_the_end, r"raises IndexError .* \(flow\[t\] = p\[2\] \* rain\[t\]\)"),
        (returning, "gives no flow"),
        (at_random, "another flow when compiled"),
        (lambda rain, pet: None, "needs a plain function"),
        (lambda p, rain, pet, flow, soil, routing, share=0.3: None, "must be called step"),
    ],
)
def test_unsound_code_is_refused_in_a_sentence(simulate, message):
    with pytest.raises(InputError, match=message) as refusal:
        raingate.register(Expert("own", "Own", PARAMETERS, simulate))
    assert "\n" not in str(refusal.value)
    assert "own" not in EXPERTS


def a_day_late(p, rain, pet, flow, soil, routing, step):
    for t in range(len(rain) - 1):
        flow[t + int(1 / step)] = p[1] * rain[t]


def test_an_index_that_only_a_short_step_overruns_is_caught_before_compiled_code_runs():
    with pytest.raises(InputError, match="IndexError"):
        in_lanes(Expert("own", "Own", PARAMETERS, a_day_late), [100, 0.1], RAIN, PET, 1 / 24)


PLUGIN = """
import raingate

def bucket(p, rain, pet, flow, soil, routing, step):
    capacity, leak = p
    level = 0.0
    for t in range(len(pet)):
        water = max(level + (rain[t] - pet[t] * level / capacity) * step, 0.0)
        level = min(water, capacity) * (1.0 - leak * step)
        flow[t] = (water - level) / step

BUCKET = raingate.Expert("bucket", "Bucket", (
    raingate.Parameter("capacity", "mm", "Size", "loguniform(20, 1000)"),
    raingate.Parameter("leak", "1/day", "Drainage", "loguniform(0.0001, 0.3)"),
), bucket)
"""


def test_a_plugin_serves_the_command_line_and_its_run_knows_its_code(cli, tmp_path):
    plugin, run, data = tmp_path / "mine.py", tmp_path / "run.nc", write_csv(RECORD, tmp_path / "river.csv")
    plugin.write_text(PLUGIN)
    assert cli("fit", data, "--experts", "bucket", "--plugin", plugin, "--budget", 20_000, "--out", run).returncode == 0
    fitted = raingate.load(run).test_scores
    fingerprint = EXPERTS.pop("bucket").fingerprint

    unloaded = cli("predict", run, "--out", tmp_path / "out.csv")
    assert unloaded.returncode == 2
    assert "--plugin FILE.py" in unloaded.stderr

    plugin.write_text("# A comment changes nothing.\n" + PLUGIN)
    assert runpy.run_path(str(plugin))["BUCKET"].fingerprint == fingerprint
    plugin.write_text(PLUGIN.replace("water", "wetness"))
    assert cli("predict", run, "--plugin", plugin, "--out", tmp_path / "out.csv").returncode == 0
    assert raingate.load(run).test_scores == fitted

    plugin.write_text(PLUGIN.replace("(water - level)", "1.01 * (water - level)"))
    changed = cli("predict", run, "--plugin", plugin, "--out", tmp_path / "out.csv")
    assert changed.returncode == 2
    assert "other code for the expert 'bucket'" in changed.stderr


def test_an_installed_package_offers_its_expert(tmp_path, monkeypatch):
    (tmp_path / "bucket_package.py").write_text(PLUGIN)
    about = tmp_path / "bucket_package-1.0.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Name: bucket-package\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("[raingate.experts]\nbucket = bucket_package:BUCKET\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert raingate.fit(RECORD, experts="bucket", budget=1000).title.startswith("Bucket")
