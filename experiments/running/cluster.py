"""A pool of Dask workers. They need the package, but no shared disk."""

import asyncio
import logging
import time
import warnings
from collections.abc import Generator, Hashable, Iterable
from concurrent.futures import CancelledError
from contextlib import closing
from typing import Any

import joblib

from experiments.core.trial import Trial
from experiments.running.pools import WorkerLostError
from experiments.running.worker import Finished, run_trial
from mlpcore import NUMERICS, __version__
from mlpcore.dataset import Dataset
from mlpcore.errors import InputError, require_extra

PATIENCE = 5  # seconds, to connect and again to find a worker


class ClusterPool:
    def __init__(self, address: str) -> None:
        require_extra("distributed", "cluster", "scheduler=")
        from distributed import Client

        self.address = address
        self.datasets: dict[Hashable, Dataset] = {}
        self.scattered: dict[Hashable, Any] = {}
        logging.getLogger("distributed.client").addFilter(_no_traceback)
        try:
            self.client = Client(address, timeout=PATIENCE, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {address} ({str(error).splitlines()[0]}).\n"
                "Check the address, start one with `dask scheduler`, or leave out scheduler= to train here."
            ) from None
        try:
            self.size = self._check_workers()
        except BaseException:
            self.close()
            raise

    def share(self, key: Hashable, dataset: Dataset) -> None:
        self.datasets[key] = dataset

    def run(self, trials: Iterable[Trial], count: int) -> Generator[Finished]:
        from distributed import KilledWorker
        from distributed.comm import CommClosedError
        from joblib._dask import DaskDistributedBackend

        class Backend(DaskDistributedBackend):  # type: ignore[misc]
            def effective_n_jobs(_, n_jobs: int) -> int:
                return max(2, self.size)  # given one worker, joblib would train on the client

        try:
            for key, dataset in self.datasets.items():
                if key not in self.scattered or self.scattered[key].status != "finished":
                    self.scattered[key] = self.client.scatter([dataset], broadcast=True, hash=False)[0]
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", module="joblib")
                backend = Backend(client=self.client)
                parallel = joblib.Parallel(-1, backend, "generator_unordered", batch_size=1, pre_dispatch="4*n_jobs")
                tasks = (joblib.delayed(run_trial)(trial, self.scattered[trial.data_key], 1, False) for trial in trials)
                with closing(parallel(tasks)) as results:
                    yield from results
        except (KilledWorker, CancelledError, CommClosedError):
            self._check_workers()
            raise WorkerLostError("it killed each Dask worker that tried it") from None

    def close(self) -> None:
        self.client.close()

    def _check_workers(self) -> int:
        """How many trials they can train at once."""

        def release() -> tuple[str, int] | None:  # local, so that it travels as code to any worker
            try:
                import mlpcore
            except ImportError:
                return None
            return mlpcore.__version__, mlpcore.NUMERICS

        deadline = time.monotonic() + PATIENCE
        while self.client.status == "running" and not self.client.nthreads() and time.monotonic() < deadline:
            time.sleep(0.1)
        if self.client.status != "running":
            raise InputError(
                f"Lost the scheduler at {self.address}. Finished trials are stored: run the command again."
            )
        if not (threads := self.client.nthreads()):
            raise InputError(
                f"The scheduler at {self.address} has no workers.\n"
                f"Start some with: dask worker {self.address} --nworkers auto --nthreads 1"
            )
        for address, found in self.client.run(release).items():
            if found is None or tuple(found) != (__version__, NUMERICS):
                ours = f"version {__version__} (numerics {NUMERICS})"
                has = f"version {found[0]} (numerics {found[1]})" if found else "no mlp-sweep"
                raise InputError(
                    f"The worker at {address} has {has}, and this client has {ours}.\n"
                    "Install the same release on every worker, and restart them."
                )
        return int(sum(threads.values()))


def _no_traceback(record: logging.LogRecord) -> bool:
    """Dask logs one when a scheduler goes away, which we say in a line."""
    return not (record.exc_info and record.exc_info[0] is asyncio.CancelledError)
