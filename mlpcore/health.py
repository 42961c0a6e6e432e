"""Per-layer diagnostics: dead, saturated and identical nodes, from a forward pass over a sample of training rows."""

from typing import NamedTuple

import numpy as np

from mlpcore import losses
from mlpcore.activations import SLOPES
from mlpcore.arrays import Array
from mlpcore.dataset import Examples
from mlpcore.network import Network
from mlpcore.spec import Spec

# An activation is saturated where its derivative is below this value, which is 1% of its largest derivative.
FLAT = {"sigmoid": 0.0025, "tanh": 0.01}
_IDENTICAL_TOLERANCE = 1e-3  # relative to a node's largest weight


class LayerHealth(NamedTuple):
    """The diagnostics of one layer, each a fraction from 0 to 1.

    Attributes:
        dead: ReLU nodes that never fire. An output node is dead if it never fires for examples of its own class.
        saturated: activations on a flat part of sigmoid or tanh. In the output layer, it counts the examples that have
            an output which is both saturated and wrong.
        identical: nodes that have the same incoming weights as another node.
    """

    dead: float
    saturated: float
    identical: float


def measure(network: Network, probe: Examples) -> list[LayerHealth]:
    """Diagnose each layer on the dense rows of `probe`. The output layer comes last in the result."""
    spec = network.spec
    *hidden, last = (done.outputs for done in network.forward(np.asarray(probe.inputs)))
    health = []
    for layer, out in zip(network.layers, hidden, strict=False):
        dead = _fraction(out.max(axis=0) <= 0) if _can_die(spec.act, spec.leak) else 0.0
        saturated = _fraction(_is_saturated(spec.act, out)) if spec.act in FLAT else 0.0
        health.append(LayerHealth(dead, saturated, _identical_fraction(layer)))
    return [*health, _output_layer_health(spec, last, losses.targets(spec, np.asarray(probe.labels), last))]


def _output_layer_health(spec: Spec, out: Array, wanted: Array) -> LayerHealth:
    """Diagnose the output layer. An output may rightly saturate at the correct value, or be 0 for other classes."""
    name, dead, stuck = spec.output_activation, 0.0, 0.0
    if _can_die(name, spec.leak):
        should_fire = wanted > 0
        never_fires = np.asarray(((out <= 0) | ~should_fire).all(axis=0))
        dead = _fraction(never_fires[should_fire.any(axis=0)])
    if name in FLAT and spec.loss != "cross_entropy":
        wrong = np.abs(out - wanted) > 0.5
        stuck = _fraction((_is_saturated(name, out) & wrong).any(axis=1))
    return LayerHealth(dead, stuck, 0.0)


def _can_die(name: str, leak: float) -> bool:
    return name == "relu" or (name == "leaky_relu" and leak == 0)


def _is_saturated(name: str, out: Array) -> Array:
    return SLOPES[name](out, 0.0) < FLAT[name]


def _fraction(mask: Array | np.bool) -> float:
    return round(int(np.count_nonzero(mask)) / mask.size, 4) if mask.size else 0.0


def _identical_fraction(layer: Array) -> float:
    # Identical nodes have equal sums of weights. Sorting by that sum makes them neighbours, so only those are compared.
    nodes = layer.T[layer.sum(axis=0).argsort()]
    same = np.abs(nodes[1:] - nodes[:-1]).max(axis=1) <= _IDENTICAL_TOLERANCE * np.abs(nodes[1:]).max(axis=1)
    return _fraction(np.append(same, False) | np.append(False, same)) if same.any() else 0.0
