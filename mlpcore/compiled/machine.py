"""What the kernel needs and numba has no words for: pointers, prefetching, BLAS and the underflow mode.

The kernel passes bare pointers around. An array is nine values and a reference count, which costs
as much as the arithmetic when a whole example takes half a microsecond.
"""

import platform
from collections.abc import Callable
from typing import Any, TypeVar, cast

from llvmlite import binding, ir
from numba import extending, njit, types
from numba.core import cgutils

Pointer = Any
Function = TypeVar("Function", bound=Callable[..., Any])
Lowering = tuple[Any, Callable[..., Any]]  # a numba signature, and the function that emits its LLVM code

INT32 = ir.IntType(32)
X86 = platform.machine().lower() in ("x86_64", "amd64")


def intrinsic(define: Callable[..., Lowering]) -> Callable[..., Any]:
    return cast(Callable[..., Any], extending.intrinsic(prefer_literal=True)(define))


def inner(function: Function) -> Function:
    """Compile a function that only the kernel calls. Having no wrapper for Python, it compiles sooner."""
    return cast(
        Function, njit(error_model="numpy", forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)(function)
    )


def call(builder: Any, name: str, returns: Any, *arguments: Any, **options: Any) -> Any:
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments, **options)


@intrinsic
def address(_: Any, array: Any) -> Lowering:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_array(array)(context, builder, args[0]).data

    return types.CPointer(array.dtype)(array), emit


@intrinsic
def shift(_: Any, pointer: Any, count: Any) -> Lowering:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.gep(args[0], [args[1]])

    return pointer(pointer, types.intp), emit


@intrinsic
def prefetch(_: Any, pointer: Any, index: Any) -> Lowering:
    """Ask for a cache line now that will be read soon."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        line = builder.bitcast(builder.gep(args[0], [args[1]]), cgutils.voidptr_t)
        call(builder, "llvm.prefetch.p0", ir.VoidType(), line, INT32(0), INT32(2), INT32(1))

    return types.void(pointer, types.intp), emit


@intrinsic
def flush_underflow(_: Any) -> Lowering:
    """Make subnormal numbers count as zero, and return the mode to restore.

    Many x86 processors take a hundred times longer over them, and decaying weights and moments
    get there. Elsewhere this does nothing: Arm handles them in hardware.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        if not X86:
            return INT32(0)
        slot = cgutils.alloca_once(builder, INT32)
        call(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), builder.bitcast(slot, cgutils.voidptr_t))
        mode = builder.load(slot)
        _set_mode(builder, builder.or_(mode, INT32(0x8040)))  # flush-to-zero and denormals-are-zero
        return mode

    return types.int32(), emit


@intrinsic
def restore_underflow(_: Any, mode: Any) -> Lowering:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        if X86:
            _set_mode(builder, args[0])

    return types.void(types.int32), emit


def _set_mode(builder: Any, mode: Any) -> None:
    slot = builder.bitcast(cgutils.alloca_once_value(builder, mode), cgutils.voidptr_t)
    call(builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), slot)


# Cached code cannot hold an address, so it calls SciPy's BLAS by a name that each process binds anew.
for _name, _routine in {"float32": "sgemm", "float64": "dgemm"}.items():
    _entry = extending.get_cython_function_address("scipy.linalg.cython_blas", _routine)
    binding.add_symbol(f"mlpcore_gemm_{_name}", _entry)


@intrinsic
def gemm(_: Any, flips: Any, shape: Any, alpha: Any, a: Any, b: Any, beta: Any, c: Any) -> Lowering:
    """c = alpha * a @ b + beta * c, where a, b and c are (pointer, row width) and shape is (m, n, k).

    `flips` says which of a and b are transposed: "NN", "NT" or "TN".
    """
    real = c[0].dtype

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def boxed(value: Any) -> Any:  # Fortran takes everything by reference
            narrow = builder.trunc(value, INT32) if value.type == cgutils.intp_t else value
            return cgutils.alloca_once_value(builder, narrow)

        def matrix(pair: Any) -> tuple[Any, Any]:
            pointer, width = cgutils.unpack_tuple(builder, pair)
            return pointer, boxed(width)

        flip_a, flip_b = (boxed(cgutils.int8_t(ord(letter))) for letter in flips.literal_value)
        m, n, k = map(boxed, cgutils.unpack_tuple(builder, args[1]))
        # BLAS stores by column, so it sees every matrix transposed: ask it for b' @ a'.
        operands = (boxed(args[2]), *matrix(args[4]), *matrix(args[3]), boxed(args[5]), *matrix(args[6]))
        call(builder, f"mlpcore_gemm_{real}", ir.VoidType(), flip_b, flip_a, n, m, k, *operands)

    return types.void(flips, shape, real, a, b, real, c), emit
