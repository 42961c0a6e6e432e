"""What the outputs should be, how wrong they are, and which class they stand for."""

import numpy as np

from mlpcore import activations
from mlpcore.arrays import Array
from mlpcore.spec import Spec


def targets(spec: Spec, labels: Array, outputs: Array) -> Array:
    if spec.target == "scalar":
        return labels[:, None].astype(outputs.dtype)
    return np.asarray(labels[:, None] == np.arange(outputs.shape[1]), dtype=outputs.dtype)


def predictions(spec: Spec, outputs: Array, n_classes: int) -> Array:
    """(rows,) class numbers; with no classes, a regression's values."""
    if not n_classes:
        return outputs[:, 0]
    if spec.target == "scalar":
        return np.asarray(np.clip(np.rint(outputs[:, 0]), 0, n_classes - 1), dtype=np.int64)
    return np.asarray(outputs.argmax(axis=1))


def probabilities(spec: Spec, outputs: Array, n_classes: int) -> Array:
    """(rows, classes) the outputs as shares of 1."""
    if spec.target == "scalar":
        return np.asarray(predictions(spec, outputs, n_classes)[:, None] == np.arange(n_classes), dtype=np.float64)
    weights = np.maximum(outputs, 0, dtype=np.float64)
    silent = np.flatnonzero(weights.sum(axis=1) == 0)
    weights[silent] = outputs[silent] == outputs[silent].max(axis=1, keepdims=True)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def balanced_weights(labels: Array, n_classes: int) -> Array:
    """(classes,) weights that give each class in `labels` the same total, and their rows a mean of 1."""
    counts = np.bincount(labels, minlength=n_classes)
    return np.asarray(len(labels) / np.count_nonzero(counts) / np.maximum(counts, 1))


def squared_weight(loss: str, n_outputs: int) -> float:
    """The three squared losses are this multiple of the sum of squared errors."""
    return {"half_sse": 0.5, "sse": 1.0, "mse": 1 / n_outputs}[loss]


def total(spec: Spec, sums: Array, outputs: Array, wanted: Array, weights: Array | float = 1.0) -> float:
    """The loss, added over a batch. `weights` is (examples, 1)."""
    if spec.loss != "cross_entropy":
        squares = np.square(outputs - wanted, dtype=np.float64)
        return squared_weight(spec.loss, outputs.shape[1]) * float((weights * squares).sum())
    # Working from the sums avoids the logarithm of an output that has rounded to 0.
    z = sums.astype(np.float64)
    softmax = spec.output_activation == "softmax"
    normaliser = np.logaddexp.reduce(z, axis=1, keepdims=True) if softmax else np.logaddexp(0, z)
    return float((weights * normaliser).sum() - (weights * z * wanted).sum())


def gradient(spec: Spec, outputs: Array, wanted: Array, sums: Array | None = None) -> Array:
    """Each example's gradient of the loss at the output layer's sums."""
    error: Array = outputs - wanted
    if spec.loss == "cross_entropy":  # the activation's slope cancels against the logarithm's
        return error
    at_outputs = 2 * squared_weight(spec.loss, outputs.shape[1]) * error
    return activations.backward(spec.output_activation, outputs, at_outputs, spec.leak, spec.tanh_grad, sums)
