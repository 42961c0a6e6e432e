from dataclasses import replace

import numpy as np
import pytest
from sklearn.neural_network import MLPClassifier

from mlpcore import optimizers
from mlpcore.dataset import hold_out, prepare
from mlpcore.errors import InputError
from mlpcore.initializers import starting_layers
from mlpcore.reference import NumpyEngine
from mlpcore.spec import Spec
from mlpcore.training import train

RNG = np.random.default_rng(0)
X, Y = RNG.normal(size=(50, 16)), np.arange(50) % 3


def start_of(spec, seed=0, sizes=(16, 7, 3)):
    return starting_layers(spec, sizes, seed, np.random.default_rng(seed).spawn(1)[0])


def small(**options):
    return prepare(X, Y, n_classes=3, dtype="float64", **options)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("engine", ["numpy", "compiled"])
@pytest.mark.parametrize("optimizer", ["sgd", "momentum", "adam"])
def test_update_rules_match_scikit_learn(engine, optimizer):
    spec = Spec(hidden=7, act="tanh", loss="cross_entropy", lr=0.01, batch=8, epochs=3, shuffle=False, dtype="float64")
    peer = MLPClassifier(
        (7,), "tanh", solver="adam" if optimizer == "adam" else "sgd", alpha=0, batch_size=8, learning_rate_init=0.01,
        momentum=0.9 * (optimizer == "momentum"), nesterovs_momentum=False, shuffle=False,
    ).partial_fit(X, Y, classes=[0, 1, 2])  # fmt: skip
    del peer._optimizer
    for weights, biases, layer in zip(peer.coefs_, peer.intercepts_, start_of(spec), strict=True):
        weights[...], biases[...] = layer[:-1], layer[-1]
    for step, at in enumerate([*range(0, 50, 8)] * 3, 1):
        # Its Adam adds epsilon before the bias correction, where PyTorch's and ours add it after.
        getattr(peer, "_optimizer", peer).epsilon = 1e-8 * (1 - 0.999**step) ** 0.5
        peer.partial_fit(X[at : at + 8], Y[at : at + 8])
    network, _ = train(replace(spec, optimizer=optimizer, engine=engine), small(), seed=0)
    for layer, weights, biases in zip(network.layers, peer.coefs_, peer.intercepts_, strict=True):
        np.testing.assert_allclose(layer, np.vstack([weights, biases]), atol=1e-12)


def test_weight_decay_is_decoupled_and_spares_biases():
    spec = Spec(hidden=7, lr=0.1, batch=50, optimizer="adam", dtype="float64")
    plain, decayed = (train(replace(spec, weight_decay=decay), small(), 0)[0].layers[0] for decay in (0, 0.5))
    np.testing.assert_allclose((plain - decayed)[:-1], 0.05 * start_of(spec)[0][:-1], atol=1e-12)
    np.testing.assert_array_equal(plain[-1], decayed[-1])


def test_dropout_freezes_that_share_of_nodes_and_scales_up_the_rest():
    one = prepare(X[:1], Y[:1], n_classes=3, dtype="float64")
    spec = Spec(hidden=2000, act="identity", init="glorot", dropout=0.3, dtype="float64", lr=1e-3)
    moved = train(spec, one, 0)[0].layers[1] - start_of(spec, sizes=(16, 2000, 3))[1]
    hidden = X[0] @ start_of(spec, sizes=(16, 2000, 3))[0][:-1]
    kept = moved[:-1, 0] != 0
    assert kept.mean() == pytest.approx(0.7, abs=0.03)
    np.testing.assert_allclose(moved[:-1, 0][kept], moved[-1, 0] * hidden[kept] / 0.7, rtol=1e-5)


@pytest.mark.parametrize(
    ("schedule", "factors"),
    [
        ("constant", [1, 1, 1, 1]),
        ("linear", [1, 0.75, 0.5, 0.25]),
        ("cosine", [1, 0.853553, 0.5, 0.146447]),
        ("step", [1, 1, 0.1, 0.01]),
    ],
)
def test_schedules(schedule, factors):
    assert optimizers.rates(Spec(lr=2, schedule=schedule), np.arange(4) / 4) == pytest.approx(
        2 * np.array(factors), 1e-5
    )


