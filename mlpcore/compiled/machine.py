"""Low-level features that numba lacks: register counts, raw pointers, prefetching and flush-to-zero mode.

The kernel passes raw pointers, not arrays. A numba array is nine values and a reference count, and passing those costs
as much as the arithmetic when an example takes only half a microsecond.
"""

import platform
from collections.abc import Callable
from typing import Any, cast

from llvmlite import binding, ir
from numba import config, extending, types
from numba.core import cgutils

Pointer = Any
Lowering = tuple[Any, Callable[..., Any]]  # a numba signature, and the function that emits its LLVM code

INT32 = ir.IntType(32)
X86 = platform.machine().lower() in ("x86_64", "amd64")
CACHE_LINE = 64  # bytes
# The features of the processor that numba compiles and caches for.
_FEATURES = binding.get_host_cpu_features().flatten() if config.CPU_FEATURES is None else config.CPU_FEATURES
# The number of vector registers, and how many vectors fit in one.
# Arm has 32 registers but needs two for a vector, which is equivalent to 16.
REGISTERS, JOINED = (32, 2) if "+avx512f" in _FEATURES else (16, 1)
LANES = 8  # the numbers in a vector; 16 would pad 20 nodes to 32


def intrinsic(define: Callable[..., Lowering]) -> Callable[..., Any]:
    """Decorate a function that emits LLVM code, so that the kernel can call it."""
    return cast(Callable[..., Any], extending.intrinsic(prefer_literal=True)(define))


def call(builder: Any, name: str, returns: Any, *arguments: Any, **options: Any) -> Any:
    """Emit a call to the LLVM function `name`."""
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments, **options)


@intrinsic
def address(_: Any, array: Any) -> Lowering:
    """Return a pointer to an array's first element."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_array(array)(context, builder, args[0]).data

    return types.CPointer(array.dtype)(array), emit


@intrinsic
def shift(_: Any, pointer: Any, count: Any) -> Lowering:
    """Return `pointer` advanced by `count` elements."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.gep(args[0], [args[1]])

    return pointer(pointer, types.intp), emit


@intrinsic
def aligned(_: Any, pointer: Any) -> Lowering:
    """Round a pointer up to the start of a cache line, so that no vector straddles two lines."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        skip = builder.and_(builder.neg(builder.ptrtoint(args[0], cgutils.intp_t)), cgutils.intp_t(CACHE_LINE - 1))
        return builder.bitcast(builder.gep(builder.bitcast(args[0], cgutils.voidptr_t), [skip]), args[0].type)

    return pointer(pointer), emit


@intrinsic
def prefetch(_: Any, pointer: Any, index: Any) -> Lowering:
    """Start loading the cache line of `pointer[index]`, which will be read soon."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        line = builder.bitcast(builder.gep(args[0], [args[1]]), cgutils.voidptr_t)
        # The three constants mean: for reading, with moderate locality, into the data cache.
        call(builder, "llvm.prefetch.p0", ir.VoidType(), line, INT32(0), INT32(2), INT32(1))

    return types.void(pointer, types.intp), emit


@intrinsic
def flush_underflow(_: Any) -> Lowering:
    """Make the processor treat subnormal numbers as zero, and return the previous mode for `restore_underflow`.

    Many x86 processors are a hundred times slower on subnormals, and decaying weights and moments do become that small.
    On other processors this does nothing: Arm handles subnormals in hardware.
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
