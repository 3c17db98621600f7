import numpy as np
import pandas as pd
import pytest
from catchment_tools import from_prior, in_lanes

from raingate.catchment.synthetic import weather
from raingate.experts import snow
from raingate.experts.table import EXPERTS
from raingate.numerics.program import Program
from raingate.numerics.series import broadcast, common, varied

BUILT_IN = list(EXPERTS)
WEATHER = weather(500, np.random.default_rng(3))
RAIN, PET = WEATHER["rain"].to_numpy(), WEATHER["pet"].to_numpy()


@pytest.fixture
def leaf(shared_data):
    forcing = pd.read_csv(shared_data / "reference" / "input_leaf_1957_1959.csv")
    return forcing["precip_mm"], forcing["pet_mm"]


def test_awbm_worked_example():
    flow = in_lanes(EXPERTS["awbm"], [0.35, 0.95, 0.35, 7, 70, 150, 0.134, 0.433], [100, 0, 20], [4, 4, 4])[0, :, 0]
    np.testing.assert_allclose(flow, [10.20096, 3.813768, 4.5598392], rtol=1e-12)


def test_awbm_matches_kalix(shared_data, leaf):
    outputs = pd.read_csv(shared_data / "reference" / "awbm_kalix_leaf_output.csv")
    for case in pd.read_csv(shared_data / "reference" / "awbm_params.csv").to_dict("records"):
        flow = in_lanes(EXPERTS["awbm"], [case[p.name] for p in EXPERTS["awbm"].parameters], *leaf)[0, :, 0]
        np.testing.assert_allclose(flow, outputs["q_mm"][outputs["case"] == case["case"]], rtol=0, atol=1e-9)


@pytest.mark.parametrize("program", ["airGR", "hydrogr"])
def test_gr4j_matches_other_programs(shared_data, leaf, program):
    outputs = pd.read_csv(shared_data / "reference" / f"gr4j_{program}_leaf_output.csv")
    for case in pd.read_csv(shared_data / "reference" / "gr4j_params.csv").itertuples():
        flow = in_lanes(EXPERTS["gr4j"], [case.x1, case.x2, case.x3, case.x4], *leaf)[0, :, 0]
        # Both programs round (9/4)^4 or the 90% split to single precision.
        np.testing.assert_allclose(flow, outputs["q_mm"][outputs["case"] == case.case], rtol=2e-6, atol=1e-7)


@pytest.mark.parametrize("name", BUILT_IN)
def test_lanes_match_plain_python(name):
    expert = EXPERTS[name]
    values = from_prior(expert)
    lanes = in_lanes(expert, values, RAIN, PET)
    for lane in (0, 7, 15):
        plain = np.zeros((3, len(RAIN)))
        expert.simulate([*values[lane], *expert.constants], RAIN, PET, *plain, 1.0)
        np.testing.assert_allclose(lanes[:, :, lane], plain, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("name", BUILT_IN)
def test_water_balance_closes(name):
    """What leaves unaccounted for is evaporation: none without PET, and never more than the PET."""
    expert = EXPERTS[name]
    values = from_prior(expert, x2=0, rain_factor=1, pet_factor=1, channel_loss=0)
    for pet in (0 * PET, PET):
        flow, soil, routing = in_lanes(expert, values, RAIN, pet)
        lost = RAIN[1:, None] - flow[1:] - np.diff(soil + routing, axis=0)
        assert (flow >= 0).all()
        assert (lost > -1e-9).all()
        assert (lost < pet[1:, None] + 1e-9).all()
    assert lost.sum(axis=0).min() > 0.05 * PET.sum()


def test_one_store_awbm_without_routing_is_the_simplified_one():
    full = in_lanes(EXPERTS["awbm1"], [0.4, 0.9, 0.0, 80], RAIN, PET)
    np.testing.assert_allclose(full, in_lanes(EXPERTS["simple-awbm"], [80, 0.4, 0.9], RAIN, PET), atol=1e-12)


def test_gr4j_plus_is_close_to_gr4j_with_its_extensions_off():
    plus = in_lanes(EXPERTS["gr4j-plus"], [300, -1, 70, 2.3, 1, 1, 0, 0, 2, 2, 4 / 9, 0.1, 0, 100, 0], RAIN, PET)
    np.testing.assert_allclose(plus[0], in_lanes(EXPERTS["gr4j"], [300, -1, 70, 2.3], RAIN, PET)[0], rtol=0.02)


def melted(values, precip, temp):
    program, liquid = Program(), varied(len(temp))
    program.add(snow.melt, program.parameters(range(4)), broadcast(np.array(precip, float)), common(temp), liquid)
    program.run(np.array([values], float))
    return liquid[:, 0]


def test_snow_waits_and_melts_by_the_degree_day():
    np.testing.assert_allclose(
        melted([0, 0, 3, 0], [20, 0, 0, 0, 4], [-5, -1, 2, 10, 10]), [0, 0, 6, 14, 4], atol=1e-12
    )


def test_snow_conserves_water_in_every_band():
    temp = np.append(8 * np.sin(np.arange(500) / 30), np.full(100, 25))
    assert melted([1, 0.5, 3, 5], np.append(RAIN, np.zeros(100)), temp).sum() == pytest.approx(RAIN.sum())
