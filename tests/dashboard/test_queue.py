import errno
import os
from dataclasses import replace

import numpy as np
import pytest

import raingate
from raingate.errors import InputError
from raingate.runs import handle
from raingate_dashboard.jobs import queue as queue_module


def test_a_queued_fit_equals_a_direct_one(new_queue, drain, short_record, quick):
    queue = new_queue()
    job = queue.submit("ann", short_record, quick(seed=4))
    drain(queue)
    assert (job.about.state, job.about.converged, job.fit) == ("finished", True, None)
    np.testing.assert_array_equal(job.load_run().draws, raingate.fit(short_record, quick(seed=4)).draws)


def test_a_fit_abandoned_after_every_few_steps_equals_an_unbroken_one(new_queue, short_record, quick, monkeypatch):
    monkeypatch.setattr(handle, "CHECKPOINT_SECONDS", 0.0)
    run_id, restarts = new_queue().submit("ann", short_record, quick()).id, 0
    while (job := (queue := new_queue()).store.find(run_id)).active:
        restarts += 1
        for _ in range(2):
            if job.active:
                queue.take_turn()
    assert restarts > 1
    np.testing.assert_array_equal(job.load_run().draws, raingate.fit(short_record, quick()).draws)


def test_places_follow_arrival_and_close_up_on_cancelling(new_queue, short_record, quick):
    queue = new_queue()
    jobs = [queue.submit(f"visitor {seed}", short_record, quick(seed=seed)) for seed in range(3)]
    assert list(map(queue.position, jobs)) == [0, 1, 2]
    queue.stop(jobs[1])
    queue.take_turn()
    assert (jobs[1].about.state, jobs[1].has_run, queue.position(jobs[2])) == ("stopped", False, 1)


def test_a_newcomer_passes_a_visitor_who_has_had_time(new_queue, short_record, quick, monkeypatch):
    monkeypatch.setattr(queue_module, "FIRST_BAND_SECONDS", 1e-6)
    queue = new_queue()
    early = [queue.submit("ann", short_record, quick(seed=seed)) for seed in range(3)]
    queue.take_turn()
    late = queue.submit("bob", short_record, quick(seed=9))
    queue.take_turn()
    assert late.seconds > 0
    assert [job.seconds > 0 for job in early] == [True, False, False]


def test_identical_demo_fits_are_computed_once_and_stay_independent(new_queue, drain, short_record, quick):
    queue = new_queue()
    first, second = (queue.submit(visitor, short_record, quick()) for visitor in ("ann", "bob"))
    assert queue.leader(second) is first
    drain(queue)
    assert second.about.reused and second.seconds == 0
    draws = first.load_run().draws
    queue.delete(first)
    np.testing.assert_array_equal(second.load_run().draws, draws)


def test_a_follower_takes_over_when_its_leader_is_stopped(new_queue, drain, short_record, quick):
    queue = new_queue()
    first, second = (queue.submit(visitor, short_record, quick()) for visitor in ("ann", "bob"))
    queue.take_turn()
    queue.stop(first)
    drain(queue)
    assert (first.about.state, second.about.state, second.about.reused) == ("stopped", "finished", False)


def test_fits_of_uploaded_data_are_never_shared(new_queue, short_record, quick):
    queue, private = new_queue(), replace(short_record, credit="")
    _, second = (queue.submit(visitor, private, quick()) for visitor in ("ann", "bob"))
    assert queue.leader(second) is second


def test_pause_outlasts_a_restart_and_more_work_adds_draws(new_queue, drain, short_record, quick):
    queue = new_queue()
    job = queue.submit("ann", short_record, quick())
    queue.take_turn()
    queue.pause(job)
    queue.take_turn()
    queue = new_queue()
    job = queue.store.find(job.id)
    assert job.about.state == "paused"
    queue.proceed(job)
    drain(queue)
    before = job.load_run()
    queue.proceed(job)
    drain(queue)
    assert job.load_run().sampling.evaluations > before.sampling.evaluations
    assert job.load_run().draws.shape[1] > before.draws.shape[1]


@pytest.mark.parametrize(
    ("limits", "visitor", "message"),
    [
        ({"visitor_jobs": 1}, "ann", "unfinished fits"),
        ({"queue_length": 1}, "bob", "queue is full"),
        ({"visitor_megabytes": 0.001}, "ann", "Download and delete"),
    ],
)
def test_limits_refuse_and_delete_nothing(new_queue, short_record, quick, limits, visitor, message):
    queue = new_queue(**limits)
    job = queue.submit("ann", short_record, quick())
    with pytest.raises(InputError, match=message):
        queue.submit(visitor, short_record, quick(seed=1))
    assert queue.store.all() == [job] and job.checkpoint_path.is_file()


def test_a_full_disk_fails_one_fit_which_can_carry_on_later(new_queue, drain, short_record, quick, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    queue = new_queue()
    safe = queue.submit("ann", short_record, quick())
    drain(queue)
    job = queue.submit("ann", short_record, quick(seed=1))
    with monkeypatch.context() as disk:
        disk.setattr(os, "fsync", full)
        drain(queue)
        with pytest.raises(InputError, match="space"):
            queue.submit("ann", short_record, quick(seed=2))
    assert job.about.state == "failed" and "space" in job.about.problem
    assert len(list(queue.store.folder.iterdir())) == 2 and safe.load_run().converged
    queue.proceed(job)
    drain(queue)
    assert job.load_run().converged


def test_a_damaged_checkpoint_harms_no_other_run(new_queue, drain, short_record, quick):
    queue = new_queue()
    damaged, whole = (queue.submit("ann", short_record, quick(seed=seed), f"Seed {seed}") for seed in range(2))
    damaged.checkpoint_path.write_bytes(damaged.checkpoint_path.read_bytes()[:2000])
    drain(queue := new_queue())
    assert "“Seed 0” is damaged" in queue.store.find(damaged.id).about.problem
    assert queue.store.find(whole.id).about.converged
