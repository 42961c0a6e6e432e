"""The compiled engine: it lays a network out in flat, padded buffers and calls the kernel."""

from collections.abc import Sequence

import numpy as np

from mlpcore import losses
from mlpcore.arrays import Array
from mlpcore.compiled import kernel
from mlpcore.compiled.batch_products import BLOCKS_FROM, SKIPS_FROM, room_for_products
from mlpcore.compiled.cache import compiled
from mlpcore.compiled.emitter import widest_tiles
from mlpcore.compiled.layout import ACTIVATION_CODES, OPTIMIZER_CODES, Extras, Settings
from mlpcore.compiled.machine import CACHE_LINE, LANES
from mlpcore.compiled.products import LOOK_AHEAD
from mlpcore.compiled.warp import warp
from mlpcore.dataset import Examples, SparseRows
from mlpcore.engine import Tally
from mlpcore.network import Network

SCORING_BATCH = 128
PAGE = 1024  # numbers. Planes start at different places in a page, or they would compete for the same cache sets
MOST_EXPANDED = 2**22  # cells of a sparse batch that may be written out as dense rows
REUSES_TO_EXPAND = 6  # which pays if the average weight is then used by this many of the batch's examples


class CompiledEngine:
    """The fast implementation of `mlpcore.engine.Engine`, which documents the methods' arguments.

    The layers of `self.network` are views into the kernel's memory, so they always hold the current weights.
    """

    def __init__(self, network: Network) -> None:
        self.spec = spec = network.spec
        plan, n_weights, self.n_nodes = [], 0, 0
        tiles = widest_tiles(np.finfo(spec.dtype).bits)
        for layer, activation in zip(network.layers, spec.activations, strict=True):
            n_rows, n_out = layer.shape
            width = _padded(n_out)
            plan.append((n_rows - 1, n_out, width, *tiles, ACTIVATION_CODES[activation], n_weights, self.n_nodes))
            n_weights += _padded(n_rows) * width  # `send_back` reads whole groups of rows
            self.n_nodes += width
        self.plan = np.array(plan, np.int64)
        self.parameters = self._planes(n_weights + -n_weights % PAGE + PAGE // 4)
        self.network = Network(spec, network.n_classes, [])
        for layer, (n_in, n_out, width, *_, first, _) in zip(network.layers, plan, strict=True):
            view = self.parameters[0, first : first + (n_in + 1) * width].reshape(-1, width)[:, :n_out]
            view[...] = layer
            self.network.layers.append(view)
        self.settings = Settings(
            n_classes=network.n_classes,
            leak=spec.leak,
            squared_weight=0.0 if spec.loss == "cross_entropy" else losses.squared_weight(spec.loss, n_out),
            scalar_target=spec.target == "scalar",
            tanh_twice=spec.tanh_grad == "twice",
            output_first=spec.update == "output_first",
            optimizer=OPTIMIZER_CODES[spec.optimizer],
            momentum=spec.momentum,
            weight_decay=spec.weight_decay,
            gain_rate=spec.gain_rate,
        )
        gained_rows = len(network.layers[0]) if spec.gain_rate else 0
        self.own_weights = self.parameters[0, : gained_rows * self.plan[0, kernel.WIDTH]].copy()
        self.gains = self._planes(_padded(gained_rows))
        self.gains[0] = 1
        self.updates, self.n_features = 0, plan[0][0]
        most_inputs = max(n_in for n_in, *_ in plan)
        self.counting = _read_only(np.arange(most_inputs, dtype=np.uint16 if most_inputs <= 2**16 else np.uint32))
        self.ones = _read_only(np.ones(self.n_features, spec.dtype))
        # The settings alone choose the kernel's variant, so the first call compiles everything that the run will use.
        simple = spec.optimizer == "sgd" and spec.batch < BLOCKS_FROM and spec.class_weight == "none"
        self.is_plain = simple and not (spec.weight_decay or spec.dropout or spec.gain_rate)
        # Compile now, or load from the cache, so that it is not counted as training time.
        no_examples = Examples(np.zeros((0, plan[0][0]), spec.dtype), np.zeros(0, np.int64))
        self.score(no_examples, no_examples.labels)
        if spec.augment != "none":
            displacements = np.zeros((1, 2, 1, 1), np.float32) if spec.augment == "elastic" else None
            self.warp(np.zeros((1, 1, 1, 1), spec.dtype), np.zeros((1, 2, 3)), displacements)

    def learn(self, examples: Examples, order: Array, rates: Array, masks: Sequence[Array] = ()) -> Tally:
        if len(rates) != -(-len(order) // self.spec.batch):
            raise ValueError("each batch needs one rate")
        tally = self._run(examples, order, self.spec.batch, rates, masks)
        self.updates += len(rates)
        return tally

    def score(self, examples: Examples, order: Array) -> Tally:
        return self._run(examples, order, SCORING_BATCH, np.zeros(0), ())

    def warp(self, images: Array, maps: Array, displacements: Array | None = None) -> Array:
        framed, warped = np.pad(images, ((0, 0), (1, 2), (1, 2), (0, 0))), np.empty_like(images)
        resample = compiled(warp, self.spec.dtype, "affine" if displacements is None else "elastic")
        resample(framed, maps, displacements, warped)
        return warped

    def _run(self, examples: Examples, order: Array, batch: int, rates: Array, masks: Sequence[Array]) -> Tally:
        inputs, dtype, n_features = examples.inputs, self.spec.dtype, self.n_features
        # The kernel checks no bounds.
        if (inputs.n_columns if isinstance(inputs, SparseRows) else inputs.shape[1]) != n_features:
            raise ValueError(f"the network takes {n_features} features")
        batch, labels = max(1, min(batch, len(order))), np.asarray(examples.labels).take(order).astype(np.float64)
        extras = self._extras(masks, examples.class_weights)
        if isinstance(inputs, SparseRows):
            ahead = np.concatenate([order, np.zeros(LOOK_AHEAD, np.int64)])  # padding for the last prefetches
            values = self.ones if inputs.are_ones else _read_only(inputs.values)
            columns, starts = _read_only(np.asarray(inputs.columns, self.counting.dtype)), np.asarray(inputs.starts)
            begins, ends = starts.take(ahead), starts[1:].take(ahead)
            is_staged = extras is not None and self._is_worth_expanding(inputs, batch)
        else:
            values, columns, is_staged = _read_only(inputs).ravel(), self.counting, True
            begins = ends = order * n_features
        # Packing a panel reads whole vectors, so there are rows to spare.
        staged = np.empty((_padded(batch) + LANES if is_staged else 0, n_features), dtype)
        room = 0 if extras is None else room_for_products(max(batch, len(self.counting)))
        scratch = np.empty(4 * batch * self.n_nodes + room + CACHE_LINE, dtype)
        rows = (values, columns, begins, ends, labels, isinstance(inputs, SparseRows))
        run = compiled(kernel.run, dtype, "plain" if extras is None else "extras")
        network = (self.settings, self.plan, self.parameters, self.counting, extras)
        return Tally(*run(*network, scratch, staged, *rows, rates, batch, self.updates))

    def _is_worth_expanding(self, inputs: SparseRows, batch: int) -> bool:
        """Whether a sparse batch is faster as dense rows, whose products keep the weights in the nearest cache."""
        density = len(inputs.columns) / max(1, (len(inputs.starts) - 1) * self.n_features)
        is_reused = density * min(batch, SCORING_BATCH) >= REUSES_TO_EXPAND
        return is_reused and self.plan[0, kernel.WIDTH] >= SKIPS_FROM and batch * self.n_features <= MOST_EXPANDED

    def _extras(self, masks: Sequence[Array], class_weights: Array | None) -> Extras | None:
        """Pack the kernel's optional inputs. None selects the variant that is compiled without them."""
        spec = self.spec
        if self.is_plain and not masks and class_weights is None:
            return None
        padded = np.zeros((len(masks[0]) if masks else 0, self.n_nodes), spec.dtype)
        for mask, first in zip(masks, self.plan[:, kernel.FIRST_NODE], strict=False):
            padded[:, first : first + mask.shape[1]] = mask
        weights = np.array(() if class_weights is None else class_weights, np.float64)
        return Extras(padded, weights, self.gains, self.own_weights)

    def _planes(self, size: int) -> Array:
        """Allocate (4, size) zeros that start on a cache line, so that no vector straddles two lines."""
        buffer = np.zeros(4 * size + CACHE_LINE, self.spec.dtype)
        skip = -buffer.ctypes.data % CACHE_LINE // buffer.itemsize
        return buffer[skip : skip + 4 * size].reshape(4, size)


def _padded(count: int) -> int:
    """Round up to a multiple of the vector length."""
    return -(-count // LANES) * LANES


def _read_only(array: Array) -> Array:
    """Return a read-only view.

    Shared memory is read-only, and numba compiles separately for read-only arrays. Passing only those compiles once.
    """
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view
