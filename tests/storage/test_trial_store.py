import errno
import os
import shutil
import signal
import sqlite3
import sys
import threading
import time
import types
from contextlib import closing
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest

from experiments import run_sweep
from experiments.executors import library_versions
from experiments.objectives.mlp import trainer
from experiments.storage import migrations
from experiments.storage.folder_reader import read_sweep
from experiments.storage.trial_store import LOCK_SECONDS, TrialStore
from experiments.sweeping.build_report import report_on_sweep
from mlpcore.errors import InputError
from mlpcore.model import Model
from tests.helpers import ROOT, needs_unix, sql, trials_of

RELEASED = ROOT / "tests" / "fixtures" / "format1"


@pytest.fixture
def trained(monkeypatch):
    """The settings of each network that gets trained."""
    calls, train = [], trainer.train
    monkeypatch.setattr(trainer, "train", lambda spec, *rest: calls.append(spec) or train(spec, *rest))
    return calls


def test_only_what_is_new_is_trained(sweep, trained, tmp_path):
    first = sweep({"lr": [0.2, 0.1]})
    assert len(trained) == 6
    pd.testing.assert_frame_equal(sweep({"lr": "2e-1,0.1"}, hidden=[20]).trials, first.trials)
    assert len(sweep({"leak": [0.1, 0.3]}, lr=first.summary["lr"][0], inputs="standard").trials) == len(trained) == 6
    sweep({"lr": "range(0.1,0.35,0.1)"}, seeds=4)
    assert len(trained) == 12
    assert sql(tmp_path / "results/trials.db", "SELECT count(*) FROM winners")[0][0] <= 2


def test_editing_a_file_makes_its_trials_new_and_moving_it_does_not(sweep, trained, table):
    sweep()
    moved = table.rename(table.with_name("moved.txt"))
    sweep(data=moved)
    assert len(trained) == 3
    moved.write_text(moved.read_text("utf-8") + "30,1.5,gold,no\n", "utf-8")
    sweep(data=moved)
    assert len(trained) == 6


def test_a_winner_from_the_store_is_retrained_once_to_the_same_score(sweep, trained):
    sweep({"lr": [0.2, 1e-6]})
    loser = sweep(lr=1e-6)
    sweep(lr=1e-6)
    assert len(trained) == 7
    assert loser.trials["val_acc"][loser.best.origin["seed"]] == loser.trials["val_acc"].max()


def test_a_winner_that_does_not_repeat_its_score_is_spoken_of(sweep, monkeypatch, capsys):
    sweep({"lr": [0.2, 1e-6, 2e-6]})
    train = trainer.train
    monkeypatch.setattr(trainer, "train", lambda spec, *rest: train(replace(spec, lr=0.2), *rest))
    assert sweep(lr=1e-6).best
    assert "where it was" in capsys.readouterr().err
    monkeypatch.setattr(trainer, "train", lambda *_: 1 / 0)
    assert not (sweep(lr=2e-6).folder / "best.npz").exists()
    assert "The winner is not saved" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda path: path.write_bytes(b"not a database" * 99), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        (lambda path: sql(path, "DROP TABLE trials"), "no such table"),
        (lambda path: sql(path, "PRAGMA application_id = 0"), "not a store"),
        (lambda path: sql(path, "PRAGMA user_version = 99"), "newer release"),
    ],
)
def test_a_store_that_cannot_be_used_is_left_as_it_was(sweep, tmp_path, spoil, words):
    sweep()
    spoil(store := tmp_path / "results/trials.db")
    before = store.read_bytes()
    with pytest.raises(InputError, match=words):
        sweep(seeds=4)
    assert store.read_bytes() == before


@pytest.fixture
def released(sweep, tmp_path):
    """The sweep that made the first release's store, on a copy of it."""
    results = shutil.copytree(RELEASED, tmp_path / "results")
    grid = {"lr": [0.01, 0.2], "act": ["sigmoid", "tanh"]}
    return lambda seeds=3: sweep(grid, data=results / "flowers.csv", hidden=4, epochs=3, seeds=seeds)


def test_damaged_trials_old_and_new_are_trained_again_and_no_others(released, trained, tmp_path, capsys):
    before = trials_of(released().folder)
    damages = ["'{'", "x'ff'", "CAST(x'ff' AS TEXT)", "'[]'", "replace(history, 'health_after', 'x')"]
    damages += ["replace(history, 'val_acc', 'val_abc')", "replace(history, '[43, ', '[')"]
    for more in ([], ["replace(history, '0.2', '0.3')"]):  # the second time they have checksums
        for at, damage in enumerate([*more, *damages]):
            chosen = f"SELECT key FROM trials ORDER BY key LIMIT 1 OFFSET {at}"
            sql(tmp_path / "results/trials.db", f"UPDATE trials SET history = {damage} WHERE key = ({chosen})")
        trained.clear()
        again = trials_of(released().folder)
        pd.testing.assert_frame_equal(again[before.columns], before, rtol=1e-4)
        assert len(trained) == len(damages + more)
        assert f"({len(trained)}) are trained again" in capsys.readouterr().err


