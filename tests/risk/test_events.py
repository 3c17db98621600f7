"""The loss rule, on series that can be checked by eye and against a plain twin."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from prediction.examples import normal, prediction_of
from risk.plain import event_losses

import raingate
from raingate.data.sources import Upload
from raingate.errors import InputError
from raingate.risk.damage_table import read_damage


def assess(values, index=None, unit="mm/day", **options):
    prediction = prediction_of(normal(len(values)), observed=values, index=index, unit=unit)
    return raingate.loss(prediction, series=2, **options)


def charges(values, **options):
    return assess(values, **options).events()["loss"].tolist()


def test_one_storm_is_charged_once_at_its_largest_total():
    storm = [0, 0, 20, 25, 10, 0, 0, 0]
    assert charges(storm, threshold=30, fixed=1, rate=0.1) == pytest.approx([3.5])
    assert charges(storm, threshold=30, fixed=1, rate=0.1, every_day=True) == pytest.approx([2.5, 3.5, 1.5])


@pytest.mark.parametrize(("quiet_days", "events"), [(4, 1), (5, 2)])
def test_exceedances_one_window_apart_are_one_event(quiet_days, events):
    assert len(charges([0, 0, 40, *[0] * quiet_days, 40, 0, 0], threshold=30)) == events


def test_a_total_equal_to_the_threshold_is_no_event():
    assert charges([0.1, 0.2, 34.7, 0.0, 11.1, 12.2, 11.7], threshold=45.8) == []
    assert charges([11.1, 12.2, 11.7], threshold=35) == []


def test_a_window_with_a_missing_day_does_not_count_and_takes_no_time():
    result = assess([1, 1, 1, 50, np.nan, 1, 1, 1, 1], threshold=55, rate=1)
    assert np.isfinite(result.observed.hazard).sum() == 4
    assert result.years == pytest.approx(4 / 7)  # of a season from the first window to the last
    skipping = pd.DatetimeIndex(["2000-01-01", "2000-01-02", "2000-01-04", "2000-01-05"])
    assert charges([1, 20, 20, 1], index=skipping, window=2, threshold=30) == []


def test_hourly_rows():
    hours = pd.date_range("2000-01-01", periods=72, freq="h")
    assert charges(np.full(72, 2.0), index=hours, unit="mm", window=1, threshold=40, rate=1) == pytest.approx([8])
    assert charges(np.full(72, 48.0), index=hours, unit="mm/day", window=1, threshold=40, rate=1) == pytest.approx([8])


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 10**6),
    window=st.integers(1, 9),
    statistic=st.sampled_from(["total", "mean", "max"]),
    below=st.booleans(),
    every_day=st.booleans(),
)
def test_events_match_the_plain_twin(seed, **rule):
    rng = np.random.default_rng(seed)
    values = np.where(rng.random(150) < 0.02, np.nan, rng.normal(0, 5, 150))
    threshold = rng.normal(0, 4)
    expected = event_losses(values, threshold, lambda excess: 2 + 0.5 * excess, **rule)
    assert charges(values, threshold=threshold, fixed=2, rate=0.5, **rule) == pytest.approx(expected, rel=1e-5)


def test_damage_table_deductible_and_cap():
    levels, table = [5, 0, 15, 0, 30, 0, 99], [(0, 0), (10, 0), (20, 100), (40, 500)]
    one = {"window": 1, "damage": table}
    assert charges(levels, **one) == pytest.approx([50, 300, 500])
    assert charges(levels, **one, threshold=25) == pytest.approx([300, 500])
    assert charges(levels, **one, deductible=60, cap=400) == pytest.approx([0, 240, 400])
    assert charges([9, 1.5, 9, 0.5], window=1, below=True, damage=[(1, 30), (2, 10)]) == pytest.approx([20, 30])


@pytest.mark.parametrize(
    "text",
    [
        "35,1\n50.5,4\n",
        "Total (mm);Loss\n35;1\n\n50,5;4\n",
        "Damage survey\nlevel_mm\tloss\n35\t1\n50.5\t4",
        "35 1\n50.5 4\n",
        "35, 1\r\n50.5, 4\r\n",
    ],
)
def test_a_table_reads_as_people_save_it(text):
    assert read_damage(text)["damage"] == read_damage(Upload("t.csv", text.encode()))["damage"] == (35, 1, 50.5, 4)


@pytest.mark.parametrize(
    ("text", "unit", "currency"),
    [
        ('Flood damages, 2024 prices\nFlow (ML/d),Damage ($)\n1500,0\n2500,"$120,500"\n7000,"$2,500,000"', "ML/d", "$"),
        ("Peak (m3 s-1)\tLoss\n1,500\t£0\n2,500\t£120,500\n7,000\t£2,500,000", "m3 s-1", "£"),
        ("Abfluss [m³/s];Schaden\n1.500;0 €\n2.500;120.500 €\n7.000;2.500.000 €", "m³/s", "€"),
        ("flow_ml_per_day,loss\n1500,0\n2500,120500\n7000,2500000", "ml per day", None),
        ("Rain in 3 days,Loss ($000)\n1500,0\n2500,120500\n7000,2500000", "", "$000"),
        ("Stage (ft),Loss\n1500,0\n2500,120500\n7000,2500000", "ft", None),
        ("Flow,Loss\ncfs,US$\n1500,0\n2500,120500\n7000,2500000", "cfs", "US$"),
    ],
)
def test_a_table_may_have_currency_signs_thousands_and_units(text, unit, currency):
    table = read_damage(text)
    assert table["damage"] == (1500, 0, 2500, 120_500, 7000, 2_500_000)
    assert (table["damage_unit"], table.get("currency")) == (unit, currency)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("35,$1.2m\n50,$3m", "in full, and not as 1.2m"),
        ("35,120k\n50,300k", "in full"),
        ("35,$100\n50,£300", "mixes currencies"),
        ("35;120.500\n50;300.500", "decimals or thousands"),
        ("35;120,500\n50;300,500", "decimals or thousands. Write the numbers without it.$"),
    ],
)
def test_an_ambiguous_table_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        read_damage(text)


def river_losses(area=86.4, **options):
    """Over 86.4 km², 1 mm/day is 1 m³/s and 86.4 ML/day."""
    prediction = prediction_of(normal(9, 3), observed=[0, 0, 2, 9, 4, 0, 0, 0, 0], is_flow=True, area=area)
    return raingate.loss(prediction, series=500, **{"window": 1} | options)


def test_levels_can_be_discharges():
    depths = river_losses(damage=[(4, 0), (14, 1000)])
    for unit, size in (("m3/s", 1), ("ML/d", 86.4), ("l/s", 1000), ("cfs", 35.3146667)):
        found = river_losses(damage=[(4 * size, 0), (14 * size, 1000)], damage_unit=unit)
        assert found.events().to_numpy().tolist() == [pytest.approx([9 * size, 500], rel=1e-6)]
        assert found.expected_annual == pytest.approx(depths.expected_annual, rel=1e-4)
    volume = river_losses(area=None, catchment_area=10, window=3, threshold="100 ML", rate=1)
    assert (volume.unit, volume.events()["loss"].item()) == ("ML", pytest.approx(50))
    assert river_losses(threshold="100%", level_unit="ML/d").threshold == pytest.approx(9 * 86.4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"threshold": "5 m3/s", "area": None}, "give the catchment's area"),
        ({"threshold": "5 m3/s", "window": 3}, "A total is an amount, not a rate"),
        ({"threshold": "5 ML", "window": 3, "statistic": "max"}, "Measure the total"),
        ({"threshold": "5 m"}, "rating curve"),
        ({"damage": [(1, 0), (2, 5)], "damage_unit": "ft"}, "rating curve"),
        ({"damage": [(1, 0), (2, 5)], "damage_unit": "cfs", "threshold": "5 m3/s"}, "Use one unit"),
        ({"threshold": "5 m3/s", "catchment_area": -1}, "above zero"),
    ],
)
def test_levels_that_cannot_be_converted_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        river_losses(**options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"damage": [(10, 5), (20, 3)]}, "falls from 5 at level 10 to 3 at level 20"),
        ({"damage": [(10, 5), (10, 6)]}, "twice"),
        ({"damage": [(10, -5), (20, 6)]}, "zero or more"),
        ({"damage": [(10, 5), (20, 6)], "rate": 1}, "not both"),
        (read_damage("rain (cm),loss\n3,1\n5,2\n"), "table is in cm, but the hazard is in mm"),
        ({"threshold": "3.5 in"}, "threshold is in in, but the hazard is in mm"),
        ({"threshold": "35 mm/day"}, "hazard is in mm"),
        ({"threshold": "35 m3/s"}, "Convert it to mm"),
        ({"threshold": "3,5"}, "not a threshold"),
        ({"threshold": float("nan")}, "not a threshold"),
        ({"threshold": "120%"}, "between 0% and 100%"),
        ({"window": 31}, "longer than the record"),
        ({"window": 1.5}, "whole number"),
        ({"window": 0}, "longer than zero"),
        ({"rate": float("nan")}, "rate"),
        ({"statistic": "median"}, "total, mean, max"),
        ({"start": "2050-01-01"}, "record ends"),
        ({"pet_scale": 1.1}, "Only a catchment"),
        ({"rain_scale": 1.1}, "no rain to scale"),
        ({"index": pd.RangeIndex(30)}, "with dates"),
    ],
)
def test_bad_input_is_named(options, message):
    with pytest.raises(InputError, match=message):
        assess(np.arange(30.0), **options)


def test_a_matching_unit_is_accepted_and_too_many_series_are_not():
    assert assess(np.arange(30.0), threshold="35 millimetres").threshold == 35
    with pytest.raises(InputError, match="at most"):
        raingate.loss(prediction_of(normal(70_000)), threshold=1, series=10_000_000)
