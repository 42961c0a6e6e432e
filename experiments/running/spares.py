"""Workers that are started before it is known that they are needed, on a core that would be idle until then."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import joblib

from experiments.running.pools import LocalPool

N_SPARES = 2  # they load in the time that Hydra and the data take
_waiting: list[LocalPool] = []


@contextmanager
def started(preloads: tuple[str, ...]) -> Iterator[None]:
    """Those that nobody takes are stopped at the end."""
    with ExitStack() as stack:
        if joblib.cpu_count() > 1:
            with suppress(OSError):  # the sweep will say so, if it needs workers
                pool = LocalPool(N_SPARES, None, users_code=False)
                stack.callback(pool.close)
                pool.start(N_SPARES, preloads)
                _waiting.append(pool)
                stack.callback(_waiting.clear)
        yield


def take(size: int, timeout: float | None) -> LocalPool:
    """A pool for our own code, with the spares in it if there are any."""
    pool = _waiting.pop() if _waiting else LocalPool(size, timeout, users_code=False)
    pool.size, pool.timeout = size, timeout
    return pool
