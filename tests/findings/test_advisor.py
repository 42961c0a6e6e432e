"""The network's diagnoses, remedies and answers, on real trials."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
import yaml

from experiments.analysis.factor_levels import as_factor
from experiments.analysis.runs import Runs
from experiments.objectives.mlp.remedies import remedies_for
from experiments.objectives.mlp.study_answers import ANSWERS, answer
from mlpcore.keys import as_text
from mlpcore.spec import DEFAULTS
from tests.helpers import ROOT
from tests.stats.simulation import ACCURACY

STUDIES = {path.stem: yaml.safe_load(path.read_text()) for path in (ROOT / "conf" / "study").glob("*.yaml")}
STUDIES.pop("tabular")  # it asks for a network, which the Winner line gives


def matching(sweep, words):
    return [finding for finding in sweep.findings if words in finding]


def test_a_collapse_is_called_that_and_gets_one_remedy(sweep):
    result = sweep({}, data="mnist", hidden=320, init="alternating", seeds=4)
    (why,) = matching(result, "One of its trials")
    assert "collapsed on some seeds" in why
    assert "init=glorot" in why
    assert "lr=" not in why


def test_what_the_table_has_tried_is_reported_and_not_advised(sweep, digits):
    (cured,) = matching(sweep({"lr": [0.02, 0.5]}, data=digits, epochs=8), "lr=0.02 was still improving (")
    assert "With lr=0.5 its score improves" in cured
    assert "python" not in cured
    (spent,) = matching(sweep({"lr": [0.02, 1000]}, data=digits, epochs=3), "a higher learning rate")
    assert "a higher learning rate did not help. Try more epochs" in spent


def test_smaller_weights_are_advised_only_if_the_start_was_flat():
    def keys(start):
        settings = {name: as_text(value) for name, value in DEFAULTS.items()}
        return [
            remedy.key for remedy in remedies_for("saturated", "hidden layer", f"90% … {start}% …", settings, False)
        ]

    assert keys(0) == ["lr"]
    assert keys(40) == ["init", "lr"]


def test_nothing_wins_by_diverging(sweep, digits):
    result = sweep({"lr": [1e30, 1e38], "act": ["relu", "identity"]}, data=digits)
    assert "no winner" in result.findings[0]
    assert not matching(result, "variance")
    assert not result.summary.query("n_diverged == n")["could_be_best"].any()


def test_one_small_split_is_offered_folds_and_no_more_seeds(sweep):
    result = sweep({"lr": [0.1, 0.2]}, epochs=30, seeds=20)
    assert result.comparisons["verdict"][0] == "unclear"
    assert result.comparisons["seeds_needed"].isna().all()
    (command,) = [shlex.split(finding.partition("python")[2]) for finding in matching(result, "seeds=auto")]
    assert "folds=5" in command


def test_the_folds_that_are_offered_can_be_run(sweep):
    result = sweep({"recipe": ["modern", "tabular"]}, val=0.2, epochs=2)
    (offer,) = matching(result, "folds=5")
    assert "recipe=modern,tabular" in offer
    assert "val=" not in offer


def test_shuffled_rows_never_give_opposite_verdicts(sweep):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(400, 8))).add_prefix("x")
    table["label"] = (table["x0"] + table["x1"] + rng.normal(0, 1.5, 400) > 0).astype(int)
    keys = {"recipe": "modern", "hidden": 16, "epochs": 10, "seeds": 6}
    rows = pd.concat(
        sweep({"lr": [0.003, 0.03]}, data=table.sample(frac=1, random_state=k), **keys).comparisons for k in range(8)
    )
    assert rows["diff"].min() < -0.01
    assert rows["diff"].max() > 0.01
    assert not {"better", "worse"} <= set(rows["verdict"])


def answered(study, accuracy):
    """The answer if `accuracy(**settings)` gave the training and validation scores of the study's own grid."""
    params = STUDIES[study]["hydra"]["sweeper"]["params"]
    grid = {key: re.findall(r"\[.*?\]|[^,]+", values) for key, values in params.items()}
    table = pd.MultiIndex.from_product([*grid.values(), range(5)], names=[*grid, "seed"]).to_frame(index=False)
    scores = np.array([accuracy(**row) * np.ones(2) for row in table.to_dict("records")])
    table[["train_acc", "val_acc"]] = scores + np.random.default_rng(0).normal(0, 0.001, scores.shape)
    table["diagnosis"] = np.where(table["val_acc"] < 0.2, "dead_units", "healthy")
    table = table.assign(**{key: as_factor(table[key], values) for key, values in grid.items()})
    return answer(STUDIES[study]["question"], Runs(table, list(grid), ACCURACY))


def test_every_study_has_an_answer():
    assert {study["question"] for study in STUDIES.values()} == set(ANSWERS)


@pytest.mark.parametrize(
    ("study", "accuracy", "expected"),
    [
        ("hidden_nodes", lambda hidden, **_: 0.8 + int(hidden) / 4000, "320 hidden nodes do best.*do not overfit"),
        (
            "hidden_nodes",
            lambda hidden, **_: 0.9 + np.array([1, -1]) * int(hidden) / 4000,
            "10 hidden nodes.*nodes do overfit",
        ),
        (
            "init_scheme",
            lambda init, init_scale, **_: 0.1 if init == "positive" else 0.9 - float(init_scale) / 20,
            "The scale",
        ),
        ("init_scheme", lambda init, **_: 0.8 + len(init) / 100, "The scheme"),
        (
            "learning_rate",
            lambda lr, **_: 0.9 if lr == "0.1" else 0.8,
            "The best learning rate is 0.1.*from 0.05.*from 0.2",
        ),
        ("activation", lambda act, **_: 0.9 if act == "tanh" else 0.8, r"tanh \(90..%\) is best, and clearly beats"),
        ("all_four", lambda init, **_: 0.9 if init == "glorot" else 0.8, "A bad init does the most harm.*tuned, init"),
        (
            "output_encoding",
            lambda target, **_: 0.9 if target == "scalar" else 0.8,
            "An output for each class is worse",
        ),
        (
            "schedule",
            lambda schedule, **_: 0.9 if schedule == "step" else 0.8,
            "The best falling rate, step, beats.*: 90",
        ),
        (
            "depth",
            lambda act, hidden, **_: 0.9 + hidden.count(",") / (100 if act == "relu" else -100),
            "With sigmoid, the best depth is 1 hidden layer .*8 hidden layers is worse.*relu, the best depth is 8",
        ),
        (
            "overfitting",
            lambda train_rows, dropout, **_: np.array([1, 0.9 if train_rows != "100" else 0.7 + float(dropout) / 5]),
            r"Trained on 100 rows.* gap of (29\.9|30\.\d) points.*0.5 helps with 100 rows.* makes no clear",
        ),
        (
            "tanh_slope",
            lambda tanh_grad, **_: 0.9 if tanh_grad == "exact" else 0.8,
            "With init=.*the wrong slope hurts",
        ),
        (
            "dying_relu",
            lambda act, out_act, **_: 0.1 if (act, out_act) == ("relu", "auto") else 0.9,
            "When.* 15 of 15.*alone.* 0 of 15",
        ),
    ],
)
def test_an_answer_follows_the_trials(study, accuracy, expected):
    assert re.match(expected, answered(study, accuracy))
