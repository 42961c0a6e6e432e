"""Per-layer diagnostics on a sample of training rows: dead, saturated and identical nodes, and gradient sizes."""

from typing import NamedTuple

import numpy as np

from mlpcore import activations, custom_activations, losses
from mlpcore.arrays import Array
from mlpcore.dataset import Examples
from mlpcore.network import Network, Pass
from mlpcore.spec import Spec

# An activation is saturated where its derivative is below this value, which is 1% of its largest derivative.
FLAT = {"sigmoid": 0.0025, "tanh": 0.01}
OVERFLOWED = 1e38  # stands for a gradient that is not finite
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


class Snapshot(NamedTuple):
    """The layers at one moment of training. Each list has an entry for each layer, the output layer last.

    Attributes:
        examples: how many training examples had been seen.
        gradient: the length of an example's gradient at the layer's sums, as a root mean square over the examples.
        dead: as in `LayerHealth`.
        saturated: as in `LayerHealth`.
    """

    examples: int
    gradient: list[float]
    dead: list[float]
    saturated: list[float]


def measure(network: Network, probe: Examples) -> list[LayerHealth]:
    """Diagnose each layer on the dense rows of `probe`. The output layer comes last in the result."""
    return _health(network, network.forward(np.asarray(probe.inputs)), probe.labels)


def snapshot(network: Network, probe: Examples, examples: int) -> Snapshot:
    """Measure each layer on the dense rows of `probe`, after `examples` of training. Dropout is off."""
    spec, passes = network.spec, network.forward(np.asarray(probe.inputs))
    last = passes[-1]
    # The deltas are in float64, since those that vanish or explode soon leave the range of float32.
    deltas = [losses.gradient(spec, last.outputs, losses.targets(spec, probe.labels, last.outputs), last.sums)]
    for above, below in zip(network.layers[:0:-1], passes[-2::-1], strict=True):
        error = deltas[-1].astype(np.float64) @ above[:-1].T
        deltas.append(activations.backward(spec.act, below.outputs, error, spec.leak, spec.tanh_grad, below.sums))
    sizes = np.array([np.linalg.norm(delta) for delta in reversed(deltas)]) / np.sqrt(len(probe))
    gradient = [float(f"{size:.4g}") for size in np.fmin(sizes, OVERFLOWED)]
    dead, saturated, _ = map(list, zip(*_health(network, passes, probe.labels), strict=True))
    return Snapshot(examples, gradient, dead, saturated)


def _health(network: Network, passes: list[Pass], labels: Array) -> list[LayerHealth]:
    spec, health = network.spec, []
    *hidden, last = passes
    for layer, done in zip(network.layers, hidden, strict=False):
        dead = _fraction(~done.outputs.any(axis=0)) if _can_die(spec.act, spec.leak) else 0.0
        saturated = _fraction(_is_saturated(spec.act, done)) if _flat_below(spec.act) else 0.0
        health.append(LayerHealth(dead, saturated, _identical_fraction(layer)))
    return [*health, _output_layer_health(spec, last, losses.targets(spec, labels, last.outputs))]


def _output_layer_health(spec: Spec, last: Pass, wanted: Array) -> LayerHealth:
    """Diagnose the output layer. An output may rightly saturate at the correct value, or be 0 for other classes."""
    name, out, dead, stuck = spec.output_activation, last.outputs, 0.0, 0.0
    if _can_die(name, spec.leak):
        should_fire = wanted > 0
        never_fires = np.asarray(((out <= 0) | ~should_fire).all(axis=0))
        dead = _fraction(never_fires[should_fire.any(axis=0)])
    if _flat_below(name) and spec.loss != "cross_entropy":
        wrong = np.abs(out - wanted) > 0.5
        stuck = _fraction((_is_saturated(name, last) & wrong).any(axis=1))
    return LayerHealth(dead, stuck, 0.0)


def _can_die(name: str, leak: float) -> bool:
    if name not in activations.FUNCTIONS:
        return custom_activations.loaded(name).can_die
    return name == "relu" or (name == "leaky_relu" and leak == 0)


def _flat_below(name: str) -> float:
    """The slope below which an activation is saturated. It is 0 for one that cannot be."""
    return FLAT.get(name, 0.0) if name in activations.FUNCTIONS else custom_activations.loaded(name).flat_below


def _is_saturated(name: str, done: Pass) -> Array:
    if name in FLAT:
        return activations.SLOPES[name](done.outputs, 0.0) < FLAT[name]
    return np.asarray(np.abs(custom_activations.loaded(name).slope(done.sums)) < _flat_below(name))


def _fraction(mask: Array | np.bool) -> float:
    return round(int(np.count_nonzero(mask)) / mask.size, 4) if mask.size else 0.0


def _identical_fraction(layer: Array) -> float:
    # Identical nodes have equal sums of weights. Sorting by that sum makes them neighbours, so only those are compared.
    nodes = layer.T[layer.sum(axis=0).argsort()]
    same = np.abs(nodes[1:] - nodes[:-1]).max(axis=1) <= _IDENTICAL_TOLERANCE * np.abs(nodes[1:]).max(axis=1)
    return _fraction(np.append(same, False) | np.append(False, same)) if same.any() else 0.0
