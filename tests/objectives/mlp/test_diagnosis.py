import pytest

from experiments.objectives.mlp.classification_diagnosis import diagnose
from mlpcore.spec import Spec
from mlpcore.training import train

DENSE = {"init": "uniform", "init_scale": 1, "hidden": 100, "loss": "sse", "inputs": "unit"}


@pytest.mark.parametrize(
    ("keys", "cause", "layer"),
    [
        ({}, "healthy", ""),
        ({"init": "positive", "init_scale": 1}, "saturated", "hidden layer"),
        (DENSE | {"act": "relu", "lr": 0.0001}, "dead_units", "output layer"),
        (DENSE | {"act": "leaky_relu", "lr": 0.01}, "diverged", ""),
        ({"lr": 0.004}, "undertrained", ""),
        ({"init": "constant", "init_scale": 0.01}, "identical_units", "hidden layer"),
        ({"act": "relu"}, "dead_units", "output layer"),
        ({"act": "relu", "loss": "cross_entropy", "init": "he"}, "dead_units", "hidden layer"),
    ],
)
def test_known_faults_on_mnist(prepared, keys, cause, layer):
    for seed in range(5):
        history = train(Spec(**keys), prepared(keys.get("inputs", "binary")), seed)[1]
        assert diagnose(history, 6000, 0.11)[:2] == (cause, layer)


def test_a_wide_network_on_few_digits_overfits(sweep, digits):
    assert set(sweep(data=digits, recipe="modern", epochs=40, val=0.8).trials["diagnosis"]) == {"overfit"}


def test_a_rate_at_which_nothing_settles_is_unstable(prepared):
    spec = Spec(hidden=(), loss="cross_entropy", lr=5, batch=2000, inputs="unit")
    assert "unstable" in {diagnose(train(spec, prepared("unit"), seed)[1], 6000, 0.11).cause for seed in range(5)}


def test_a_network_that_has_learnt_nothing_is_not_healthy(prepared):
    assert diagnose(train(Spec(lr=1e-9), prepared(), 0)[1], 6000, 0.11).cause == "undertrained"
