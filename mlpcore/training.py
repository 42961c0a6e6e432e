"""The one training loop: seeds, order, schedule, curves and stopping."""

import math
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from mlpcore import augment, health, losses, metrics, optimizers
from mlpcore.arrays import Array
from mlpcore.dataset import Dataset, Examples, SparseRows, hold_out
from mlpcore.engine import Engine, Tally
from mlpcore.errors import InputError
from mlpcore.history import History
from mlpcore.initializers import starting_layers
from mlpcore.network import Network
from mlpcore.reference import NumpyEngine
from mlpcore.scoring import Scorer, Spread
from mlpcore.spec import Spec

POINTS_IN_ONE_EPOCH = 10
CURVE_ROWS = 1000  # training rows behind the curve of a metric that is no running mean


def train(spec: Spec, data: Dataset, seed: int, threads: int = 1, metric: str | None = None) -> tuple[Network, History]:
    """Train one network.

    Args:
        spec: the settings. On a regression's data they are read as `spec.for_regression()`.
        data: from `dataset.prepare`.
        seed: fixes the starting weights, the order of rows, dropout and distortions.
        threads: more of them distort and score in parallel, and change no result.
        metric: recorded beside the loss and `acc` or `rmse`, and watched by `patience`.
    """
    metric = metrics.choose(metric, regression=not data.n_classes)
    if not data.n_classes:
        spec = spec.for_regression()
    if (spec.patience or spec.keep_best) and "val" not in data.splits:
        raise InputError("patience and keep_best watch validation rows, and this data has none. Hold some out.")
    if spec.class_weight == "balanced":
        data = data.weighted(losses.balanced_weights(data.splits["train"].labels, data.n_classes))
    with np.errstate(all="ignore"), ThreadPoolExecutor(threads) as pool:  # overflow is a result here
        return _Run(spec, data, seed, metric, pool.map if threads > 1 else map).finish()


def make_engine(network: Network) -> Engine:
    if network.spec.engine == "numpy":
        return NumpyEngine(network)
    from mlpcore.compiled.engine import CompiledEngine

    return CompiledEngine(network)


