import pytest

from raingate.catchment.synthetic import two_regimes
from raingate.workflows.settings import make_settings
from raingate_dashboard.jobs import work
from raingate_dashboard.jobs.queue import Limits, Queue
from raingate_dashboard.jobs.store import Store


@pytest.fixture(scope="session")
def short_record():
    return two_regimes(years=3)


@pytest.fixture
def quick():
    """Settings for a fit of a fraction of a second."""
    return lambda **options: make_settings(**{"experts": "simple-awbm", "autocorrelation": "none"} | options)


@pytest.fixture
def new_queue(tmp_path, monkeypatch):
    """A queue without workers, on one data folder: the test takes the turns, each of one step."""
    monkeypatch.setenv("RAINGATE_THREADS", "1")
    monkeypatch.setattr(work, "SLICE_SECONDS", 0.0)
    return lambda **limits: Queue(Store(tmp_path), Limits(**limits))


@pytest.fixture
def drain():
    def take_turns(queue):
        while any(job.about.state == "running" for job in queue.store.all()):
            queue.take_turn()

    return take_turns