def test_patience_stops_early_and_keeps_the_best_epoch():
    history = train(Spec(epochs=200, patience=3, lr=1, dtype="float64"), small(val=0.3), 0)[1]
    scores = list(zip(history.curve["val_acc"], -np.array(history.curve["val_loss"]), strict=True))
    assert scores.index(max(scores)) == len(scores) - 4 < 100
    assert (history.scores["val_acc"], -history.scores["val_loss"]) == max(scores)


@pytest.mark.parametrize("patience", [None, 30])
def test_keep_best_ends_on_the_lowest_validation_loss(patience):
    spec = Spec(epochs=60, lr=1, keep_best=True, patience=patience, dtype="float64")
    history = train(spec, small(val=0.3), 0)[1]
    assert history.scores["val_loss"] == min(history.curve["val_loss"]) < history.curve["val_loss"][-1]
    assert (len(history.curve["val_loss"]) < 60) == bool(patience)


def test_min_rows_goes_round_a_small_table_and_leaves_a_larger_one_alone():
    def trained(**keys):
        return train(Spec(dtype="float64", schedule="linear", **keys), small(), 0)

    np.testing.assert_array_equal(trained(epochs=2, min_rows=150)[0].layers[0], trained(epochs=6)[0].layers[0])
    assert [trained(epochs=2, min_rows=rows)[1].curve["examples"] for rows in (70, 30)] == [[70, 140], [50, 100]]


def test_a_seed_gives_every_width_the_same_order_of_rows(monkeypatch):
    orders, learn = [], NumpyEngine.learn
    monkeypatch.setattr(
        NumpyEngine, "learn", lambda self, e, order, *a: orders.append(order) or learn(self, e, order, *a)
    )
    for hidden, seed in ((3, 0), (30, 0), (3, 1)):
        train(Spec(hidden=hidden, epochs=2, engine="numpy"), small(), seed)
    assert (orders[0] == orders[2]).all()
    assert (orders[1] == orders[3]).all()
    assert (orders[0] != orders[1]).any()
    assert (orders[0] != orders[4]).any()


@pytest.mark.parametrize("augment", ["affine", "elastic"])
def test_threads_change_no_result(augment):
    spec = Spec(augment=augment, epochs=2, dtype="float64")
    one, two = (train(spec, small(image_shape=(4, 4)), 0, threads)[0].layers[0] for threads in (1, 3))
    np.testing.assert_array_equal(one, two)


@pytest.mark.parametrize("engine", ["numpy", "compiled"])
def test_divergence_ends_a_trial_at_once(engine):
    history = train(Spec(act="identity", lr=1e9, epochs=50, engine=engine, dtype="float64"), small(), 0)[1]
    assert history.diverged
    assert history.examples < 20
    assert not history.scores


@pytest.mark.parametrize(
    ("init", "mean", "spread"),
    [("uniform", 0, 0.5 / 3**0.5), ("positive", 0.25, 0.5 / 12**0.5), ("normal", 0, 0.5), ("constant", 0.5, 0),
     ("alternating", 0, 0.5 / 3**0.5),
     ("glorot", 0, (2 / 600) ** 0.5), ("he", 0, (2 / 400) ** 0.5), ("lecun", 0, 0.05)],
)  # fmt: skip
def test_starting_weights_have_their_stated_distribution(init, mean, spread):
    (layer,) = start_of(Spec(init=init), sizes=(400, 200))
    assert (layer[:-1].mean(), layer[:-1].std()) == pytest.approx((mean, spread), abs=0.02 * spread)
    assert layer[-1].any() != (init in ("glorot", "he", "lecun"))


def test_validation_rows_are_stratified_and_take_no_part_in_scaling():
    labels = np.repeat([0, 1], [90, 10])
    held = hold_out(labels, 0.2)
    assert np.bincount(labels[held]).tolist() == [18, 2]
    raw = np.where(held, 1e6, np.arange(100.0))[:, None]
    raw[np.flatnonzero(~held)[0]] = np.nan
    scaling = prepare(raw, labels, n_classes=2, val=0.2, inputs="standard").scaling
    assert (scaling.offset[0], scaling.fill[0]) == pytest.approx((np.nanmean(raw[~held]), np.nanmedian(raw[~held])))


def test_spellings_are_made_canonical():
    assert Spec(act="LeakyReLU", init="symmetric", hidden=[20], lr="2e-1") == Spec(act="leaky_relu")
    with pytest.raises(InputError, match="val=0"):
        Spec(patience=2, val=0)
