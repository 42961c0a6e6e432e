"""Update rules and rate schedules. The rules are PyTorch's SGD and AdamW."""

import numpy as np

from mlpcore.arrays import Array
from mlpcore.spec import Spec

BETA1, BETA2, EPSILON = 0.9, 0.999, 1e-8


class Optimizer:
    """Moves one layer against its gradient g, and remembers what its rule needs.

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
        # Both means start at zero; dividing takes that bias out.
        mean, square = self.mean / (1 - BETA1**self.steps), self.square / (1 - BETA2**self.steps)
        return np.asarray(mean / (np.sqrt(square) + EPSILON))


def rates(spec: Spec, progress: Array) -> Array:
    """The rate of each update, given the share of the run's updates that came before it."""
    match spec.schedule:
        case "linear":
            factor = 1 - progress
        case "cosine":
            factor = (1 + np.cos(np.pi * progress)) / 2
        case "step":
            factor = np.select([progress < 0.5, progress < 0.75], [1, 0.1], 0.01)
        case _:
            factor = np.ones_like(progress)
    return np.asarray(spec.lr * factor)
