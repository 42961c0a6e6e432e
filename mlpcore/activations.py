"""Activation functions and their derivatives."""

from collections.abc import Callable

import numpy as np

from mlpcore import custom_activations
from mlpcore.arrays import Array


def sigmoid(z: Array) -> Array:
    with np.errstate(over="ignore"):  # 1 / inf is the right answer
        return np.asarray(1 / (1 + np.exp(-z)))


def softmax(z: Array) -> Array:
    powers = np.exp(z - z.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


# Each function takes a layer's pre-activations z and the slope of leaky_relu below zero.
FUNCTIONS: dict[str, Callable[[Array, float], Array]] = {
    "sigmoid": lambda z, leak: sigmoid(z),
    "tanh": lambda z, leak: np.tanh(z),
    "relu": lambda z, leak: np.maximum(z, 0),
    "leaky_relu": lambda z, leak: np.where(z > 0, z, leak * z),
    "identity": lambda z, leak: z,
    "quarter": lambda z, leak: z / 4,
    "silu": lambda z, leak: z * sigmoid(z),
    "softmax": lambda z, leak: softmax(z),
}

# Each derivative is written in terms of the function's output, which the forward pass has already computed.
SLOPES: dict[str, Callable[[Array, float], Array]] = {
    "sigmoid": lambda out, leak: out * (1 - out),
    "tanh": lambda out, leak: 1 - out**2,
    "relu": lambda out, leak: (out > 0).astype(out.dtype),
    "leaky_relu": lambda out, leak: np.where(out > 0, 1, leak).astype(out.dtype),
    "identity": lambda out, leak: np.ones_like(out),
    "quarter": lambda out, leak: np.full_like(out, 1 / 4),
}


def forward(name: str, sums: Array, leak: float) -> Array:
    """Apply one of `FUNCTIONS`, or a user's activation that has this id, to (rows, nodes) pre-activations."""
    return FUNCTIONS[name](sums, leak) if name in FUNCTIONS else custom_activations.loaded(name)(sums)


def backward(name: str, out: Array, gradient: Array, leak: float, tanh_grad: str, sums: Array | None = None) -> Array:
    """Backpropagate a gradient through an activation function.

    Args:
        name: the activation, as `forward` takes it.
        out: (rows, nodes) the layer's outputs.
        gradient: (rows, nodes) the gradient of the loss with respect to `out`.
        leak: the slope of leaky_relu below zero.
        tanh_grad: "exact" or "twice", as in `Spec`.
        sums: (rows, nodes) the layer's pre-activations. Only silu and a user's activation need them.

    Returns:
        (rows, nodes) the gradient of the loss with respect to the pre-activations.
    """
    if name not in FUNCTIONS:
        assert sums is not None
        return np.asarray(gradient * custom_activations.loaded(name).slope(sums))
    if name == "silu":  # silu is not monotonic, so its output does not determine its derivative
        assert sums is not None
        return np.asarray(gradient * (out + sigmoid(sums) * (1 - out)))
    if name == "softmax":  # every output depends on every sum
        return np.asarray(out * (gradient - (gradient * out).sum(axis=1, keepdims=True)))
    if name == "tanh" and tanh_grad == "twice":  # reproduces the mistake of applying tanh to its own output
        out = np.tanh(out)
    return np.asarray(gradient * SLOPES[name](out, leak))
