import os
import time
from functools import partial
from pathlib import Path

import pytest
from sklearn.dummy import DummyClassifier

from experiments import run_sweep
from experiments.core.run_keys import Options
from experiments.core.watch import watched
from mlpcore.errors import InputError

run = partial(run_sweep, n_jobs=1, report=False, seeds=2)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data/deep").mkdir(parents=True)
    Path("data/deep/n.txt").write_text("1")


def number_in(path, seed):
    return int(Path(path).read_text()) + seed


def edit(text):
    Path("data/deep/n.txt").write_text(text)
    os.utime("data/deep/n.txt", (now := time.time(), now))  # the clock of files may lag


@pytest.mark.parametrize("watch", ["data/deep/n.txt", "data", "."])
def test_a_watched_file_retrains_when_its_content_changes(watch):
    sweep = partial(run, objective=number_in, path="data/deep/n.txt", watch=[watch])
    sweep()
    edit("1")
    assert (same := sweep())._finished.n_trained == 0
    assert "newer" not in str(same)
    edit("5")
    assert sweep().trials["score"].tolist() == [5, 6]


def test_a_file_that_is_not_watched_gets_a_warning_once_it_is_newer():
    sweep = partial(run, objective=number_in, path="data/deep/n.txt")
    assert "newer" not in f"{sweep()}{sweep()}"
    edit("5")
    found = sweep(seeds=3)
    assert found.trials["score"].tolist() == [1, 2, 7]
    assert "n.txt is newer than 2 reused trials" in str(found)
    assert "'watch=[data/deep/n.txt]'" in str(found)


def test_an_estimator_watches_too_and_its_table_needs_no_watching(sweep, table):
    fit = partial(sweep, objective=DummyClassifier(), watch="data", seeds=1)
    fit()
    os.utime(table, (time.time() + 9,) * 2)
    assert "newer" not in str(fit())
    edit("5")
    assert fit()._finished.n_trained == 1


def test_variables_names_and_order(monkeypatch):
    options = Options(watch=["$SECRET", "data"])
    seen = [watched(options)]
    for value in ("", "hunter2"):
        monkeypatch.setenv("SECRET", value)
        seen.append(watched(options))
    Path("data/deep/n.txt").rename("data/m.txt")
    seen.append(watched(options))
    assert len(set(map(repr, seen))) == 4
    assert "hunter2" not in repr(seen)
    assert watched(Options(watch=["data", "$SECRET"])) == seen[-1]
    assert watched(Options()) == {}
    with pytest.raises(InputError, match="SECRET, which is not a file"):
        watched(Options(watch="SECRET"))
