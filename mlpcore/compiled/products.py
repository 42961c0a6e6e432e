"""The three matrix products of a layer, which take nearly all of the time."""

from mlpcore.compiled.layout import Inputs, Layer
from mlpcore.compiled.machine import Pointer, gemm, inner, prefetch, shift
from mlpcore.compiled.simd import LANES, load, store, total

TILE = 4  # vectors whose sums fit in registers at once, on AVX2 and NEON too
BLAS_FROM = 8  # examples; with fewer, BLAS spends longer packing the weights than using them
LOOK_AHEAD = 2  # examples


@inner
def forward(inputs: Inputs, layer: Layer, size: int) -> None:
    """sums = inputs @ weights + biases"""
    width, biases = layer.width, shift(layer.weights, layer.n_in * layer.width)
    for row in range(size):
        for node in range(0, width, LANES):
            store(layer.sums, row * width + node, load(biases, node, 1))
    if size >= BLAS_FROM and not inputs.sparse:
        shape, given = (size, width, layer.n_in), (inputs.values, inputs.width)
        gemm("NN", shape, 1.0, given, (layer.weights, width), 1.0, (layer.sums, width))
    else:
        _walk(inputs, layer.n_in, layer.weights, layer.sums, width, size, 0.0)


@inner
def add_gradient(inputs: Inputs, layer: Layer, size: int, into: Pointer, factor: float) -> None:
    """into += factor * inputs.T @ deltas, with a last row for the biases"""
    width, biases = layer.width, shift(into, layer.n_in * layer.width)
    for row in range(size):
        for node in range(0, width, LANES):
            store(biases, node, load(biases, node, 1) + factor * load(layer.deltas, row * width + node, 1))
    if size >= BLAS_FROM and not inputs.sparse:
        shape, given = (layer.n_in, width, size), (inputs.values, inputs.width)
        gemm("TN", shape, factor, given, (layer.deltas, width), 1.0, (into, width))
    elif factor != 0:
        _walk(inputs, layer.n_in, into, layer.deltas, width, size, factor)


@inner
def send_back(layer: Layer, below: Layer, size: int) -> None:
    """below.deltas = deltas @ weights.T * below.slopes"""
    width = layer.width
    if size >= BLAS_FROM:
        shape, result = (size, layer.n_in, width), (below.deltas, below.width)
        gemm("NT", shape, 1.0, (layer.deltas, width), (layer.weights, width), 0.0, result)
    else:
        for row in range(size):
            deltas, errors = shift(layer.deltas, row * width), shift(below.deltas, row * below.width)
            first = load(deltas, 0, 1)
            for source in range(layer.n_in):
                weights = shift(layer.weights, source * width)
                products = first * load(weights, 0, 1)
                for node in range(LANES, width, LANES):
                    products = products + load(deltas, node, 1) * load(weights, node, 1)
                errors[source] = total(products)
    for at in range(0, size * below.width, LANES):
        store(below.deltas, at, load(below.deltas, at, 1) * load(below.slopes, at, 1))


@inner
def _walk(inputs: Inputs, n_in: int, matrix: Pointer, rows: Pointer, width: int, size: int, factor: float) -> None:
    """Visit the row of `matrix` that belongs to each input of each example, a tile of nodes at a time.

    With a factor of 0, gather from `matrix` into `rows`. With any other, scatter from `rows` into `matrix`.
    Tiles come outermost, so that a batch reuses one strip of the matrix while it is in the cache.
    """
    node = 0
    while node < width:
        strip, vectors = shift(matrix, node), TILE
        while node + vectors * LANES > width:  # LLVM keeps only powers of two in registers
            vectors //= 2
        for row in range(size):
            begin, count = row * inputs.width, n_in
            if inputs.sparse:
                begin, count = inputs.begins[row], inputs.ends[row] - inputs.begins[row]
                if node == 0 and factor == 0:
                    _fetch(inputs, row + LOOK_AHEAD)
            example = (inputs.sparse, shift(inputs.columns, begin), shift(inputs.values, begin), count)
            tile = shift(rows, row * width + node)
            # A literal count makes a copy of the loop for each size of tile.
            if vectors == 1:
                _walk_tile(example, strip, width, tile, factor, 1)
            elif vectors == 2:
                _walk_tile(example, strip, width, tile, factor, 2)
            else:
                _walk_tile(example, strip, width, tile, factor, 4)
        node += vectors * LANES


@inner
def _walk_tile(
    example: tuple[bool, Pointer, Pointer, int], strip: Pointer, width: int, tile: Pointer, factor: float, n: int
) -> None:
    sparse, columns, values, count = example
    held = load(tile, 0, n)
    if factor == 0:
        for at in range(count):
            held = held + values[at] * load(strip, (columns[at] if sparse else at) * width, n)
        store(tile, 0, held)
    else:
        held = held * factor
        for at in range(count):
            place = (columns[at] if sparse else at) * width
            store(strip, place, load(strip, place, n) + values[at] * held)


@inner
def _fetch(inputs: Inputs, row: int) -> None:
    """The processor cannot guess where a shuffled example lies, so say it early."""
    for at in range(inputs.begins[row], inputs.ends[row] + LANES, LANES):
        prefetch(inputs.values, at)
        prefetch(inputs.columns, at)
