import numpy as np
import pytest

from mlpcore import health, losses
from mlpcore.dataset import Examples, prepare
from mlpcore.network import Network
from mlpcore.spec import Spec
from mlpcore.training import train


@pytest.mark.parametrize("keys", [{"act": "tanh"}, {"act": "silu", "loss": "cross_entropy"}])
def test_a_gradient_size_is_that_of_the_numerical_gradient_at_the_biases(keys):
    rng, spec = np.random.default_rng(0), Spec(hidden=[3, 3], **keys)
    network = Network(spec, 2, [rng.normal(size=shape) for shape in ((3, 3), (4, 3), (4, 2))])
    probe = Examples(rng.normal(size=(4, 2)), np.array([0, 1, 1, 0]))

    def slope(depth, node, row):
        ends = []
        for step in (1e-6, -1e-6):
            moved = network.copy()
            moved.layers[depth][-1, node] += step
            last = moved.forward(probe.inputs[[row]])[-1]
            wanted = losses.targets(spec, probe.labels[[row]], last.outputs)
            ends.append(losses.total(spec, last.sums, last.outputs, wanted))
        return (ends[0] - ends[1]) / 2e-6

    expected = [
        np.linalg.norm([slope(depth, node, row) for node in range(width) for row in range(4)]) / 2
        for depth, width in enumerate((3, 3, 2))
    ]
    assert health.snapshot(network, probe, 0).gradient == pytest.approx(expected, rel=1e-3)


def test_only_monitor_or_depth_takes_snapshots_and_no_score_changes():
    data = prepare(np.random.default_rng(0).normal(size=(20, 3)), np.arange(20) % 2, n_classes=2)
    plain, monitored, deep = (
        train(Spec(epochs=3, engine="numpy", **keys), data, 0)[1]
        for keys in ({}, {"monitor": True}, {"hidden": [2] * 3})
    )
    assert [[one.examples for one in run.snapshots] for run in (plain, monitored, deep)] == [
        [],
        [0, 20, 40, 60],
        [0, 60],
    ]
    assert (monitored.scores, monitored.curve) == (plain.scores, plain.curve)
