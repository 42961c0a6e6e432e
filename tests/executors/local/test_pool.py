"""Workers that die at awkward moments."""

import multiprocessing.synchronize
import sys
from contextlib import closing

import psutil
import pytest

from experiments.core.trial import Trial
from experiments.executors.base import Task
from experiments.executors.local import worker_handle
from experiments.executors.local.pool import ProcessPool
from experiments.executors.local.scratch_folder import PREFIX, ScratchFolder, clear_abandoned
from mlpcore.errors import InputError
from tests.executors.local.misbehaving_trainer import MisbehavingTrainer
from tests.helpers import gone, wait_for


@pytest.fixture
def act():
    with closing(ProcessPool(1, None, is_users_code=False)) as pool:
        pool.add_trainer(None, MisbehavingTrainer())
        yield lambda does="": next(pool.run([Task(None, Trial({}, {"does": does}, 0))]))[0].result


def test_a_worker_killed_while_idle_costs_no_trial_and_leaves_no_child(act):
    worker, child = map(psutil.Process, act().scores.values())
    worker.kill()
    assert act().status == "ok"
    wait_for(lambda: gone([child]))


def test_a_trial_that_closes_its_pipes_and_goes_on_has_failed(act, monkeypatch):
    monkeypatch.setattr(worker_handle, "EXIT_SECONDS", 0.1)
    assert "its worker died" in act("close its pipes").error


def test_workers_that_cannot_start_end_the_sweep_with_their_last_words(act, monkeypatch):
    monkeypatch.setattr(worker_handle, "WORKER_CODE", "import absent_library")
    with pytest.raises(InputError, match=r"(?s)No trial can start.*No module named 'absent_library'"):
        act()


def test_a_pool_makes_no_semaphore_that_a_kill_would_leave_behind(monkeypatch):
    monkeypatch.delattr(multiprocessing.synchronize, "SemLock")
    monkeypatch.setattr(ProcessPool, "run_one", lambda _, file, trial, threads: trial)
    with closing(ProcessPool(3, None, is_users_code=False)) as pool:
        pool.add_trainer(None, MisbehavingTrainer())
        assert sorted(n for batch in pool.run([Task(None, n) for n in range(500)]) for n in batch) == list(range(500))


def test_only_the_scratch_folders_of_dead_sweeps_are_cleared(temporary_folder):
    living, dead = ScratchFolder(), ScratchFolder()
    (download := temporary_folder / "mlp-sweep-main").mkdir()
    (temporary_folder / f"{PREFIX}killed-before-its-lock").mkdir()
    dead.lock.close()
    clear_abandoned()
    assert set(temporary_folder.iterdir()) == {living.path, download}
    living.remove()


@pytest.mark.skipif(sys.platform == "win32", reason="there, an open file cannot be removed")
def test_clearing_does_not_touch_a_folder_that_has_lost_its_lock_and_still_has_data():
    """Its owner may be halfway through removing it, or a cleaner of old files may have taken the lock."""
    living = ScratchFolder()
    (data := living.path / "0").touch()
    (living.path / "lock").unlink()
    clear_abandoned()
    assert list(living.path.iterdir()) == [data]
    living.remove()
