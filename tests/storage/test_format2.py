"""What was stored in the second formats of the store, the folder and the network still opens."""

import json
import shutil
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

from experiments import run_sweep
from experiments.core.trial import Trial
from experiments.storage.folder_reader import read_sweep
from experiments.storage.trial_store import TrialStore
from experiments.sweeping.build_report import report_on_sweep
from mlpcore.model import Model
from tests.helpers import ROOT, sql, trials_of

STORED = ROOT / "tests/fixtures/format2"


@pytest.mark.parametrize(("name", "mean"), [("network", "val_acc_mean"), ("function", "loss_mean")])
def test_a_folder_gives_the_summary_that_it_holds(name, mean):
    saved = read_sweep(STORED / name)
    assert saved.config["format"] == 2
    written = pd.read_csv(STORED / name / "summary.csv")
    assert report_on_sweep(saved, saved.runs).summary[mean].tolist() == pytest.approx(written[mean].tolist())


def test_the_store_has_every_trial_with_its_log_and_versions(tmp_path):
    results = shutil.copytree(STORED, tmp_path / "copy")
    query = "SELECT settings, history FROM trials WHERE status = 'ok' ORDER BY key"
    before = sql(results / "trials.db", query)
    again = run_sweep(
        {"lr": [0.01, 0.2]}, data="iris", hidden=3, epochs=3, folds=2, seeds=2, results=results, report=False
    )
    assert sql(results / "trials.db", query) == before
    assert again.trials["val_acc"].tolist() == trials_of(results / "network")["val_acc"].tolist()
    (settings,) = [found for text, _ in before if (found := json.loads(text)).get("rate") == 2 and found["seed"] == 1]
    with closing(TrialStore(results)) as store:
        result = store.result(Trial({}, settings, 1))
    assert (result.scores, result.log, result.versions["python"]) == ({"loss": 0.26}, "rate 2\n", "3.11")


def test_the_averaged_network_predicts():
    model = Model.load(STORED / "network/best.npz")
    assert len(model.members) == 2
    assert list(model.predict(np.array([[5.0, 3.5, 1.4, 0.2], [7.7, 3.0, 6.5, 2.3]]))) == ["setosa", "virginica"]
