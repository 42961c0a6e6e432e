"""The workers that `run_sweep` leaves for its next call."""

import os
import shutil
import sys

import psutil
import pytest

from experiments import run_sweep
from experiments.executors.local import kept_pools
from tests.helpers import gone

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="there, no worker is kept")


def test_the_networks_workers_serve_the_next_sweep_with_its_own_data(workers, sweep, tmp_path):
    sweep(engine="numpy", n_jobs=2)
    scratch = kept_pools._kept[False].pool.scratch.path
    assert [file.name for file in scratch.iterdir()] == ["lock"]
    if sys.platform == "linux":
        assert not [used for worker in workers for used in worker.memory_maps() if str(scratch) in used.path]
    second = sweep(engine="numpy", n_jobs=2, data="iris")
    alone = sweep(engine="numpy", data="iris", results=tmp_path / "alone")
    assert second.trials["val_loss"].tolist() == alone.trials["val_loss"].tolist()
    assert len(workers) == 2
    kept_pools.stop_all_kept()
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


def test_code_that_configures_a_library_before_importing_it_gets_a_worker_without_it(workers, tmp_path):
    def imports():
        import scipy  # noqa: F401

        return 0.0

    def configures():
        os.environ["SCIPY_ARRAY_API"] = "1"
        return float("scipy" in sys.modules)

    for function in (imports, configures):
        result = run_sweep(objective=function, seeds=1, n_jobs=2, results=tmp_path, report=False)
    assert result.trials["score"].item() == 0


@pytest.mark.parametrize("change", ["variable", "directory", "directory made again", "path", "scratch folder"])
def test_a_waiting_worker_is_not_used_after_its_surroundings_change(workers, sweep, tmp_path, monkeypatch, change):
    (here := tmp_path / "here").mkdir()
    monkeypatch.chdir(here)
    sweep(engine="numpy", n_jobs=2, seeds=1)
    {
        "variable": lambda: monkeypatch.setenv("SCALE", "2"),
        "directory": lambda: monkeypatch.chdir(tmp_path),
        "directory made again": lambda: (here.rmdir(), here.mkdir(), os.chdir(here)),
        "path": lambda: monkeypatch.syspath_prepend(tmp_path),
        "scratch folder": lambda: shutil.rmtree(kept_pools._kept[False].pool.scratch.path),
    }[change]()
    assert sweep(engine="numpy", n_jobs=2, seeds=2).trials["status"].tolist() == ["ok", "ok"]
    assert [gone([worker]) for worker in workers] == [True, False]


def test_waiting_workers_end_by_themselves(workers, sweep, monkeypatch):
    monkeypatch.setattr(kept_pools, "KEPT_SECONDS", 0.01)
    sweep(engine="numpy", n_jobs=2, seeds=1)
    assert workers
    assert psutil.wait_procs(workers, timeout=30)[1] == []
