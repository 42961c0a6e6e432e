"""Optimizers and learning-rate schedules. The update rules are those of PyTorch's SGD and AdamW."""

import numpy as np

from mlpcore.arrays import Array
from mlpcore.spec import Spec

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


class Optimizer:
    """Updates one layer in place from its gradient g, and keeps the state that the update rule needs.

    sgd       w -= rate * g
    momentum  m = momentum * m + g;  w -= rate * m
    adam      m and v are running means of g and g²;  w -= rate * m / (√v + ε)
    """

    def __init__(self, spec: Spec, layer: Array) -> None:
        self.spec, self.layer = spec, layer
        self.mean, self.square = np.zeros_like(layer), np.zeros_like(layer)
        self.steps = 0

    def step(self, gradient: Array, rate: float) -> None:
        self.steps += 1
        if self.spec.weight_decay:
            self.layer[:-1] *= 1 - rate * self.spec.weight_decay
        self.layer -= rate * self._direction(gradient)

    def _direction(self, gradient: Array) -> Array:
        if self.spec.optimizer == "sgd":
            return gradient
        if self.spec.optimizer == "momentum":
            self.mean = self.spec.momentum * self.mean + gradient
            return self.mean
        self.mean = BETA1 * self.mean + (1 - BETA1) * gradient
        self.square = BETA2 * self.square + (1 - BETA2) * gradient**2
        # Bias correction: both running means start at zero, so early values are too small.
        mean, square = self.mean / (1 - BETA1**self.steps), self.square / (1 - BETA2**self.steps)
        return np.asarray(mean / (np.sqrt(square) + EPSILON))


class OptimizerWithGains:
    """Updates a first layer whose weights are factored as a gain for each input times an ordinary weight matrix.

    The gains start at 1 and learn at `gain_rate` times the learning rate, so training can quickly strengthen or mute
    a feature. The layer holds the product of the two factors, so no other code needs to know about the gains.
    """

    def __init__(self, spec: Spec, layer: Array) -> None:
        self.spec, self.layer = spec, layer
        self.own = Optimizer(spec, layer.copy())
        self.gains = Optimizer(spec, np.ones((1, len(layer) - 1), layer.dtype))  # like biases, they do not decay

    def step(self, gradient: Array, rate: float) -> None:
        at_gains = (gradient * self.own.layer)[:-1].sum(axis=1)
        self.own.step(gradient * self._factors(), rate)
        self.gains.step(at_gains[None], rate * self.spec.gain_rate)
        self.layer[...] = self.own.layer * self._factors()

    def _factors(self) -> Array:
        """Return the gains as an (inputs + 1, 1) column, with a last entry of 1 for the biases."""
        return np.pad(self.gains.layer.T, ((0, 1), (0, 0)), constant_values=1)


def rates(spec: Spec, progress: Array) -> Array:
    """Apply the learning-rate schedule.

    Args:
        spec: gives `lr` and `schedule`.
        progress: (updates,) for each update, the fraction of the run's updates that come before it.

    Returns:
        (updates,) the learning rate of each update.
    """
    match spec.schedule:
        case "linear":
            factor = 1 - progress
        case "cosine":
            factor = (1 + np.cos(np.pi * progress)) / 2
        case "step":
            factor = np.select([progress < 0.5, progress < 0.75], [1, 0.1], 0.01)
        case _:
            return np.full(progress.shape, spec.lr)
    return np.asarray(spec.lr * factor)
