import json
import os
import shutil
from functools import partial

import numpy as np
import pandas as pd
import pytest

import raingate
from raingate.errors import InputError
from raingate.experts.table import EXPERTS
from raingate.station.synthetic import synthetic_station
from raingate.workflows.batch import by_model, catchment_names, workers
from raingate.workflows.batch.task import Task
from raingate.workflows.settings import make_settings

MODELS = {"GR4J": {}, "Log/normal": {"likelihood": "log"}}


def test_worker_processes_give_the_results_of_single_fits(rivers, quick, tmp_path):
    files = rivers("a.csv", "b.csv")
    summary = raingate.batch(files, tmp_path / "out", models=MODELS, workers=2, **quick)
    assert summary["status"].tolist() == ["ok"] * 4
    for row in summary.itertuples():
        single = raingate.fit(raingate.read(row.file), **quick | MODELS[row.model])
        np.testing.assert_array_equal(raingate.load(tmp_path / "out" / row.run).draws, single.draws)
        assert (row.crps, row.converged) == (single.test_scores["crps"], single.converged)
    written = pd.read_csv(tmp_path / "out" / "summary.csv")
    np.testing.assert_allclose(written["nse"], summary["nse"])


def test_a_bad_file_is_a_row(rivers, quick, tmp_path):
    (tmp_path / "=bad.csv").write_text("date,rain_mm\n2000-01-01,1\n")
    files = [tmp_path / "=bad.csv", tmp_path / "absent.csv", "demo:nowhere", *rivers("good.csv")]
    summary = raingate.batch(files, tmp_path / "out", workers=1, **quick)
    assert summary["status"].tolist() == ["failed", "failed", "failed", "ok"]
    assert "Cannot read" in summary["problem"][1] and "no demo called" in summary["problem"][2]
    assert [path.name for path in (tmp_path / "out").glob("*.nc")] == ["good.nc"]
    assert pd.read_csv(tmp_path / "out" / "summary.csv")["catchment"][0] == "'=bad"


