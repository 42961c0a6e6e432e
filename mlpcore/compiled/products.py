"""A layer's three matrix products: the forward pass, the weight gradient and the backpropagated error.

They take nearly all of the training time.
"""

from mlpcore.compiled.layout import Inputs, Layer, Matrix
from mlpcore.compiled.machine import CACHE_LINE, LANES, Pointer, inner, prefetch, shift
from mlpcore.compiled.simd import count_like, if_above, load, store
from mlpcore.compiled.tiles import dots, gather, multiply, scatter, widest_tiles

BLOCKS_FROM = 8  # the smallest batch for blocked products; below it, packing a panel costs more than it saves
PANEL_ROWS = 256
PANEL = PANEL_ROWS * widest_tiles(32)[1] * LANES  # the numbers in a panel, few enough to stay in the nearest cache
LOOK_AHEAD = 2  # how many examples ahead to prefetch
FETCHED = CACHE_LINE // 4  # the float32 values that one prefetch loads


@inner
def forward(inputs: Inputs, layer: Layer, size: int) -> None:
    """sums = inputs @ weights + biases, an example at a time.

    Tiles come outermost, so that a batch reuses one strip of the weights while it is in the cache.
    """
    width, node = layer.width, 0
    while node < width:
        strip, vectors = shift(layer.weights, node), _vectors(node, layer.walk, width)
        for row in range(size):
            if inputs.sparse and node == 0:
                _fetch(inputs, row + LOOK_AHEAD)
            sums, example = shift(layer.sums, row * width + node), _example(inputs, layer, row)
            gather(sums, vectors, example, strip, width, shift(strip, layer.n_in * width))
        node += vectors * LANES


@inner
def add_gradient(inputs: Inputs, layer: Layer, size: int, into: Pointer, factor: float) -> None:
    """into += factor * inputs.T @ deltas, with a last row for the biases, an example at a time."""
    width, node = layer.width, 0
    while node < width:
        strip, vectors = shift(into, node), _vectors(node, layer.walk, width)
        for row in range(size):
            deltas, example = shift(layer.deltas, row * width + node), _example(inputs, layer, row)
            scatter(deltas, vectors, example, strip, width, shift(strip, layer.n_in * width), factor)
        node += vectors * LANES


@inner
def forward_in_blocks(inputs: Inputs, layer: Layer, size: int, panel: Pointer) -> None:
    """`forward` for a dense batch, whose examples share each load of a weight."""
    width, biases = layer.width, shift(layer.weights, layer.n_in * layer.width)
    for row in range(size):
        for node in range(0, width, LANES):
            store(layer.sums, row * width + node, load(biases, node))
    _add_product(layer.sums, Matrix(inputs.values, size, layer.n_in, inputs.width, 1), layer.weights, layer, 1.0, panel)


@inner
def add_gradient_in_blocks(
    inputs: Inputs, layer: Layer, size: int, into: Pointer, factor: float, panel: Pointer
) -> None:
    """`add_gradient` for a dense batch."""
    width, biases = layer.width, shift(into, layer.n_in * layer.width)
    for row in range(size):
        for node in range(0, width, LANES):
            store(biases, node, load(biases, node) + factor * load(layer.deltas, row * width + node))
    _add_product(into, Matrix(inputs.values, layer.n_in, size, 1, inputs.width), layer.deltas, layer, factor, panel)


@inner
def send_back(layer: Layer, below: Layer, size: int) -> None:
    """below.deltas = deltas @ weights.T * below.slopes"""
    for source in range(0, below.width, LANES):
        weights = shift(layer.weights, source * layer.width)
        for row in range(size):
            at = row * below.width + source
            deltas = dots(weights, layer.width, shift(layer.deltas, row * layer.width)) * load(below.slopes, at)
            store(below.deltas, at, if_above(count_like(deltas, source), layer.n_in - 1, 0.0, deltas))


@inner
def _add_product(into: Pointer, left: Matrix, right: Pointer, layer: Layer, factor: float, panel: Pointer) -> None:
    """into += factor * left @ right, where `into` and `right` are as wide as the layer."""
    width = layer.width
    for first in range(0, left.n_columns, PANEL_ROWS):
        depth = PANEL_ROWS if first + PANEL_ROWS < left.n_columns else left.n_columns - first
        part = Matrix(shift(left.start, first * left.across), left.n_rows, depth, left.down, left.across)
        for node in range(0, width, layer.block):
            strip, vectors = shift(right, first * width + node), _vectors(node, layer.block, width)
            for row in range(depth):
                for at in range(0, vectors * LANES, LANES):
                    store(panel, row * vectors * LANES + at, factor * load(strip, row * width + at))
            multiply(shift(into, node), vectors, width, part, panel)


@inner
def _vectors(node: int, tile: int, width: int) -> int:
    """Return the number of vectors in the tile that starts at `node`. The last tile may be narrower."""
    return (tile if node + tile < width else width - node) // LANES


@inner
def _example(inputs: Inputs, layer: Layer, row: int) -> tuple[Pointer, Pointer, int, bool]:
    """Return one example as the (columns, values, count, are_ones) that `gather` and `scatter` take."""
    if not inputs.sparse:
        return inputs.columns, shift(inputs.values, row * inputs.width), layer.n_in, False
    begin, end = inputs.begins[row], inputs.ends[row]
    return shift(inputs.columns, begin), shift(inputs.values, begin * inputs.width), end - begin, inputs.width == 0


@inner
def _fetch(inputs: Inputs, row: int) -> None:
    """Prefetch a sparse example. The processor cannot predict where the next shuffled example lies."""
    for at in range(inputs.begins[row], inputs.ends[row] + FETCHED, FETCHED):
        prefetch(inputs.values, at * inputs.width)
        prefetch(inputs.columns, at)
