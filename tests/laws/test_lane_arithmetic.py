"""In a user's expert, arithmetic equals Python's or gives NaN, and a failure never passes for a result."""

import itertools
from math import exp, inf, log, nan, sqrt, tanh

import numba
import numpy as np
import pytest
from catchment_tools import catchment, record_of

import raingate
from raingate.errors import InputError
from raingate.experts.table import EXPERTS
from raingate.numerics.instructions import WIDTH
from raingate.numerics.lanes import where
from raingate.numerics.program import Program, Stage, Varied
from raingate.numerics.series import varied

EDGES = [0.0, 5e-324, 1e-310, 1e-300, 1e-17, 1e-8, 0.005, 0.5, 1.0, 2.0, 3.0, 601.0, 709.7, 709.8, 745.0, 1e308, inf]
OPERATIONS = 27


def operation(number, a, b):
    if number == 0:
        return a + b
    if number == 1:
        return a - b
    if number == 2:
        return a * b
    if number == 3:
        return a / b
    if number == 4:
        return a**b
    if number == 5:
        return a**2
    if number == 6:
        return a**-3
    if number == 7:
        return (-2) ** b
    if number == 8:
        return a**0.5
    if number == 9:
        return exp(a)
    if number == 10:
        return log(a)
    if number == 11:
        return tanh(a)
    if number == 12:
        return sqrt(a)
    if number == 13:
        return abs(a) / 3.0 * -b + a
    if number == 14:
        return min(a, b)
    if number == 15:
        return max(a, b)
    if number == 16:
        return where(a < b, a, 1.0) + where(a >= b, 2.0, b)
    # Each of the rest could hide a failure.
    if number == 17:
        return max(0.0, log(a))
    if number == 18:
        return min(1.0, a / b)
    if number == 19:
        return exp(log(a))
    if number == 20:
        return 1.0 / (1.0 + exp(a))
    if number == 21:
        return where(sqrt(a) > 1.0, 1.0, 2.0)
    if number == 22:
        return where(a > 0.0, log(a), 0.0)
    if number == 23:
        return where(number < 0, log(a), b)
    if number == 24:
        return log(a) ** 0
    if number == 25:
        return 1.0 ** log(a)
    return tanh(a / b)


def in_python(number, a, b):
    try:
        result = operation(number, a, b)
    except (ArithmeticError, ValueError):
        return nan
    return nan if isinstance(result, complex) else result


