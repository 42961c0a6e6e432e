"""Lays a network out in memory for the kernel, and calls it."""

from collections.abc import Sequence

import numpy as np

from mlpcore import losses
from mlpcore.arrays import Array
from mlpcore.compiled import kernel
from mlpcore.compiled.cache import compiled
from mlpcore.compiled.layout import ACTIVATION_CODES, OPTIMIZER_CODES, Extras, Settings
from mlpcore.compiled.products import LOOK_AHEAD
from mlpcore.compiled.simd import LANES
from mlpcore.compiled.warp import warp
from mlpcore.dataset import Examples, SparseRows
from mlpcore.engine import Tally
from mlpcore.network import Network

CACHE_LINE = 64
SCORING_BATCH = 128


class CompiledEngine:
    """`self.network` is made of views into the kernel's memory, so it is always current."""

    def __init__(self, network: Network) -> None:
        self.spec = spec = network.spec
        plan, n_weights, self.n_nodes = [], 0, 0
        for layer, activation in zip(network.layers, spec.activations, strict=True):
            n_rows, n_out = layer.shape
            width = _padded(n_out)
            plan.append((n_rows - 1, n_out, width, ACTIVATION_CODES[activation], n_weights, self.n_nodes))
            n_weights += n_rows * width
            self.n_nodes += width
        self.plan = np.array(plan, np.int64)
        self.parameters = self._planes(n_weights)
        self.network = Network(spec, network.n_classes, [])
        for layer, (n_in, n_out, width, _, first, _) in zip(network.layers, plan, strict=True):
            view = self.parameters[0, first : first + (n_in + 1) * width].reshape(-1, width)[:, :n_out]
            view[...] = layer
            self.network.layers.append(view)
        self.settings = Settings(
            batch=spec.batch,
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
        self.updates = 0
        # Compile now, or load from the cache, so that it is not counted as training time.
        nothing = Examples(np.zeros((0, plan[0][0]), spec.dtype), np.zeros(0, np.int64))
        self.score(nothing, nothing.labels)

    def learn(self, examples: Examples, order: Array, rates: Array, masks: Sequence[Array] = ()) -> Tally:
        if len(rates) != -(-len(order) // self.spec.batch):
            raise ValueError("each batch needs one rate")
        tally = self._run(examples, order, self.spec.batch, rates, masks)
        self.updates += len(rates)
        return tally

    def score(self, examples: Examples, order: Array) -> Tally:
        return self._run(examples, order, SCORING_BATCH, np.zeros(0), ())

    def warp(self, images: Array, maps: Array) -> Array:
        warped = np.empty_like(images)
        compiled(warp, self.spec.dtype)(np.pad(images, ((0, 0), (1, 2), (1, 2), (0, 0))), maps, warped)
        return warped

    def _run(self, examples: Examples, order: Array, batch: int, rates: Array, masks: Sequence[Array]) -> Tally:
        inputs, dtype, n_features = examples.inputs, self.spec.dtype, self.plan[0, kernel.N_IN]
        # The kernel checks no bounds.
        if (inputs.n_columns if isinstance(inputs, SparseRows) else inputs.shape[1]) != n_features:
            raise ValueError(f"the network takes {n_features} features")
        batch = max(1, min(batch, len(order)))
        ahead = np.concatenate([order, np.zeros(LOOK_AHEAD, np.int64)])  # so the last rows can prefetch too
        if isinstance(inputs, SparseRows):
            values, columns, staged = inputs.values, inputs.columns, np.empty((0, n_features), dtype)
            begins, ends = inputs.starts[ahead], inputs.starts[ahead + 1]
        else:
            values, columns, staged = (inputs.ravel(), np.zeros(0, np.uint16), np.empty((batch, n_features), dtype))
            begins = ends = ahead * n_features
        given = (values, columns, begins, ends, examples.labels[order].astype(np.float64), rates)
        memory = (self.plan, self.parameters, self._planes(batch * self.n_nodes), staged)
        extras = self._extras(masks, examples.class_weights)
        run = compiled(kernel.run, dtype, "plain" if extras is None else "extras")
        return Tally(*run(self.settings._replace(batch=batch), *memory, extras, *map(_read_only, given), self.updates))

    def _extras(self, masks: Sequence[Array], class_weights: Array | None) -> Extras | None:
        spec = self.spec
        # The settings are asked too, so that the first call compiles all that the run will use.
        if not (masks or spec.dropout or spec.gain_rate) and class_weights is None and spec.class_weight == "none":
            return None
        padded = np.zeros((len(masks[0]) if masks else 0, self.n_nodes), spec.dtype)
        for mask, first in zip(masks, self.plan[:, kernel.FIRST_NODE], strict=False):
            padded[:, first : first + mask.shape[1]] = mask
        weights = np.array(() if class_weights is None else class_weights, np.float64)
        return Extras(padded, weights, self.gains, self.own_weights)

    def _planes(self, size: int) -> Array:
        """Four rows of zeros that start on cache lines, so that no vector straddles two."""
        room = np.zeros(4 * size + CACHE_LINE, self.spec.dtype)
        skip = -room.ctypes.data % CACHE_LINE // room.itemsize
        return room[skip : skip + 4 * size].reshape(4, size)


def _padded(count: int) -> int:
    return -(-count // LANES) * LANES


def _read_only(array: Array) -> Array:
    """Shared memory is read-only, which to numba is another type. One type means one compilation."""
    view = np.asarray(array).view()
    view.flags.writeable = False
    return view