def test_a_rerun_repeats_only_what_changed(rivers, quick, tmp_path):
    files, out = rivers("same.csv", "edited.csv", "damaged.csv", "deleted.csv"), tmp_path / "out"
    first = raingate.batch(files, out, workers=1, **quick)
    written = (out / "same.nc").stat().st_mtime_ns
    stamp = files[1].stat()
    files[1].write_text(files[1].read_text().replace(",0.0,", ",0.1,"))
    os.utime(files[1], ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    files[0].touch()
    (out / "damaged.nc").write_bytes((out / "damaged.nc").read_bytes()[:-9])
    (out / "deleted.nc").unlink()
    with (out / "ledger.jsonl").open("a") as ledger:
        ledger.write('{"source": "cut short')
    second = raingate.batch(files, out, workers=1, **quick)
    assert second["reused"].tolist() == [True, False, False, False]
    assert (second["crps"] == first["crps"]).tolist() == [True, False, True, True]
    assert (out / "same.nc").stat().st_mtime_ns == written
    assert raingate.batch(files, out, workers=1, **quick)["reused"].all()
    for change in ({"seed": 4}, {"seed": 4, "reading": {"shift_flow": 1}}):
        assert not raingate.batch(files[0], out, workers=1, **quick | change)["reused"].any()


def test_an_interrupted_batch_keeps_its_work_even_if_the_data_move(rivers, quick, tmp_path):
    def interrupt(done, total):
        if done:
            raise KeyboardInterrupt

    out = tmp_path / "out"
    with pytest.raises(KeyboardInterrupt):
        raingate.batch(rivers("here/a.csv", "here/b.csv"), out, workers=1, progress=interrupt, **quick)
    assert pd.read_csv(out / "summary.csv")["status"].tolist() == ["ok", "waiting"]
    shutil.move(tmp_path / "here", tmp_path / "there")
    assert raingate.batch(tmp_path / "there", out, workers=1, **quick)["reused"].tolist() == [True, False]


def test_files_of_one_name_do_not_collide_with_each_other_or_with_anything_else(rivers, quick, tmp_path):
    files, out = rivers("north/flow.csv", "south/flow.csv", "west/FLOW.csv"), tmp_path / "out"
    out.mkdir()
    (out / "flow.nc").write_text("someone's data")
    runs = [*raingate.batch(files[:1], out, workers=1, **quick)["run"]]
    runs += [*raingate.batch([*files[1:], files[1]], out, workers=1, **quick)["run"]]
    assert len({run.casefold() for run in runs}) == 3 and (out / "flow.nc").read_text() == "someone's data"
    for file, run in zip(files, runs, strict=True):
        assert raingate.load(out / run).record.frame.equals(raingate.read(file).frame)
    together = raingate.batch(files, out, workers=1, **quick)
    assert together["run"].tolist() == runs and together["reused"].all()
    assert together["catchment"].tolist() == ["north/flow.csv", "south/flow.csv", "FLOW"]


def test_a_folder_can_hold_both_the_data_and_the_results(rivers, quick, tmp_path):
    rivers("a.csv")
    raingate.batch(tmp_path, tmp_path, workers=1, **quick)
    assert raingate.batch(tmp_path, tmp_path, workers=1, **quick)["reused"].tolist() == [True]


def test_data_called_summary_are_not_overwritten(rivers, tmp_path):
    with pytest.raises(InputError, match="one of the inputs"):
        raingate.batch(rivers("summary.csv"), tmp_path)


def test_a_registered_expert_reaches_the_workers_and_is_never_taken_as_unchanged(rivers, quick, tmp_path, monkeypatch):
    def bucket(p, rain, pet, flow, soil, routing):
        store = 0.0
        for day in range(len(pet)):
            store = max(store + rain[day] - pet[day], 0.0)
            flow[day] = p[0] * store
            store -= flow[day]
            soil[day], routing[day] = store, 0.0

    leak = raingate.Parameter("leak", "", "Share that drains", "uniform(0, 1)")
    monkeypatch.setitem(EXPERTS, "bucket", raingate.Expert("bucket", "Bucket", (leak,), bucket))
    files, options = rivers("a.csv", "b.csv"), quick | {"experts": "bucket"}
    assert raingate.batch(files, tmp_path / "out", workers=2, **options)["status"].tolist() == ["ok", "ok"]
    assert not raingate.batch(files[0], tmp_path / "out", **options)["reused"].any()


class Fatal:
    """Ends the process that unpickles it, as running out of memory would."""

    def __reduce__(self):
        return os._exit, (1,)


def test_a_fit_that_kills_its_local_worker_becomes_a_row_and_spares_its_neighbour(quick):
    innocent = partial(Task, "demo:fulda", {"last_date": "1981-12-31"}, make_settings(**quick))
    with workers.local(2, 2) as pool:
        results = dict(workers.results(pool, [Fatal, innocent]))
    assert "worker was lost" in results[0].row["problem"] and results[1].row["status"] == "ok"


def test_the_command_fits_stations_and_prints_the_summary(cli, tmp_path):
    for seed in (1, 2):
        synthetic_station(200, seed).frame.to_csv(tmp_path / f"s{seed}.csv", index=False)
    files, out = sorted(tmp_path.glob("s*.csv")), tmp_path / "out"
    models = "--model", "Mean: likelihood=sum-of-squares", "--model", "Spread: likelihood=gaussian calibrate=false"
    arguments = "batch", *files, "--target", "y", "--restarts", 2, *models, "--workers", 1, "--out", out
    rows = json.loads(cli(*arguments, "--json").stdout)
    assert [row["run"] for row in rows] == ["s1-Mean.nc", "s1-Spread.nc", "s2-Mean.nc", "s2-Spread.nc"]
    assert raingate.load(out / "s2-Spread.nc").settings.calibrate is False
    assert "0 fitted, 4 unchanged and skipped, 0 failed" in cli(*arguments).stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--model", "gr5j"], "no expert called"),
        (["--model", "A: experts"], "is not a model"),
        (["--model", "gr4j", "--model", "gr4j"], "same name"),
        (["--model", "A: colour=red"], "does not apply"),
        (["--workers", "0"], "workers"),
        (["--likelihood", "nonsense", "--workers", "1"], "Nothing could be fitted"),
    ],
)
def test_bad_options_exit_with_one_message(cli, rivers, tmp_path, arguments, message):
    result = cli("batch", *rivers("a.csv"), "--out", tmp_path / "out", *arguments)
    assert result.returncode == 2 and message in result.stderr


def test_models_are_compared_only_where_all_have_a_score():
    scores = {"catchment": list("aabbcc"), "model": list("XYXYXY"), "crps": [1, 2, 5, 4, 100, np.nan]}
    scores |= dict.fromkeys(("nlpd", "nse", "kge", "coverage90"), 0.5)
    table = by_model(pd.DataFrame(scores | {"converged": [True, False, True, True, True, None]}))
    assert table[["fitted", "converged", "crps", "wins"]].to_numpy().tolist() == [[3, 3, 3, 1], [2, 1, 3, 1]]
    apart = by_model(pd.DataFrame(scores | {"converged": True}).iloc[[0, 3]])
    assert apart["crps"].isna().all() and apart[["wins", "compared"]].to_numpy().tolist() == [[0, 0], [0, 0]]


def test_catchment_names_are_short_and_distinct():
    names = catchment_names(["/d/a.csv", "/d/a.xlsx", "/x/y/b.csv", "/z/y/b.csv", "demo:fulda"])
    assert names == ["a.csv", "a.xlsx", "x/y/b.csv", "z/y/b.csv", "fulda"]
