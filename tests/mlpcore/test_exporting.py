import numpy as np
import onnx
import onnxruntime
import pytest

from mlpcore.dataset import prepare
from mlpcore.exporting import to_onnx
from mlpcore.model import Model
from mlpcore.spec import ACTIVATIONS, Spec
from mlpcore.training import train

RNG = np.random.default_rng(0)
X = (RNG.normal(size=(90, 4)) * [1, 50, 1, 1] + [0, 1000, 0, 0]).astype(np.float32)
X[:, 2], X[::7, 0] = X[:, 2] > 0, np.nan
KINDS = np.digitize(X[:, 3], [-0.5, 0.5])
CASES = [
    *({"act": act, "out_act": act} for act in ACTIVATIONS),
    *({"inputs": inputs, "loss": "cross_entropy"} for inputs in ("binary", "unit", "raw", "robust", "piecewise")),
    {"target": "scalar", "out_act": "identity"},
    {"hidden": (), "dtype": "float64", "engine": "numpy"},
    {"hidden": (5, 3), "act": "relu", "init": "normal", "lr": 1e-9},  # some rows have no output above 0
]


def trained(keys, labels, classes, n_networks, **options):
    spec, models = Spec(**{"inputs": "standard", "lr": 0.02, "epochs": 5, "init": "glorot"} | keys), []
    for fold in range(n_networks):
        held = np.arange(90) % 3 == fold
        data = prepare(X, labels, n_classes=len(classes), inputs=spec.inputs, dtype=spec.dtype, held=held, **options)
        models.append(Model(train(spec, data, fold)[0], data.scaling, classes))
    return Model.average(models)


def answers(exported, rows):
    onnx.checker.check_model(exported, full_check=True)
    return onnxruntime.InferenceSession(exported.SerializeToString()).run(None, {"features": rows})


@pytest.mark.parametrize("n_networks", [1, 3])
@pytest.mark.parametrize("keys", CASES, ids=str)
def test_onnxruntime_gives_the_same_classes(keys, n_networks):
    model = trained(keys, KINDS, ("low", "café", "high"), n_networks)
    prediction, probabilities = answers(to_onnx(model), X)
    assert prediction.tolist() == model.predict(X).tolist()
    np.testing.assert_allclose(probabilities, model.probabilities(model.outputs(X)), atol=1e-4)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_onnxruntime_gives_the_same_averaged_regression_even_far_from_the_training_rows(dtype):
    model = trained({"inputs": "piecewise", "gain_rate": 3}, 500 + 40 * X[:, 3], (), 3)
    rows = np.vstack([X, np.full((1, 4), 1e30), np.full((1, 4), np.nan)]).astype(dtype)
    np.testing.assert_allclose(answers(to_onnx(model, dtype=dtype), rows)[0], model.predict(rows), rtol=1e-5)


def test_pixels_share_one_scale():
    model = trained({"inputs": "binary"}, KINDS, ("a", "b", "c"), 1, image_shape=(2, 2))
    np.testing.assert_allclose(answers(to_onnx(model), X)[1], model.probabilities(model.outputs(X)), atol=1e-5)
