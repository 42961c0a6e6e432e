import os
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest

from experiments import run_sweep, trial_dir
from experiments.cli import clean
from experiments.core.status import SweepStatus
from experiments.core.trial_folder import PARENT
from experiments.storage.status_file import StatusFile
from mlpcore.errors import InputError


@pytest.fixture
def sweep(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return partial(run_sweep, objective=saving, n_jobs=1, report=False, seeds=2)


def saving(x, seed):
    (trial_dir() / "model").write_text(f"{x} {seed}")
    if x == 0:
        raise MemoryError
    if x == 9:
        raise KeyboardInterrupt
    return x + seed / 10


def models():
    return sorted(path.read_text() for path in Path("results", PARENT).glob("*/model"))


def test_a_trial_that_is_killed_resumes_from_its_folder(sweep):
    def train(seed):
        checkpoint = trial_dir() / "epoch"
        if not checkpoint.exists():
            checkpoint.write_text("7")
            os.kill(os.getpid(), 9)
        return int(checkpoint.read_text())

    assert sweep(objective=train, seeds=1, n_jobs=2).trials["score"].tolist() == [7]


def test_a_reused_trial_has_its_files_until_they_are_deleted(sweep):
    sweep({"x": [1, 2]})
    found = sweep({"x": [1, 2]}, minimize=True)
    assert found._finished.n_trained == 0
    assert (found.best_dir / "model").read_text() == "1 0"
    assert f"best seed, 0, are in {found.best_dir}" in str(found)
    assert "GB" not in str(found)
    os.truncate(found.best_dir / "model", 1_200_000_000)  # this takes no room
    assert "take 1.2 GB. To keep only those of winners: python -m experiments.clean /" in str(sweep({"x": [1, 2]}))
    shutil.rmtree(found.best_dir)
    found = sweep({"x": [1, 2]}, minimize=True)
    assert found.best_dir is None
    assert "are gone from" in str(found)


def test_files_on_another_machine(sweep, monkeypatch):
    monkeypatch.setattr("platform.node", lambda: "node7")
    path = sweep(x=1).best_dir
    shutil.rmtree(path.parent)
    monkeypatch.setattr("platform.node", lambda: "login")
    assert f"are on the machine node7, in {path}" in str(found := sweep(x=1))
    assert found.best_dir is None


def test_clean_keeps_every_sweeps_winner_and_all_that_is_unfinished(sweep, monkeypatch, capsys):
    def run_clean(*flags):
        monkeypatch.setattr(sys, "argv", ["clean", "results", *flags])
        clean.main()
        return capsys.readouterr().out

    sweep({"x": [6]}, name="a")  # the next sweep replaces it
    sweep({"x": [0, 1, 2, 3]}, name="a")
    sweep({"x": [1, 2]}, name="b")
    Path("results/old").mkdir()
    Path("results/b").rename("results/old/b")
    with pytest.raises(KeyboardInterrupt):
        sweep({"x": [4, 5, 9]}, seeds=1)
    Path("results", PARENT, "notes.txt").touch()
    before = models()

    running = StatusFile(Path("results"), "mlp-sweep")
    running.write(SweepStatus("mlp-sweep", "c", 0))
    with pytest.raises(InputError, match="running"):
        run_clean()
    running.remove()
    assert "would delete the folders of 4 trials" in run_clean("--dry-run")
    assert models() == before
    run_clean()
    assert models() == ["0 0", "0 1", "2 0", "2 1", "3 0", "3 1", "4 0", "5 0", "9 0"]
    assert Path("results", PARENT, "notes.txt").exists()

    Path("results/a/trials.csv").write_text("x\n")
    with pytest.raises(InputError, match="damaged"):
        run_clean()
