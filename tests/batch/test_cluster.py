"""A real Dask scheduler on loopback, with workers in processes and folders of their own."""

import subprocess
import sys

import numpy as np
import pytest

import raingate
from raingate.errors import InputError
from raingate.workflows.batch import workers

distributed = pytest.importorskip("distributed")


def scheduler():
    return distributed.LocalCluster(n_workers=0, host="127.0.0.1", protocol="tcp", dashboard_address=None)


@pytest.fixture
def cluster(tmp_path):
    """A client, and the two workers' processes by name."""
    with scheduler() as local, distributed.Client(local, set_as_default=False) as client:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", local.scheduler_address, "--nthreads", "1"]
        command += ["--no-nanny", "--no-dashboard", "--host", "127.0.0.1", "--local-directory", "."]
        processes = {}
        try:
            for name in ("first", "second"):
                (tmp_path / name).mkdir()
                processes[name] = subprocess.Popen([*command, "--name", name], cwd=tmp_path / name)
            client.wait_for_workers(2, timeout=120)
            yield client, processes
        finally:
            for process in processes.values():
                process.kill()
                process.wait()


def test_a_batch_survives_the_killing_of_a_worker(cluster, rivers, quick, tmp_path):
    client, processes = cluster
    files, interrupted = rivers(*(f"river{number}.csv" for number in range(6))), []

    def kill_a_busy_worker(done, total):
        if done == 1:
            address, tasks = max(client.processing().items(), key=lambda item: len(item[1]))
            processes[client.scheduler_info()["workers"][address]["name"]].kill()
            interrupted.extend(tasks)

    out = tmp_path / "out"
    summary = raingate.batch(files, out, scheduler=client.scheduler.address, progress=kill_a_busy_worker, **quick)
    assert interrupted and len(client.nthreads()) == 1
    assert summary["status"].tolist() == ["ok"] * 6
    for file, run in zip(files, summary["run"], strict=True):
        single = raingate.fit(raingate.read(file), **quick)
        np.testing.assert_array_equal(raingate.load(out / run).draws, single.draws)


def test_a_worker_needs_no_file(rivers, quick, tmp_path, monkeypatch):
    (file,) = rivers("a.csv")

    def without_the_file(task, threads):
        file.unlink()
        return perform(task, threads)

    perform = workers.perform
    monkeypatch.setattr(workers, "perform", without_the_file)
    assert raingate.batch(file, tmp_path / "out", **quick)["status"].tolist() == ["ok"]


def test_a_scheduler_that_has_gone_gets_a_message(rivers, tmp_path, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_SECONDS", 2)
    with scheduler() as local:
        address = local.scheduler_address
        with pytest.raises(InputError, match="scheduler went away"):
            raingate.batch(rivers("a.csv"), tmp_path / "out", scheduler=address, progress=lambda *_: local.close())
    with pytest.raises(InputError, match="No Dask scheduler answers"):
        raingate.batch(rivers("a.csv"), tmp_path / "out", scheduler=address)
