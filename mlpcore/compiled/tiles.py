"""The innermost loops of the matrix products, generated as LLVM code. Each holds a tile of a matrix in registers.

Registers cannot be indexed, so each size of tile needs its own loop. These functions run while the kernel compiles,
and emit those loops. A Python `for` over the parts of a tile therefore produces unrolled code.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from mlpcore.compiled.machine import INT32, JOINED, LANES, REGISTERS, Lowering, intrinsic
from mlpcore.compiled.simd import VectorType

TALLEST_BLOCK = 8  # the most rows in a block of `multiply`; each row needs its own pointer
SUMS_IN_FLIGHT = 6  # an addition takes several cycles, so fewer sums than this leave the processor waiting
NARROW = 4  # tiles of up to this many vectors get a separate loop for binary inputs, which needs no multiplication

Value = Any  # an LLVM value


def widest_tiles(bits: int) -> tuple[int, int]:
    """Return the widest tile of `gather` and `scatter`, and that of `multiply`, in vectors of this precision."""
    registers = _registers(bits)
    return min(14, registers - 2), min(4, registers // 5) * JOINED


def _registers(bits: int) -> int:
    return REGISTERS * 32 // bits


class _Code:
    """Emits LLVM code for loops and for arithmetic on vectors of one precision."""

    def __init__(self, builder: Any, dtype: Any) -> None:
        self.builder, self.vector = builder, VectorType(dtype).llvm
        self.zeros = self.vector(None)
        self.widest_walk, self.widest_block = widest_tiles(dtype.bitwidth)

    def shift(self, pointer: Value, *factors: Value) -> Value:
        offset = factors[0] if len(factors) == 1 else self.builder.mul(*factors)
        return self.builder.gep(pointer, [offset])

    def place(self, pointer: Value, offset: int, kind: Any) -> Value:
        return self.builder.bitcast(self.shift(pointer, cgutils.intp_t(offset)), kind.as_pointer())

    def load(self, pointer: Value, count: int, joined: int = 1) -> list[Value]:
        """Load `count` consecutive vectors, as parts of up to `joined` vectors each."""
        parts = []
        for at in range(0, count, joined):
            kind = ir.VectorType(self.vector.element, min(joined, count - at) * LANES)
            parts.append(self.builder.load(self.place(pointer, at * LANES, kind), align=4, typ=kind))
        return parts

    def store(self, pointer: Value, parts: Sequence[Value]) -> None:
        for at, part in enumerate(parts):
            self.builder.store(part, self.place(pointer, at * parts[0].type.count, part.type), align=4)

    def spread(self, number: Value, n_lanes: int = LANES) -> Value:
        """Broadcast a number to every lane."""
        return self.shuffle(self.builder.insert_element(self.zeros, number, INT32(0)), self.zeros, [0] * n_lanes)

    def shuffle(self, a: Value, b: Value, lanes: list[int]) -> Value:
        return self.builder.shuffle_vector(a, b, ir.VectorType(INT32, len(lanes))(lanes))

    def variables(self, values: Sequence[Value]) -> list[Value]:
        return [cgutils.alloca_once_value(self.builder, value) for value in values]

    def values(self, variables: Sequence[Value]) -> list[Value]:
        return [self.builder.load(variable) for variable in variables]

    def accumulate(self, sums: Sequence[Value], factor: Value, parts: Sequence[Value]) -> None:
        """sums += factor * parts. The "contract" flag allows a fused multiply-add."""
        builder = self.builder
        for variable, part in zip(sums, parts, strict=True):
            product = builder.fmul(factor, part, flags=["contract"])
            builder.store(builder.fadd(builder.load(variable), product, flags=["contract"]), variable)

    def loop(self, count: Value, copies: int = 1) -> Iterator[tuple[Value, int]]:
        """Emit a loop from 0 to `count`, unrolled `copies` times. Yields the counter and the index of the copy."""
        builder, (counter,) = self.builder, self.variables([count.type(0)])
        start, end = builder.append_basic_block(), builder.append_basic_block()
        builder.branch(start)
        builder.position_at_end(start)
        for copy in range(copies):
            at, body = builder.load(counter), builder.append_basic_block()
            builder.cbranch(builder.icmp_signed("<", at, count), body, end)
            builder.position_at_end(body)
            yield at, copy
            builder.store(builder.add(at, count.type(1)), counter)
        # Stop LLVM from unrolling this further, which would make both the compilation and the loop slower.
        module = builder.module
        itself = ir.values.MDValue(module, [], str(len(module.metadata)))
        itself.operands = (itself, module.add_metadata(["llvm.loop.unroll.disable"]))
        builder.branch(start).set_metadata("llvm.loop", itself)
        builder.position_at_end(end)

    def either(self, condition: Value) -> Iterator[bool]:
        """Emit an if-else. Yields True while the first branch is being written, then False for the second."""
        with self.builder.if_else(condition) as branches:
            for holds, branch in zip((True, False), branches, strict=True):
                with branch:
                    yield holds

    def cases(self, value: Value, most: int) -> Iterator[int]:
        """Emit a switch on `value`. Yields each number from 1 to `most` while its case is being written."""
        end = self.builder.append_basic_block()
        switch = self.builder.switch(value, end)
        for number in range(1, most + 1):
            switch.add_case(number, block := self.builder.append_basic_block())
            self.builder.position_at_end(block)
            yield number
            self.builder.branch(end)
        self.builder.position_at_end(end)


def _rows(
    code: _Code, example: Value, strip: Value, width: Value, vectors: int, copies: int = 1
) -> Iterator[tuple[Value, Value, int]]:
    """Emit a loop over an example's inputs. Yields the broadcast value, its row of the strip, and the unrolled copy."""
    builder = code.builder
    columns, values, count, are_ones = cgutils.unpack_tuple(builder, example)
    for ones in code.either(are_ones) if vectors <= NARROW else [False]:
        for at, copy in code.loop(count, copies):
            column = builder.zext(builder.load(code.shift(columns, at)), width.type)
            value = code.vector([1.0] * LANES) if ones else code.spread(builder.load(code.shift(values, at)))
            yield value, code.shift(strip, column, width), copy


