"""Workers that wait for a sweep, so that it need not wait for their imports.

The command starts one while Hydra reads its arguments. `run_sweep` leaves its own for the next call.
"""

import atexit
import os
import sys
import sysconfig
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import joblib

from experiments.executors.base import Executor
from experiments.executors.local.pool import ProcessPool

KEPT_SECONDS = 300  # after a sweep, its workers wait this long for the next


class _Kept(NamedTuple):
    pool: ProcessPool
    surroundings: object
    timer: threading.Timer


_prestarted: list[tuple[ProcessPool, tuple[str, ...]]] = []  # at most one pool, with its preloads
_kept: dict[bool, _Kept] = {}  # by `is_users_code`, since a sweep with baselines needs both kinds


@contextmanager
def prestarted_worker(preloads: tuple[str, ...]) -> Iterator[None]:
    """Start a worker for the network. If `take_pool` is not called, it is stopped when the block ends."""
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


def stop_prestarted() -> None:
    if _prestarted:
        _prestarted.pop()[0].close()


def keep(executor: Executor | None) -> bool:
    """Make a pool that has finished its trials wait for the next sweep. Returns False if it must be closed instead."""
    # On Windows, nobody could remove a waiting worker's working directory.
    if sys.platform == "win32" or not isinstance(executor, ProcessPool) or not executor.reset():
        return False
    timer = threading.Timer(KEPT_SECONDS, _stop_kept, [executor.is_users_code])
    timer.daemon = True
    if _kept.setdefault(executor.is_users_code, _Kept(executor, _surroundings(), timer)).pool is not executor:
        return False  # a sweep in another thread has left its own
    timer.start()
    return True


def stop_all_kept() -> None:
    for is_users_code in list(_kept):
        _stop_kept(is_users_code)


def take_pool(
    size: int, timeout: float | None, is_users_code: bool, library_threads: int, gpus: Sequence[str]
) -> ProcessPool:
    """A `ProcessPool` with these arguments. It has the workers that are waiting, if they are just like new ones."""
    pool = _prestarted.pop()[0] if _prestarted else _take_kept(is_users_code)
    if pool and (pool.is_users_code, pool.library_threads, pool.gpus) == (is_users_code, library_threads, tuple(gpus)):
        pool.resize(size)
        pool.timeout = timeout
        return pool
    if pool:
        pool.close()
    return ProcessPool(size, timeout, is_users_code, library_threads, gpus)


def _take_kept(is_users_code: bool) -> ProcessPool | None:
    """The kept pool of this kind, unless new workers would differ from its own."""
    if not (kept := _pop_kept(is_users_code)):
        return None
    if kept.surroundings == _surroundings() and kept.pool.scratch.path.is_dir():
        return kept.pool
    kept.pool.close()
    return None


def _stop_kept(is_users_code: bool) -> None:
    if kept := _pop_kept(is_users_code):
        kept.pool.close()


def _pop_kept(is_users_code: bool) -> _Kept | None:
    if kept := _kept.pop(is_users_code, None):
        kept.timer.cancel()
    return kept


def _surroundings() -> object:
    """What a new worker would inherit. Installing a library changes the time of the folder that holds it."""
    try:
        here, libraries = Path().stat(), Path(sysconfig.get_path("purelib"))
        installed_at = libraries.exists() and libraries.stat().st_mtime_ns
        return dict(os.environ), list(sys.path), Path.cwd(), here.st_ino, installed_at
    except OSError:  # the working directory has been removed
        return object()


atexit.register(stop_all_kept)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_kept.clear)  # the workers answer only their parent
