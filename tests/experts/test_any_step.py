"""Experts on rows shorter than a day, and GR4J-plus against its documented equations."""

import math

import numpy as np
import pytest
from catchment_tools import from_prior, in_lanes

from raingate.catchment.synthetic import weather
from raingate.experts.table import BUILT_IN, EXPERTS

WEATHER = weather(500, np.random.default_rng(3))
RAIN = WEATHER["rain"].to_numpy()
PET = WEATHER["pet"].to_numpy()
each_expert = pytest.mark.parametrize("expert", BUILT_IN, ids=lambda expert: expert.name)


def daily_means(expert, values, rows_a_day):
    flow = in_lanes(expert, values, RAIN.repeat(rows_a_day), PET.repeat(rows_a_day), 1 / rows_a_day)[0]
    return flow.reshape(len(RAIN), rows_a_day, -1).mean(axis=1)


@each_expert
def test_water_balance_closes_at_any_step(expert):
    step = 1 / 24
    values = from_prior(expert, x2=0, rain_factor=1, channel_loss=0)
    rain = RAIN.repeat(24)
    flow, soil, routing = in_lanes(expert, values, rain, 0 * rain, step)
    np.testing.assert_allclose((rain[1:, None] - flow[1:]) * step, np.diff(soil + routing, axis=0), atol=1e-8)


@each_expert
def test_parameters_mean_the_same_at_any_step(expert):
    values = from_prior(expert, x2=0)  # a daily step sees the store that sets the exchange only at its lowest
    daily, hourly, finer = (daily_means(expert, values, rows) for rows in (1, 24, 96))
    assert np.abs(hourly - finer).sum() < 0.05 * finer.sum()
    assert hourly.sum() == pytest.approx(daily.sum(), rel=0.03)
    dekads = [flow.reshape(50, 10, -1).sum(axis=1).ravel() for flow in (hourly, daily)]
    assert np.corrcoef(dekads)[0, 1] > 0.98


@pytest.mark.parametrize("rows_a_day", [24, 288])
@pytest.mark.parametrize("x4", [0.3, 2.0, 30.0])
def test_a_pulse_takes_the_unit_hydrographs_mean_delay(rows_a_day, x4):
    """With all water sealed off and sent the direct way, only the second hydrograph is left. Its mean delay is x4."""
    rain = np.zeros(200 * rows_a_day)
    rain[0] = 10.0 * rows_a_day
    values = [100, 0, 1e-6, x4, 1, 1, 0, 1, 2, 2, 0, 1, 0, 100, 0]
    flow = in_lanes(EXPERTS["gr4j-plus"], values, rain, 0 * rain, 1 / rows_a_day)[0, :, 0] / rows_a_day
    days = (np.arange(len(rain)) + 0.5) / rows_a_day
    assert flow.sum() == pytest.approx(10, rel=1e-4)
    assert flow @ days / flow.sum() == pytest.approx(x4, rel=1e-3)


def test_a_parameter_set_does_not_depend_on_its_neighbours():
    values = from_prior(EXPERTS["gr4j"])
    np.testing.assert_allclose(
        daily_means(EXPERTS["gr4j"], values, 24)[:, :1], daily_means(EXPERTS["gr4j"], values[:1], 24)
    )


def plain_gr4j_plus(values):
    """From docs/parameters.md and Perrin's GR4J, in millimetres, with whole-array convolutions."""
    x1, x2, x3, x4, rain_factor, pet_factor, canopy, sealed = values[:8]
    runoff_power, drying_power, percolation, direct, deep, deep_days, channel_loss = values[8:]
    soil, on_leaves, effective = 0.3 * x1, 0.0, []
    for rain, pet in zip(rain_factor * RAIN, pet_factor * PET, strict=True):
        wetted = float(np.clip(on_leaves + rain - pet, 0, canopy))
        net, on_leaves = rain - pet - (wetted - on_leaves), wetted
        midway = np.clip((soil + net / 2 * (1 - (soil / x1) ** 2)) / x1, 1e-6, 1 - 1e-6)
        if net > 0:
            gain = min(net * (1 - sealed) * (1 - midway**runoff_power), x1 - soil)
        else:
            gain = max(net * (1 - (1 - midway) ** drying_power), -soil)
        soil += gain
        drainage = soil * (1 - (1 + (percolation * soil / x1) ** 4) ** -0.25)
        soil -= drainage
        effective.append(drainage + (net - gain if net > 0 else 0))
    effective = np.array(effective)

    t = np.arange(64) / x4
    first_curve = np.minimum(t, 1) ** 2.5
    second_curve = np.where(t < 1, t**2.5 / 2, 1 - np.maximum(2 - t, 0) ** 2.5 / 2)
    to_store = np.convolve((1 - deep) * (1 - direct) * effective, np.diff(first_curve))
    to_river = np.convolve((1 - deep) * direct * effective, np.diff(second_curve))

    store, groundwater, flow = x3 / 2, deep * effective[:365].mean() * deep_days, []
    for day, pet in enumerate(PET):
        groundwater += deep * effective[day]
        baseflow = groundwater / deep_days
        groundwater -= baseflow
        exchange = x2 * (store / x3) ** 3.5
        store = max(store + to_store[day] + exchange, 0)
        outflow = store * (1 - math.pow(1 + (store / x3) ** 4, -0.25))
        store -= outflow
        flow.append(max(outflow + max(to_river[day] + exchange, 0) + baseflow - channel_loss * pet, 0))
    return flow


def test_gr4j_plus_with_its_extensions_on_follows_its_equations():
    values = from_prior(EXPERTS["gr4j-plus"])
    expected = np.transpose([plain_gr4j_plus(row) for row in values])
    np.testing.assert_allclose(in_lanes(EXPERTS["gr4j-plus"], values, RAIN, PET)[0], expected, rtol=1e-8, atol=1e-8)


def test_a_gain_from_groundwater_cannot_run_away():
    rain = np.full(2400, 500.0)
    flow = in_lanes(EXPERTS["gr4j"], [100, 10, 1, 1], rain, 0 * rain, 1 / 24)[0, :, 0]
    assert flow[-1] == pytest.approx(500 + 2 * 10, rel=1e-3)
