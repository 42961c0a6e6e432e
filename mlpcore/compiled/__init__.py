"""The same updates as `mlpcore.reference`, compiled with numba. Start at `kernel.py`.

No arithmetic is shared with the reference, so that their agreement in the tests is evidence.
"""
