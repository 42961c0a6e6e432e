"""What the training loop asks of an engine. Both engines get the same rows, rates and masks."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from mlpcore.arrays import Array
from mlpcore.dataset import Examples
from mlpcore.network import Network


class Tally(NamedTuple):
    loss: float  # added over the examples
    correct: int  # means nothing in a regression
    seen: int


class Engine(Protocol):
    network: Network

    def learn(self, examples: Examples, order: Array, rates: Array, masks: Sequence[Array] = ()) -> Tally:
        """Make one update for each batch of `order`, and stop at a loss that is not finite."""

    def score(self, examples: Examples, order: Array) -> Tally:
        """Judge these rows and change nothing. Several threads may call it at once."""

    def warp(self, images: Array, maps: Array) -> Array:
        """Resample (n, height, width, channels) images under `augment.random_maps`."""
