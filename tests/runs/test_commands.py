import json
import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from catchment_tools import catchment, record_of, write_csv

import raingate

QUICK = ["--experts", "simple-awbm", "--autocorrelation", "none"]
FRAME = catchment(years=3).frame


@pytest.fixture
def csv(tmp_path):
    return write_csv(record_of(FRAME), tmp_path / "river.csv")


def test_fit_prints_one_json_value_and_matches_python(cli, csv, tmp_path):
    options = ["--likelihood", "gaussian", "--test-from", "2002-06-01", "--seed", 5, "--prior", "bfi=uniform(0.1, 0.9)"]
    done = cli("fit", csv, *QUICK, *options, "--out", tmp_path / "run.nc", "--json")
    summary, saved = json.loads(done.stdout), raingate.load(tmp_path / "run.nc")
    assert summary["converged"]
    assert summary["rhat_max"] < 1.01
    assert summary["ess_min"] > 400
    assert {"crps", "nlpd", "coverage90", "nse", "kge", "volume_bias"} <= set(summary["test"])
    assert summary["test"]["n"] == len(FRAME["2002-06-01":])
    assert "Sampling" in done.stderr
    assert saved.settings.priors == {"bfi": "uniform(0.1, 0.9)"}
    np.testing.assert_array_equal(saved.draws, raingate.fit(raingate.read(csv), saved.settings).draws)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["river.csv", "run.nc"]


def test_a_run_file_repeats_varies_and_compares(cli, csv, tmp_path):
    first, same, other = (tmp_path / name for name in ("first.nc", "same.nc", "other.nc"))
    assert "Converged" in cli("fit", csv, *QUICK, "--out", first).stdout
    cli("fit", first, "--out", same)
    cli("fit", first, "--experts", "gr4j", "--out", other)
    np.testing.assert_array_equal(raingate.load(first).draws, raingate.load(same).draws)
    rows = json.loads(cli("compare", first, other, "--json", "--averaged", tmp_path / "averaged.csv").stdout)
    assert [(row["run"], round(row["weight"])) for row in rows] == [(str(first), 0), (str(other), 1)]
    assert all(0 < row["log_evidence_se"] < 0.1 for row in rows)
    np.testing.assert_allclose(
        pd.read_csv(tmp_path / "averaged.csv")["mean"], raingate.load(other).prediction.mean(), rtol=1e-5
    )
    assert "Stacking" in cli("compare", first, other).stdout
    glue = json.loads(cli("glue", other, "--samples", 2000, "--dotty", tmp_path / "dots.csv", "--json").stdout)
    assert glue["behavioural"] == pd.read_csv(tmp_path / "dots.csv")["behavioural"].sum() > 0


def test_predict_can_add_the_parts_of_a_mixture(cli, csv, tmp_path):
    options = ["--experts", "simple-awbm,awbm1", "--autocorrelation", "none", "--budget", 1000]
    cli("fit", csv, *options, "--out", tmp_path / "run.nc")
    cli("predict", tmp_path / "run.nc", "--parts", "--from", "2002-01-01", "--out", tmp_path / "parts.csv")
    table = pd.read_csv(tmp_path / "parts.csv")
    np.testing.assert_allclose(table["expert1_gate"] + table["expert2_gate"], 1, rtol=1e-5)
    assert (table["parameter_q95"] - table["parameter_q05"]).between(0, table["q95"] - table["q05"]).all()


def test_a_topographic_index_comes_from_a_file(cli, csv, tmp_path):
    (tmp_path / "index.csv").write_text("index;area\n4;30\n6;50\n9;20\n")
    options = ["--experts", "topmodel", "--index-file", tmp_path / "index.csv", "--budget", 1000]
    cli("fit", csv, *options, "--autocorrelation", "none", "--out", tmp_path / "run.nc")
    assert raingate.load(tmp_path / "run.nc").settings.topographic_index == (4, 30, 6, 50, 9, 20)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--experts", "hbv"], "no expert called 'hbv'"),
        (["--likelihood", "bernoulli-gamma"], "no catchment likelihood"),
        (["--autocorrelation", "ar2"], "scaled, none, ar1"),
        (["--test-from", "01/02/2002"], "year first"),
        (["--test-from", "2002-13-45"], "not a date"),
        (["--test-from", "2050-01-01"], "after the record ends"),
        (["--test-from", "2001-02-01"], "too short"),
        (["--experts", "awbm,awbm", "--gate", "flow_mm"], "observed flow"),
        (["--experts", "awbm,awbm", "--gate", "wind"], "no gate predictor"),
        (["--experts", "awbm,awbm,awbm,awbm,awbm"], "at most 4"),
        (["--snow"], "needs a temperature"),
        (["--rain-error", "lots"], "none, infer"),
        (["--prior", "x1"], "NAME=VALUE"),
        (["--seed", "-1"], "seed"),
        (["--restarts", "3"], "does not apply"),
    ],
)
def test_bad_options_exit_2_with_one_message(cli, csv, tmp_path, arguments, message):
    done = cli("fit", csv, *arguments, "--out", tmp_path / "run.nc")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
    assert not (tmp_path / "run.nc").exists()


def test_an_output_never_replaces_an_input(cli, csv, tmp_path):
    before = csv.read_bytes()
    assert "one of the inputs" in cli("fit", csv, "--out", csv).stderr
    assert csv.read_bytes() == before
    assert "folder does not exist" in cli("fit", csv, "--out", tmp_path / "no" / "run.nc").stderr


def test_help_loads_no_numerical_library():
    code = "import sys, raingate_dashboard.cli.main; print(*sys.modules)"
    assert not {"numpy", "pandas", "numba", "panel"} & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )


def test_output_survives_a_pipe_with_a_windows_code_page():
    command = [sys.executable, "-m", "raingate_dashboard", "inspect", "demo:marylebone-so2"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "Marylebone Road SO₂" in output.decode()
