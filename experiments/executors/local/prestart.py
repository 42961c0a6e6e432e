"""Starting one worker early, so that its imports overlap with Hydra's. A second would slow the command down."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import joblib

from experiments.executors.local.pool import ProcessPool

_unused: list[ProcessPool] = []  # at most one


@contextmanager
def prestarted_worker(preloads: tuple[str, ...]) -> Iterator[None]:
    """Start a worker that imports `preloads`. If `take_pool` is not called, it is stopped when the block ends."""
    try:
        if joblib.cpu_count() > 1:
            with suppress(OSError):  # the sweep will report the error, if it needs workers
                _unused.append(ProcessPool(1, None, is_users_code=False))
                _unused[0].start(1, preloads)
        yield
    finally:
        stop_unused()


def take_pool(size: int, timeout: float | None) -> ProcessPool:
    """A pool for the built-in network. It includes the prestarted worker, if there is one."""
    pool = _unused.pop() if _unused else ProcessPool(size, timeout, is_users_code=False)
    pool.size, pool.timeout = size, timeout
    return pool


def stop_unused() -> None:
    if _unused:
        _unused.pop().close()
