"""An output replaces nothing but an earlier output of its own kind, and is refused before any work."""

import errno
import shutil
import tempfile

import pandas as pd
import pytest
from catchment_tools import catchment, write_csv

import raingate
from raingate import outputs
from raingate.data.export import write_table
from raingate.station.export import FORMATS
from raingate_dashboard.report import report

QUICK = {"experts": "gr4j", "autocorrelation": "none", "budget": 1000}
KINDS = {
    "run.nc": outputs.RUN,
    "saved.checkpoint": outputs.CHECKPOINT,
    "report.html": outputs.REPORT,
    "prediction.csv": outputs.PREDICTION,
    "prediction.xlsx": outputs.PREDICTION,
    "labelled.csv": outputs.PREDICTION,
    **{f"{form}.csv": outputs.PREDICTION for form in FORMATS},
    "curve.csv": outputs.EXCEEDANCE,
    "bands.csv": outputs.GLUE_BANDS,
    "dots.csv": outputs.GLUE_SAMPLES,
    "batch/summary.csv": outputs.BATCH_SUMMARY,
    "batch/ledger.jsonl": outputs.BATCH_LEDGER,
    **dict.fromkeys(["river.csv", "river.xlsx", "own.html", "own.nc", "picture.png"]),
}
WRITERS = {
    "fit demo:leaf-river --out": outputs.RUN,
    "predict input.nc --out": outputs.PREDICTION,
    "loss input.nc --out": outputs.EXCEEDANCE,
    "glue input.nc --out": outputs.GLUE_BANDS,
    "glue input.nc --dotty": outputs.GLUE_SAMPLES,
    "report input.nc --out": outputs.REPORT,
}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("outputs")
    record = catchment(years=3)
    raingate.batch(write_csv(record, folder / "river.csv"), folder / "batch", workers=1, **QUICK)
    for name in ("run.nc", "input.nc"):
        shutil.copy(folder / "batch" / "river.nc", folder / name)
    run = raingate.load(folder / "run.nc")
    raingate.Fit(record, run.settings, folder / "saved.checkpoint").save_checkpoint()
    report(run, folder / "report.html", risk=False)
    glue = raingate.glue(run, samples=200, threshold=-10)
    prediction = run.prediction.to_frame()
    tables = {f"{form}.csv": table(run.prediction) for form, table in FORMATS.items()}
    tables |= {"prediction.csv": prediction, "prediction.xlsx": prediction, "river.xlsx": record.frame}
    tables |= {"labelled.csv": prediction.assign(unit="mm/day", period="fitting", scenario="")}
    tables |= {"curve.csv": raingate.loss(run, series=200).curve, "bands.csv": glue.bands, "dots.csv": glue.samples}
    for name, table in tables.items():
        write_table(table, folder / name)
    (folder / "own.html").write_text("<!doctype html>\n<p>Notes on Raingate</p>")
    (folder / "picture.png").write_bytes(bytes(range(256)))
    record.frame.to_xarray().to_netcdf(folder / "own.nc", engine="h5netcdf")
    return folder


@pytest.fixture
def folder(originals, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(originals, tmp_path / "work"))
    return tmp_path / "work"


@pytest.fixture
def no_work(monkeypatch):
    def fail(*arguments, **options):
        pytest.fail("The work began before the output was checked.")

    monkeypatch.setattr("raingate.workflows.fitting.load", fail)
    monkeypatch.setattr(raingate.Fit, "advance", fail)


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_each_kind_recognises_its_own_files_and_no_others(originals):
    for kind in set(KINDS.values()) - {None}:
        replaceable = {name for name in KINDS if outputs.is_replaceable(originals / name, kind)}
        assert replaceable == {name for name in KINDS if KINDS[name] is kind}


@pytest.mark.parametrize("command", WRITERS)
def test_no_command_replaces_a_file_of_another_kind(cli, folder, no_work, command):
    before = contents(folder)
    for name in (name for name, kind in KINDS.items() if kind is not WRITERS[command]):
        done = cli(*command.split(), name)
        assert (done.returncode, "already exists" in done.stderr) == (2, True), name
    assert contents(folder) == before


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("fit river.csv --experts topmodel --index-file run.nc --out run.nc", "one of the inputs"),
        ("fit run.nc --out batch/../run.nc", "one of the inputs"),
        ("predict run.nc prediction.csv --out prediction.csv", "one of the inputs"),
        ("loss run.nc --damage-table curve.csv --out curve.csv", "one of the inputs"),
        ("glue run.nc --out new.csv --dotty batch/../new.csv", "Two outputs"),
        ("fit river.csv --out new.nc", "not a Raingate checkpoint"),
        ("study river.csv --out .", "not a Raingate run"),
        ("batch river.csv --workers 1 --out .", "not a Raingate batch summary"),
    ],
)
def test_inputs_and_files_beside_the_output_are_kept(cli, folder, no_work, command, message):
    for name in ("new.nc.checkpoint", "awbm4-gaussian-ar1.nc", "summary.csv"):
        (folder / name).write_text("file,status\nmine,precious\n")
    before = contents(folder)
    done = cli(*command.split())
    assert (done.returncode, message in done.stderr) == (2, True), done.stderr
    assert contents(folder) == before


@pytest.mark.parametrize("command", [*WRITERS, "study river.csv --out", "batch river.csv --out"])
def test_a_read_only_folder_is_found_first(cli, folder, no_work, monkeypatch, command):
    def denied(**where):  # permissions themselves would not bind a test that runs as root
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.setattr(tempfile, "TemporaryFile", denied)
    assert "Cannot write new" in cli(*command.split(), "new").stderr


def test_an_earlier_output_of_the_same_kind_is_replaced(cli, folder):
    before = contents(folder)
    assert cli("fit", "input.nc", "--seed", 1, "--out", "run.nc").returncode == 0
    assert cli("predict", "run.nc", "--out", "quantiles.csv").returncode == 0
    assert cli("loss", "run.nc", "--series", 200, "--out", "curve.csv").returncode == 0
    changed = {path.name for path, content in contents(folder).items() if content != before[path]}
    assert changed == {"run.nc", "quantiles.csv", "curve.csv"}


def test_python_keeps_files_of_another_kind(folder):
    run = raingate.load("run.nc")
    before = contents(folder)
    with pytest.raises(raingate.InputError, match="not a Raingate report"):
        report(run, "run.nc")
    with pytest.raises(raingate.InputError, match="not a Raingate checkpoint"):
        raingate.Fit(run.record, run.settings, "run.nc")
    with pytest.raises(raingate.InputError, match="not a Raingate run"):
        run.save("river.csv")
    assert contents(folder) == before


def test_a_batch_gives_up_a_name_that_now_holds_something_else(folder):
    (folder / "batch" / "river.nc").write_text("mine")
    raingate.batch("river.csv", "batch", workers=1, **QUICK)
    assert pd.read_csv("batch/summary.csv")["run"].tolist() == ["river-2.nc"]
    assert (folder / "batch" / "river.nc").read_text() == "mine"
