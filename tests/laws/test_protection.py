"""Protection never adds loss, and a curve gives one answer however it is entered."""

import numpy as np
import pytest
from prediction.examples import normal, prediction_of

import raingate
from raingate.risk import wording


@pytest.fixture(params=["catchment", "station", "chain"])
def subject(request, river_run, rain_run):
    """The arguments that say what is assessed."""
    if request.param == "station":
        return {"model": rain_run, "window": 3, "series": 200}
    return {"model": river_run, "rain": rain_run if request.param == "chain" else None, "window": 1, "series": 100}


def level(subject, percentile, below=False):
    return raingate.loss(**subject | {"series": 2}, threshold=f"{percentile}%", below=below).threshold


def compared(subject, alternatives, **options):
    return raingate.compare_options(alternatives=alternatives, **subject, **options)[1]


@pytest.mark.parametrize("seed", range(3))
def test_a_formula_and_a_table_of_one_line_agree(subject, seed):
    rng = np.random.default_rng(seed)
    start, (fixed, rate) = level(subject, rng.uniform(90, 99)), rng.uniform(1, 100, 2)
    options = {f"{ratio}": {"threshold": start * ratio, "cost": 5} for ratio in (0.9, 1.05, 1.5)}
    terms = {"deductible": fixed / 2, "cap": 500 * rate, "seed": seed}
    formula = compared(subject, options, threshold=start, fixed=fixed, rate=rate, **terms)
    table = compared(subject, options, damage=[(start, fixed), (start + 1e5, fixed + 1e5 * rate)], **terms)
    for column in ("expected_annual", "benefit"):
        np.testing.assert_allclose(formula[column], table[column], rtol=1e-4)
    assert formula.loc["0.9", "benefit"] < 0 < formula.loc["1.05", "benefit"] < formula.loc["1.5", "benefit"]


@pytest.mark.parametrize("seed", range(3))
def test_a_higher_levee_loses_no_more_in_any_series(subject, seed):
    rng = np.random.default_rng(seed)
    start = level(subject, rng.uniform(85, 97))
    damage = list(zip(start * np.array([1, 1.5, 3, 4.5]), np.cumsum([0, *rng.uniform(0, 1e5, 3)]), strict=True))
    heights = start * np.array([1, 1.02, 1.1, 1.5, 2])
    alone = [raingate.loss(**subject, damage=damage, threshold=height, seed=seed) for height in heights]
    assert (np.diff([result.totals for result in alone], axis=0) <= 1e-6 * alone[0].totals).all()
    levees = compared(subject, {f"{height}": {"threshold": height} for height in heights}, damage=damage, seed=seed)
    assert levees["expected_annual"][1:].tolist() == pytest.approx([result.expected_annual for result in alone])


def test_flood_proofing_and_protection_from_low_flow_add_no_loss(river_run):
    river = {"model": river_run, "window": 1, "series": 100}
    start = level(river, 90)
    damage = [(start, 100), (9 * start, 120)]
    table = compared(river, {"Proofed": {"damage": [(1.1 * start, 100), (9 * start, 120)]}}, damage=damage)
    assert table.loc["Proofed", "benefit_q05"] >= 0
    low = level(river, 20, below=True)
    table = compared(river, {"Storage": {"threshold": 0.9 * low}}, threshold=low, below=True, fixed=1)
    assert table.loc["Storage", "benefit_q05"] >= 0


def test_a_levee_by_hand():
    """Two peaks of one flood, and a small flood. The levee stops the small one, and the large one costs the same."""
    flows = prediction_of(normal(40), observed=[0, 30, 12, 25, 0, 0, 14, *[0] * 33])
    result = raingate.loss(flows, window=1, damage=[(10, 100), (50, 500)], threshold=15, series=2)
    assert result.events()["loss"].tolist() == pytest.approx([300])


def test_a_milder_threshold_loses_no_less_or_says_why(subject):
    results = [raingate.loss(**subject, threshold=f"{p}%", fixed=1) for p in (99, 95, 90, 70, 50, 30, 10, 1)]
    losses = np.array([result.expected_annual for result in results])
    fallen = losses < 0.97 * np.maximum.accumulate(losses)
    explained = np.array(["merge into long events" in " ".join(wording.headlines(result)) for result in results])
    assert fallen.any() and explained[fallen].all() and not explained[:2].any()


def test_the_unit_of_the_levels_changes_no_money(river_run):
    river = {"model": river_run, "window": 1, "series": 100, "catchment_area": 500}
    found = []
    for unit, size in (("", 1), ("m3/s", 500 / 86.4), ("ML/d", 500)):
        options = {"Levee": {"threshold": 14 * size}}
        found.append(compared(river, options, damage=[(10 * size, 50), (40 * size, 900)], level_unit=unit))
        found.append(compared(river, options, threshold=10 * size, fixed=50, rate=7 / size, level_unit=unit))
    for first, other in zip(found[:2] * 2, found[2:], strict=True):
        np.testing.assert_allclose(first["expected_annual"], other["expected_annual"], rtol=1e-4)
    with pytest.raises(raingate.InputError, match="Use one unit"):
        compared(river, {"Levee": {"threshold": "90 m3/s"}}, threshold=10, rate=7)


def test_a_table_s_unit_may_come_from_its_header_or_from_the_option_but_they_must_agree(river_run, tmp_path):
    (bare := tmp_path / "bare.csv").write_text("100,0\n150,400\n300,2000\n")
    (headed := tmp_path / "headed.csv").write_text("Flow (m3/s),Loss\n" + bare.read_text())
    options = {"window": 1, "series": 100, "catchment_area": 1944}
    expected = raingate.loss(river_run, damage=headed, **options).expected_annual
    assert raingate.loss(river_run, damage=bare, damage_unit="m3/s", **options).expected_annual == expected > 0
    with pytest.raises(raingate.InputError, match="header says"):
        raingate.loss(river_run, damage=headed, damage_unit="cfs", **options)
