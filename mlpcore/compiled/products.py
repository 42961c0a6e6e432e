"""A layer's three matrix products, an example at a time: the forward pass, the gradient and the backpropagated error.

They take nearly all of the training time.
"""

from mlpcore.compiled.example_tiles import dots, gather, scatter
from mlpcore.compiled.inlining import inner
from mlpcore.compiled.layout import Inputs, Layer
from mlpcore.compiled.machine import CACHE_LINE, LANES, Pointer, prefetch, shift
from mlpcore.compiled.simd import count_like, if_above, load, store

LOOK_AHEAD = 2  # how many examples ahead to prefetch
FETCHED = CACHE_LINE // 4  # the float32 values that one prefetch loads


@inner
def forward(inputs: Inputs, layer: Layer, size: int) -> None:
    """sums = inputs @ weights + biases"""
    biases = shift(layer.weights, layer.n_in * layer.width)
    for row in range(size):
        if inputs.sparse:
            _fetch(inputs, row + LOOK_AHEAD)
        gather(shift(layer.sums, row * layer.width), _example(inputs, layer, row), layer.weights, layer.width, biases)


@inner
def add_gradient(inputs: Inputs, layer: Layer, size: int, into: Pointer, factor: float) -> None:
    """into += factor * inputs.T @ deltas, with a last row for the biases.

    Tiles come outermost, so that a batch reuses one strip of the weights while it is in the cache.
    """
    width, node = layer.width, 0
    while node < width:
        strip, vectors = shift(into, node), vectors_in_tile(width - node, layer.row_tile)
        for row in range(size):
            deltas, example = shift(layer.deltas, row * width + node), _example(inputs, layer, row)
            scatter(deltas, vectors, example, strip, width, shift(strip, layer.n_in * width), factor)
        node += vectors * LANES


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
def vectors_in_tile(n_nodes: int, widest: int) -> int:
    """Return the width of the next tile. The fewest tiles cover the `n_nodes` that are left, and are nearly equal."""
    vectors = n_nodes // LANES
    if vectors <= widest:
        return vectors
    tiles = (vectors + widest - 1) // widest
    return (vectors + tiles - 1) // tiles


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
    for first in range(inputs.begins[row], inputs.ends[row] + FETCHED, 4 * FETCHED):
        for at in range(0, 4 * FETCHED, FETCHED):  # unrolled, and the outer loop's few turns are easier to predict
            prefetch(inputs.values, (first + at) * inputs.width)
            prefetch(inputs.columns, first + at)