@pytest.fixture(scope="module")
def operands():
    rng = np.random.default_rng(8)
    edges = list(itertools.product([nan, *EDGES, *(-edge for edge in EDGES)], repeat=2))
    sizes = np.exp(np.vstack([rng.uniform(-745, 709, (1000, 2)), rng.uniform(-8, 7, (3000, 2))]))
    pairs = np.vstack([edges, rng.choice([-1, 1], sizes.shape) * sizes, rng.integers(-9, 9, (300, 2))])
    return pairs[: len(pairs) // WIDTH * WIDTH]


@pytest.fixture(scope="module")
def in_lanes(operands):
    compiled = numba.njit(operation)

    def every_operation(a: Varied, b: Varied, out: Varied):
        for number in range(OPERATIONS):
            for i in range(len(a)):
                out[number * len(a) + i] = compiled(number, a[i], b[i])

    rows = len(operands) // WIDTH
    a, b, out = varied(rows), varied(rows), varied(OPERATIONS * rows)
    a[:], b[:] = operands.T.reshape(2, rows, WIDTH)
    program = Program()
    program.add(Stage(every_operation), a, b, out)
    program.run(np.zeros((1, 1)))
    return out.reshape(OPERATIONS, -1)


@pytest.mark.parametrize("number", range(OPERATIONS))
def test_lanes_give_what_python_gives_and_nan_where_it_raises(operands, in_lanes, number):
    expected = np.array([in_python(number, a, b) for a, b in operands.tolist()])
    meets_nan = np.isnan(operands).any(axis=1) | np.isinf(operands).all(axis=1)  # inf / inf is NaN in Python too
    expected[meets_nan & np.isnan(in_lanes[number])] = nan  # a NaN may come through where Python drops it
    np.testing.assert_allclose(in_lanes[number], expected, rtol=3e-16, atol=0)


def test_where_takes_a_plain_condition_or_a_state_that_starts_plain():
    def count_up(step: Varied, out: Varied):
        level = 0.0
        for i in range(len(out)):
            level = where(level > 2.5, 0.0, level + step[0])
            out[i] = where(i > 0, level, -level)

    step, out, program = varied(1), varied(5), Program()
    step[:] = 1.0
    program.add(Stage(count_up), step, out)
    program.run(np.zeros((1, 1)))
    assert out[:, 0].tolist() == [-1, 2, 3, 0, 1]


def hidden_root(p, rain, pet, flow, soil, routing):
    """It fails where the slope is below p[1], or the rain above p[2], and max() would hide that."""
    for day in range(len(pet)):
        nothing = 0.0 * sqrt(p[0] - p[1]) * sqrt(p[2] - rain[day])
        flow[day] = 10.0 + p[0] * rain[day] + max(0.0, nothing)
        soil[day] = routing[day] = 0.0


def log_of_pet(p, rain, pet, flow, soil, routing):
    for day in range(len(pet)):
        flow[day] = 10.0 + p[0] * rain[day] + 0.0 * max(0.0, log(pet[day] - 3.0))
        soil[day] = routing[day] = 0.0


@pytest.fixture(scope="module")
def frame():
    frame = catchment(years=3).frame
    frame["flow"] = 10 + 0.4 * frame["rain"] + np.random.default_rng(0).standard_normal(len(frame))
    return frame


@pytest.fixture
def fit(monkeypatch, frame):
    def fit_expert(simulate, lowest=-1e9, wettest=1e9, prior="uniform(0, 1)", frame=frame, **options):
        slope = raingate.Parameter("slope", "", "Share of rain", prior, (-inf, inf))
        expert = raingate.Expert("own", "Own", (slope,), simulate, constants=(lowest, wettest))
        monkeypatch.setitem(EXPERTS, "own", expert)
        options = {"experts": "own", "likelihood": "gaussian", "autocorrelation": "none"} | options
        return raingate.fit(record_of(frame), **options)

    return fit_expert


def test_failures_far_from_the_posterior_leave_it_alone(fit):
    whole, cut = fit(hidden_root), fit(hidden_root, lowest=0.03)
    assert cut.converged
    assert cut.posterior["slope"].mean() == pytest.approx(whole.posterior["slope"].mean(), abs=0.002)


@pytest.mark.parametrize("prior", ["uniform(0, 1)", "normal(0.9, 0.15)"])
def test_a_fit_that_the_failures_would_cut_short_is_refused(fit, prior):
    """The true slope is 0.4. Under the second prior, only 0.1% of the first draws fail."""
    with pytest.raises(InputError, match=r"'own' fails with slope = .* time step 1 "):
        fit(hidden_root, lowest=0.45, prior=prior)


def test_a_failure_on_a_held_out_day_is_refused(fit, frame):
    stormy = frame.copy()
    stormy.loc[stormy.index[-5], "rain"] = 400.0
    with pytest.raises(InputError, match=f"time step {len(frame) - 4} "):
        fit(hidden_root, wettest=399.0, frame=stormy, test_from=str(frame.index[-100].date())).prediction.mean()


def test_negative_flow_is_refused(fit):
    with pytest.raises(InputError, match="flow is negative"):
        fit(hidden_root, prior="uniform(-3, 1)", likelihood="boxcox")


def test_a_failure_outside_the_lanes_is_refused(fit):
    with pytest.raises(InputError, match="raises ValueError"):
        fit(log_of_pet)
