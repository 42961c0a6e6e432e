"""The training loop: seeding, shuffling, the learning-rate schedule, learning curves and early stopping."""

import math
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np

from mlpcore import augment, custom_activations, health, losses, metrics, optimizers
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

POINTS_IN_ONE_EPOCH = 10  # points on the learning curve of a one-epoch run; a longer run has one for each epoch
CURVE_ROWS = 1000  # the sample of training rows for the curve of a metric that cannot be a running mean, such as auc
DEEP = 3  # from this many hidden layers on, gradients are measured even without `monitor`
# These limits keep a call to the engine to a fraction of a second, so that Ctrl-C is noticed, and to little memory.
_MAX_WORK_PER_CALL = 10**9  # rows times parameters
_MAX_CELLS_PER_CALL = 2**22  # rows times the widest layer

OnPoint = Callable[[History], None]


def train(
    spec: Spec,
    data: Dataset,
    seed: int,
    threads: int = 1,
    metric: str | None = None,
    on_point: OnPoint = lambda _: None,
) -> tuple[Network, History]:
    """Train one network.

    Args:
        spec: the hyperparameters. On regression data, `spec.for_regression()` is used instead.
        data: the splits, from `dataset.prepare`.
        seed: fixes the starting weights, the order of rows, dropout and augmentation.
        threads: the number of threads that augment and score. It does not change any result.
        metric: a metric to record in addition to the loss and `acc` or `rmse`. `patience` watches it.
        on_point: gets the history after each point of the learning curve. It may raise to abandon the run.

    Returns:
        The network and its history. A run that diverges does not raise; it sets `History.diverged`.

    Example:
        >>> from mlpcore.dataset import prepare
        >>> data = prepare(np.array([[-2.0], [-1.0], [1.0], [2.0]]), np.array([0, 0, 1, 1]), n_classes=2)
        >>> network, history = train(Spec(hidden=4, loss="cross_entropy", epochs=20, engine="numpy"), data, seed=0)
        >>> history.scores["train_acc"]
        1.0
        >>> [layer.shape for layer in network.layers]
        [(2, 4), (5, 2)]
    """
    metric = metrics.choose(metric, regression=not data.n_classes)
    if not data.n_classes:
        spec = spec.for_regression()
    spec = spec.with_activations(custom_activations.load)
    if (spec.patience or spec.keep_best) and "val" not in data.splits:
        raise InputError("patience and keep_best watch validation rows, and this data has none. Hold some out.")
    if spec.class_weight == "balanced":
        data = data.weighted(losses.balanced_weights(data.splits["train"].labels, data.n_classes))
    # An overflow is reported as divergence, so numpy need not warn of it.
    with np.errstate(all="ignore"), ThreadPoolExecutor(threads) as pool:
        return _Run(spec, data, seed, metric, pool.map if threads > 1 else map, on_point).run()


def make_engine(network: Network) -> Engine:
    """Create the engine that `network.spec.engine` names. Read the trained weights from the engine's `network`."""
    if network.spec.engine == "numpy":
        return NumpyEngine(network)
    from mlpcore.compiled.engine import CompiledEngine  # imported here to save numba's start-up time

    return CompiledEngine(network)


