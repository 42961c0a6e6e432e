import numpy as np
import pytest

from mlpcore.dataset import prepare
from mlpcore.errors import InputError
from mlpcore.model import Model
from mlpcore.spec import Spec
from mlpcore.training import train
from tests.helpers import ROOT

X = np.random.default_rng(0).normal(size=(60, 4))


def folds(labels, classes):
    models = []
    for fold in range(3):
        data = prepare(X, labels, n_classes=len(classes), inputs="standard", held=np.arange(60) % 3 == fold)
        network, _ = train(Spec(lr=0.05, loss="cross_entropy", epochs=20), data, fold)
        models.append(Model(network, data.scaling, classes))
    return models


@pytest.mark.parametrize(("labels", "classes"), [(100 + X[:, 0], ()), ((X[:, 0] > 0).astype(int), ("low", "high"))])
def test_an_average_keeps_each_networks_scaling_through_a_file(labels, classes):
    models = folds(labels, classes)
    average = Model.from_bytes(Model.average(models).to_bytes(), "best.npz")
    np.testing.assert_allclose(average.outputs(X), sum(model.outputs(X) for model in models) / 3, rtol=1e-6)
    if classes:
        assert np.mean(average.predict(X) == np.where(labels, "high", "low")) > 0.9
    else:
        assert average.predict(X) == pytest.approx(labels, abs=0.5)


def test_rows_of_another_shape_are_refused_rather_than_broadcast():
    model = Model.load(ROOT / "tests/fixtures/format1/sweep/best.npz")
    for wrong in (X[:, :1], X[0], X.astype(str)):
        with pytest.raises(InputError, match=f"rows of {model.n_features} numbers"):
            model.predict(wrong)


def test_a_stored_average_of_piecewise_regressions_still_predicts_the_same():
    # It learnt price = 3 × area + 50 × garden, from the features area, garden=no and garden=yes.
    model = Model.load(ROOT / "tests/fixtures/format2/averaged.npz")
    rows = np.array([[50, 1, 0], [100, 0, 1], [np.nan, 1, 0]])
    assert len(model.members) == 2
    assert model.predict(rows) == pytest.approx([151.0988, 351.0844, 228.4709], abs=1e-3)
