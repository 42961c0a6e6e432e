"""Vital signs of each layer, from one forward pass over a few hundred training rows."""

from typing import NamedTuple

import numpy as np

from mlpcore import losses
from mlpcore.activations import SLOPES
from mlpcore.arrays import Array
from mlpcore.dataset import Examples
from mlpcore.network import Network
from mlpcore.spec import Spec

FLAT = {"sigmoid": 0.0025, "tanh": 0.01}  # a hundredth of the steepest slope


class LayerHealth(NamedTuple):
    """Shares from 0 to 1."""

    dead: float  # ReLU nodes that never fire; in the output layer, not for examples of their own class
    saturated: float  # activations on a flat part; in the output layer, examples with a wrong output there
    identical: float  # nodes with the same incoming weights as another


def measure(network: Network, probe: Examples) -> list[LayerHealth]:
    spec = network.spec
    *hidden, last = (done.outputs for done in network.forward(np.asarray(probe.inputs)))
    health = []
    for layer, out in zip(network.layers, hidden, strict=False):
        dead = _share(out.max(axis=0) <= 0) if _can_die(spec.act, spec.leak) else 0.0
        saturated = _share(_flat(spec.act, out)) if spec.act in FLAT else 0.0
        health.append(LayerHealth(dead, saturated, _identical(layer)))
    return [*health, _of_outputs(spec, last, losses.targets(spec, np.asarray(probe.labels), last))]


def _of_outputs(spec: Spec, out: Array, wanted: Array) -> LayerHealth:
    """An output that is flat and right is doing its job, and so is one that is silent for other classes."""
    name, dead, stuck = spec.output_activation, 0.0, 0.0
    if _can_die(name, spec.leak):
        due = wanted > 0
        dead = _share(np.asarray(((out <= 0) | ~due).all(axis=0))[due.any(axis=0)])
    if name in FLAT and spec.loss != "cross_entropy":
        stuck = _share((_flat(name, out) & (np.abs(out - wanted) > 0.5)).any(axis=1))
    return LayerHealth(dead, stuck, 0.0)


def _can_die(name: str, leak: float) -> bool:
    return name == "relu" or (name == "leaky_relu" and leak == 0)


def _flat(name: str, out: Array) -> Array:
    return SLOPES[name](out, 0.0) < FLAT[name]


def _share(marks: Array | np.bool) -> float:
    return round(int(np.count_nonzero(marks)) / marks.size, 4) if marks.size else 0.0


def _identical(layer: Array) -> float:
    # Twins have equal sums, so after sorting they are neighbours and no other pairs need comparing.
    nodes = layer.T[layer.sum(axis=0).argsort()]
    same = np.abs(nodes[1:] - nodes[:-1]).max(axis=1) <= 1e-3 * np.abs(nodes[1:]).max(axis=1)
    return _share(np.append(same, False) | np.append(False, same)) if same.any() else 0.0