class _Run:
    def __init__(self, spec: Spec, data: Dataset, seed: int, metric: str, spread: Spread) -> None:
        self.spec, self.data, self.metric, self.spread = spec, data, metric, spread
        # Separate streams pair configurations by seed: a wider layer does not change the order of rows.
        weights, self.order_rng, self.mask_rng, self.warp_rng = np.random.default_rng(seed).spawn(4)
        sizes = spec.sizes(data.n_features, data.n_classes)
        self.engine = make_engine(Network(spec, data.n_classes, starting_layers(spec, sizes, seed, weights)))
        self.history = History(health_before=health.measure(self.engine.network, data.probe))
        self.examples = data.splits["train"]
        self.epoch_rows = max(len(self.examples), spec.min_rows)
        self.batches = math.ceil(self.epoch_rows / spec.batch)
        # A call to the engine takes a fraction of a second, so that Ctrl-C is heard, and little memory.
        work = spec.n_parameters(data.n_features, data.n_classes)
        self.rows_per_call = max(1, min(10**9 // work, 2**22 // max(sizes)))
        self.scorer = Scorer(self.engine, data, metric, self.rows_per_call, spread)
        self.curve_rows = _sample(self.examples, data.n_classes) if self.scorer.needs_outputs else np.arange(0)
        self.last_scored: dict[str, dict[str, float]] = {}  # by split, at the curve's last point

    def finish(self) -> tuple[Network, History]:
        spec, history = self.spec, self.history
        kept, best, best_epoch, lowest_loss = self.engine.network, (-math.inf, -math.inf), 0, math.inf
        sign = -1 if self.metric in metrics.LOWER_IS_BETTER else 1
        for epoch in range(spec.epochs):
            self._epoch(epoch)
            if history.diverged:
                return kept, history
            if not (spec.patience or spec.keep_best):
                continue
            score, loss = sign * history.curve[f"val_{self.metric}"][-1], history.curve["val_loss"][-1]
            if (score, -loss) > best:
                best, best_epoch = (score, -loss), epoch
            if loss < lowest_loss if spec.keep_best else best_epoch == epoch:
                kept, lowest_loss = self.engine.network.copy(), loss
            if epoch - best_epoch == spec.patience:
                break
        known = self.last_scored if kept is self.engine.network else {}
        for layer, kept_layer in zip(self.engine.network.layers, kept.layers, strict=True):
            layer[...] = kept_layer
        scores: dict[str, float] = {}
        for split, examples in self.data.splits.items():
            scores |= known.get(split) or self.scorer.scores(split, examples)
        history.diverged = not all(map(math.isfinite, scores.values()))
        if not history.diverged:
            history.scores, history.health_after = scores, health.measure(kept, self.data.probe)
        return kept.copy(), history

    def _epoch(self, epoch: int) -> None:
        spec, history, order = self.spec, self.history, self._order()
        points = min(POINTS_IN_ONE_EPOCH, self.batches) if spec.epochs == 1 else 1
        watched = next((split for split in ("val", "test") if split in self.data.splits), None)
        for first, last in pairwise(self.batches * point // points for point in range(points + 1)):
            began = time.perf_counter()
            tally = self._learn(order[first * spec.batch : last * spec.batch], epoch * self.batches + first)
            history.seconds += time.perf_counter() - began
            history.examples += tally.seen
            point = self.scorer.from_tallies("train", [tally])
            point |= self.scorer.from_outputs("train", self.examples, self.curve_rows)
            if watched:
                self.last_scored[watched] = self.scorer.scores(watched, self.data.splits[watched])
                point |= self.last_scored[watched]
            history.diverged = not all(map(math.isfinite, point.values()))
            if history.diverged:
                return
            for name, value in {"examples": history.examples, **point}.items():
                history.curve.setdefault(name, []).append(value)

    def _order(self) -> Array:
        """The rows of one epoch: each once or, under `min_rows`, one round of them after another."""
        n_rows = len(self.examples)
        arrange = self.order_rng.permutation if self.spec.shuffle else np.arange
        rounds = [arrange(n_rows) for _ in range(math.ceil(self.epoch_rows / n_rows))]
        return np.concatenate(rounds)[: self.epoch_rows]

    def _learn(self, order: Array, updates: int) -> Tally:
        spec, total = self.spec, Tally(0.0, 0, 0)
        step = max(1, self.rows_per_call // spec.batch) * spec.batch
        for examples, rows in self._stints([order[at : at + step] for at in range(0, len(order), step)]):
            count = math.ceil(len(rows) / spec.batch)
            progress = np.arange(updates, updates + count) / (self.batches * spec.epochs)
            tally = self.engine.learn(examples, rows, optimizers.rates(spec, progress), self._masks(len(rows)))
            total = Tally(total.loss + tally.loss, total.correct + tally.correct, total.seen + tally.seen)
            updates += count
            if not math.isfinite(total.loss):
                break
        return total

    def _stints(self, orders: list[Array]) -> Iterator[tuple[Examples, Array]]:
        if self.spec.augment == "none":
            yield from ((self.examples, rows) for rows in orders)
            return
        assert self.data.image_shape is not None
        height, width = self.data.image_shape[:2]
        # With a thread to spare, each stint is distorted while the one before it trains.
        ready: Iterator[tuple[Examples, Array]] = iter(())
        for rows in orders:
            maps = augment.random_maps(self.warp_rng, len(rows), height, width)
            coming = self.spread(self._distorted, [rows], [maps], [(len(rows), height, width, -1)])
            yield from ready
            ready = coming
        yield from ready

    def _distorted(self, rows: Array, maps: Array, shape: tuple[int, ...]) -> tuple[Examples, Array]:
        blank = self.data.scaling.apply(np.zeros(1, np.uint8), self.spec.dtype)  # an empty pixel, scaled
        images = (self.examples.inputs[rows] - blank).reshape(shape)
        dense = self.engine.warp(images, maps).reshape(len(rows), -1) + blank
        inputs = SparseRows.of(dense) if isinstance(self.examples.inputs, SparseRows) else dense
        return Examples(inputs, self.examples.labels[rows], self.examples.class_weights), np.arange(len(rows))

    def _masks(self, n_rows: int) -> list[Array]:
        """0 for a dropped node; kept ones grow to make up for it, so scoring needs no correction."""
        dropout = self.spec.dropout
        if not dropout:
            return []
        gain = np.array(1 / (1 - dropout), self.spec.dtype)
        return [gain * (self.mask_rng.random((n_rows, n), np.float32) >= dropout) for n in self.spec.hidden]


def _sample(examples: Examples, n_classes: int) -> Array:
    """The numbers of about `CURVE_ROWS` rows, with every class among them."""
    if len(examples) <= 2 * CURVE_ROWS:
        return np.arange(len(examples))
    strata = examples.labels if n_classes else np.zeros(len(examples), int)
    alone = np.bincount(strata)[strata] == 1  # which `hold_out` never takes
    return np.flatnonzero(hold_out(strata, CURVE_ROWS / len(examples)) | alone)
