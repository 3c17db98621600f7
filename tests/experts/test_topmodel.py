"""The reference programs step explicitly. Raingate's scheme differs from theirs by an error of first order."""

import numpy as np
import pandas as pd
import pytest
from catchment_tools import in_lanes

from raingate.catchment.synthetic import weather
from raingate.errors import InputError
from raingate.experts.topmodel import topmodel

HISTOGRAM = (4.0, 30.0, 6.0, 40.0, 8.0, 20.0, 11.0, 10.0)


def explicit(m, q0, sr_max, td, rain, pet):
    """The textbook scheme: every flux is worked out from the state at the start of the step."""
    index, area = np.array(HISTOGRAM[::2]), np.array(HISTOGRAM[1::2]) / 100
    deficit, root, unsaturated, flows = m * np.log(q0[0] / q0[1]), 0.0, np.zeros(4), []
    for wet, dry in zip(rain, pet, strict=True):
        baseflow, local = q0[0] * np.exp(-deficit / m), np.maximum(deficit + m * (index @ area - index), 0)
        unsaturated += max(wet - root, 0)
        root = max(root - wet, 0)
        overland = np.maximum(unsaturated - local, 0)
        unsaturated -= overland
        drained = np.minimum(unsaturated / np.maximum(local * td, 1e-300), unsaturated)
        unsaturated -= drained
        root += dry * (1 - root / sr_max)
        deficit += baseflow - drained @ area
        flows.append(baseflow + overland @ area)
    return np.array(flows)


def test_converges_to_the_explicit_scheme_as_the_step_shrinks():
    days, errors = weather(120, np.random.default_rng(1)), []
    for steps in (1, 8, 64):
        rain, pet = (np.repeat(days[name].to_numpy() / steps, steps) for name in ("rain", "pet"))
        ours = in_lanes(topmodel(HISTOGRAM, 1 / steps), [20, 40 / steps, 60, 0.05 * steps, 0], rain, pet)[0, :, 0]
        theirs = explicit(20, (40 / steps, 1 / steps), 60, 0.05 * steps, rain, pet)
        errors.append(abs((ours - theirs).reshape(-1, steps).sum(axis=1)).sum() / theirs.sum())
    assert errors[0] > 4 * errors[1] > 16 * errors[2]
    assert errors[2] < 0.005


@pytest.mark.parametrize(("case", "tolerance"), [("published", 0.005), ("saturating", 0.03)])
def test_converges_to_the_original_program(shared_data, case, tolerance):
    """Its hourly run, against ours at steps of 24, 6 and 1 hours. It lists index limits, with the area between."""
    folder = shared_data / "reference"
    p = pd.read_csv(folder / "pyungkwang_params.csv", index_col="name")[case]
    limits, areas = pd.read_csv(folder / "pyungkwang_topidx.csv").to_numpy().T
    output = pd.read_csv(folder / f"pyungkwang_output_{case}.csv")[:936] * 1000
    weights = (areas + np.append(areas[1:], 0)) / 2
    mean_index = (areas[1:] @ (limits[1:] + limits[:-1]) / 2) / areas.sum()
    errors = []
    for hours in (24, 6, 1):
        rain, pet, theirs = (
            s.to_numpy().reshape(-1, hours).sum(axis=1) for s in (output.p, output.ep, output.q_sub + output.qof)
        )
        expert = topmodel(np.column_stack([limits, weights]).ravel().tolist(), 1000 * p["q0"] * hours, 1000 * p["sr0"])
        values = [
            1000 * p["szm"],
            1000 * np.exp(p["ln_t0"] - mean_index) * hours,
            1000 * p["srmax"],
            p["td"] / 1000 / hours,
            0,
        ]
        errors.append(abs(in_lanes(expert, values, rain, pet)[0, :, 0] - theirs).sum() / theirs.sum())
    assert errors[0] > errors[1] > errors[2]
    assert errors[2] < tolerance


def test_an_assumed_index_says_so():
    assert "assumed" in topmodel().title
    assert "assumed" not in topmodel(HISTOGRAM).title


@pytest.mark.parametrize("histogram", [(1.0,), (5.0, 1.0, 6.0), (5.0, -1.0), (5.0, 0.0), (5.0, 1.0) * 65])
def test_a_bad_histogram_is_refused(histogram):
    with pytest.raises(InputError, match="topographic index"):
        topmodel(histogram)
