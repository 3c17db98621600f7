"""Whoever holds a run's address may look at it. Only its owner may change it, or see its links."""

import pytest

from raingate.catchment.synthetic import two_regimes
from raingate.errors import InputError
from raingate.workflows.settings import make_settings
from raingate_dashboard.jobs.queue import Limits, Queue
from raingate_dashboard.jobs.store import Store
from raingate_dashboard.workspace import Workspace

ACTIONS = {"pause": (), "proceed": (), "stop": (), "delete": (), "rename": ("Mine",), "withdraw_links": ()}


@pytest.fixture
def queue(tmp_path):
    return Queue(Store(tmp_path), Limits())


@pytest.fixture
def job(queue):
    return queue.submit("ann", two_regimes(years=3), make_settings(experts="simple-awbm"))


@pytest.mark.parametrize("action", ACTIONS)
def test_only_the_owner_changes_a_run(queue, job, action):
    if action == "proceed":
        queue.pause(job)
    before = repr(job.about), job.deleted
    with pytest.raises(InputError, match="Only the browser that made this run"):
        getattr(Workspace(queue, "bob").queue, action)(job, *ACTIONS[action])
    assert (repr(job.about), job.deleted) == before
    getattr(Workspace(queue, "ann").queue, action)(job, *ACTIONS[action])
    assert (repr(job.about), job.deleted) != before


def test_only_the_owner_sees_a_link_and_a_withdrawn_one_stays_shut(queue, job, tmp_path):
    own = Workspace(queue, "ann").queue
    earlier = own.link_token(job)
    own.withdraw_links(job)
    with pytest.raises(InputError):
        Workspace(queue, "bob").queue.link_token(job)
    restarted = Store(tmp_path)
    assert restarted.find_shared(earlier) is None
    assert restarted.find_shared(own.link_token(job)).id == job.id
