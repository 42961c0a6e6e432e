"""The worker that the command starts while Hydra reads its arguments, so that the sweep need not wait for imports."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import joblib

from experiments.executors.local.pool import ProcessPool

_prestarted: list[tuple[ProcessPool, tuple[str, ...]]] = []  # at most one pool, with its preloads


@contextmanager
def prestarted_worker(preloads: tuple[str, ...]) -> Iterator[None]:
    """Start a worker for the network. If `take_prestarted` is not called, it is stopped when the block ends."""
    try:
        if joblib.cpu_count() > 1:
            with suppress(OSError):  # the sweep will report the error, if it needs workers
                _prestarted.append((pool := ProcessPool(2, None, is_users_code=False), preloads))
                pool.start(1, preloads)
        yield
    finally:
        stop_prestarted()


def start_second_worker() -> None:
    """Start another beside the prestarted one. Any sooner, it would take a core from the command itself."""
    for pool, preloads in _prestarted:
        with suppress(OSError):
            pool.start(2, preloads)


def take_prestarted() -> ProcessPool | None:
    return _prestarted.pop()[0] if _prestarted else None


def stop_prestarted() -> None:
    if pool := take_prestarted():
        pool.close()
