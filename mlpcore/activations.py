"""Activation functions, and their slopes written in terms of their own output."""

from collections.abc import Callable

import numpy as np

from mlpcore.arrays import Array


def sigmoid(z: Array) -> Array:
    with np.errstate(over="ignore"):  # 1 / inf is the right answer
        return np.asarray(1 / (1 + np.exp(-z)))


def softmax(z: Array) -> Array:
    powers = np.exp(z - z.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))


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

SLOPES: dict[str, Callable[[Array, float], Array]] = {
    "sigmoid": lambda out, leak: out * (1 - out),
    "tanh": lambda out, leak: 1 - out**2,
    "relu": lambda out, leak: (out > 0).astype(out.dtype),
    "leaky_relu": lambda out, leak: np.where(out > 0, 1, leak).astype(out.dtype),
    "identity": lambda out, leak: np.ones_like(out),
    "quarter": lambda out, leak: np.full_like(out, 1 / 4),
}


def backward(name: str, out: Array, gradient: Array, leak: float, tanh_grad: str, sums: Array | None = None) -> Array:
    """Turn the loss's gradient at a layer's outputs into its gradient at the layer's sums."""
    if name == "silu":  # two sums can give one output, so its slope alone needs the sums
        assert sums is not None
        return np.asarray(gradient * (out + sigmoid(sums) * (1 - out)))
    if name == "softmax":  # every output depends on every sum
        return np.asarray(out * (gradient - (gradient * out).sum(axis=1, keepdims=True)))
    if name == "tanh" and tanh_grad == "twice":  # the slip of squashing an output that is squashed already
        out = np.tanh(out)
    return np.asarray(gradient * SLOPES[name](out, leak))
