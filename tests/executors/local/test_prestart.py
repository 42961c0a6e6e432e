"""Workers that wait for a sweep: the command's first, and those that `run_sweep` leaves for its next call."""

import os
import sys

import joblib
import psutil
import pytest

from experiments import run_sweep
from experiments.cli import sweep as command
from experiments.executors.local import pool, prestart
from tests.helpers import gone


@pytest.fixture
def workers(monkeypatch):
    """Every worker that is started."""
    started = []

    class Noted(pool.WorkerHandle):
        def __init__(self, *arguments):
            super().__init__(*arguments)
            started.append(psutil.Process(self.process.pid))

    monkeypatch.setattr(pool, "WorkerHandle", Noted)
    monkeypatch.setattr(joblib, "cpu_count", lambda: 2)
    return started


def test_a_sweep_trains_in_the_prestarted_worker_and_keeps_its_own_timeout(workers, sweep):
    with prestart.prestarted_worker(()):
        assert len(workers) == 1
        result = sweep(engine="numpy", epochs=10**6, timeout=0.2, seeds=1)
    assert "timeout=0.2" in result.trials["evidence"].item()
    assert len(workers) == 2  # the second starts while the data is read
    assert gone(workers)


def test_a_prestarted_worker_is_stopped_before_a_users_code_runs(workers, tmp_path):
    with prestart.prestarted_worker(()):
        result = run_sweep(objective=lambda: float(gone(workers)), seeds=1, n_jobs=1, results=tmp_path, report=False)
    assert len(workers) == 2
    assert result.trials["score"].item() == 1


def test_a_prestarted_worker_does_not_outlive_a_refused_command(workers):
    with pytest.raises(SystemExit), prestart.prestarted_worker(()):
        raise SystemExit(2)
    assert len(workers) == 1
    assert gone(workers)


def test_which_commands_start_one(tmp_path, table):
    with (tmp_path / "large.csv").open("wb") as file:
        file.truncate(command.LARGE_DATA + 1)
    usual = ["-m", "lr=0.2,0.004", "n_jobs=12", "data=iris", f"data={table}", "data=" + "x" * 5000]
    others = ["--cfg", "objective=a:b", "++scheduler=a", "n_jobs=1", "hydra/launcher=joblib", f"data={file.name}"]
    assert list(filter(command._rules_out_prestart, usual + others)) == others


def test_the_networks_workers_serve_the_next_sweep_with_its_own_data(workers, sweep, tmp_path):
    sweep(engine="numpy", n_jobs=2)
    scratch = prestart._kept[False].pool.scratch.path
    assert [file.name for file in scratch.iterdir()] == ["lock"]
    second = sweep(engine="numpy", n_jobs=2, data="iris")
    alone = sweep(engine="numpy", data="iris", results=tmp_path / "alone")
    assert second.trials["val_loss"].tolist() == alone.trials["val_loss"].tolist()
    assert len(workers) == 2
    prestart.stop_all_kept()
    assert gone(workers)
    assert not scratch.exists()


def test_the_next_sweep_sees_edited_code_in_a_waiting_worker_that_ran_none_of_the_old(workers, tmp_path):
    def scores(source):
        (tmp_path / "edited.py").write_text(f"import math, os, sys\n{source}\n")
        result = run_sweep(objective=f"{tmp_path}/edited.py:f", seeds=1, n_jobs=1, results=tmp_path, report=False)
        return result.trials.iloc[0]

    scores("def f():\n    import scipy\n    math.tampered = 1\n    return {'score': 1}")
    (waiting,) = [worker.pid for worker in workers if not gone([worker])]
    second = scores(
        "def f():\n    return {'score': 2, 'pid': os.getpid(), 'tampered': int(hasattr(math, 'tampered')),"
        " 'preloaded': int('scipy' in sys.modules)}"
    )
    assert second[["score", "pid", "tampered", "preloaded"]].tolist() == [2, waiting, 0, 1]


@pytest.mark.parametrize("change", ["variable", "folder", "path"])
def test_a_waiting_worker_is_not_used_after_what_it_inherited_has_changed(workers, tmp_path, monkeypatch, change):
    def seen(version):
        def look():
            return float(os.getenv("SCALE") == "2" or os.getcwd() == str(tmp_path) or str(tmp_path) in sys.path)  # noqa: PTH109

        options = {"seeds": 1, "n_jobs": 2, "results": tmp_path, "report": False, "version": version}
        return run_sweep(objective=look, **options).trials["score"].item()

    assert seen("before") == 0
    {
        "variable": lambda: monkeypatch.setenv("SCALE", "2"),
        "folder": lambda: monkeypatch.chdir(tmp_path),
        "path": lambda: monkeypatch.syspath_prepend(tmp_path),
    }[change]()
    assert seen("after") == 1


def test_waiting_workers_end_by_themselves(workers, sweep, monkeypatch):
    monkeypatch.setattr(prestart, "KEPT_SECONDS", 0.01)
    sweep(engine="numpy", n_jobs=2, seeds=1)
    assert workers
    assert psutil.wait_procs(workers, timeout=30)[1] == []