class _Run:
    """The state of one call to `train`."""

    def __init__(self, spec: Spec, data: Dataset, seed: int, metric: str, spread: Spread, on_point: OnPoint) -> None:
        self.spec, self.data, self.metric, self.spread, self.on_point = spec, data, metric, spread, on_point
        # Each use of randomness has its own stream, so that configurations can be compared seed by seed.
        # For example, a wider layer draws more weights but still sees the rows in the same order.
        weights, self.order_rng, self.mask_rng, self.warp_rng = np.random.default_rng(seed).spawn(4)
        sizes = spec.sizes(data.n_features, data.n_classes)
        self.engine = make_engine(Network(spec, data.n_classes, starting_layers(spec, sizes, seed, weights)))
        self.history = History(health_before=health.measure(self.engine.network, data.probe))
        self.examples = data.splits["train"]
        self.epoch_rows = max(len(self.examples), spec.min_rows)
        self.batches = math.ceil(self.epoch_rows / spec.batch)
        n_parameters = spec.n_parameters(data.n_features, data.n_classes)
        self.rows_per_call = max(1, min(_MAX_WORK_PER_CALL // n_parameters, _MAX_CELLS_PER_CALL // max(sizes)))
        self.scorer = Scorer(self.engine, data, metric, self.rows_per_call, spread)
        self.curve_rows = (
            _stratified_sample(self.examples, data.n_classes) if self.scorer.needs_outputs else np.arange(0)
        )
        self.last_scored: dict[str, dict[str, float]] = {}  # each split's scores at the curve's latest point

    def run(self) -> tuple[Network, History]:
        history, monitor = self.history, self.spec.monitor
        is_deep = len(self.spec.hidden) >= DEEP
        if monitor or is_deep:
            self._take_snapshot()
        kept = self._train_epochs()
        if history.diverged:
            return kept, history
        if is_deep and not monitor:
            self._take_snapshot()
        # The curve's latest scores can be reused only if the latest weights are the ones that are kept.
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

    def _train_epochs(self) -> Network:
        """Train until the last epoch, an early stop or divergence, and return the network to keep.

        `keep_best` keeps the epoch with the lowest validation loss. `patience` alone keeps the epoch with the best
        validation metric. With neither, the latest weights are kept.
        """
        spec, history = self.spec, self.history
        kept, kept_loss = self.engine.network, math.inf
        best, best_epoch = (-math.inf, -math.inf), 0
        sign = -1 if self.metric in metrics.LOWER_IS_BETTER else 1
        for epoch in range(spec.epochs):
            self._epoch(epoch)
            if history.diverged:
                break
            if not (spec.patience or spec.keep_best):
                continue
            score, loss = sign * history.curve[f"val_{self.metric}"][-1], history.curve["val_loss"][-1]
            if (score, -loss) > best:  # the loss breaks ties
                best, best_epoch = (score, -loss), epoch
            improved = (loss < kept_loss) if spec.keep_best else (best_epoch == epoch)
            if improved:
                kept, kept_loss = self.engine.network.copy(), loss
            if epoch - best_epoch == spec.patience:
                break
        return kept

    def _epoch(self, epoch: int) -> None:
        """Train for one epoch, and add its points to the learning curve."""
        spec, history, order = self.spec, self.history, self._order()
        points = min(POINTS_IN_ONE_EPOCH, self.batches) if spec.epochs == 1 else 1
        watched = next((split for split in ("val", "test") if split in self.data.splits), None)
        batches_at_points = [self.batches * point // points for point in range(points + 1)]
        for first, last in pairwise(batches_at_points):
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
            if spec.monitor:
                self._take_snapshot()
            self.on_point(history)

    def _take_snapshot(self) -> None:
        self.history.snapshots.append(health.snapshot(self.engine.network, self.data.probe, self.history.examples))

    def _order(self) -> Array:
        """Return one epoch's row indices: each row once, or several passes over the rows to reach `min_rows`."""
        n_rows = len(self.examples)
        arrange = self.order_rng.permutation if self.spec.shuffle else np.arange
        rounds = [arrange(n_rows) for _ in range(math.ceil(self.epoch_rows / n_rows))]
        return np.concatenate(rounds)[: self.epoch_rows]

    def _learn(self, order: Array, updates: int) -> Tally:
        """Train on the rows in `order`, a chunk at a time. `updates` is the number of updates made so far."""
        spec, total = self.spec, Tally(0.0, 0, 0)
        step = max(1, self.rows_per_call // spec.batch) * spec.batch
        orders = [order[at : at + step] for at in range(0, len(order), step)]
        for examples, rows in self._chunks(orders, updates / (self.batches * spec.epochs)):
            count = math.ceil(len(rows) / spec.batch)
            progress = np.arange(updates, updates + count) / (self.batches * spec.epochs)
            tally = self.engine.learn(examples, rows, optimizers.rates(spec, progress), self._masks(len(rows)))
            total = Tally(total.loss + tally.loss, total.correct + tally.correct, total.seen + tally.seen)
            updates += count
            if not math.isfinite(total.loss):
                break
        return total

    def _chunks(self, orders: list[Array], progress: float) -> Iterator[tuple[Examples, Array]]:
        """For each chunk of row indices, yield the examples (augmented, if asked for) and the indices into them."""
        if self.spec.augment == "none":
            yield from ((self.examples, rows) for rows in orders)
            return
        assert self.data.image_shape is not None
        height, width = self.data.image_shape[:2]
        strength = augment.elastic_strength(progress) if self.spec.augment == "elastic" else 1.0
        # With several threads, the next chunk is augmented in the background while the current one trains.
        ready: Iterator[tuple[Examples, Array]] = iter(())
        for rows in orders:
            maps = augment.random_maps(self.warp_rng, len(rows), height, width, strength)
            coming = self.spread(self._augmented, [rows], [maps], self.warp_rng.spawn(1), [strength])
            yield from ready
            ready = coming
        yield from ready

    def _augmented(self, rows: Array, maps: Array, rng: np.random.Generator, strength: float) -> tuple[Examples, Array]:
        assert self.data.image_shape is not None
        shape, displacements = (len(rows), *self.data.image_shape[:2]), None
        if self.spec.augment == "elastic":
            displacements = strength * augment.random_displacements(rng, *shape)
        blank = self.data.scaling.apply(np.zeros(1, np.uint8), self.spec.dtype)  # the scaled value of an empty pixel
        images = (self.examples.inputs[rows] - blank).reshape(*shape, -1)
        dense = self.engine.warp(images, maps, displacements).reshape(len(rows), -1) + blank
        inputs = SparseRows.of(dense) if isinstance(self.examples.inputs, SparseRows) else dense
        return Examples(inputs, self.examples.labels[rows], self.examples.class_weights), np.arange(len(rows))

    def _masks(self, n_rows: int) -> list[Array]:
        """Draw inverted-dropout masks: 0 for a dropped node, and kept nodes scaled up so scoring needs no change."""
        dropout = self.spec.dropout
        if not dropout:
            return []
        gain = np.array(1 / (1 - dropout), self.spec.dtype)
        return [gain * (self.mask_rng.random((n_rows, n), np.float32) >= dropout) for n in self.spec.hidden]


def _stratified_sample(examples: Examples, n_classes: int) -> Array:
    """Return the indices of about `CURVE_ROWS` rows that include every class. A small split is taken in full."""
    if len(examples) <= 2 * CURVE_ROWS:
        return np.arange(len(examples))
    strata = examples.labels if n_classes else np.zeros(len(examples), int)
    singletons = np.bincount(strata)[strata] == 1  # `hold_out` never picks the only row of a class
    return np.flatnonzero(hold_out(strata, CURVE_ROWS / len(examples)) | singletons)
