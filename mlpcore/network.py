"""The parameters, and the forward pass."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mlpcore.activations import FUNCTIONS
from mlpcore.arrays import Array
from mlpcore.spec import Spec


class Pass(NamedTuple):
    """What one layer took in and gave out, a row for each example."""

    inputs: Array
    sums: Array
    outputs: Array


@dataclass
class Network:
    spec: Spec
    n_classes: int  # 0 for a regression
    layers: list[Array]  # each (inputs + 1, nodes): the weights, then a last row of biases

    def forward(self, inputs: Array, masks: Sequence[Array] = ()) -> list[Pass]:
        """Run every layer. Under dropout, `masks` multiply the outputs of the hidden ones."""
        passes = []
        for depth, (layer, name) in enumerate(zip(self.layers, self.spec.activations, strict=True)):
            sums = inputs @ layer[:-1] + layer[-1]
            outputs = FUNCTIONS[name](sums, self.spec.leak)
            passes.append(Pass(inputs, sums, outputs))
            inputs = outputs * masks[depth] if depth < len(masks) else outputs
        return passes

    def copy(self) -> "Network":
        return Network(self.spec, self.n_classes, [layer.copy() for layer in self.layers])
