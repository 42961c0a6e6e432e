from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics as peer
from sklearn.datasets import load_diabetes

from mlpcore import metrics
from mlpcore.dataset import prepare
from mlpcore.errors import InputError
from mlpcore.model import Model
from mlpcore.spec import Spec
from mlpcore.training import train

ENGINES = ["numpy", "compiled"]
RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 3))
AMOUNTS = 5000 + X @ [300, -200, 0] + RNG.normal(0, 10, 300)
RARE = (X[:, 0] + RNG.normal(size=300) > 1.9).astype(int)
LINEAR = Spec(hidden=(), loss="cross_entropy", batch=300, epochs=300, lr=0.5, dtype="float64")


def fitted(spec, labels, n_classes, metric=None, **options):
    data = prepare(X, labels, n_classes=n_classes, inputs="standard", dtype=spec.dtype, **options)
    network, history = train(spec, data, 0, metric=metric)
    return Model(network, data.scaling, tuple("abc"[:n_classes])), history


@pytest.mark.parametrize("engine", ENGINES)
def test_a_regression_without_hidden_layers_finds_least_squares(engine):
    model, history = fitted(replace(LINEAR, engine=engine, epochs=60), AMOUNTS, 0)
    design = np.column_stack([X, np.ones(300)])
    exact = design @ np.linalg.lstsq(design, AMOUNTS)[0]
    np.testing.assert_allclose(model.predict(X), exact, rtol=1e-9)
    error = np.sqrt(np.mean((exact - AMOUNTS) ** 2))
    assert history.scores == pytest.approx({"train_rmse": error, "train_loss": error**2 / 2})
    assert history.curve["train_rmse"][-1] == pytest.approx(error)


@pytest.mark.parametrize("keys", [{}, {"act": "tanh"}, {"hidden": 100}])
def test_the_default_rate_learns_a_regression_on_every_seed(keys):
    data = prepare(*load_diabetes(return_X_y=True), n_classes=0, n_test=88, val=0.1, inputs="standard")
    assert min([train(Spec(**keys), data, seed, metric="r2")[1].scores["test_r2"] for seed in range(5)]) > 0.3


@pytest.mark.parametrize("keys", [{"out_act": "relu"}, {"class_weight": "balanced"}])
def test_what_a_regression_cannot_do_is_refused(keys):
    with pytest.raises(InputError, match=next(iter(keys))):
        fitted(Spec(**keys), AMOUNTS, 0)


def test_a_mask_chooses_the_validation_rows_and_keeps_them_out_of_the_scaling():
    held = np.arange(300) % 5 == 0
    raw = np.column_stack([X, held])  # a category that no training row has
    data = prepare(raw, AMOUNTS, n_classes=0, val=0.5, held=held, inputs="standard")
    assert {name: len(rows) for name, rows in data.splits.items()} == {"train": 240, "val": 60}
    assert data.scaling.offset[:3] == pytest.approx(X[~held].mean(axis=0))
    assert data.scaling.target_mean == pytest.approx(AMOUNTS[~held].mean())
    assert not data.splits["val"].inputs[:, 3].any()


@pytest.mark.parametrize(
    ("name", "function"),
    [("mae", peer.mean_absolute_error), ("r2", peer.r2_score), ("rmse", peer.root_mean_squared_error)],
)
def test_a_regressions_metrics_are_those_of_its_predictions(name, function):
    model, history = fitted(Spec(lr=0.01, loss="sse", epochs=2), AMOUNTS, 0, name, n_test=50, val=0.2)
    assert history.scores[f"test_{name}"] == pytest.approx(function(AMOUNTS[-50:], model.predict(X[-50:])), 1e-4)
    assert history.curve[f"val_{name}"][-1] == history.scores[f"val_{name}"]
    assert len(history.curve[f"train_{name}"]) == 2


def test_metrics_of_classes_worked_by_hand():
    labels, second = np.array([0, 0, 0, 1, 1]), np.array([0.1, 0.2, 0.6, 0.4, 0.9])
    given = (labels, (second > 0.5).astype(int), np.column_stack([1 - second, second]))
    loss = -np.log([0.9, 0.8, 0.4, 0.4, 0.9]).mean()
    expected = {"acc": 3 / 5, "balanced_acc": 7 / 12, "auc": 5 / 6, "f1": 1 / 2, "log_loss": loss}
    assert {name: metrics.score(name, *given) for name in metrics.FOR_CLASSES} == pytest.approx(expected)
    assert metrics.score("f1", *given, positive=0) == pytest.approx(2 / 3)
    assert (metrics.positive_class(RARE), metrics.positive_class(1 - RARE)) == (1, 0)


@pytest.mark.filterwarnings("error")
def test_a_class_with_no_rows_in_a_split_is_left_out_of_the_mean():
    shares = np.array([[0.8, 0.1, 0.1], [0.3, 0.6, 0.1], [0.2, 0.1, 0.7]])
    given = (np.array([0, 0, 2]), shares.argmax(axis=1), shares)
    scores = [metrics.score(name, *given) for name in ("balanced_acc", "f1", "auc")]
    assert scores == pytest.approx([3 / 4, 5 / 6, 1])
    with pytest.raises(InputError, match="two classes"):
        metrics.score("auc", np.zeros(3, int), *given[1:])
    with pytest.raises(InputError, match="rmse, mae, r2"):
        metrics.choose("auc", regression=True)


@pytest.mark.parametrize(("name", "best"), [("auc", max), ("log_loss", min)])
def test_patience_watches_the_metric(name, best):
    history = fitted(Spec(loss="cross_entropy", epochs=40, patience=3), RARE, 2, name, val=0.3)[1]
    curve = history.curve[f"val_{name}"]
    assert history.scores[f"val_{name}"] == best(curve) == curve[-4] != curve[-1]


@pytest.mark.parametrize("engine", ENGINES)
def test_balanced_weights_give_scikit_learns_weighted_logistic_regression(engine):
    from sklearn.linear_model import LogisticRegression

    model, _ = fitted(replace(LINEAR, engine=engine, class_weight="balanced", lr=2), RARE, 2)
    logistic = LogisticRegression(C=1e12, class_weight="balanced", tol=1e-10).fit(X, RARE)
    np.testing.assert_allclose(model.outputs(X), logistic.predict_proba(X), atol=1e-5)
