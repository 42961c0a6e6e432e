"""Which executor the run keys ask for."""

from collections.abc import Sequence

import joblib

from experiments.core.objective import Objective
from experiments.core.run_keys import Options
from experiments.executors.base import Executor
from experiments.executors.in_process import InProcessExecutor
from experiments.executors.local import kept_pools, prestart
from experiments.executors.local.gpus import visible_gpus
from experiments.executors.local.pool import ProcessPool, n_workers


def executor_for(objective: Objective, options: Options, launcher: Executor | None) -> Executor:
    """Hydra's `launcher` if there is one. Otherwise Dask, this process or local workers."""
    gpus = visible_gpus(options)
    size = len(gpus) * options.per_gpu if gpus and options.n_jobs == -1 else n_workers(options.n_jobs)
    in_process = options.n_jobs == 1 and not (options.timeout or options.max_time or gpus or objective.needs_worker)
    if not launcher and options.scheduler is None and not in_process:
        library_threads = max(1, joblib.cpu_count() // size) if objective.is_users_code else 1
        return _local_pool(size, options.timeout, objective.is_users_code, library_threads, gpus)
    prestart.stop_prestarted()
    if launcher:
        return launcher
    if options.scheduler is not None:
        from experiments.executors.dask.executor import DaskExecutor  # it imports asyncio, which is slow

        return DaskExecutor(options.scheduler, options.timeout, objective.is_users_code)
    return InProcessExecutor(capture_output=objective.is_users_code)


def _local_pool(
    size: int, timeout: float | None, is_users_code: bool, library_threads: int, gpus: Sequence[str]
) -> ProcessPool:
    """A `ProcessPool` with these arguments. It has the workers that are waiting, if they are just like new ones."""
    pool = prestart.take_prestarted() or kept_pools.take_kept(is_users_code)
    if pool and (pool.is_users_code, pool.library_threads, pool.gpus) == (is_users_code, library_threads, tuple(gpus)):
        pool.resize(size)
        pool.timeout = timeout
        return pool
    if pool:
        pool.close()
    return ProcessPool(size, timeout, is_users_code, library_threads, gpus)
