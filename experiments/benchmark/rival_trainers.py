"""One epoch in other libraries, each written for speed as its own users would write it.

All take the same rows in the same order, from the same starting weights, to the same loss: softmax
cross-entropy. Each factory does its set-up, and gives a function that trains and returns the seconds and layers.
A factory takes the `spec`, the starting layers as (inputs + 1, outputs) arrays with the biases last, the features `x`
as (rows, features), and the class numbers `y` as (rows,).
"""

import time
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from mlpcore.arrays import Array
from mlpcore.spec import Spec

Epoch = Callable[[], tuple[float, list[Array]]]


def numpy_loop(spec: Spec, start: list[Array], x: Array, y: Array) -> Epoch:
    targets = np.eye(10, dtype=np.float32)[y]

    def epoch() -> tuple[float, list[Array]]:
        layers = [layer.copy() for layer in start]
        (w1, b1), (w2, b2) = ((layer[:-1], layer[-1]) for layer in layers)
        began = time.perf_counter()
        for row, target in zip(x, targets, strict=True):
            hidden = 1 / (1 + np.exp(-(row @ w1 + b1)))
            out = np.exp(hidden @ w2 + b2)
            step2 = spec.lr * (out / out.sum() - target)
            step1 = (w2 @ step2) * hidden * (1 - hidden)
            w2 -= np.outer(hidden, step2)
            b2 -= step2
            w1 -= np.outer(row, step1)
            b1 -= step1
        return time.perf_counter() - began, layers

    return epoch


def scikit_learn(spec: Spec, start: list[Array], x: Array, y: Array) -> Epoch:
    from sklearn.neural_network import MLPClassifier  # slow to import

    def epoch() -> tuple[float, list[Array]]:
        model = MLPClassifier(
            spec.hidden, "logistic" if spec.act == "sigmoid" else spec.act, solver=spec.optimizer, alpha=0,
            batch_size=spec.batch, learning_rate_init=spec.lr, momentum=0, shuffle=False,
        )  # fmt: skip
        with warnings.catch_warnings(action="ignore"):
            model.partial_fit(x[:1], y[:1], classes=np.arange(10))  # makes the arrays that are then overwritten
        for weights, biases, layer in zip(model.coefs_, model.intercepts_, start, strict=True):
            weights[...], biases[...] = layer[:-1], layer[-1]
        del model._optimizer  # or it would keep the state of that first step
        began = time.perf_counter()
        model.partial_fit(x, y)
        return time.perf_counter() - began, list(map(np.vstack, zip(model.coefs_, model.intercepts_, strict=True)))

    return epoch


def pytorch(spec: Spec, start: list[Array], x: Array, y: Array) -> Epoch:
    import torch  # an optional extra

    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    batches = list(zip(torch.tensor(x).split(spec.batch), torch.tensor(y).split(spec.batch), strict=True))
    activation, linear = getattr(torch, spec.act), torch.nn.functional.linear

    def epoch() -> tuple[float, list[Array]]:
        layers = [[torch.tensor(part.copy(), requires_grad=True) for part in (w[:-1].T, w[-1])] for w in start]
        optimizer_class = torch.optim.Adam if spec.optimizer == "adam" else torch.optim.SGD
        optimizer = optimizer_class([part for layer in layers for part in layer], lr=spec.lr, fused=True)
        began = time.perf_counter()
        for rows, labels in batches:
            for layer in layers[:-1]:
                rows = activation(linear(rows, *layer))
            optimizer.zero_grad()
            torch.nn.functional.cross_entropy(linear(rows, *layers[-1]), labels).backward()
            optimizer.step()
        return time.perf_counter() - began, [np.vstack([w.detach().numpy().T, b.detach().numpy()]) for w, b in layers]

    return epoch


def jax_scan(spec: Spec, start: list[Array], x: Array, y: Array) -> Epoch:
    import jax  # an optional extra

    def loss(layers: Any, row: Any, label: Any) -> Any:
        for weights, biases in layers[:-1]:
            row = jax.nn.sigmoid(row @ weights + biases)
        return -jax.nn.log_softmax(row @ layers[-1][0] + layers[-1][1])[label]

    def step(layers: Any, example: Any) -> tuple[Any, None]:
        return jax.tree.map(lambda part, slope: part - spec.lr * slope, layers, jax.grad(loss)(layers, *example)), None

    given = jax.device_put(([(layer[:-1], layer[-1]) for layer in start], (x, y)))
    scan = jax.jit(lambda layers, examples: jax.lax.scan(step, layers, examples)[0]).lower(*given).compile()

    def epoch() -> tuple[float, list[Array]]:
        began = time.perf_counter()
        layers = jax.block_until_ready(scan(*given))
        return time.perf_counter() - began, list(map(np.vstack, layers))

    return epoch
