"""Workers that die at awkward moments, and Ctrl-C that code swallows."""

import multiprocessing.synchronize
import signal
import tempfile
from contextlib import closing

import psutil
import pytest

from experiments import run_sweep
from experiments.core import interrupts, limits
from experiments.core.trial import Trial
from experiments.executors.local import worker_handle
from experiments.executors.local.pool import LocalPool
from experiments.executors.local.scratch_folder import ScratchFolder, clear_abandoned
from mlpcore.errors import InputError
from tests.executors.local.acting import Acting
from tests.helpers import gone, stored, wait_for


@pytest.fixture
def act():
    with closing(LocalPool(1, None, users_code=False)) as pool:
        pool.share(None, Acting())
        yield lambda does="": next(pool.run([(None, Trial({}, {"does": does}, 0))]))[0].result


def test_a_worker_killed_while_idle_costs_no_trial_and_leaves_no_child(act):
    worker, child = map(psutil.Process, act().scores.values())
    worker.kill()
    assert act().status == "ok"
    wait_for(lambda: gone([child]))


def test_a_trial_that_closes_its_pipes_and_goes_on_has_failed(act, monkeypatch):
    monkeypatch.setattr(worker_handle, "GRACE", 0.1)
    assert "its worker died" in act("close its pipes").error


def test_workers_that_cannot_start_end_the_sweep_with_their_last_words(act, monkeypatch):
    monkeypatch.setattr(worker_handle, "SERVE", "import absent_library")
    with pytest.raises(InputError, match=r"(?s)No trial can start.*No module named 'absent_library'"):
        act()


def test_a_pool_makes_no_semaphore_that_a_kill_would_leave_behind(monkeypatch):
    monkeypatch.delattr(multiprocessing.synchronize, "SemLock")
    monkeypatch.setattr(LocalPool, "run_one", lambda _, file, trial, threads: trial)
    with closing(LocalPool(3, None, users_code=False)) as pool:
        pool.share(None, Acting())
        assert sorted(n for batch in pool.run([(None, n) for n in range(500)]) for n in batch) == list(range(500))


def test_a_trial_that_swallows_ctrl_c_is_not_stored_as_finished(tmp_path):
    def train(seed):
        try:
            if seed == 2:
                signal.raise_signal(signal.SIGINT)
        except KeyboardInterrupt:
            return 0.0
        return 1.0

    with pytest.raises(KeyboardInterrupt, match=r"Finished trials \(2\)"):
        run_sweep(objective=train, results=tmp_path / "results", n_jobs=1)
    assert stored(tmp_path) == 2


@pytest.mark.parametrize("presses", [1, 3])
def test_only_a_first_ctrl_c_is_held_back(presses):
    done = []
    with pytest.raises(KeyboardInterrupt), interrupts.held_back():
        for step in range(presses):
            signal.raise_signal(signal.SIGINT)
            done.append(step)
    assert done == [0]
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler


def test_only_the_scratch_folders_of_dead_sweeps_are_cleared(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    living, dead = ScratchFolder(), ScratchFolder()
    (download := tmp_path / "mlp-sweep-main").mkdir()
    dead.lock.close()
    clear_abandoned()
    assert set(tmp_path.iterdir()) == {living.path, download}
    living.remove()


@pytest.mark.parametrize(
    ("membership", "under", "limit", "unlimited", "stat"),
    [
        ("0::/slurm/job/step", "", "memory.max", "max", "anon 300\nfile 600"),
        ("5:cpu:/\n4:memory:/slurm/job/step", "memory", "memory.limit_in_bytes", 2**63, "rss 1\ntotal_rss 300"),
    ],
)
def test_a_jobs_memory_limit_counts(tmp_path, monkeypatch, membership, under, limit, unlimited, stat):
    for group, allowed in (("slurm/job/step", unlimited), ("slurm/job", 1000), ("slurm/other", 400)):
        (folder := tmp_path / under / group).mkdir(parents=True, exist_ok=True)
        (folder / limit).write_text(f"{allowed}\n")
        (folder / "memory.stat").write_text(stat)
    (tmp_path / "cgroup").write_text(membership)
    monkeypatch.setattr(limits, "MEMBERSHIP", tmp_path / "cgroup")
    monkeypatch.setattr(limits, "CGROUPS", tmp_path)
    assert limits.free_memory() == 700
