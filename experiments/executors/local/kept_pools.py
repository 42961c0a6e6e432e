"""The workers that `run_sweep` leaves waiting, so that its next call need not wait for their imports."""

import atexit
import os
import sys
import sysconfig
import threading
from pathlib import Path
from typing import NamedTuple

from experiments.executors.base import Executor
from experiments.executors.local.pool import ProcessPool

KEPT_SECONDS = 300  # after a sweep, its workers wait this long for the next


class _Kept(NamedTuple):
    pool: ProcessPool
    surroundings: object
    timer: threading.Timer


_kept: dict[bool, _Kept] = {}  # by `is_users_code`, since a sweep with baselines needs both kinds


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


def take_kept(is_users_code: bool) -> ProcessPool | None:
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
