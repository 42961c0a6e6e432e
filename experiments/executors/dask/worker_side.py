"""What runs on a Dask worker. It gives each trial to a child process, so that a crash does not kill the worker."""

import logging
import pickle
import threading
import time
from typing import Any, NamedTuple

from experiments.core.steps import RunningTrial
from experiments.core.trial import FinishedTrial, Trial
from experiments.executors.local.pool import PoolClosedError, ProcessPool
from experiments.storage.atomic_write import write_atomically

IDLE_SECONDS = 10  # for which a sweep's processes wait for more of its trials
POLL_SECONDS = 0.5  # between checks that the sweep still wants them


class RemoteSweep(NamedTuple):
    """What a worker knows of a sweep. The name of each of the sweep's Dask tasks contains `name`."""

    name: str
    timeout: float | None
    is_users_code: bool


_pools: dict[tuple[str, RemoteSweep], ProcessPool] = {}  # also by worker address, since workers may share a process
_last_used: dict[ProcessPool, float] = {}
_lock = threading.Lock()
# Dask would log each call of `running_trials`, and there is one every second.
logging.getLogger("distributed.worker").addFilter(lambda record: "running_trials" not in str(record.args))


def run_trial(worker: Any, trainer: bytes, sweep: RemoteSweep, file_name: str, trial: Trial) -> FinishedTrial | None:
    """Return None if the trial was stopped because its sweep seemed to be gone."""
    with _lock:
        pool = _pools.get((worker.address, sweep))
        if not pool:
            pool = _pools[worker.address, sweep] = ProcessPool(1, sweep.timeout, sweep.is_users_code)
            threading.Thread(target=_close_when_unwanted, args=(worker, sweep, pool), daemon=True).start()
        _last_used[pool] = time.monotonic()
        trainer_file = pool.scratch.path / file_name
        if not trainer_file.exists():
            write_atomically(trainer_file, trainer)
    try:
        return pool.run_one(str(trainer_file), trial, 1)
    except PoolClosedError:
        return None


def running_trials(sweep: RemoteSweep, dask_worker: Any) -> bytes:
    """The sweep's trials on this worker. They are pickled, since Dask would turn named tuples into plain ones."""
    pool = _pools.get((dask_worker.address, sweep))
    running: list[RunningTrial] = pool.running() if pool else []
    return pickle.dumps(running)


def _close_when_unwanted(worker: Any, sweep: RemoteSweep, pool: ProcessPool) -> None:
    """A client that is killed sends no message. But the scheduler then cancels its tasks, which this can see."""
    while True:
        time.sleep(POLL_SECONDS)
        with _lock:
            states = {task.state for name, task in worker.state.tasks.copy().items() if sweep.name in str(name)}
            states.discard("released")
            if states - {"cancelled"} and worker.status.name not in ("closing", "closed"):
                _last_used[pool] = time.monotonic()
            elif states or time.monotonic() - _last_used[pool] > IDLE_SECONDS:
                del _pools[worker.address, sweep], _last_used[pool]
                break
    pool.close()
