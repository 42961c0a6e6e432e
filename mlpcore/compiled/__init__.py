"""The fast engine: the same updates as `mlpcore.reference`, compiled with numba. Start reading at `kernel.py`.

It shares no arithmetic with the reference, so the tests that compare the two are an independent check.

Terms used in this package:
    vector: a SIMD value of `LANES` numbers.
    plane: one of several equal-sized regions of a buffer, such as all the weights or all the gradients.
    tile: the part of a matrix that an inner loop holds in registers.
    strip: the columns of a matrix that belong to one tile, over all its rows.
    panel: a contiguous copy of part of a strip, small enough to stay in the processor's cache.
"""
