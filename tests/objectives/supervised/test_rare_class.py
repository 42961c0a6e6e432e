import json
import shlex

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, f1_score, roc_auc_score

from experiments import run_sweep
from experiments.analysis.baselines import baselines_of
from experiments.data.columns import Column
from experiments.data.loading import load
from experiments.data.raw_data import RawData
from experiments.objectives.supervised.baseline_comparison import STUDY_QUESTION
from experiments.objectives.supervised.column_importance import HeldOut, _score, column_importance
from experiments.objectives.supervised.threshold import best_threshold
from experiments.storage.folder_reader import read_sweep


@pytest.fixture(scope="module")
def churn(tmp_path_factory):
    """A tenth of the customers leave, mostly those who last logged in long ago."""
    folder, rng = tmp_path_factory.mktemp("churn"), np.random.default_rng(0)
    days, calls, noise = rng.integers(0, 700, 800), rng.poisson(2, 800), rng.normal(size=800)
    leaves = rng.logistic(size=800) < days / 200 + calls / 4 - 4.9
    seen = (pd.Timestamp("2024-12-31") - pd.to_timedelta(days, "D")).strftime("%Y-%m-%d")
    table = pd.DataFrame({"seen": seen, "calls": calls, "noise": noise, "label": np.where(leaves, "left", "stayed")})
    table.to_csv(folder / "churn.csv", index=False)
    keys = {"recipe": "tabular", "inputs": "standard", "hidden": 4, "epochs": 12, "folds": 3, "seeds": 3}
    return keys | {"data": folder / "churn.csv", "results": folder / "results", "n_jobs": 1, "report": False}


@pytest.fixture(scope="module")
def tuned(churn):
    return run_sweep(**churn, metric="auc", threshold="f1", dates=["seen"], baselines=True, question=STUDY_QUESTION)


def test_the_findings_lead_with_the_threshold_and_offer_the_dates(churn):
    first, *others = run_sweep(**churn).findings
    assert "finds 0 of the" in first
    assert {"metric=auc", "threshold=f1"} <= set(shlex.split(first[first.index("python") :]))
    assert any("'dates=[seen]'" in finding for finding in others)


def test_the_threshold_is_chosen_on_each_folds_own_rows_and_then_used(churn, tuned):
    source, model = load(str(churn["data"]), dates=("seen",)), tuned.best
    threshold, splitter = model.origin["threshold"], source.splitter(0, 3)
    scores = np.zeros(source.n_fit)
    for fold, member in enumerate(model.members):
        held = np.flatnonzero(splitter.held(fold))
        scores[held] = model.probabilities(member.outputs(source.raw[held]))[:, 0]
    left = source.labels[: source.n_fit] == 0
    assert threshold == best_threshold(left, scores, "f1") < 0.5
    assert f"validation rows it finds {(left & (scores >= threshold)).sum()} of {left.sum()}" in str(tuned)
    table = pd.read_csv(churn["data"])
    expected = np.where(tuned.estimator.predict_proba(table)[:, 0] >= threshold, "left", "stayed").tolist()
    assert tuned.predict(table) == tuned.estimator.predict(table).tolist() == expected
    assert "left" in expected


def test_the_date_matters_and_the_noise_does_not(tuned):
    losses = json.loads((tuned.folder / "inspection.json").read_text())["columns"]["losses"]
    lows = {name: low for name, _, low, _ in losses}
    assert losses[0][0] == "seen"
    assert lows["noise"] < 0 < lows["seen"]


def test_the_network_meets_the_baselines_at_an_epoch_that_its_fold_did_not_pick(churn, tuned):
    assert "boosted trees" in tuned.findings[0]
    losses, scores = (tuned.curves[column].to_numpy().reshape(3, 12) for column in ("val_loss", "val_auc"))
    by_hand = np.mean([scores[fold, np.delete(losses, fold, 0).mean(axis=0).argmin()] for fold in range(3)])
    saved = read_sweep(tuned.folder)
    assert baselines_of(saved, saved.runs)[0].leads["val_auc"]["winner"] == pytest.approx(by_hand)
    assert by_hand != pytest.approx(tuned.trials["val_auc"].mean())
    saved = read_sweep(run_sweep(**churn | {"folds": None, "seeds": 1}, baselines=True).folder)
    assert [list(baseline.leads) for baseline in baselines_of(saved, saved.runs)] == [["test_acc"]] * 2


@pytest.mark.parametrize(("measure", "peer"), [("f1", f1_score), ("balanced_acc", balanced_accuracy_score)])
def test_no_threshold_beats_the_chosen_one(measure, peer):
    rng = np.random.default_rng(1)
    scores = rng.integers(0, 11, 200) / 10
    labels = rng.random(200) < scores / 3
    best = max(peer(labels, scores >= level) for level in np.unique(scores))
    assert peer(labels, scores >= best_threshold(labels, scores, measure)) == pytest.approx(best)
    assert _score("auc", labels.astype(int), scores)[0] == pytest.approx(roc_auc_score(labels, scores))


def test_the_columns_intervals_cover_the_known_loss():
    """For the model y = 2a + b, shuffling a column of weight w costs 2 w² / var(y) of R², and var(y) is 6."""
    rng, truth, n_covered = np.random.default_rng(0), {"a": 8 / 6, "b": 2 / 6, "c": 0}, 0
    model = HeldOut(lambda rows: (rows @ [2, 1, 0], None), np.arange(300))
    for _ in range(100):
        raw = rng.normal(size=(300, 3))
        table = {"columns": [Column(name, None) for name in truth]}
        source = RawData(raw, raw @ [2, 1, 0] + rng.normal(size=300), (), 0, table=table)
        losses = column_importance(source, [model])["losses"]
        n_covered += all(low <= truth[name] <= high for name, _, low, high in losses)
    assert n_covered >= 92
    assert max(high - low for *_, low, high in losses) < 0.6
