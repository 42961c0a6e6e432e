"""The three matrix products of `products.py`, for a batch of dense examples that share each load of a weight.

Each product copies its right matrix into panels that stay in the nearest cache. If much of its left matrix is zeros,
as in a digit or after ReLU, then those are skipped.
"""

from mlpcore.compiled.batch_tiles import SPARSE_DEPTH, multiply, multiply_non_zero, transpose
from mlpcore.compiled.emitter import widest_tiles
from mlpcore.compiled.inlining import inner, shared
from mlpcore.compiled.layout import Inputs, Layer, Matrix
from mlpcore.compiled.machine import JOINED, LANES, Pointer, shift
from mlpcore.compiled.products import vectors_in_tile
from mlpcore.compiled.simd import count_like, full_like, if_above, load, store

BLOCKS_FROM = 8  # the smallest batch for these products; below it, packing a panel costs more than it saves
DENSE_DEPTH = 256  # the most rows in a panel of `multiply`
PANEL = max(SPARSE_DEPTH * widest_tiles(32)[0], DENSE_DEPTH * widest_tiles(32)[1]) * LANES  # its most numbers
SKIPS_FROM = 128  # nodes. A narrower product gains less from skipping zeros than it costs to find them
MOST_NON_ZERO = 0.7 / JOINED  # above this share, it is faster to multiply every cell; AVX-512 does that twice as fast
SAMPLE = 256  # the cells from which that share is estimated


def room_for_products(most_rows: int) -> int:
    """Return how many numbers `panel` must point to: a panel, and then a copy of part of a left matrix."""
    return PANEL + (most_rows + LANES) * SPARSE_DEPTH


@inner
def forward_in_blocks(inputs: Inputs, layer: Layer, size: int, panel: Pointer) -> None:
    """sums = inputs @ weights + biases"""
    width, biases = layer.width, shift(layer.weights, layer.n_in * layer.width)
    for row in range(size):
        for node in range(0, width, LANES):
            store(layer.sums, row * width + node, load(biases, node))
    left = Matrix(inputs.values, size, layer.n_in, inputs.width, 1)
    _add_product(layer.sums, left, Matrix(layer.weights, layer.n_in, width, width, 1), layer, 1.0, panel)


@inner
def add_gradient_in_blocks(
    inputs: Inputs, layer: Layer, size: int, into: Pointer, factor: float, panel: Pointer
) -> None:
    """into += factor * inputs.T @ deltas, with a last row for the biases."""
    width, biases = layer.width, shift(into, layer.n_in * layer.width)
    for row in range(size):
        for node in range(0, width, LANES):
            store(biases, node, load(biases, node) + factor * load(layer.deltas, row * width + node))
    left = Matrix(inputs.values, layer.n_in, size, 1, inputs.width)
    _add_product(into, left, Matrix(layer.deltas, size, width, width, 1), layer, factor, panel)


@inner
def send_back_in_blocks(layer: Layer, below: Layer, size: int, panel: Pointer) -> None:
    """below.deltas = deltas @ weights.T * below.slopes"""
    width, zeros = below.width, full_like(load(below.deltas, 0), 0.0)
    for at in range(0, size * width, LANES):
        store(below.deltas, at, zeros)
    left = Matrix(layer.deltas, size, layer.width, layer.width, 1)
    _add_product(below.deltas, left, Matrix(layer.weights, layer.width, width, 1, layer.width), below, 1.0, panel)
    for row in range(size):
        for node in range(0, width, LANES):
            at = row * width + node
            deltas = load(below.deltas, at) * load(below.slopes, at)
            store(below.deltas, at, if_above(count_like(zeros, node), layer.n_in - 1, 0.0, deltas))


@shared
def _add_product(into: Pointer, left: Matrix, right: Matrix, layer: Layer, factor: float, panel: Pointer) -> None:
    """into += factor * left @ right, where `into` and `right` are as wide as the layer."""
    width, copy_of_left = layer.width, shift(panel, PANEL)
    skips = width >= SKIPS_FROM and _share_non_zero(left) <= MOST_NON_ZERO
    most_depth, widest = (SPARSE_DEPTH, layer.row_tile) if skips else (DENSE_DEPTH, layer.block)
    for first in range(0, left.n_columns, most_depth):
        depth = most_depth if first + most_depth < left.n_columns else left.n_columns - first
        part = Matrix(shift(left.start, first * left.across), left.n_rows, depth, left.down, left.across)
        if skips:
            _pack(part, 1.0, copy_of_left, SPARSE_DEPTH)
        node = 0
        while node < width:
            vectors, corner = vectors_in_tile(width - node, widest), first * right.down + node * right.across
            strip = Matrix(shift(right.start, corner), depth, vectors * LANES, right.down, right.across)
            _pack(strip, factor, panel, vectors * LANES)
            if skips:
                multiply_non_zero(shift(into, node), vectors, width, copy_of_left, left.n_rows, depth, panel)
            else:
                multiply(shift(into, node), vectors, width, part, panel)
            node += vectors * LANES


@inner
def _share_non_zero(matrix: Matrix) -> float:
    """Estimate it from cells along the diagonal."""
    count = 0
    for at in range(SAMPLE):
        row, column = at * matrix.n_rows // SAMPLE, at * matrix.n_columns // SAMPLE
        count += matrix.start[row * matrix.down + column * matrix.across] != 0
    return count / SAMPLE


@inner
def _pack(matrix: Matrix, factor: float, panel: Pointer, width: int) -> None:
    """Copy factor * matrix into rows of `width`. It reads and writes whole vectors, even past the matrix's edges."""
    if matrix.across == 1:
        for row in range(matrix.n_rows):
            for at in range(0, matrix.n_columns, LANES):
                store(panel, row * width + at, factor * load(matrix.start, row * matrix.down + at))
        return
    for at in range(0, matrix.n_columns, LANES):
        for row in range(0, matrix.n_rows, LANES):
            square = shift(matrix.start, at * matrix.across + row)
            transpose(square, matrix.across, shift(panel, row * width + at), width, factor)
