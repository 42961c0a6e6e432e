"""Workers that are started before it is known that they are needed, on a core that would be idle until then."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import joblib

from experiments.running.pools import LocalPool

N_SPARES = 2  # they load in the time that Hydra and the data take
_waiting: list[LocalPool] = []


@contextmanager
def started(preloads: tuple[str, ...]) -> Iterator[None]:
    """Those that nobody takes are stopped at the end."""
    try:
        if joblib.cpu_count() > 1:
            with suppress(OSError):  # the sweep will say so, if it needs workers
                _waiting.append(LocalPool(N_SPARES, None, users_code=False))
                _waiting[0].start(N_SPARES, preloads)
        yield
    finally:
        dismiss()


def take(size: int, timeout: float | None) -> LocalPool:
    """A pool for our own code, with the spares in it if there are any."""
    pool = _waiting.pop() if _waiting else LocalPool(size, timeout, users_code=False)
    pool.size, pool.timeout = size, timeout
    return pool


def dismiss() -> None:
    if _waiting:
        _waiting.pop().close()
