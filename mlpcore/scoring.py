"""Evaluation of a network on a split, giving the named scores that `History` records."""

import math
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np

from mlpcore import losses, metrics
from mlpcore.arrays import Array
from mlpcore.dataset import Dataset, Examples
from mlpcore.engine import Engine, Tally

Spread = Callable[..., Iterator[Any]]  # the built-in `map`, or the `map` of a thread pool


class Scorer:
    """Computes scores such as "val_loss" and "val_acc". A regression's scores are in the target's units.

    The engine's tallies give the loss, and `acc` or `rmse`. Any other metric needs an extra forward pass.

    Attributes:
        engine: holds the network to score.
        data: gives the task and the target's scale.
        metric: the metric to report in addition to the loss and `acc` or `rmse`.
        rows_per_call: rows are scored in blocks of this size.
        spread: the `map` function that runs the blocks, possibly in parallel.
    """

    def __init__(self, engine: Engine, data: Dataset, metric: str, rows_per_call: int, spread: Spread) -> None:
        self.engine, self.data, self.metric = engine, data, metric
        self.rows_per_call, self.spread = rows_per_call, spread
        self.needs_outputs = metric not in ("acc", "rmse")
        self.positive = 1
        if metric == "f1":
            self.positive = metrics.positive_class(np.concatenate([part.labels for part in data.splits.values()]))

    def scores(self, split: str, examples: Examples) -> dict[str, float]:
        """Compute every score on all of `examples`. `split` is the prefix of the scores' names."""
        rows = np.arange(len(examples))
        tallies = self.spread(partial(self._tally, examples), self._blocks(rows))
        return self.from_tallies(split, tallies) | self.from_outputs(split, examples, rows)

    def from_tallies(self, split: str, tallies: Iterable[Tally]) -> dict[str, float]:
        """Combine tallies into the mean loss, and the accuracy or the root mean squared error."""
        total, correct, seen = map(sum, zip(*tallies, strict=True))
        if self.data.n_classes:
            return {f"{split}_loss": total / seen, f"{split}_acc": correct / seen}
        loss = total / seen * self.data.scaling.target_spread**2
        squared_error = loss / losses.squared_weight(self.engine.network.spec.loss, 1)
        return {f"{split}_loss": loss, f"{split}_rmse": math.sqrt(squared_error)}

    def from_outputs(self, split: str, examples: Examples, rows: Array) -> dict[str, float]:
        """Compute `metric` on those `rows` of `examples`. The result is empty if `from_tallies` already gives it."""
        if not self.needs_outputs:
            return {}
        network, name = self.engine.network, f"{split}_{self.metric}"
        outputs = np.concatenate([network.forward(examples.inputs[block])[-1].outputs for block in self._blocks(rows)])
        if not np.isfinite(outputs).all():
            return {name: math.nan}
        labels = examples.labels[rows]
        if not network.n_classes:
            labels, outputs = map(self.data.scaling.in_target_units, (labels, outputs))
        predictions = losses.predictions(network.spec, outputs, network.n_classes)
        probabilities = losses.probabilities(network.spec, outputs, network.n_classes)
        return {name: metrics.score(self.metric, labels, predictions, probabilities, self.positive)}

    def _blocks(self, rows: Array) -> list[Array]:
        return [rows[at : at + self.rows_per_call] for at in range(0, len(rows), self.rows_per_call)]

    def _tally(self, examples: Examples, rows: Array) -> Tally:
        with np.errstate(all="ignore"):  # numpy's error state is per thread, so each thread must set it
            return self.engine.score(examples, rows)
