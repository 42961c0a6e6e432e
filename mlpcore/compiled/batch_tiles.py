"""The innermost loops of the products that take a batch at a time."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from mlpcore.compiled.emitter import Emitter, Value, n_registers
from mlpcore.compiled.machine import JOINED, LANES, Lowering, intrinsic

TALLEST_BLOCK = 8  # the most rows in a block of `multiply`; each row needs its own pointer
SPARSE_DEPTH = 64  # the most rows in a panel of `multiply_non_zero`, which has a bit of an integer for each


@intrinsic
def multiply(_: Any, strip: Any, vectors: Any, width: Any, left: Any, panel: Any) -> Lowering:
    """strip += left @ panel, a block of rows at a time. `left` is a `Matrix`, and the panel's rows have no gaps."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        code, (out, size, stride, matrix, packed) = Emitter(builder, strip.dtype), args
        first, n_rows, depth, down, across = cgutils.unpack_tuple(builder, matrix)
        integer, last = stride.type, builder.sub(n_rows, stride.type(1))
        for n in code.cases(size, code.widest_block):
            n_parts = -(-n // JOINED)  # registers for one row of the panel; one more holds the broadcast factor
            height = min(TALLEST_BLOCK, (n_registers(strip.dtype.bitwidth) - n_parts - 1) // n_parts)
            for block, _ in code.loop(code.divide_up(n_rows, height)):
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


@intrinsic
def multiply_non_zero(
    _: Any, strip: Any, vectors: Any, width: Any, left: Any, n_rows: Any, depth: Any, panel: Any
) -> Lowering:
    """Like `multiply`, a row at a time and skipping the zeros of `left`, whose rows are SPARSE_DEPTH apart."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        code, (out, size, stride, first, rows, columns, packed) = Emitter(builder, strip.dtype), args
        integer, whole_row = stride.type, ir.VectorType(code.vector.element, SPARSE_DEPTH)
        in_use = builder.lshr(integer(-1), builder.sub(integer(SPARSE_DEPTH), columns))

        def non_zero(row: Value) -> Value:
            cells = builder.load(code.place(row, 0, whole_row), align=4, typ=whole_row)
            return builder.and_(builder.bitcast(builder.fcmp_unordered("!=", cells, whole_row(None)), integer), in_use)

        # A row's bits are found a turn ahead, so that a mispredicted end of the inner loop does not wait for them.
        (coming,) = code.variables([non_zero(first)])
        for n in code.cases(size, code.widest_row_tile):
            for row, _ in code.loop(rows):
                source, target = code.shift(first, row, integer(SPARSE_DEPTH)), code.shift(out, row, stride)
                bits = builder.load(coming)
                builder.store(non_zero(code.shift(source, integer(SPARSE_DEPTH))), coming)
                tile = code.variables(code.load(target, n))
                for column in code.set_bits(bits):
                    factor = code.spread(builder.load(code.shift(source, column)))
                    code.accumulate(tile, factor, code.load(code.shift(packed, column, integer(n * LANES)), n))
                code.store(target, code.values(tile))

    return types.void(strip, types.intp, types.intp, left, types.intp, types.intp, panel), emit


@intrinsic
def transpose(_: Any, source: Any, source_width: Any, target: Any, target_width: Any, factor: Any) -> Lowering:
    """Copy a square of LANES rows and columns, transposed and multiplied by `factor`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        code, (given, stride, out, out_stride, scale) = Emitter(builder, source.dtype), args
        rows = [code.load(code.shift(given, stride, stride.type(row)), 1)[0] for row in range(LANES)]
        # Each round swaps the two off-diagonal quarters of every square of twice this size.
        size = LANES
        while size := size // 2:
            upper = [lane + (LANES - size) * bool(lane & size) for lane in range(LANES)]
            lower = [lane + size for lane in upper]
            rows = [
                code.shuffle(rows[row & ~size], rows[row | size], lower if row & size else upper)
                for row in range(LANES)
            ]
        for row, vector in enumerate(rows):
            code.store(code.shift(out, out_stride, stride.type(row)), [builder.fmul(code.spread(scale), vector)])

    return types.void(source, types.intp, target, types.intp, source.dtype), emit
