"""Small invented catchments, and ways to run an expert, for the tests."""

import numpy as np
from scipy.signal import lfilter

from raingate.catchment.synthetic import weather
from raingate.data.record import Column, Record
from raingate.experts.parameters import Prior
from raingate.experts.priors import ModelParameter, PriorMap
from raingate.experts.table import EXPERTS
from raingate.numerics.program import Program
from raingate.numerics.series import broadcast, common, varied_stack

ROLES = {"rain": "precip", "pet": "pet", "flow": "flow", "temp": "temp"}
GR4J_TRUTH = {"x1": 300.0, "x2": -1.0, "x3": 70.0, "x4": 2.3}
OFFSET = 0.02


def in_lanes(expert, values, rain, pet, step=1.0):
    """Flow, soil water and routing water from the vectorised kernel, each (days, lanes)."""
    program, series = Program(), varied_stack(3, len(rain))
    values = np.atleast_2d(np.asarray(values, float))
    p = program.parameters(range(values.shape[1]), expert.constants)
    program.add(expert.stage, p, broadcast(np.asarray(rain, float)), common(pet), *series, step)
    program.run(values)
    return series[:, :, : len(values)]


def from_prior(expert, count=16, **fixed):
    entries = [ModelParameter(p.name, "", p, Prior.parse(fixed.get(p.name, p.prior))) for p in expert.parameters]
    prior = PriorMap(entries)
    return prior.values(np.random.default_rng(0).standard_normal((count, len(prior.free))))


def record_of(frame):
    units = {name: "°C" if name == "temp" else "mm/day" for name in ROLES}
    return Record(frame, {name: Column(ROLES.get(name, "other"), units.get(name, "")) for name in frame})


def autoregressive(days, phi, rng):
    noise = rng.standard_normal(days)
    noise[0] /= np.sqrt(1 - phi**2)
    return lfilter([np.sqrt(1 - phi**2)], [1, -phi], noise)


def catchment(expert="gr4j", truth=GR4J_TRUTH, years=4, sigma=0.25, phi=0.0, seed=0, true_rain=None):
    """Flow from an expert with Box-Cox 0.2 errors. ``true_rain`` turns the gauged rain into what really fell."""
    rng = np.random.default_rng(seed)
    frame = weather(round(365.25 * years), rng)
    rain = true_rain(frame["rain"].to_numpy(), rng) if true_rain else frame["rain"]
    flow = in_lanes(EXPERTS[expert], list(truth.values()), rain, frame["pet"])[0, :, 0]
    noisy = (flow + OFFSET) ** 0.2 + 0.2 * sigma * autoregressive(len(flow), phi, rng)
    return record_of(frame.assign(flow=np.maximum(np.maximum(noisy, 0) ** 5 - OFFSET, 0)))


def write_csv(record, path):
    names = {"rain": "precip_mm", "pet": "pet_mm", "flow": "flow_mm", "temp": "temp_c"}
    record.frame.rename(columns=names).to_csv(path)
    return path