@intrinsic
def gather(_: Any, sums: Any, vectors: Any, example: Any, strip: Any, width: Any, biases: Any) -> Lowering:
    """sums = biases + Σ value * strip[column], over an example of (columns, values, count, are_ones)."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        code, (out, size, inputs, weights, stride, start) = _Code(builder, sums.dtype), args
        for n in code.cases(size, code.widest_walk):
            extra_sums = [[code.zeros] * n] * ((SUMS_IN_FLIGHT - 1) // n)
            tiles = [code.variables(tile) for tile in (code.load(start, n), *extra_sums)]
            for value, row, copy in _rows(code, inputs, weights, stride, n, len(tiles)):
                code.accumulate(tiles[copy], value, code.load(row, n))
            result, *others = map(code.values, tiles)
            for other in others:
                result = list(map(builder.fadd, result, other))
            code.store(out, result)

    return types.void(sums, types.intp, example, strip, types.intp, biases), emit


@intrinsic
def scatter(
    _: Any, deltas: Any, vectors: Any, example: Any, strip: Any, width: Any, biases: Any, factor: Any
) -> Lowering:
    """strip[column] += factor * value * deltas, for each input of an example, and biases += factor * deltas."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        code, (given, size, inputs, weights, stride, last_row, scale) = _Code(builder, deltas.dtype), args
        for n in code.cases(size, code.widest_walk):
            tile = [builder.fmul(code.spread(scale), part) for part in code.load(given, n)]
            code.store(last_row, list(map(builder.fadd, code.load(last_row, n), tile)))
            for value, row, _ in _rows(code, inputs, weights, stride, n):
                for part, step in enumerate(tile):  # not fused, so that the product need not wait for the weight
                    place = code.shift(row, cgutils.intp_t(part * LANES))
                    code.store(place, [builder.fadd(*code.load(place, 1), builder.fmul(value, step))])

    return types.void(deltas, types.intp, example, strip, types.intp, biases, deltas.dtype), emit


@intrinsic
def dots(_: Any, matrix: Any, width: Any, row: Any) -> Lowering:
    """Return a vector of the dot products of `row` with the first LANES rows of `matrix`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        code, (first, stride, other) = _Code(builder, matrix.dtype), args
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


@intrinsic
def multiply(_: Any, strip: Any, vectors: Any, width: Any, left: Any, panel: Any) -> Lowering:
    """strip += left @ panel, a block of rows at a time. `left` is a `Matrix`, and the panel's rows have no gaps."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        code, (out, size, stride, matrix, packed) = _Code(builder, strip.dtype), args
        first, n_rows, depth, down, across = cgutils.unpack_tuple(builder, matrix)
        integer, last = stride.type, builder.sub(n_rows, stride.type(1))
        for n in code.cases(size, code.widest_block):
            n_parts = -(-n // JOINED)  # registers for one row of the panel; one more holds the broadcast factor
            height = min(TALLEST_BLOCK, (_registers(strip.dtype.bitwidth) - n_parts - 1) // n_parts)
            for block, _ in code.loop(builder.add(builder.udiv(last, integer(height)), integer(1))):
                # A block that hangs over the end repeats the last row, and stores the same result twice.
                rows = [builder.add(builder.mul(block, integer(height)), integer(row)) for row in range(height)]
                rows = [builder.select(builder.icmp_signed("<", row, last), row, last) for row in rows]
                sources = [code.shift(first, row, down) for row in rows]
                tiles = [code.variables(code.load(code.shift(out, row, stride), n, JOINED)) for row in rows]
                for at, _ in code.loop(depth):
                    parts = code.load(code.shift(packed, at, integer(n * LANES)), n, JOINED)
                    for source, tile in zip(sources, tiles, strict=True):
                        factor = builder.load(code.shift(source, at, across))
                        for variable, part in zip(tile, parts, strict=True):
                            code.accumulate([variable], code.spread(factor, part.type.count), [part])
                for row, tile in zip(rows, tiles, strict=True):
                    code.store(code.shift(out, row, stride), code.values(tile))

    return types.void(strip, types.intp, types.intp, left, panel), emit
