"""A SIMD vector type for numba, so that the kernel can keep its sums in registers.

These are LLVM's portable vectors, of `LANES` numbers each.
A scalar operand is broadcast in the vector's own precision, so float32 stays float32.
"""

import math
import operator
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from mlpcore.compiled.machine import INT32, LANES, Lowering, call, intrinsic

Vector = Any


class VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.llvm = ir.VectorType(ir.FloatType() if dtype.bitwidth == 32 else ir.DoubleType(), LANES)
        self.suffix = f"v{LANES}f{dtype.bitwidth}"
        super().__init__(f"Vector({self.suffix})")


register_model(VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, kind.llvm))


def _widen(context: Any, builder: Any, value: Any, kind: Any, vector: VectorType) -> Any:
    """Broadcast a scalar to a vector. A vector is returned unchanged."""
    if isinstance(kind, VectorType):
        return value
    first = builder.insert_element(vector.llvm(None), context.cast(builder, value, kind, vector.dtype), INT32(0))
    return builder.shuffle_vector(first, first, ir.VectorType(INT32, LANES)(None))


def _operands(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    pairs = zip(args, signature.args, strict=True)
    return [_widen(context, builder, value, kind, signature.return_type) for value, kind in pairs]


def _define_operator(python: Callable[..., Any], instruction: str) -> None:
    def result(a: Any, b: Any) -> Any:
        return next((kind for kind in (a, b) if isinstance(kind, VectorType)), None)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        # "contract" fuses a multiply with an add. Full fast-math would assume away the NaN of a diverged run.
        return getattr(builder, instruction)(*_operands(context, builder, signature, args), flags=["contract"])

    type_callable(python)(lambda context: result)
    for pair in ((VectorType, VectorType), (VectorType, types.Number), (types.Number, VectorType)):
        lower_builtin(python, *pair)(emit)


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@intrinsic
def load(_: Any, pointer: Any, index: Any) -> Lowering:
    vector = VectorType(pointer.dtype)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        place = builder.bitcast(builder.gep(args[0], [args[1]]), vector.llvm.as_pointer())
        return builder.load(place, align=4, typ=vector.llvm)

    return vector(pointer, types.intp), emit


@intrinsic
def store(_: Any, pointer: Any, index: Any, vector: Any) -> Lowering:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], builder.bitcast(builder.gep(args[0], [args[1]]), vector.llvm.as_pointer()), align=4)

    return types.void(pointer, types.intp, vector), emit


@intrinsic
def full_like(_: Any, vector: Any, value: Any) -> Lowering:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _operands(context, builder, signature, args)[1]

    return vector(vector, types.unliteral(value)), emit


@intrinsic
def count_like(_: Any, vector: Any, first: Any) -> Lowering:
    """Return the vector (first, first + 1, ...), in the precision of `vector`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.fadd(_operands(context, builder, signature, args)[1], vector.llvm(list(range(LANES))))

    return vector(vector, types.unliteral(first)), emit


@intrinsic
def if_above(_: Any, vector: Any, bound: Any, then: Any, otherwise: Any) -> Lowering:
    """Compute `then if vector > bound else otherwise` in each lane. NaN counts as above, so ReLU propagates it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value, edge, above, below = _operands(context, builder, signature, args)
        return builder.select(builder.fcmp_unordered(">", value, edge), above, below)

    return vector(vector, *map(types.unliteral, (bound, then, otherwise))), emit


def _reduction(combine: Callable[[Any, Any, Any], Any]) -> Callable[..., Any]:
    """Make a function that reduces a vector to one number, by repeatedly combining its two halves."""

    def define(_: Any, vector: Any) -> Lowering:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            folded, half = args[0], LANES
            while half := half // 2:
                others = ir.VectorType(INT32, LANES)([lane ^ half for lane in range(LANES)])
                folded = combine(builder, folded, builder.shuffle_vector(folded, folded, others))
            return builder.extract_element(folded, INT32(0))

        return vector.dtype(vector), emit

    return intrinsic(define)


total = _reduction(lambda builder, a, b: builder.fadd(a, b))
highest = _reduction(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


@intrinsic
def sqrt(_: Any, vector: Any) -> Lowering:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call(builder, f"llvm.sqrt.{vector.suffix}", vector.llvm, args[0])

    return vector(vector), emit


@intrinsic
def exp_minus(_: Any, vector: Any, amount: Any) -> Lowering:
    """Compute exp(x) - amount in each lane. Like expm1, it stays accurate where an amount of 1 nearly cancels.

    The C library would take one lane at a time. Here exp(x) = 2^n * exp(r), with n an integer and |r| < 0.35.
    2^n is written straight into a float's exponent bits, and exp(r) is a short Taylor series.
    """
    bits = vector.dtype.bitwidth
    # The format's mantissa bits and exponent bias, the largest |x| whose exp is a normal float, and the series' length.
    mantissa, bias, limit, terms = (23, 127, 87.0, 7) if bits == 32 else (52, 1023, 708.0, 13)
    ln2_high, ln2_low = 0.693359375, -2.1219444005469057e-4  # they sum to ln 2, and n * ln2_high is exact

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def each(value: float) -> Any:
            return vector.llvm([value] * LANES)

        def fma(a: Any, b: Any, c: Any) -> Any:
            return call(builder, f"llvm.fmuladd.{vector.suffix}", vector.llvm, a, b, c)

        x, subtrahend = _operands(context, builder, signature, args)
        for comparison, edge in ((">", each(limit)), ("<", each(-limit))):
            x = builder.select(builder.fcmp_ordered(comparison, x, edge), edge, x)
        # Adding this constant rounds to an integer, and leaves n + bias in the lowest bits.
        rounder = each(1.5 * 2**mantissa + bias)
        rounded = fma(x, each(math.log2(math.e)), rounder)
        n = builder.fsub(rounded, rounder)
        r = fma(n, each(-ln2_low), fma(n, each(-ln2_high), x))
        # Estrin's scheme adds the terms in pairs, so that fewer steps wait for one another than in Horner's.
        sums, power_of_r = [each(1 / math.factorial(term)) for term in range(1, terms + 1)], r
        while len(sums) > 1:
            pairs = zip_longest(sums[::2], sums[1::2])
            sums = [low if high is None else fma(high, power_of_r, low) for low, high in pairs]
            power_of_r = builder.fmul(power_of_r, power_of_r)
        series = sums[0]
        integers = ir.VectorType(ir.IntType(bits), LANES)
        exponent = builder.shl(builder.bitcast(rounded, integers), integers([mantissa] * LANES))
        power = builder.bitcast(exponent, vector.llvm)
        return fma(power, builder.fmul(series, r), builder.fsub(power, subtrahend))

    return vector(vector, types.unliteral(amount)), emit
