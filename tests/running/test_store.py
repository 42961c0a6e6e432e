import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from experiments.objectives.mlp import trainer
from experiments.storage.reading import read_sweep
from experiments.workflow.rendering import report_on
from mlpcore.errors import InputError
from mlpcore.model import Model
from tests.helpers import ROOT, trials_of

RELEASED = ROOT / "tests" / "fixtures" / "format1"


@pytest.fixture
def trained(monkeypatch):
    """The settings of each network that gets trained."""
    calls, train = [], trainer.train
    monkeypatch.setattr(trainer, "train", lambda spec, *rest: calls.append(spec) or train(spec, *rest))
    return calls


def sql(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement).fetchall()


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


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda path: path.write_bytes(b"not a database" * 99), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
        (lambda path: sql(path, "UPDATE trials SET history = '{'"), "damaged"),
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


def test_reusing_a_name_replaces_our_files_and_no_others(sweep, trained):
    folder = sweep({"lr": [0.1, 0.2]}, name="mine", report=True).folder
    (folder / "plots" / "sketch.png").write_text("mine")
    sweep({"hidden": [3, 4]}, name="mine")
    assert [path.name for path in (folder / "plots").iterdir()] == ["sketch.png"]
    assert set(trials_of(folder)["hidden"]) == {3, 4} and not (folder / "report.html").exists()
    (folder / "report.html").write_text("mine too")
    trained.clear()
    with pytest.raises(InputError, match="not written by mlp-sweep"):
        sweep(lr=0.7, name="mine")
    assert not trained and (folder / "report.html").read_text() == "mine too"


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
        report_on(saved, saved.runs).summary["val_acc_mean"].tolist()
        == pd.read_csv(results / "sweep/summary.csv")["val_acc_mean"].tolist()
    )
    model = Model.load(results / "sweep/best.npz")
    assert [model.classes[at] for at in model.predictions(model.outputs(np.array([[1.0, 1, 0], [5, 0, 1]])))] == [
        "daisy",
        "poppy",
    ]
