"""Where trials run: in worker processes on this machine. `cluster` has the other kind of pool."""

import multiprocessing.resource_tracker
import os
import shutil
import signal
import sys
import tempfile
import warnings
from collections.abc import Generator, Hashable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Protocol

import joblib
from joblib.externals.loky import BrokenProcessPool
from joblib.externals.loky.backend import resource_tracker

from experiments.core.trial import Trial
from experiments.running import worker
from experiments.running.worker import Finished
from mlpcore.dataset import Dataset
from mlpcore.errors import InputError


class WorkerLostError(Exception):
    """A worker died. Which trial killed it, if any did, is not known."""


class Pool(Protocol):
    size: int

    def share(self, key: Hashable, dataset: Dataset) -> None: ...

    def run(self, trials: Iterable[Trial], count: int) -> Generator[Finished]:
        """Draw the `count` trials as workers come free, and give results as they finish."""

    def close(self) -> None: ...


class LocalPool:
    def __init__(self, n_jobs: int) -> None:
        self.size = joblib.cpu_count() if n_jobs == -1 else n_jobs
        self.in_process = n_jobs == 1
        self.scratch = tempfile.mkdtemp(prefix="mlp-sweep-")
        self.files: dict[Hashable, str] = {}
        self.dtypes: set[str] = set()
        self.started = 0

    def share(self, key: Hashable, dataset: Dataset) -> None:
        """Workers map one file, so that there is one copy in memory."""
        self.files[key] = str(Path(self.scratch, str(len(self.files))))
        try:
            joblib.dump(dataset, self.files[key])
        except OSError as error:
            raise InputError(
                f"Cannot write the data for the workers to {self.scratch}: {error.strerror or error}.\n"
                "Make room on that disk, or set TMPDIR to another folder."
            ) from None

    def run(self, trials: Iterable[Trial], count: int) -> Generator[Finished]:
        threads = max(1, self.size // count)
        tasks = ((trial, self.files[trial.data_key], threads, self._first_of_its_kind(trial)) for trial in trials)
        if self.in_process:
            with worker.blas(True).limit():  # the caller gets its BLAS threads back
                yield from (worker.run_trial(*task) for task in tasks)
            return
        # With fewer than 2, joblib would train in this process. A pool that shrank would start anew.
        self.started = max(2, self.started, min(self.size, count))
        try:
            with warnings.catch_warnings(), joblib.parallel_config("loky", inner_max_num_threads=1):
                warnings.filterwarnings("ignore", module="joblib")  # about idle workers and cancelled tasks
                parallel = joblib.Parallel(
                    self.started,
                    return_as="generator_unordered",
                    batch_size=1,  # so that each trial is stored as it ends
                    max_nbytes=None,
                    initializer=worker.start,
                    initargs=(os.getpid(), self.scratch),
                )
                with _interrupts_held():
                    results = parallel(joblib.delayed(worker.run_trial)(*task) for task in tasks)
                with closing(results):
                    yield from results
        except BrokenProcessPool as error:
            codes = str(error).partition("exit codes of the workers are ")[2].splitlines()
            raise WorkerLostError(f"its worker died {codes[0] if codes else ''}".strip()) from None

    def close(self) -> None:
        worker.mapped.cache_clear()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _first_of_its_kind(self, trial: Trial) -> bool:
        if trial.spec.engine != "compiled" or trial.spec.dtype in self.dtypes:
            return False
        self.dtypes.add(trial.spec.dtype)
        return True


@contextmanager
def _interrupts_held() -> Iterator[None]:
    """Workers inherit the mask, so a Ctrl-C while they start prints no traceback."""
    if sys.platform == "win32":
        yield
        return
    # These helpers would unblock the signal as they start.
    multiprocessing.resource_tracker.ensure_running()
    resource_tracker.ensure_running()
    previous = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, previous)
