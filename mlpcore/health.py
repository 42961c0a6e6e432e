"""Vital signs of each layer, from one forward pass over a few hundred training rows."""

from typing import NamedTuple

import numpy as np

from mlpcore import losses
from mlpcore.activations import SLOPES
from mlpcore.arrays import Array
from mlpcore.dataset import Examples
from mlpcore.network import Network

FLAT = {"sigmoid": 0.0025, "tanh": 0.01}  # a hundredth of the steepest slope


class LayerHealth(NamedTuple):
    """Shares from 0 to 1."""

    dead: float  # ReLU nodes that never fire; in the output layer, not for examples of their own class
    saturated: float  # activations on a flat part; in the output layer, examples with a wrong output there
    identical: float  # nodes with the same incoming weights as another


def measure(network: Network, probe: Examples) -> list[LayerHealth]:
    spec = network.spec
    passes = network.forward(np.asarray(probe.inputs))
    health = []
    for layer, name, (_, _, out) in zip(network.layers, spec.activations, passes, strict=True):
        silent: Array = (out <= 0) & (name == "relu" or (name == "leaky_relu" and spec.leak == 0))
        flat = SLOPES[name](out, spec.leak) < FLAT[name] if name in FLAT else np.zeros_like(silent)
        if out is not passes[-1].outputs:
            health.append(LayerHealth(_share(np.all(silent, axis=0)), _share(flat), _identical(layer)))
            continue
        # An output that is flat and right is doing its job, and one that is silent for other classes too.
        wanted = losses.targets(spec, probe.labels, out)
        due = wanted > 0
        dead = np.asarray((silent | ~due).all(axis=0))[due.any(axis=0)]
        stuck = (flat & (np.abs(out - wanted) > 0.5)).any(axis=1) & (spec.loss != "cross_entropy")
        health.append(LayerHealth(_share(dead), _share(stuck), 0.0))
    return health


def _share(marks: Array | np.bool) -> float:
    return round(int(np.count_nonzero(marks)) / marks.size, 4) if marks.size else 0.0


def _identical(layer: Array) -> float:
    # Twins have equal sums, so after sorting they are neighbours and no other pairs need comparing.
    nodes = layer.T[np.argsort(layer.sum(axis=0))]
    same = np.abs(np.diff(nodes, axis=0)).max(axis=1) <= 1e-3 * np.abs(nodes[1:]).max(axis=1)
    return _share(np.append(same, False) | np.append(False, same))
