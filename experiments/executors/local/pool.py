"""Where trials run on this machine: in this process, or in workers. `cluster` has a third kind of pool."""

import io
import threading
import time
import warnings
from collections import deque
from collections.abc import Generator, Hashable
from contextlib import closing, redirect_stderr, redirect_stdout
from typing import Protocol

import joblib

from experiments.core import interrupts
from experiments.core.objective import Trainer
from experiments.core.trial import FinishedTrial, Trial
from experiments.executors.local.joblib_backend import Threads
from experiments.executors.local.scratch_folder import ScratchFolder
from experiments.executors.local.worker import Task, attempt
from experiments.executors.local.worker_handle import GRACE, WorkerDiedError, WorkerProcess, with_log
from mlpcore.errors import InputError

Job = tuple[Hashable, Trial]  # a trial, and the key of its trainer


class Pool(Protocol):
    def share(self, key: Hashable, trainer: Trainer) -> None: ...

    def run(self, jobs: list[Job]) -> Generator[list[FinishedTrial]]:
        """Give the results as they finish, all that are ready together. A trial that crashes fails alone."""

    def close(self) -> None: ...


class PoolClosedError(Exception):
    """The trial was stopped, and has no result."""


class ThisProcess:
    """For n_jobs=1. Nothing is pickled, and nothing survives a crash."""

    def __init__(self, users_code: bool) -> None:
        self.users_code = users_code
        self.trainers: dict[Hashable, Trainer] = {}
        # One for all trials, since a logging handler keeps the stream that the first of them saw.
        self.printed = io.TextIOWrapper(io.BytesIO(), "utf-8", "replace", write_through=True)

    def share(self, key: Hashable, trainer: Trainer) -> None:
        self.trainers[key] = trainer

    def run(self, jobs: list[Job]) -> Generator[list[FinishedTrial]]:
        for key, trial in jobs:
            with interrupts.noticed():
                finished = self._logged(key, trial) if self.users_code else attempt(self.trainers[key], trial, 1)
            yield [finished]

    def close(self) -> None:
        self.trainers.clear()

    def _logged(self, key: Hashable, trial: Trial) -> FinishedTrial:
        with redirect_stdout(self.printed), redirect_stderr(self.printed):
            finished = attempt(self.trainers[key], trial, 1)
        return with_log(finished, self.printed.buffer)


class LocalPool:
    """Up to `size` worker processes, each started when it is first needed and tended by one of joblib's threads."""

    def __init__(self, size: int, timeout: float | None, users_code: bool, library_threads: int = 1) -> None:
        self.size, self.timeout, self.users_code, self.library_threads = size, timeout, users_code, library_threads
        self.scratch = ScratchFolder()
        self.files: dict[Hashable, str] = {}
        self.idle: list[WorkerProcess] = []
        self.busy: set[WorkerProcess] = set()
        self.lock, self.closed = threading.Lock(), False

    def start(self, n_trials: int, preloads: tuple[str, ...]) -> None:
        """Start the workers that so many trials need, so that they load while the data is prepared."""
        with self.lock, interrupts.held_back():
            while len(self.idle) < min(self.size, n_trials):
                self.idle.append(WorkerProcess(self.scratch.path, self.library_threads, preloads))

    def share(self, key: Hashable, trainer: Trainer) -> None:
        self.files[key] = str(self.scratch.path / str(len(self.files)))
        try:
            joblib.dump(trainer, self.files[key])
        except OSError as error:
            raise InputError(
                f"Cannot write the data for the workers to {self.scratch.path}: {error.strerror or error}.\n"
                "Make room on that disk, or set TMPDIR to another folder."
            ) from None

    def run(self, jobs: list[Job]) -> Generator[list[FinishedTrial]]:
        threads, ready = max(1, self.size // len(jobs)), deque[FinishedTrial]()

        def tend(key: Hashable, trial: Trial) -> None:
            ready.append(self.run_one(self.files[key], trial, threads))

        parallel = joblib.Parallel(min(self.size, len(jobs)), Threads(), "generator_unordered", batch_size=1)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="joblib")  # about cancelled tasks
            with closing(parallel(joblib.delayed(tend)(*job) for job in jobs)) as endings:
                for _ in endings:
                    if ready:
                        yield [ready.popleft() for _ in range(len(ready))]

    def run_one(self, trainer_file: str, trial: Trial, threads: int) -> FinishedTrial:
        """A worker may be killed from outside, so a trial fails only when a new one dies of it too."""
        task, deaths = Task(trainer_file, trial, threads, self.timeout), []
        for new in (False, True):
            try:
                return self._in_a_worker(task, new)
            except WorkerDiedError as death:
                deaths.append(death)
        if at_work := [death for death in deaths if death.had_started]:
            return at_work[-1].finished
        result = deaths[-1].finished.result
        last_words = "".join(f"{line}\n" for line in result.log.splitlines()[-1:])
        raise InputError(
            f"No trial can start: {result.error} before it was ready, twice.\n{last_words}"
            "Check the installation and the free memory, or try n_jobs=1."
        )

    def close(self) -> None:
        with self.lock:
            self.closed = True
            idle, self.idle = self.idle, []
            for worker in self.busy:
                worker.kill()
        try:
            if self.users_code:  # it may have exit handlers
                deadline = time.monotonic() + GRACE
                for worker in idle:
                    worker.dismiss()
                for worker in idle:
                    worker.wait(deadline - time.monotonic())
        finally:
            for worker in idle:
                worker.close()
            self.scratch.remove()

    def _in_a_worker(self, task: Task, new: bool) -> FinishedTrial:
        with self.lock:
            if self.closed:
                raise PoolClosedError
            while self.idle and not self.idle[-1].alive:
                self.idle.pop().close()
            reuse = self.idle and not new
            worker = self.idle.pop() if reuse else WorkerProcess(self.scratch.path, self.library_threads)
            self.busy.add(worker)
        answered = False
        try:
            finished = worker.run(task)
            answered = True
            return finished
        finally:
            with self.lock:
                self.busy.remove(worker)
                if answered and worker.alive and not self.closed:
                    self.idle.append(worker)
                else:
                    worker.close()
                if self.closed and not answered:
                    raise PoolClosedError  # its death was our doing
