"""What runs on a Dask worker. It hands each trial to a process of its own, as a sweep on one machine does."""

import threading
import time
from typing import Any, NamedTuple

from experiments.core.trial import FinishedTrial, Trial
from experiments.executors.local.pool import LocalPool, PoolClosedError
from experiments.storage.atomic_write import write_whole

LINGER = 10  # seconds for which a sweep's processes wait for more of its trials
GLANCE = 0.5  # seconds between looks at whether its client still wants them


class Terms(NamedTuple):
    """Those of one sweep. The key of each of its tasks holds its name."""

    name: str
    timeout: float | None
    users_code: bool


_pools: dict[tuple[str, Terms], LocalPool] = {}  # by worker too, since several may share a process
_last_used: dict[LocalPool, float] = {}
_lock = threading.Lock()


def run(worker: Any, trainer: bytes, sweep: Terms, trainer_name: str, trial: Trial) -> FinishedTrial | None:
    """None if the trial was stopped, because no client seemed to want it."""
    with _lock:
        if not (pool := _pools.get((worker.address, sweep))):
            pool = _pools[worker.address, sweep] = LocalPool(1, sweep.timeout, sweep.users_code)
            threading.Thread(target=_close_when_unwanted, args=(worker, sweep, pool), daemon=True).start()
        _last_used[pool] = time.monotonic()
        if not (path := pool.scratch.path / trainer_name).exists():
            write_whole(path, trainer)
    try:
        return pool.run_one(str(path), trial, 1)
    except PoolClosedError:
        return None


def _close_when_unwanted(worker: Any, sweep: Terms, pool: LocalPool) -> None:
    """A client that is killed says nothing. But the scheduler then cancels its tasks, and drops its data."""
    while True:
        time.sleep(GLANCE)
        with _lock:
            states = {task.state for key, task in worker.state.tasks.copy().items() if sweep.name in str(key)}
            if states - {"cancelled", "released"} and worker.status.name not in ("closing", "closed"):
                _last_used[pool] = time.monotonic()
            elif states - {"released"} or time.monotonic() - _last_used[pool] > LINGER:
                del _pools[worker.address, sweep], _last_used[pool]
                break
    pool.close()
