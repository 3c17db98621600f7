import subprocess
import sys
from math import exp, log, sqrt, tanh
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats

import raingate
from raingate.numerics import jit
from raingate.numerics.lanes import where
from raingate.numerics.program import Program, Stage, Varied
from raingate.numerics.series import varied
from raingate.numerics.special import log_normal_cdf, normal_score, student_log_constant, student_score
from raingate.numerics.threads import limit_threads, parallel_map


def functions(x: Varied, out: Varied):
    for i in range(len(x)):
        size = abs(x[i])
        out[8 * i], out[8 * i + 1], out[8 * i + 2], out[8 * i + 3] = exp(x[i]), log(size), tanh(x[i]), size**0.3
        out[8 * i + 4], out[8 * i + 5] = where(x[i] > 1, sqrt(size), max(-x[i], 2)), x[i] ** 3
        out[8 * i + 6], out[8 * i + 7] = log_normal_cdf(x[i]), log(exp(x[i] * np.nan))


@pytest.mark.parametrize("exact", [False, True])
def test_lane_functions_match_numpy(exact):
    x, out, program = varied(100), varied(800), Program()
    rng = np.random.default_rng(0)
    x[:] = rng.choice([-1, 1], x.shape) * np.exp(rng.uniform(-12, 6, x.shape))
    program.add(Stage(functions, exact=exact), x, out)
    program.run(np.zeros((1, 1)))
    size = abs(x)
    expected = [np.exp(x), np.log(size), np.tanh(x), size**0.3, np.where(x > 1, size**0.5, np.maximum(-x, 2)), x**3]
    for row, values in enumerate(expected):
        np.testing.assert_allclose(out[row::8], values, rtol=2e-13, atol=1e-13 * (row in (1, 2)))
    np.testing.assert_allclose(out[6::8], special.log_ndtr(x), rtol=1e-10, atol=1e-10)
    assert np.isnan(out[7::8]).all()


def test_normal_scores_are_exact_in_both_tails():
    for z in np.linspace(-30, 30, 241):
        assert normal_score(special.ndtr(z), special.ndtr(-z)) == pytest.approx(z, abs=1e-8)


@pytest.mark.parametrize("dof", [3.0, 5.5, 40.0])
def test_student_functions(dof):
    assert student_log_constant(dof) == pytest.approx(stats.t.logpdf(0, dof), abs=1e-10)
    for t in np.geomspace(0.01, 30, 40):
        assert student_score(-t, dof) == pytest.approx(special.ndtri(stats.t.cdf(-t, dof)), abs=0.004)


def test_a_kernels_cache_depends_on_the_files_that_it_imports():
    package = Path(raingate.__file__).parent
    sources = jit._sources(package / "experts" / "gr4j_plus.py", {})
    assert {package / "experts" / "gr4j.py", package / "numerics" / "instructions.py"} <= set(sources)
    assert package / "experts" / "awbm.py" not in sources


def test_a_second_process_compiles_nothing():
    code = "from raingate.experts.gr4j import GR4J; s = GR4J.stage; s.address; print(s._compiled.cache_hits)"
    hits = [subprocess.check_output([sys.executable, "-c", code], text=True).strip() for _ in range(2)]
    assert hits[1] == "1"


def test_parallel_map_keeps_order_nests_and_raises():
    with limit_threads(4):
        assert parallel_map(lambda n: sum(parallel_map(abs, range(n))), range(30)) == [
            n * (n - 1) // 2 for n in range(30)
        ]
        with pytest.raises(ZeroDivisionError):
            parallel_map(lambda n: 1 / n, range(-5, 5))


def test_the_core_imports_no_front_end():
    code = "import raingate, sys; [getattr(raingate, n) for n in dir(raingate)]; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"panel", "bokeh", "holoviews", "torch"} & set(loaded)
