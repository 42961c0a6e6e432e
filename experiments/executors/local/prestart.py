"""A worker that loads while Hydra and the data do, before it is known to be needed. A second would slow them down."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import joblib

from experiments.executors.local.pool import LocalPool

_waiting: list[LocalPool] = []


@contextmanager
def started(preloads: tuple[str, ...]) -> Iterator[None]:
    """If nobody takes it, it is stopped at the end."""
    try:
        if joblib.cpu_count() > 1:
            with suppress(OSError):  # the sweep will say so, if it needs workers
                _waiting.append(LocalPool(1, None, users_code=False))
                _waiting[0].start(1, preloads)
        yield
    finally:
        dismiss()


def take(size: int, timeout: float | None) -> LocalPool:
    """A pool for our own code, with the spare in it if there is one."""
    pool = _waiting.pop() if _waiting else LocalPool(size, timeout, users_code=False)
    pool.size, pool.timeout = size, timeout
    return pool


def dismiss() -> None:
    if _waiting:
        _waiting.pop().close()
