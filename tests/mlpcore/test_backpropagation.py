import numpy as np
import pytest

from mlpcore.dataset import Examples
from mlpcore.network import Network
from mlpcore.reference import NumpyEngine
from mlpcore.spec import ACTIVATIONS, LOSSES, Spec
from mlpcore.training import make_engine, train

ENGINES = ["numpy", "compiled"]
OUTPUTS = [
    (out_act, loss, "onehot")
    for out_act in (*ACTIVATIONS, "softmax")
    for loss in LOSSES
    if loss != "cross_entropy" or out_act in ("sigmoid", "softmax")
] + [("identity", "sse", "scalar"), ("quarter", "half_sse", "scalar")]


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("update", "hidden_delta"), [("together", -1 / 16), ("output_first", -33 / 512)])
def test_one_update_worked_by_hand(engine, update, hidden_delta):
    # Both sums are 0, so every node gives 1/2 with slope 1/4, and the output deltas are -1/8 and +1/8.
    # The hidden delta is (-1/8 * 2 + 1/8 * 0) / 4, or (-1/8 * 2.03125 + 1/8 * -0.03125) / 4 once they have moved.
    spec = Spec(hidden=1, engine=engine, dtype="float64", update=update)
    layers = [np.array([[1.0], [-0.5], [0.0]]), np.array([[2.0, 0.0], [-1.0, 0.0]])]
    learner = make_engine(Network(spec, 2, layers))
    tally = learner.learn(Examples(np.array([[1.0, 2.0]]), np.array([0])), np.array([0]), np.array([0.5]))
    first, second = learner.network.layers
    assert tally.loss == pytest.approx(0.25)
    assert second == pytest.approx(np.array([[2.03125, -0.03125], [-0.9375, -0.0625]]))
    assert first[:, 0] == pytest.approx(np.array([1, -0.5, 0]) - 0.5 * hidden_delta * np.array([1, 2, 1]))


@pytest.mark.parametrize("act", ACTIVATIONS)
@pytest.mark.parametrize(("out_act", "loss", "target"), OUTPUTS)
def test_gradients_match_finite_differences(act, out_act, loss, target):
    rng = np.random.default_rng(1)
    spec = Spec(act=act, out_act=out_act, loss=loss, target=target, hidden=(4, 3), batch=5, dtype="float64")
    sizes = spec.sizes(3, 3)
    network = Network(spec, 3, [rng.normal(size=(sizes[at] + 1, sizes[at + 1])) for at in range(3)])
    examples, rows = Examples(rng.normal(size=(5, 3)), np.array([0, 1, 2, 1, 0]), np.array([0.5, 1, 3])), np.arange(5)
    learner, judge = NumpyEngine(network.copy()), NumpyEngine(network)
    learner.learn(examples, rows, np.array([1.0]))
    for layer, moved in zip(network.layers, learner.network.layers, strict=True):
        for cell, weight in np.ndenumerate(layer.copy()):
            ends = []
            for nudge in (1e-6, -1e-6, 0):
                layer[cell] = weight + nudge
                ends.append(judge.score(examples, rows).loss / 5)
            assert weight - moved[cell] == pytest.approx((ends[0] - ends[1]) / 2e-6, rel=1e-5, abs=1e-7)


@pytest.mark.parametrize("engine", ENGINES)
def test_gains_follow_finite_differences_in_a_regression(engine):
    rng = np.random.default_rng(1)
    spec = Spec(act="silu", hidden=4, batch=5, gain_rate=6, dtype="float64", engine=engine).for_regression()
    examples, rows = Examples(rng.normal(size=(5, 2)), rng.normal(size=5)), np.arange(5)
    weights = np.r_[rng.normal(size=12 + 5), 1, 1]  # two layers, then two gains

    def network(weights):
        first = weights[:12].reshape(3, 4) * np.r_[weights[17:], 1][:, None]
        return Network(spec, 0, [first, weights[12:17, None].copy()])

    def loss(weights):
        return NumpyEngine(network(weights)).score(examples, rows).loss / 5

    learner = make_engine(network(weights))
    for _ in range(3):  # from the second on, the gains are not 1
        learner.learn(examples, rows, np.array([0.01]))
        slopes = np.array([loss(weights + nudge) - loss(weights - nudge) for nudge in 1e-6 * np.eye(19)]) / 2e-6
        weights = weights - 0.01 * np.r_[np.ones(17), 6, 6] * slopes
    for learnt, expected in zip(learner.network.layers, network(weights).layers, strict=True):
        np.testing.assert_allclose(learnt, expected, atol=1e-8)


@pytest.mark.parametrize("engine", ENGINES)
def test_the_exact_replay_of_the_first_article(prepared, engine):
    slips = {"init": "minstd", "tanh_grad": "twice", "update": "output_first"}
    spec = Spec(act="tanh", lr=0.004, shuffle=False, val=0, dtype="float64", engine=engine, **slips)
    history = train(spec, prepared(val=0, dtype="float64"), seed=0)[1]
    assert abs(10_000 * history.scores["test_acc"] - 7802) <= 5
