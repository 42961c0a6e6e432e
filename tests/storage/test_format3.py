"""What was stored in the third format of the store still opens: a Bayesian search, with its rounds and pruned runs."""

import shutil

import pandas as pd
import pytest

from experiments import run_sweep
from experiments.storage.folder_reader import read_sweep
from experiments.sweeping.build_report import report_on_sweep
from tests.helpers import ROOT, sql

STORED = ROOT / "tests/fixtures/format3"
SPACE = {"lr": "tag(log,interval(0.0001,1))", "hidden": [3, 6]}
KEYS = {"data": "iris", "search": "bayes", "compute": 24, "epochs": 8, "val": 0.3}


def test_a_search_is_replayed_and_trains_nothing(tmp_path):
    results = shutil.copytree(STORED, tmp_path / "copy")
    before = sql(results / "trials.db", "SELECT * FROM trials")
    again = run_sweep(SPACE, results=results, n_jobs=1, report=False, **KEYS)
    assert sql(results / "trials.db", "SELECT * FROM trials") == before
    assert again.trials["seed"].tolist() == pd.read_csv(STORED / "search/trials.csv")["seed"].tolist()
    assert (again.trials["status"] == "pruned").sum() == 2
    assert again.best_params == {"lr": 0.253, "hidden": 6}


def test_its_folder_gives_the_winner_that_it_holds():
    saved = read_sweep(STORED / "search")
    assert report_on_sweep(saved, saved.runs).summary["test_acc_mean"].tolist() == pytest.approx([0.8])
