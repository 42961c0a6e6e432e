"""The network on tables: folds, metrics, regression, and what is handed over."""

import json
import pickle
import shlex
from fnmatch import fnmatch

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score

from experiments import run_sweep
from experiments.data.loading import load
from experiments.hydra.composition import new_loader
from experiments.hydra.planning import plan_sweep
from experiments.objectives.supervised import metric_definitions
from experiments.storage.folder_publishing import PLOTS
from mlpcore.errors import InputError
from mlpcore.metrics import FOR_CLASSES, FOR_REGRESSION, score
from tests.helpers import customers

QUICK = {"recipe": "modern", "hidden": 16, "lr": 0.02, "epochs": 8}
TABLE = customers().rename(columns={"churn": "label"})
PRICES = TABLE.assign(label=1000 * TABLE["age"] + 20_000 * (TABLE["plan"] == "gold") + TABLE["spend"])


def seen(sweep):
    return json.loads((sweep.folder / "inspection.json").read_text())


def trained(sweep):
    return sweep._finished.n_trained


def test_each_seed_is_scaled_and_scored_on_its_own_fold(sweep):
    result, source = sweep(**QUICK, folds=3, seeds=6, metric="auc"), load(TABLE)
    assert result.trials["fold"].tolist() == [0, 1, 2, 0, 1, 2]
    assert len(result.best.members) == 3
    raw, labels = source.raw[: source.n_fit], source.labels[: source.n_fit]
    for seed, member in enumerate(result.best.members):
        held = source.splitter(0, 3).held(seed)
        assert member.scaling.offset[0] == pytest.approx(raw[~held, 0].mean())
        auc = metrics.roc_auc_score(labels[held], member.outputs(raw[held])[:, 1])
        assert result.trials["val_auc"][seed] == pytest.approx(auc, abs=1e-3)


def test_the_saved_folds_are_those_of_the_seeds_that_were_asked_for(sweep):
    result, source = sweep({"seed": [4, 5]}, **QUICK, folds=3), load(TABLE)
    assert trained(result) == 3
    raw = source.raw[: source.n_fit]
    means = [raw[~source.splitter(0, 3).held(seed), 0].mean() for seed in (3, 4, 5)]
    assert [member.scaling.offset[0] for member in result.best.members] == pytest.approx(means)


def test_the_winner_has_every_fold_and_comes_back_from_the_store(sweep):
    first, again = (sweep(**QUICK, folds=4, seeds=2, test=0) for _ in range(2))
    assert (len(first.best.members), trained(first), trained(again)) == (4, 4, 0)
    assert again.best.to_bytes() == first.best.to_bytes()
    assert (seen(first)["split"], seen(first)["n"]) == ("validation", 240)
    assert "nan" not in str(first)


def test_a_trial_is_trained_again_only_for_a_metric_that_it_lacks(sweep):
    assert [trained(sweep(metric=name)) for name in ("auc", None, "f1", "acc", "auc", "f1")] == [3, 0, 3, 0, 0, 0]
    assert [trained(sweep(patience=1, metric=name)) for name in ("auc", None, "auc")] == [3, 3, 0]


def test_a_regression_is_ranked_and_told_in_its_own_units(sweep):
    result = sweep({"lr": [0.01, 3]}, data=PRICES, act="tanh", out_act="identity", epochs=5, metric="mae", report=True)
    source, by_rate = load(PRICES), result.trials.set_index("lr")
    error = np.abs(result.best.predict(source.test_rows[0]) - source.test_rows[1]).mean()
    assert result.summary["lr"].tolist() == [0.01, 3]
    assert 100 < error < 4000
    assert by_rate["test_mae"].iloc[result.best.origin["seed"]] == pytest.approx(error, rel=1e-4)
    assert set(by_rate["diagnosis"][3]) == {"diverged"}
    assert result.curves["val_rmse"].max() < 1e6
    assert "e+0" not in str(result)
    assert result.summary["val_mae_low"].min() >= 0
    assert result.estimator.score(PRICES, PRICES["label"]) > 0.95
    plots = {path.stem for path in (result.folder / "plots").iterdir()}
    assert {"predicted", "residuals"} <= plots
    assert all(any(fnmatch(plot, known) for known in PLOTS) for plot in plots)


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({"lr": 0.0003, "epochs": 3}, "undertrained"),
        ({"lr": 3}, "unstable"),
        ({"init": "constant", "lr": 0.01}, "identical_units"),
        ({"recipe": "modern", "hidden": 64, "lr": 0.02, "epochs": 200, "patience": None, "dropout": 0}, "overfit"),
        ({"recipe": "modern", "hidden": [], "lr": 0.02, "epochs": 30}, "healthy"),
    ],
)
def test_a_regression_s_faults_are_named(sweep, keys, cause):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(200, 10))
    assert (
        sweep(data=(x, 50 * x[:, 0] + 30 * rng.normal(size=200)), val=0.4, **keys).trials["diagnosis"].mode()[0]
        == cause
    )


