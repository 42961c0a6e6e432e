"""Loss functions and their gradients, and the conversions between labels and network outputs."""

import numpy as np

from mlpcore import activations
from mlpcore.arrays import Array
from mlpcore.spec import Spec


def targets(spec: Spec, labels: Array, outputs: Array) -> Array:
    """Encode (rows,) labels as the (rows, outputs) values that the network should give: one-hot, or a single number."""
    if spec.target == "scalar":
        return labels[:, None].astype(outputs.dtype)
    return np.asarray(labels[:, None] == np.arange(outputs.shape[1]), dtype=outputs.dtype)


def predictions(spec: Spec, outputs: Array, n_classes: int) -> Array:
    """Convert a network's outputs to predictions.

    Args:
        spec: gives the encoding of the labels (`target`).
        outputs: (rows, outputs) the last layer's activations.
        n_classes: the number of classes, or 0 for a regression.

    Returns:
        (rows,) class indices, or a regression's values.
    """
    if not n_classes:
        return outputs[:, 0]
    if spec.target == "scalar":
        return np.asarray(np.clip(np.rint(outputs[:, 0]), 0, n_classes - 1), dtype=np.int64)
    return np.asarray(outputs.argmax(axis=1))


def probabilities(spec: Spec, outputs: Array, n_classes: int) -> Array:
    """Convert a network's outputs to class probabilities, by clipping them at 0 and normalising each row.

    Args:
        spec: gives the encoding of the labels (`target`). A scalar target puts all the probability on one class.
        outputs: (rows, outputs) the last layer's activations.
        n_classes: the number of classes.

    Returns:
        (rows, classes) values that sum to 1 in each row.
    """
    if spec.target == "scalar":
        return np.asarray(predictions(spec, outputs, n_classes)[:, None] == np.arange(n_classes), dtype=np.float64)
    weights = np.maximum(outputs, 0, dtype=np.float64)
    # In a row with no positive output, the highest outputs share the probability.
    silent = np.flatnonzero(weights.sum(axis=1) == 0)
    weights[silent] = outputs[silent] == outputs[silent].max(axis=1, keepdims=True)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def balanced_weights(labels: Array, n_classes: int) -> Array:
    """Return (classes,) weights that give each class in `labels` the same total weight. The mean over rows is 1."""
    counts = np.bincount(labels, minlength=n_classes)
    return np.asarray(len(labels) / np.count_nonzero(counts) / np.maximum(counts, 1))


def squared_weight(loss: str, n_outputs: int) -> float:
    """Return the factor that turns the sum of squared errors into `loss`, which is half_sse, sse or mse."""
    return {"half_sse": 0.5, "sse": 1.0, "mse": 1 / n_outputs}[loss]


def total(spec: Spec, sums: Array, outputs: Array, wanted: Array, weights: Array | float = 1.0) -> float:
    """Return the loss summed over a batch.

    Args:
        spec: gives the loss function.
        sums: (rows, outputs) the last layer's pre-activations.
        outputs: (rows, outputs) the last layer's activations.
        wanted: (rows, outputs) from `targets`.
        weights: (rows, 1) the weight of each row's loss.
    """
    if spec.loss != "cross_entropy":
        squares = np.square(outputs - wanted, dtype=np.float64)
        return squared_weight(spec.loss, outputs.shape[1]) * float((weights * squares).sum())
    # Working from the sums avoids the logarithm of an output that has rounded to 0.
    z = sums.astype(np.float64)
    softmax = spec.output_activation == "softmax"
    normaliser = np.logaddexp.reduce(z, axis=1, keepdims=True) if softmax else np.logaddexp(0, z)
    return float((weights * normaliser).sum() - (weights * z * wanted).sum())


def gradient(spec: Spec, outputs: Array, wanted: Array, sums: Array | None = None) -> Array:
    """Return the (rows, outputs) gradient of each row's loss with respect to the last layer's pre-activations."""
    error: Array = outputs - wanted
    if spec.loss == "cross_entropy":  # the activation's slope cancels against the logarithm's
        return error
    at_outputs = 2 * squared_weight(spec.loss, outputs.shape[1]) * error
    return activations.backward(spec.output_activation, outputs, at_outputs, spec.leak, spec.tanh_grad, sums)
