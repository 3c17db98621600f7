import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from arviz_stats.base import array_stats
from catchment_tools import catchment, record_of

import raingate
from raingate import InputError
from raingate.catchment.ensemble import Ensemble
from raingate.catchment.error_models import REFINEMENT
from raingate.runs import file
from raingate_dashboard.summaries.parameters import parameter_table

STORED = Path(__file__).parent / "stored"
ODD_NAME = "<b>=dam/level µ</b>"


@pytest.fixture(scope="module")
def run():
    frame = catchment(years=3).frame
    frame[ODD_NAME] = np.sin(np.arange(len(frame)) / 40)
    options = {"gate": [ODD_NAME, "storage"], "likelihood": "two-stage", "priors": {"bfi": 0.6}, "budget": 1000}
    return raingate.fit(record_of(frame), experts="simple-awbm,awbm1", autocorrelation="none", **options)


@pytest.fixture
def saved(run, tmp_path):
    run.save(tmp_path / "run.nc")
    return tmp_path / "run.nc"


def test_a_run_comes_back_whole(run, saved):
    loaded = raingate.load(saved)
    assert json.dumps(loaded.summary()) == json.dumps(run.summary())
    pd.testing.assert_frame_equal(
        loaded.prediction.to_frame(3), run.prediction.to_frame(3), check_freq=False, check_index_type=False
    )
    np.testing.assert_array_equal(raingate.fit(loaded.record, loaded.settings).draws, run.draws)


def test_fixed_parameters_and_changed_priors_are_stated():
    run = raingate.load(STORED / "two-stage-mixture-format-2.nc")
    assert run.departures() == ["expert1.x1 ~ uniform(100, 600)", "expert1.x4 fixed at 2.3"]
    assert run.parameters().loc["expert1.x4", ["q05", "q95", "prior"]].tolist() == [2.3, 2.3, "fixed at 2.3"]
    for shown in (" ".join(run.methods()), parameter_table(run), json.dumps(run.summary())):
        assert all(departure in shown for departure in run.departures())


def test_the_file_has_the_layout_that_arviz_reads(run, saved):
    with xr.open_datatree(saved, engine="h5netcdf") as tree:
        assert all(draws.dims == ("chain", "draw") for draws in tree["posterior"].values())
        rhat = [array_stats.rhat(draws.to_numpy()) for draws in tree["posterior"].values()]
    np.testing.assert_allclose(rhat, run.mixing.rhat)


def scores_as_first_stored(run, path):
    """Formats 1 and 2 predicted from random draws that shared one second stage."""
    with xr.open_dataset(path, group="sampler", engine="h5netcdf") as sampler:
        shared = json.loads(sampler.attrs["about"])["refinement"]
    draws = run.posterior.iloc[np.random.default_rng(0).permutation(len(run.posterior))[:32]]
    values = [draws.get(u.name, np.full(32, u.prior.a)) for u in run.model.parameters]
    values += [np.full(32, shared.get(name, 0.0)) for name in REFINEMENT]
    return Ensemble(run.model, np.column_stack(values)).predict().during("held-out").scores()


@pytest.mark.parametrize("name", sorted(path.stem for path in STORED.glob("*.nc")))
def test_stored_runs_of_every_format_still_open(name):
    run = raingate.load(STORED / f"{name}.nc")
    expected = json.loads((STORED / "expected.json").read_text())[name]
    if run.settings.kind == "catchment":
        assert scores_as_first_stored(run, STORED / f"{name}.nc") == pytest.approx(expected["test"], rel=1e-3)
        assert run.test_scores["crps"] == pytest.approx(expected["test"]["crps"], rel=0.01)
        assert (run.ensemble.coefficients.std() > 0).all()  # each member has gained its own second stage
    else:
        assert run.test_scores == pytest.approx(expected["test"], rel=1e-3)
    assert run.settings.to_dict().items() >= run.settings.from_dict(expected["settings"]).to_dict().items()


def test_damaged_foreign_and_newer_files_get_a_message(saved, tmp_path, monkeypatch, run):
    whole = saved.read_bytes()
    xr.Dataset({"a": ("x", [1.0])}).to_netcdf(tmp_path / "foreign.nc", engine="h5netcdf")
    for content in (b"", b"date,rain\n", whole[: len(whole) // 2], (tmp_path / "foreign.nc").read_bytes()):
        saved.write_bytes(content)
        with pytest.raises(InputError, match="not a Raingate run file"):
            raingate.load(saved)
    saved.unlink()
    with monkeypatch.context() as patch:
        patch.setattr(file, "FORMAT_VERSION", 99)
        run.save(saved)
    with pytest.raises(InputError, match="newer Raingate"):
        raingate.load(saved)


def test_a_flipped_bit_in_the_numbers_is_caught(run, saved):
    content = bytearray(saved.read_bytes())
    content[content.index(run.draws[0, :4, 0].tobytes()) + 5] ^= 1
    saved.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        raingate.load(saved)


def test_a_full_disk_leaves_the_old_file_whole(run, saved, monkeypatch):
    def fail(_):
        raise OSError(28, "No space left on device")

    before = saved.read_bytes()
    monkeypatch.setattr("os.fsync", fail)
    with pytest.raises(InputError, match="No space left"):
        run.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_save_waits_for_a_reader_that_locks_the_file(run, saved, monkeypatch):
    refusals, replace = iter(range(2)), Path.replace

    def as_on_windows(path, target):
        if next(refusals, None) is not None:
            raise PermissionError(13, "Access is denied")
        return replace(path, target)

    saved.write_bytes((STORED / "catchment-format-2.nc").read_bytes())
    monkeypatch.setattr(Path, "replace", as_on_windows)
    run.save(saved)
    np.testing.assert_array_equal(raingate.load(saved).draws, run.draws)


@pytest.mark.parametrize("name", ["station-training", "station-sampling"])
def test_a_station_s_checkpoint_from_0_2_0_carries_on(name, tmp_path):
    folder = Path(__file__).parent / "stored" / "checkpoints-0.2.0"
    expected = json.loads((folder / "expected.json").read_text())[name]
    fit = raingate.Fit.restore(shutil.copy(folder / f"{name}.checkpoint", tmp_path))
    assert (fit.snapshot().phase, fit.snapshot().progress) == (expected["phase"], expected["progress"])
    assert fit.start().wait().test_scores["nlpd"] == pytest.approx(expected["nlpd"], abs=0.02)