@pytest.mark.parametrize("measure", [*FOR_CLASSES, *FOR_REGRESSION[:2]])
def test_guessing_scores_what_scikit_learn_gives_a_constant(measure):
    source = load(TABLE if measure in FOR_CLASSES else PRICES)
    known, labels = source.labels[: source.n_fit], source.test_rows[1]
    constant = {"mae": np.median(known), "rmse": known.mean(), "f1": 1}.get(measure, np.median(known))
    shares = np.tile([1 - known.mean(), known.mean()], (len(labels), 1))
    expected = score(measure, labels, np.full(len(labels), constant), shares)
    assert metric_definitions.guess(measure, source, labels)[1] == pytest.approx(expected)


def test_a_rare_class_gets_advice_that_finds_it(sweep, tmp_path):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1500, 3))
    table = pd.DataFrame(x, columns=[*"abc"]).assign(label=(x[:, 0] + 1.5 * rng.normal(size=1500) > 2.7).astype(int))
    before = sweep(data=table, **QUICK)
    assert "undertrained" not in set(before.trials["diagnosis"])
    (advice,) = [finding for finding in before.findings if "Accuracy can mislead" in finding]
    after = eval(advice[advice.index("run_sweep(") : -1] + ", n_jobs=1)", {"run_sweep": run_sweep, "data": table})
    raw, labels = load(table).test_rows
    recalls = [metrics.recall_score(labels, result.estimator.predict(raw)) for result in (before, after)]
    assert recalls[0] < 0.2 < 0.5 < recalls[1]
    curves, scores = seen(after)["thresholds"], after.estimator.predict_proba(raw)[:, 1]
    assert curves["auc"] == pytest.approx(metrics.roc_auc_score(labels, scores))
    assert curves["average_precision"] == pytest.approx(metrics.average_precision_score(labels, scores))
    assert f"<td>{recalls[1]:.1%}</td>" in (after.folder / "report.html").read_text(encoding="utf-8")


def test_advice_repeats_the_table_s_keys(sweep, tmp_path):
    table = TABLE.assign(**{"left, on": TABLE["label"], "1.10": 0, "shop no": np.arange(240) // 2})
    table.to_csv(tmp_path / "t.csv", index=False)
    keys = {"group": "shop no", "folds": 3, "test": 0.1, "metric": "f1", "task": "classification"}
    result = sweep(data=tmp_path / "t.csv", drop=["1.10"], **keys)
    (command,) = [finding.command for finding in result._finished.report.findings if "leaks the label" in finding.text]
    words = shlex.split(command)
    options = plan_sweep(new_loader(), words[len(words) - words[::-1].index("-m") :], "").plan.options
    assert options.drop == ("1.10", "left, on")
    assert {name: getattr(options, name) for name in keys} == keys


@pytest.mark.parametrize("classes", [(10, 9), (True, False), ("Yes", "no")])
@pytest.mark.parametrize("from_file", [False, True])
def test_the_estimator_s_labels_keep_their_type(sweep, tmp_path, classes, from_file):
    table = TABLE.assign(label=np.where(TABLE["label"] == "yes", *classes), spend=TABLE["spend"].mask(TABLE.index < 9))
    table.to_csv(tmp_path / "t.csv", index=False)
    estimator = pickle.loads(pickle.dumps(sweep(data=tmp_path / "t.csv" if from_file else table, **QUICK).estimator))
    answers = estimator.predict(table)
    assert (answers == table["label"]).mean() > 0.9
    assert type(answers.tolist()[0]) is type(classes[0])
    assert metrics.get_scorer("roc_auc")(estimator, table, table["label"]) > 0.95


def test_the_estimator_of_a_named_table_takes_scikit_learn_s_arrays_and_can_be_cloned(sweep):
    result, (x, y) = sweep(data="iris", **QUICK), load_iris(return_X_y=True)
    assert result.predict(x[:1]) == ["setosa"]
    assert result.estimator.score(x, y) > 0.85
    assert cross_val_score(result.estimator, x, y, cv=2).min() > 0.7


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"metric": "rmse"}, "does not score classes"),
        ({"metric": "log_loss", "minimize": False}, "would rank the worst first"),
        ({"folds": 5, "val": 0.2}, "takes the place of val"),
        ({"test": 0, "val": 0}, "nothing to score on"),
        ({"folds": 5, "group": "plan"}, "needs as many groups"),
        ({"folds": 100, "metric": "auc"}, "two different labels"),
        ({"data": PRICES, "class_weight": "balanced"}, "a regression has none"),
    ],
)
def test_what_cannot_be_scored_is_refused_before_training(sweep, tmp_path, keys, words):
    with pytest.raises(InputError, match=words):
        sweep(**keys)
    assert not (tmp_path / "results").exists()
