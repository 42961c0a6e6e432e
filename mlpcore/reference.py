"""Backpropagation in plain numpy. This file defines what training means; the kernel must agree with it."""

import math
from collections.abc import Sequence

import numpy as np

from mlpcore import activations, augment, losses
from mlpcore.arrays import Array
from mlpcore.dataset import Examples
from mlpcore.engine import Tally
from mlpcore.network import Network, Pass
from mlpcore.optimizers import Optimizer, OptimizerWithGains


class NumpyEngine:
    """The readable implementation of `engine.Engine`, which documents the methods' arguments."""

    def __init__(self, network: Network) -> None:
        self.network, self.spec = network, network.spec
        self.optimizers: list[Optimizer | OptimizerWithGains] = [Optimizer(self.spec, w) for w in network.layers]
        if self.spec.gain_rate:
            self.optimizers[0] = OptimizerWithGains(self.spec, network.layers[0])

    def learn(self, examples: Examples, order: Array, rates: Array, masks: Sequence[Array] = ()) -> Tally:
        inputs, labels, weights = examples.inputs[order], examples.labels[order], self._weights(examples, order)
        loss, correct = 0.0, 0
        for start, rate in zip(range(0, len(order), self.spec.batch), rates.tolist(), strict=True):
            batch = slice(start, start + self.spec.batch)
            batch_masks = [mask[batch] for mask in masks]
            passes = self.network.forward(inputs[batch], batch_masks)
            tally = self._tally(passes[-1], labels[batch], weights[batch])
            loss, correct = loss + tally.loss, correct + tally.correct
            if not math.isfinite(loss):
                return Tally(loss, correct, start + tally.seen)
            self._backward(passes, labels[batch], weights[batch], batch_masks, rate)
        return Tally(loss, correct, len(order))

    def _backward(self, passes: list[Pass], labels: Array, weights: Array, masks: Sequence[Array], rate: float) -> None:
        spec, last = self.spec, passes[-1]
        wanted = losses.targets(spec, labels, last.outputs)
        # delta is the gradient of the batch's mean loss at a layer's sums: (examples, nodes).
        delta = weights * losses.gradient(spec, last.outputs, wanted, last.sums) / len(labels)
        for depth in reversed(range(len(passes))):
            gradient = np.vstack([np.dot(passes[depth].inputs.T, delta), delta.sum(axis=0)])
            # The error must flow back through the weights that the forward pass used, so the update comes second.
            # update=output_first updates first, as does the program that `experiments.reproduce` replays.
            update_first = spec.update == "output_first"
            if update_first:
                self.optimizers[depth].step(gradient, rate)
            if depth > 0:
                error = delta @ self.network.layers[depth][:-1].T
                if masks:
                    error *= masks[depth - 1]
                below = passes[depth - 1]
                delta = activations.backward(spec.act, below.outputs, error, spec.leak, spec.tanh_grad, below.sums)
            if not update_first:
                self.optimizers[depth].step(gradient, rate)

    def score(self, examples: Examples, order: Array) -> Tally:
        last = self.network.forward(examples.inputs[order])[-1]
        return self._tally(last, examples.labels[order], self._weights(examples, order))

    def _weights(self, examples: Examples, order: Array) -> Array:
        """Return the (examples, 1) weight of each example's loss."""
        if examples.class_weights is None:
            return np.ones((len(order), 1), self.spec.dtype)
        return examples.class_weights.astype(self.spec.dtype)[examples.labels[order], None]

    def _tally(self, last: Pass, labels: Array, weights: Array) -> Tally:
        wanted = losses.targets(self.spec, labels, last.outputs)
        predicted = losses.predictions(self.spec, last.outputs, self.network.n_classes)
        loss = losses.total(self.spec, last.sums, last.outputs, wanted, weights)
        return Tally(loss, int(np.count_nonzero(predicted == labels)), len(labels))

    def warp(self, images: Array, maps: Array, displacements: Array | None = None) -> Array:
        return augment.warp(images, maps, displacements)
