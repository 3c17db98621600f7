import shutil
from pathlib import Path

import pytest

from raingate.errors import InputError


def test_runs_are_found_only_by_their_owner_id_or_token(new_queue, short_record, quick):
    job = new_queue().submit("ann", short_record, quick())
    store = new_queue().store
    assert [found.id for found in store.owned_by("ann")] == [job.id] and store.owned_by("bob") == []
    assert store.find_shared(job.about.token).id == job.id
    assert store.find(job.about.token) is None and store.find_shared(job.id) is None
    assert store.find(f"../runs/{job.id}") is None and store.find_shared("") is None and store.find_shared("é") is None


def test_a_downloaded_run_uploads_for_someone_else(new_queue, drain, short_record, quick):
    queue = new_queue()
    job = queue.submit("ann", short_record, quick())
    drain(queue)
    copy = queue.add_file("bob", "../river.nc", job.run_path.read_bytes())
    assert copy.folder.parent == queue.store.folder
    assert (copy.about.basis, copy.about.kind) == (job.about.basis, "catchment")
    assert copy.load_run().test_scores == job.load_run().test_scores


def test_a_foreign_file_is_refused_by_name_and_leaves_nothing(new_queue):
    queue = new_queue()
    with pytest.raises(InputError, match=r"“notes\.nc” is damaged"):
        queue.add_file("ann", "notes.nc", b"date,flow\n")
    assert queue.store.all() == [] and not list(queue.store.folder.iterdir())


def test_names_are_distinct_and_renames_and_deletions_last(new_queue, short_record, quick):
    queue = new_queue()
    first, second, third = (queue.submit("ann", short_record, quick(seed=seed), "River") for seed in range(3))
    assert second.about.name == "River (2)"
    queue.store.rename(first, " Upper river ")
    queue.delete(second)
    (third.folder / "about.json").write_text("{")
    assert [job.about.name for job in new_queue().store.all()] == ["Upper river"]
    assert not second.folder.exists() and third.checkpoint_path.is_file()


def test_a_data_folder_of_the_first_release_opens_and_its_fits_carry_on(new_queue, drain, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "runs" / "stored" / "data-folder-0.1.0.zip", tmp_path)
    queue = new_queue()
    jobs = {job.about.name: job for job in queue.store.owned_by("0" * 32)}
    assert set(jobs) == {"Finished", "Weighing", "Sampling", "Training"}
    assert len(jobs["Sampling"].load_fit().snapshot().history) == 32
    before = jobs["Finished"].load_run().sampling.evaluations
    for job in jobs.values():
        queue.proceed(job)
    drain(queue)
    assert jobs.pop("Finished").load_run().sampling.evaluations > before
    assert all(job.load_run().converged for job in jobs.values())