@pytest.mark.parametrize("damage", ["17", "substr(model, 1, 500)", "replace(model, '{', '(')"])
def test_a_damaged_winner_is_trained_again_once(sweep, trained, tmp_path, damage):
    before = (sweep().folder / "best.npz").read_bytes()
    sql(tmp_path / "results/trials.db", f"UPDATE winners SET model = {damage}")
    assert [(sweep().folder / "best.npz").read_bytes() for _ in range(2)] == [before] * 2
    assert len(trained) == 4


def test_a_migration_that_is_cut_off_leaves_the_old_store(released, tmp_path, monkeypatch):
    before = sql(path := tmp_path / "results/trials.db", "SELECT * FROM trials")
    *earlier, last = migrations.STORE_STEPS
    with monkeypatch.context() as patch, pytest.raises(InputError):
        patch.setattr(migrations, "STORE_STEPS", (*earlier, (*last, "no statement")))
        released()
    assert sql(path, "SELECT * FROM trials") == before
    assert sql(path, "PRAGMA user_version") == [(1,)]


@pytest.mark.parametrize(
    ("number", "code"), [(errno.ENOLCK, sqlite3.SQLITE_BUSY), (errno.ENOSYS, sqlite3.SQLITE_IOERR_RDLOCK)]
)
@needs_unix
def test_a_disk_without_locks_is_named_at_the_first_attempt(tmp_path, monkeypatch, number, code):
    error = sqlite3.OperationalError()
    error.sqlite_errorcode = code
    connection = Mock(in_transaction=False, execute=Mock(side_effect=[error]))
    monkeypatch.setattr("sqlite3.connect", Mock(return_value=connection))
    monkeypatch.setattr("fcntl.lockf", Mock(side_effect=OSError(number, os.strerror(number))))
    with pytest.raises(InputError, match=rf"has no file locks \({os.strerror(number)}\).*\nUse results="):
        TrialStore(tmp_path)


def test_ctrl_c_ends_the_wait_for_a_locked_store(tmp_path):
    began = time.monotonic()
    with closing(TrialStore(tmp_path)) as other, other.locked(), pytest.raises(KeyboardInterrupt):
        threading.Timer(0.3, signal.raise_signal, [signal.SIGINT]).start()
        TrialStore(tmp_path)
    assert time.monotonic() - began < LOCK_SECONDS / 2


def test_a_sweep_that_mixes_versions_of_a_library_says_so(tmp_path, monkeypatch):
    def train(seed):
        print("\udcff")  # as in a file name that is not UTF-8
        return seed

    def findings(version, seeds):
        monkeypatch.setitem(sys.modules, "learner", types.SimpleNamespace(__version__=version))
        library_versions._read_versions.cache_clear()
        folder = run_sweep(objective=train, seeds=seeds, results=tmp_path, n_jobs=1, report=False).folder
        return (folder / "findings.md").read_text(), read_sweep(folder)

    findings("1.0", 2)
    text, saved = findings("2.0", 2)
    assert "learner" not in text
    assert saved.config["versions"]["learner"] == "1.0"
    text, saved = findings("2.0", 3)
    assert "2 ran on learner==1.0 and 1 ran on learner==2.0" in text
    assert saved.trials["versions"].tolist() == ["learner==1.0", "learner==1.0", "learner==2.0"]


def test_trials_from_before_versions_were_recorded_count_as_a_mix(released):
    assert "versions" not in released().trials
    assert released(seeds=4).trials["versions"].value_counts().to_dict() == {"not recorded": 12, "as in config.yaml": 4}


def test_reusing_a_name_replaces_our_files_and_no_others(sweep, trained):
    folder = sweep({"lr": [0.1, 0.2]}, name="mine", report=True).folder
    (folder / "plots" / "sketch.png").write_text("mine")
    sweep({"hidden": [3, 4]}, name="mine")
    assert [path.name for path in (folder / "plots").iterdir()] == ["sketch.png"]
    assert set(trials_of(folder)["hidden"]) == {3, 4}
    assert not (folder / "report.html").exists()
    (folder / "report.html").write_text("mine too")
    trained.clear()
    with pytest.raises(InputError, match="not written by mlp-sweep"):
        sweep(lr=0.7, name="mine")
    assert not trained
    assert (folder / "report.html").read_text() == "mine too"


def test_what_the_first_release_stored_still_opens(sweep, trained, tmp_path):
    results = shutil.copytree(RELEASED, tmp_path / "old")
    again = sweep(
        {"lr": [0.01, 0.2], "act": ["sigmoid", "tanh"]},
        data=results / "flowers.csv",
        hidden=4,
        epochs=3,
        results=results,
    )
    assert not trained
    released = trials_of(results / "sweep").drop(columns="data")
    pd.testing.assert_frame_equal(again.trials[released.columns], released, check_dtype=False)
    saved = read_sweep(results / "sweep")
    assert (
        report_on_sweep(saved, saved.runs).summary["val_acc_mean"].tolist()
        == pd.read_csv(results / "sweep/summary.csv")["val_acc_mean"].tolist()
    )
    model = Model.load(results / "sweep/best.npz")
    assert [model.classes[at] for at in model.predictions(model.outputs(np.array([[1.0, 1, 0], [5, 0, 1]])))] == [
        "daisy",
        "poppy",
    ]
