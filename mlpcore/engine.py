"""The interface between the training loop and its two engines, numpy and compiled.

The loop chooses the row order, learning rates and dropout masks, so both engines get the same ones.
"""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from mlpcore.arrays import Array
from mlpcore.dataset import Examples
from mlpcore.network import Network


class Tally(NamedTuple):
    """Totals over the examples of one call to an engine.

    Attributes:
        loss: the sum of the examples' losses.
        correct: how many examples were classified correctly. It means nothing in a regression.
        seen: how many examples were processed.
    """

    loss: float
    correct: int
    seen: int


class Engine(Protocol):
    """Does the arithmetic of training and scoring, and updates `network` in place."""

    network: Network

    def learn(self, examples: Examples, order: Array, rates: Array, masks: Sequence[Array] = ()) -> Tally:
        """Make one update for each mini-batch. Stop early if the loss is not finite.

        Args:
            examples: the training split.
            order: (rows,) indices into `examples`, in the order of training.
            rates: (batches,) the learning rate of each update.
            masks: under dropout, a (rows, nodes) array of multipliers for each hidden layer.
        """

    def score(self, examples: Examples, order: Array) -> Tally:
        """Evaluate the rows in `order` without changing the network. Several threads may call this at once."""

    def warp(self, images: Array, maps: Array, displacements: Array | None = None) -> Array:
        """Resample (n, height, width, channels) images, as `augment.warp` does."""
