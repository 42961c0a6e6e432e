"""The workers that the command starts before it has read its arguments and its data."""

import pytest

from experiments import run_sweep
from experiments.cli import sweep as command
from experiments.executors.local import prestart
from tests.helpers import gone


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
