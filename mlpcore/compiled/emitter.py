"""Writing the innermost loops of the matrix products as LLVM code. Each holds a tile of a matrix in registers.

Registers cannot be indexed, so each size of tile needs its own loop. The functions of `example_tiles.py` and
`batch_tiles.py` run while the kernel compiles, and emit those loops. A Python `for` over the parts of a tile therefore
produces unrolled code.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from llvmlite import ir
from numba.core import cgutils

from mlpcore.compiled.machine import INT32, JOINED, LANES, REGISTERS, call
from mlpcore.compiled.simd import VectorType

Value = Any  # an LLVM value


def widest_tiles(bits: int) -> tuple[int, int]:
    """Return the widest tile that has one row, and the widest of `multiply`, in vectors of this precision."""
    return min(14, n_registers(bits) - 2), min(4, n_registers(bits) // 5) * JOINED


def n_registers(bits: int) -> int:
    """Return how many vectors of this precision the registers hold."""
    return REGISTERS * 32 // bits


class Emitter:
    """Emits LLVM code for loops and for arithmetic on vectors of one precision."""

    def __init__(self, builder: Any, dtype: Any) -> None:
        self.builder, self.vector = builder, VectorType(dtype).llvm
        self.zeros, self.ones = self.vector(None), self.vector([1.0] * LANES)
        self.widest_row_tile, self.widest_block = widest_tiles(dtype.bitwidth)

    def shift(self, pointer: Value, *factors: Value) -> Value:
        offset = factors[0] if len(factors) == 1 else self.builder.mul(*factors)
        return self.builder.gep(pointer, [offset])

    def divide_up(self, count: Value, size: int) -> Value:
        """Return how many groups of `size` it takes to hold `count`."""
        return self.builder.udiv(self.builder.add(count, count.type(size - 1)), count.type(size))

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

    def set_bits(self, bits: Value) -> Iterator[Value]:
        """Emit a loop over the bits of a 64-bit integer that are 1, from the lowest. Yields the bit's position."""
        builder, (remaining,) = self.builder, self.variables([bits])
        for _ in self.loop(call(builder, "llvm.ctpop.i64", bits.type, bits)):
            bits = builder.load(remaining)
            builder.store(builder.and_(bits, builder.sub(bits, bits.type(1))), remaining)
            yield call(builder, "llvm.cttz.i64", bits.type, bits, cgutils.true_bit)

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
