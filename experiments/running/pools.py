"""Where trials run on this machine: in this process, or in workers. `cluster` has a third kind of pool."""

import io
import shutil
import tempfile
import threading
import warnings
from collections.abc import Generator, Hashable
from contextlib import closing, redirect_stderr, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Protocol

import joblib

from experiments.core.objective import Trainer
from experiments.core.trial import Finished, Result, Trial
from experiments.running.process import LOG_BYTES, WorkerDiedError, WorkerProcess
from experiments.running.worker import Task, attempt
from mlpcore.errors import InputError

Job = tuple[Hashable, Trial]  # a trial, and the key of its trainer


class Pool(Protocol):
    def share(self, key: Hashable, trainer: Trainer) -> None: ...

    def run(self, jobs: list[Job]) -> Generator[Finished]:
        """Give each job's result as it finishes. A trial that crashes is a failed one, and stops no other."""

    def close(self) -> None: ...


class ThisProcess:
    """For n_jobs=1. Nothing is pickled, and nothing survives a crash."""

    def __init__(self, users_code: bool) -> None:
        self.users_code = users_code
        self.trainers: dict[Hashable, Trainer] = {}

    def share(self, key: Hashable, trainer: Trainer) -> None:
        self.trainers[key] = trainer

    def run(self, jobs: list[Job]) -> Generator[Finished]:
        for key, trial in jobs:
            yield self._logged(key, trial) if self.users_code else attempt(self.trainers[key], trial, 1)

    def close(self) -> None:
        self.trainers.clear()

    def _logged(self, key: Hashable, trial: Trial) -> Finished:
        with redirect_stdout(io.StringIO()) as printed, redirect_stderr(printed):
            finished = attempt(self.trainers[key], trial, 1)
        log = printed.getvalue()[-LOG_BYTES:] + finished.result.log
        return finished._replace(result=replace(finished.result, log=log))


class LocalPool:
    """Up to `size` worker processes, each started when it is first needed and tended by one of joblib's threads."""

    def __init__(self, size: int, timeout: float | None, users_code: bool, library_threads: int = 1) -> None:
        self.size, self.timeout, self.users_code, self.library_threads = size, timeout, users_code, library_threads
        self.scratch = tempfile.mkdtemp(prefix="mlp-sweep-")
        self.files: dict[Hashable, str] = {}
        self.idle: list[WorkerProcess] = []
        self.busy: set[WorkerProcess] = set()
        self.lock, self.closed = threading.Lock(), False

    def share(self, key: Hashable, trainer: Trainer) -> None:
        self.files[key] = str(Path(self.scratch, str(len(self.files))))
        try:
            joblib.dump(trainer, self.files[key])
        except OSError as error:
            raise InputError(
                f"Cannot write the data for the workers to {self.scratch}: {error.strerror or error}.\n"
                "Make room on that disk, or set TMPDIR to another folder."
            ) from None

    def run(self, jobs: list[Job]) -> Generator[Finished]:
        threads = max(1, self.size // len(jobs))
        parallel = joblib.Parallel(min(self.size, len(jobs)), "threading", "generator_unordered", batch_size=1)
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="joblib")  # about cancelled tasks
            calls = (joblib.delayed(self.run_one)(self.files[key], trial, threads) for key, trial in jobs)
            with closing(parallel(calls)) as results:
                yield from results

    def run_one(self, trainer_file: str, trial: Trial, threads: int) -> Finished:
        """A worker may be killed from outside, so a trial fails only when a second one dies of it."""
        task = Task(trainer_file, trial, threads, self.timeout)
        try:
            return self._in_a_worker(task)
        except WorkerDiedError:
            pass
        try:
            return self._in_a_worker(task)
        except WorkerDiedError as death:
            return death.finished

    def close(self) -> None:
        with self.lock:
            self.closed = True
            for worker in self.busy:
                worker.kill()
        for worker in self.idle:
            if self.users_code:
                worker.leave()
            worker.close()
        self.idle.clear()
        shutil.rmtree(self.scratch, ignore_errors=True)

    def _in_a_worker(self, task: Task) -> Finished:
        with self.lock:
            if self.closed:
                return Finished(task.trial, Result(error="the sweep was stopped"))
            worker = self.idle.pop() if self.idle else WorkerProcess(self.scratch, self.library_threads)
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
