"""The most multiply-adds that one core can do in a second, and how many an epoch needs."""

import time
from itertools import pairwise
from typing import Any

import numpy as np
from numba import njit, types

from mlpcore.arrays import Array
from mlpcore.compiled.emitter import Emitter
from mlpcore.compiled.machine import JOINED, LANES, Lowering, address, call, intrinsic

CHAINS = 12  # independent sums, enough to hide the time that each multiply-add takes
TURNS = 10**7


def seconds_at_peak(sizes: tuple[int, ...], inputs: Array) -> tuple[float, None]:
    """How long the products of an epoch would take at the core's peak rate, which this measures.

    A zero input needs no multiply-add. The first layer has two products, and each later one has three.
    """
    first, *later = pairwise(sizes)
    needed = 2 * np.count_nonzero(inputs) * first[1] + 3 * len(inputs) * sum(n_in * n_out for n_in, n_out in later)
    numbers = np.zeros((CHAINS + 1) * JOINED * LANES, np.float32)
    _run(numbers, 1)  # this compiles it
    began = time.perf_counter()
    _run(numbers, TURNS)
    return float(needed * (time.perf_counter() - began) / (TURNS * CHAINS * JOINED * LANES)), None


@njit  # type: ignore[untyped-decorator]
def _run(numbers: Array, turns: int) -> None:
    _multiply_and_add(address(numbers), turns)


@intrinsic
def _multiply_and_add(_: Any, numbers: Any, turns: Any) -> Lowering:
    """Repeat sum = sum * x + x in the widest registers, touching no memory."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        code = Emitter(builder, numbers.dtype)
        x, *starts = code.load(args[0], (CHAINS + 1) * JOINED, JOINED)
        sums = code.variables(starts)
        for _ in code.loop(args[1]):
            for total in sums:
                builder.store(
                    call(builder, f"llvm.fmuladd.v{x.type.count}f32", x.type, builder.load(total), x, x), total
                )
        code.store(args[0], code.values(sums))

    return types.void(numbers, types.intp), emit
