"""A pool of Dask workers. They need the package, but no shared disk."""

import asyncio
import io
import logging
import time
import uuid
from collections.abc import Generator, Hashable
from concurrent.futures import CancelledError
from typing import Any

import joblib

from experiments.core.objective import Trainer
from experiments.core.trial import Finished, Result, Trial
from experiments.running import remote
from experiments.running.pools import Job
from mlpcore import NUMERICS, __version__
from mlpcore.errors import InputError, require_extra

PATIENCE = 5  # seconds, to connect and again to find a worker
QUEUED = 4  # trials for each thread of the cluster


class ClusterPool:
    def __init__(self, address: str, timeout: float | None, users_code: bool) -> None:
        require_extra("distributed", "cluster", "scheduler=")
        from distributed import Client

        self.address = address
        self.sweep = remote.Terms(uuid.uuid4().hex, timeout, users_code)
        self.parcels: dict[Hashable, remote.Parcel] = {}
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
            self.client.close()
            raise

    def share(self, key: Hashable, trainer: Trainer) -> None:
        joblib.dump(trainer, file := io.BytesIO())
        self.parcels[key] = remote.Parcel(str(len(self.parcels)), file.getvalue())

    def run(self, jobs: list[Job]) -> Generator[Finished]:
        from distributed import KilledWorker, as_completed
        from distributed.comm import CommClosedError

        waiting, running = list(reversed(jobs)), dict[Any, Job]()
        finishing = as_completed(loop=self.client.loop)
        while waiting or running:
            while waiting and len(running) < QUEUED * self.size:
                job = waiting.pop()
                future = self._submit(*job)
                running[future] = job
                finishing.add(future)
            future = next(finishing)
            key, trial = running.pop(future)
            try:
                yield future.result()
            except KilledWorker:
                yield Finished(trial, Result(error="it killed each Dask worker that tried it"))
            except (CancelledError, CommClosedError):
                self.size = self._check_workers()
                waiting.append((key, trial))

    def close(self) -> None:
        if self.client.status == "running":
            self.client.run(remote.finish, self.sweep, on_error="ignore")
        self.client.close()

    def _submit(self, key: Hashable, trial: Trial) -> Any:
        if key not in self.scattered or self.scattered[key].status != "finished":
            self.scattered[key] = self.client.scatter([self.parcels[key]], broadcast=True, hash=False)[0]
        return self.client.submit(remote.run, self.sweep, self.scattered[key], trial, pure=False)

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
