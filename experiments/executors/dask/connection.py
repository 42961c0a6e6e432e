"""The connection to a Dask scheduler. Every wait on it has a time limit."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import suppress
from typing import Any

from experiments.core.stderr import print_note
from experiments.executors.dask.version_check import run_if_same_release
from mlpcore.errors import InputError, require_extra

CONNECT_SECONDS = 5  # to connect, and again to find a first worker
OUTAGE_SECONDS = 300  # for which a running sweep waits for a worker, or for its data to arrive
ANSWER_SECONDS = 60  # in which the scheduler must answer
WORKER_ANSWER_SECONDS = 2  # in which the workers must answer a question that can be done without
RECOUNT_SECONDS = 0.5  # between counts of the workers
RESUME = "Finished trials are stored: run the command again to resume."


class Connection:
    """A Dask client. Making one raises InputError unless the scheduler has workers of this release."""

    def __init__(self, address: str) -> None:
        require_extra("distributed", "cluster", "scheduler=")
        from distributed import Client  # an extra

        self.address = address
        self._threads: dict[str, int] = {}
        self._counted_at = -RECOUNT_SECONDS
        self._failing_since: float | None = None
        dask_loggers = [name for name in logging.root.manager.loggerDict if name.startswith("distributed.")]
        for name in (*dask_loggers, "tornado.application"):
            logging.getLogger(name).addFilter(_is_worth_logging)
        try:
            self.client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(
                f"Cannot reach a Dask scheduler at {address} ({cause}).\n"
                "Check the address, start one with `dask scheduler`, or leave out scheduler= to train here."
            ) from None
        try:
            self._check_workers()
        except BaseException:
            self.close()
            raise

    def threads_by_worker(self) -> dict[str, int]:
        """The number of threads at each worker's address. If there is no worker, this waits for one."""
        if time.monotonic() - self._counted_at > RECOUNT_SECONDS:
            threads = self._ask(self.client.nthreads)
            if not threads:
                print_note(f"The scheduler has lost every worker. Waiting up to {OUTAGE_SECONDS} seconds for one.")
                complaint = f"has had no workers for {OUTAGE_SECONDS} seconds.\n{RESUME}"
                threads = self._wait_for_workers(OUTAGE_SECONDS, complaint)
            self._threads, self._counted_at = threads, time.monotonic()
        return self._threads

    def scatter(self, name: str, content: bytes, worker: str) -> Any:
        """Send `content` to one worker, and return its future. Other workers fetch it from those that have it."""
        sent = self.client.sync(self.client.scatter, {name: content}, workers=[worker], callback_timeout=OUTAGE_SECONDS)
        self._failing_since = None
        return sent[name]

    def ask_workers(self, question: Callable[..., Any]) -> list[Any]:
        """Call a function on every worker, and return the answers that come. Any thread may call this."""
        if self.client.status == "running":
            with suppress(Exception):  # whatever is wrong with the cluster, the sweep's own thread reports it
                answers = self.client.run(question, on_error="ignore", callback_timeout=WORKER_ANSWER_SECONDS)
                return list(answers.values())
        return []

    def note_failed_send(self) -> None:
        """Send nothing until the workers have been counted again. Raises InputError if sending keeps failing."""
        self._threads = {}
        self._failing_since = self._failing_since or time.monotonic()
        if time.monotonic() - self._failing_since > OUTAGE_SECONDS:
            raise InputError(f"The workers of {self.address} cannot be sent the data. See their logs.\n{RESUME}")

    def close(self) -> None:
        with suppress(OSError):  # the scheduler may not answer
            self.client.close(timeout=CONNECT_SECONDS)

    def _check_workers(self) -> None:
        fix = f"Start some with: dask worker {self.address} --nworkers auto --nthreads 1"
        self._wait_for_workers(CONNECT_SECONDS, f"has no workers.\n{fix}")
        with suppress(TimeoutError):  # each trial checks again
            answers = self.client.run(run_if_same_release, on_error="ignore", callback_timeout=CONNECT_SECONDS)
            if refusal := next(filter(None, answers.values()), None):
                raise InputError(refusal)

    def _wait_for_workers(self, seconds: float, complaint: str) -> Any:
        deadline = time.monotonic() + seconds
        while not (threads := self._ask(self.client.nthreads)):
            if time.monotonic() > deadline:
                raise InputError(f"The scheduler at {self.address} {complaint}")
            time.sleep(0.2)
        return threads

    def _ask(self, question: Callable[[], Any]) -> Any:
        if self.client.status == "running":
            with suppress(OSError, RuntimeError, AttributeError, CancelledError):  # the client may close meanwhile
                return self.client.sync(question, callback_timeout=ANSWER_SECONDS)
        raise InputError(f"Lost the scheduler at {self.address}. {RESUME}")


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """Dask logs tracebacks when a scheduler goes away. We report that in one line instead."""
    lost_connection = record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError | OSError)
    return not (lost_connection or "as_completed" in record.getMessage())
