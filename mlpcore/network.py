"""The network's weights and its forward pass."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from mlpcore import activations
from mlpcore.arrays import Array
from mlpcore.spec import Spec


class Pass(NamedTuple):
    """What one layer computed in a forward pass.

    Attributes:
        inputs: (rows, inputs) what the layer received.
        sums: (rows, nodes) the pre-activations, `inputs @ weights + biases`.
        outputs: (rows, nodes) the activations, before any dropout.
    """

    inputs: Array
    sums: Array
    outputs: Array


@dataclass
class Network:
    """A multilayer perceptron. It takes scaled inputs; `model.Model` takes raw ones.

    Attributes:
        spec: the settings, which give each layer's activation function.
        n_classes: the number of classes, or 0 for a regression.
        layers: an (inputs + 1, nodes) matrix for each layer: the weights, then a last row of biases.

    Example:
        >>> import numpy as np
        >>> layer = np.array([[2.0], [3.0], [1.0]])  # 2 * x0 + 3 * x1 + 1
        >>> network = Network(Spec(hidden=[], out_act="identity"), n_classes=0, layers=[layer])
        >>> network.forward(np.array([[1.0, 10.0]]))[-1].outputs.tolist()
        [[33.0]]
    """

    spec: Spec
    n_classes: int
    layers: list[Array]

    def forward(self, inputs: Array, masks: Sequence[Array] = ()) -> list[Pass]:
        """Run the forward pass.

        Args:
            inputs: (rows, inputs) scaled inputs.
            masks: under dropout, a (rows, nodes) array that multiplies the outputs of each hidden layer.

        Returns:
            A `Pass` for each layer. The last one's `outputs` are the network's.
        """
        passes = []
        for depth, (layer, name) in enumerate(zip(self.layers, self.spec.activations, strict=True)):
            sums = inputs @ layer[:-1] + layer[-1]
            outputs = activations.forward(name, sums, self.spec.leak)
            passes.append(Pass(inputs, sums, outputs))
            inputs = outputs * masks[depth] if depth < len(masks) else outputs
        return passes

    def copy(self) -> "Network":
        return Network(self.spec, self.n_classes, [layer.copy() for layer in self.layers])
