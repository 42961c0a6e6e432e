"""The innermost loops of the products that take one example at a time."""

from collections.abc import Iterator
from typing import Any

from numba import types
from numba.core import cgutils

from mlpcore.compiled.emitter import Emitter, Value
from mlpcore.compiled.machine import LANES, Lowering, intrinsic
from mlpcore.compiled.simd import VectorType

NARROW = 4  # vectors. Rows up to this wide get loops of their own, with one for binary inputs that does not multiply
SUMS_IN_FLIGHT = 6  # an addition takes several cycles, so fewer sums than this leave the processor waiting
ROWS_TOGETHER = 5  # wider rows are read side by side, each from end to end, which the processor's prefetcher follows


class _Example:
    """Emits the loads of an example's inputs, and finds their rows of weights.

    The kernel gives an example as (columns, values, count, are_ones).
    """

    def __init__(self, code: Emitter, example: Value, weights: Value, width: Value) -> None:
        self.code, self.weights, self.width = code, weights, width
        self.columns, self.values, self.count, self.are_ones = cgutils.unpack_tuple(code.builder, example)

    def kinds(self, vectors: int) -> Iterator[bool]:
        """Yield True while a loop for binary inputs is being written, if it gets one, and False for the general one."""
        return self.code.either(self.are_ones) if vectors <= NARROW else iter([False])

    def row(self, at: Value) -> Value:
        code = self.code
        column = code.builder.zext(code.builder.load(code.shift(self.columns, at)), self.width.type)
        return code.shift(self.weights, column, self.width)

    def value(self, at: Value, is_one: bool = False) -> Value:
        code = self.code
        return code.ones if is_one else code.spread(code.builder.load(code.shift(self.values, at)))


@intrinsic
def gather(_: Any, sums: Any, example: Any, weights: Any, width: Any, biases: Any) -> Lowering:
    """sums = biases + Σ value * weights[column], over the inputs of an example."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        code, (out, given, matrix, stride, start) = Emitter(builder, sums.dtype), args
        inputs, vectors = _Example(code, given, matrix, stride), builder.udiv(stride, stride.type(LANES))
        for is_narrow in code.either(builder.icmp_signed("<=", vectors, vectors.type(NARROW))):
            (_gather_in_registers if is_narrow else _gather_in_memory)(code, inputs, out, start, vectors)

    return types.void(sums, example, weights, types.intp, biases), emit


def _gather_in_registers(code: Emitter, inputs: _Example, sums: Value, biases: Value, vectors: Value) -> None:
    for n in code.cases(vectors, NARROW):
        extra_sums = [[code.zeros] * n] * ((SUMS_IN_FLIGHT - 1) // n)
        tiles = [code.variables(tile) for tile in (code.load(biases, n), *extra_sums)]
        for ones in inputs.kinds(n):
            for at, copy in code.loop(inputs.count, len(tiles)):
                code.accumulate(tiles[copy], inputs.value(at, ones), code.load(inputs.row(at), n))
        result, *others = map(code.values, tiles)
        for other in others:
            result = list(map(code.builder.fadd, result, other))
        code.store(sums, result)


def _gather_in_memory(code: Emitter, inputs: _Example, sums: Value, biases: Value, vectors: Value) -> None:
    builder, integer = code.builder, vectors.type
    lanes, together = integer(LANES), integer(ROWS_TOGETHER)
    for at, _ in code.loop(vectors):
        code.store(code.shift(sums, at, lanes), code.load(code.shift(biases, at, lanes), 1))
    for group, _ in code.loop(code.divide_up(inputs.count, ROWS_TOGETHER)):
        first, terms = builder.mul(group, together), []
        for step in range(ROWS_TOGETHER):  # the last group is filled up with its first row, times zero
            at = builder.add(first, integer(step))
            exists = builder.icmp_signed("<", at, inputs.count)
            at = builder.select(exists, at, first)
            terms.append((builder.select(exists, inputs.value(at), code.zeros), inputs.row(at)))
        for at, _ in code.loop(vectors):
            total = code.variables(code.load(code.shift(sums, at, lanes), 1))
            for value, row in terms:
                code.accumulate(total, value, code.load(code.shift(row, at, lanes), 1))
            code.store(code.shift(sums, at, lanes), code.values(total))


@intrinsic
def scatter(
    _: Any, deltas: Any, vectors: Any, example: Any, strip: Any, width: Any, biases: Any, factor: Any
) -> Lowering:
    """strip[column] += factor * value * deltas, for each input of an example, and biases += factor * deltas."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        code, (steps, size, given, weights, stride, last_row, scale) = Emitter(builder, deltas.dtype), args
        inputs = _Example(code, given, weights, stride)
        last = builder.sub(inputs.count, stride.type(1))
        for n in code.cases(size, code.widest_row_tile):
            tile = [builder.fmul(code.spread(scale), part) for part in code.load(steps, n)]
            for ones in inputs.kinds(n):
                # Each input is loaded a turn early, so that it need not wait behind the stores.
                pending = code.variables([last_row, code.ones])
                for turn, _ in code.loop(inputs.count):
                    at = builder.sub(last, turn)  # backwards, since the rows that `gather` read last are still cached
                    row, value = code.values(pending)
                    builder.store(inputs.row(at), pending[0])
                    builder.store(inputs.value(at, ones), pending[1])
                    _add_to_row(code, row, value, tile)
                row, value = code.values(pending)
                _add_to_row(code, row, value, tile)

    return types.void(deltas, types.intp, example, strip, types.intp, biases, deltas.dtype), emit


def _add_to_row(code: Emitter, row: Value, value: Value, tile: list[Value]) -> None:
    """row += value * tile. It is not a fused multiply-add, so that the product need not wait for the weight."""
    for at in range(0, len(tile), 2):  # two at a time, since few registers are free
        place, steps = code.shift(row, cgutils.intp_t(at * LANES)), tile[at : at + 2]
        products = [code.builder.fmul(value, step) for step in steps]
        code.store(place, list(map(code.builder.fadd, code.load(place, len(steps)), products)))


@intrinsic
def dots(_: Any, matrix: Any, width: Any, row: Any) -> Lowering:
    """Return a vector of the dot products of `row` with the first LANES rows of `matrix`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        code, (first, stride, other) = Emitter(builder, matrix.dtype), args
        sums, step = code.variables([code.zeros] * LANES), stride.type(LANES)
        for at, _ in code.loop(builder.udiv(stride, step)):
            column = code.shift(first, at, step)
            parts = [code.load(code.shift(column, stride, stride.type(lane)), 1)[0] for lane in range(LANES)]
            code.accumulate(sums, code.load(code.shift(other, at, step), 1)[0], parts)
        # Each round folds every vector in half, and packs two of the halves into one vector.
        vectors = code.values(sums)
        while half := len(vectors) // 2:
            kept = [lane + LANES * bool(lane & half) for lane in range(LANES)]
            folded = [lane ^ half for lane in kept]
            pairs = zip(vectors[:half], vectors[half:], strict=True)
            vectors = [builder.fadd(code.shuffle(a, b, kept), code.shuffle(a, b, folded)) for a, b in pairs]
        return vectors[0]

    return VectorType(matrix.dtype)(matrix, types.intp, row), emit
