"""The connection to a Dask scheduler. Every wait on it has an end."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from experiments.executors.local.worker import say
from mlpcore import NUMERICS, __version__
from mlpcore.errors import InputError, require_extra

PATIENCE = 5  # seconds, to connect and again to find a first worker
OUTAGE = 300  # seconds for which a sweep under way waits for a worker, or for its data to arrive
SILENCE = 60  # seconds in which a scheduler must answer
CENSUS = 0.5  # seconds between counts of the workers
RESUME = "Finished trials are stored: run the command again to resume."


class Scheduler:
    def __init__(self, address: str) -> None:
        require_extra("distributed", "cluster", "scheduler=")
        from distributed import Client

        self.address = address
        self._threads: dict[str, int] = {}
        self._counted = -CENSUS
        self._trouble_since: float | None = None
        dasks = [name for name in logging.root.manager.loggerDict if name.startswith("distributed.")]
        for name in (*dasks, "tornado.application"):
            logging.getLogger(name).addFilter(_no_traceback)
        try:
            self.client = Client(address, timeout=PATIENCE, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {address} ({str(error).partition(chr(10))[0]}).\n"
                "Check the address, start one with `dask scheduler`, or leave out scheduler= to train here."
            ) from None
        try:
            self._check_workers()
        except BaseException:
            self.close()
            raise

    def threads(self) -> dict[str, int]:
        """Each worker's number of them, by its address. If there is no worker, it waits for one."""
        if time.monotonic() - self._counted > CENSUS:
            if not (threads := self._ask(self.client.nthreads)):
                say(f"The scheduler has lost every worker. Waiting up to {OUTAGE} seconds for one.")
                threads = self._first_workers(OUTAGE, f"has had no workers for {OUTAGE} seconds.\n{RESUME}")
            self._threads, self._counted = threads, time.monotonic()
        return self._threads

    def scatter(self, key: str, content: bytes, worker: str) -> Any:
        """A future of `content`, which goes to one worker. The others fetch it from those that have it."""
        sent = self.client.sync(self.client.scatter, {key: content}, workers=[worker], callback_timeout=OUTAGE)
        self._trouble_since = None
        return sent[key]

    def note_trouble(self) -> None:
        """Something could not be sent. Count the workers again, and give up if this goes on."""
        self._threads, self._trouble_since = {}, self._trouble_since or time.monotonic()
        if time.monotonic() - self._trouble_since > OUTAGE:
            raise InputError(f"The workers of {self.address} cannot be sent the data. See their logs.\n{RESUME}")

    def close(self) -> None:
        with suppress(OSError):  # it does not answer
            self.client.close(timeout=PATIENCE)

    def _check_workers(self) -> None:
        start = f"Start some with: dask worker {self.address} --nworkers auto --nthreads 1"
        self._first_workers(PATIENCE, f"has no workers.\n{start}")
        with suppress(TimeoutError):  # each trial checks again
            answers = self.client.run(on_a_worker, on_error="ignore", callback_timeout=PATIENCE)
            if refusal := next(filter(None, answers.values()), None):
                raise InputError(refusal)

    def _first_workers(self, seconds: float, otherwise: str) -> Any:
        deadline = time.monotonic() + seconds
        while not (threads := self._ask(self.client.nthreads)):
            if time.monotonic() > deadline:
                raise InputError(f"The scheduler at {self.address} {otherwise}")
            time.sleep(0.2)
        return threads

    def _ask(self, question: Callable[[], Any]) -> Any:
        if self.client.status == "running":
            with suppress(OSError, RuntimeError, AttributeError, CancelledError):  # it may close as we ask
                return self.client.sync(question, callback_timeout=SILENCE)
        raise InputError(f"Lost the scheduler at {self.address}. {RESUME}")


def _gate(release: tuple[str, int]) -> Callable[..., Any]:
    """The inner function travels as code, so it runs on a worker with any release, or none, whenever that joined."""

    def on_a_worker(task: bytes = b"", trainer: bytes = b"", dask_worker: Any = None) -> Any:
        """The task's answer, or the text of a refusal."""
        import pickle

        from distributed import get_worker

        worker, has = dask_worker or get_worker(), "no mlp-sweep"
        try:
            import mlpcore

            has = f"version {mlpcore.__version__} (numerics {mlpcore.NUMERICS})"
            from experiments.executors.dask import worker

            fits = release == (mlpcore.__version__, mlpcore.NUMERICS)
        except ImportError as error:
            fits, has = False, f"{has} ({error})"
        if not fits:
            return (
                f"The worker at {worker.address} has {has}, and this client has version {release[0]} "
                f"(numerics {release[1]}).\nInstall the same release on every worker, and restart them."
            )
        return worker.run(worker, trainer, *pickle.loads(task)) if task else None

    return on_a_worker


on_a_worker = _gate((__version__, NUMERICS))


def _no_traceback(record: logging.LogRecord) -> bool:
    """Dask logs one when a scheduler goes away, which we say in a line."""
    lost = record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError | OSError)
    return not (lost or "as_completed" in record.getMessage())
