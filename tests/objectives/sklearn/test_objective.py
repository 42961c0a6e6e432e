import re

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

from experiments.data.loading import load
from experiments.reporting.plots.forest_plot import forest_data
from experiments.reporting.ranking_table import ranking
from experiments.storage.folder_reader import read_sweep
from experiments.sweeping.build_report import report_on_sweep
from mlpcore.errors import InputError
from tests.helpers import customers


def test_a_pipeline_gets_the_networks_splits_and_scikit_learns_own_scores(sweep):
    pipeline = make_pipeline(StandardScaler(), SVC())
    found = sweep({"svc__C": [0.01, 10]}, objective=pipeline, data="breast_cancer", metric="auc", folds=3)
    source = load("breast_cancer")
    rows, labels, held = source.raw[: source.n_fit], source.labels[: source.n_fit], source.splitter(0, 3).held(1)
    by_hand = pipeline.set_params(svc__C=10).fit(rows[~held], labels[~held]).decision_function(rows[held])
    trial = found.trials.query("svc__C == 10 and seed == 1").iloc[0]
    assert (trial["fold"], trial["val_auc"]) == (1, pytest.approx(roc_auc_score(labels[held], by_hand)))
    assert found.estimator.get_params()["svc__C"] == found.summary["svc__C"][0]


def test_random_state_comes_from_the_seed_unless_it_is_a_key(sweep):
    guesser = DummyClassifier(strategy="uniform", random_state=0)
    assert sweep(objective=guesser).trials["test_acc"].nunique() > 1
    fixed = sweep(objective=guesser, random_state=0)
    assert fixed.trials["test_acc"].nunique() == 1
    assert "never varies" in str(fixed)


def test_text_and_gaps_are_encoded_unless_the_pipeline_takes_raw_columns(sweep):
    frame = customers().assign(churn=lambda table: (table["churn"] == "yes").astype(int))
    frame.loc[::9, "spend"] = np.nan
    columns = make_column_transformer((OneHotEncoder(), ["plan"]), (StandardScaler(), ["age"]))
    for estimator in (LogisticRegression(max_iter=500), make_pipeline(columns, LogisticRegression())):
        found = sweep(objective=estimator, data=frame, label="churn", seeds=1)
        assert (found.estimator.predict(frame) == frame["churn"]).mean() > 0.9
    assert found.estimator[0].transformers_[0][1].categories_[0].tolist() == ["basic", "café", "gold"]


def test_a_whole_step_can_be_swept_and_a_class_can_be_named(sweep):
    models = [DummyClassifier(), DecisionTreeClassifier(max_depth=3)]
    found = sweep({"model": models}, objective=Pipeline([("model", SVC())]))
    assert found.summary["model"].tolist() == ["DecisionTreeClassifier(max_depth=3)", "DummyClassifier()"]
    named = sweep({"alpha": [0.01, 1e6]}, objective="sklearn.linear_model:Ridge", data="diabetes", seeds=1)
    assert named.summary["alpha"][0] == 0.01
    assert 45 < named.summary["test_rmse_mean"][0] < 65


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"objective": make_pipeline(SVC()), "svc_C": 1}, r"Did you mean svc__C\?"),
        ({"objective": Ridge}, "Ridge is for regression"),
        ({"objective": SVC(), "metric": "log_loss"}, "needs probabilities"),
        ({"objective": StandardScaler()}, "no predict"),
        ({"objective": SVC(), "search": "bayes", "prune": True, "grid": {"C": [1, 2]}}, "prune stops runs"),
        ({"objective": SVC(), "threshold": "f1"}, "threshold needs probabilities"),
        ({"objective": Ridge, "data": "diabetes", "threshold": 0.3}, "needs exactly two classes"),
        ({"objective": LogisticRegression, "threshold": "f1", "val": 0}, "chosen on validation rows"),
        ({"objective": Pipeline}, "not its class"),
    ],
)
def test_what_an_estimator_cannot_do_is_refused_first(sweep, tmp_path, keys, words):
    with pytest.raises(InputError, match=words):
        sweep(**keys)
    assert not (tmp_path / "results").exists()


def test_bayes_finds_the_good_end_of_an_estimators_range(sweep):
    found = sweep(
        {"alpha": "tag(log,interval(0.001,1000))"}, objective=Ridge, data="diabetes", search="bayes", compute=14
    )
    assert found.best_params["alpha"] < 1
    assert (found.trials["status"] == "ok").all()


def test_baselines_share_the_winners_folds_and_get_a_row_and_a_verdict_each(sweep):
    rng = np.random.default_rng(0)
    points = rng.normal(size=(300, 2))
    data = points, (points.prod(axis=1) > 0).astype(int)  # no line divides these
    found = sweep(data=data, hidden=[], folds=3, baselines=True)
    table = pd.read_csv(found.folder / "baselines.csv").set_index(["baseline", "seed"])
    assert table.index.tolist() == [(name, seed) for name in ("linear", "boosting") for seed in range(3)]
    source = load(data)
    rows, labels, held = source.raw[: source.n_fit], source.labels[: source.n_fit], source.splitter(0, 3).held(2)
    trees = HistGradientBoostingClassifier().fit(rows[~held], labels[~held])
    assert table["val_acc"]["boosting", 2] == pytest.approx(trees.score(rows[held], labels[held]))
    assert "clearly loses to boosted trees" in str(found)
    assert "Use the trees" in str(found)
    val, test = table.loc["linear", ["val_acc", "test_acc"]].mean()
    assert re.search(
        f"a linear model, it has .* against {val:.1%} validation accuracy, and .* against {test:.1%} on", str(found)
    )
    saved = read_sweep(found.folder)
    report = report_on_sweep(saved, saved.runs)
    _, (_, trees_row, linear_row) = ranking(report, 12)
    assert [trees_row[0].text, trees_row[-1].text] == ["boosted trees", "better"]
    assert linear_row[0].text == "a linear model"
    assert [float(cell.text[:-1]) for cell in linear_row[1:3]] == pytest.approx([100 * val, 100 * test], abs=0.5)
    pairs = {(pair.factor, pair.second): pair for pair in forest_data(report).pairs}
    assert pairs["test", "a linear model"].diff == pytest.approx(100 * (found.trials["test_acc"].mean() - test))
    assert pairs["validation", "boosted trees"].high < 0
    good = sweep(data=data, recipe="modern", hidden=32, lr=0.03, epochs=60, folds=3, baselines=True)
    assert "Use the trees" not in str(good)
    assert "boosted trees" in str(good)
