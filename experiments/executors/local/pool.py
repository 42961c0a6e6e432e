"""The executor that runs trials in a pool of worker processes on this machine."""

import math
import mmap
import pickle
import threading
import time
import warnings
from collections import Counter, deque
from collections.abc import Collection, Generator, Hashable, Sequence
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from itertools import takewhile
from pathlib import Path

import joblib

from experiments.core import interrupts
from experiments.core.steps import RunningTrial
from experiments.core.threads import background_thread
from experiments.core.trainer import Trainer
from experiments.core.trial import FinishedTrial, Trial
from experiments.executors.base import Executor, Task
from experiments.executors.local.joblib_backend import ThreadBackend
from experiments.executors.local.scratch_folder import ScratchFolder
from experiments.executors.local.worker_handle import EXIT_SECONDS, WorkerDiedError, WorkerHandle
from experiments.executors.local.worker_main import Request
from mlpcore.errors import InputError

POLL_SECONDS = 0.05


class PoolClosedError(Exception):
    """The pool was closed while the trial ran, so the trial has no result."""


def n_workers(n_jobs: int) -> int:
    """How many workers the key n_jobs asks for."""
    return joblib.cpu_count() if n_jobs == -1 else n_jobs


def _may_set_variables(trainer_file: str) -> bool:
    """Whether the code in a trainer, as source or as bytecode, names a way of setting environment variables."""
    with Path(trainer_file).open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        return any(content.find(name) >= 0 for name in (b"environ", b"putenv", b"dotenv"))


class ProcessPool(Executor):
    """Worker processes, each started when it is first needed. One of joblib's threads waits for each.

    Args:
        size: the most workers that run at once.
        timeout: seconds after which a trial has failed.
        is_users_code: if so, closing lets the workers run their exit handlers.
        library_threads: how many threads numerical libraries may use in each worker.
        gpus: each worker sees the one of these that has the fewest workers.
    """

    def __init__(
        self, size: int, timeout: float | None, is_users_code: bool, library_threads: int = 1, gpus: Sequence[str] = ()
    ) -> None:
        self.gpus = tuple(gpus)
        self.size = size
        self.timeout = timeout
        self.is_users_code = is_users_code
        self.library_threads = library_threads
        self.scratch = ScratchFolder()
        self.trainer_files: dict[Hashable, str] = {}
        self.idle: list[WorkerHandle] = []
        self.busy: set[WorkerHandle] = set()
        self.closed = False
        self.lock = threading.Lock()

    def start(self, n_trials: int, preloads: tuple[str, ...]) -> None:
        with self.lock, interrupts.deferred():
            while len(self.idle) < min(self.size, n_trials):
                self.idle.append(self._new_worker(preloads))

    def add_trainer(self, trainer_id: Hashable, trainer: Trainer) -> None:
        file = str(self.scratch.path / str(len(self.trainer_files)))
        self.trainer_files[trainer_id] = file
        try:
            joblib.dump(trainer, file)
        except OSError as error:
            raise InputError(
                f"Cannot write the data for the workers to {self.scratch.path}: {error.strerror or error}.\n"
                "Make room on that disk, or set TMPDIR to another folder."
            ) from None
        if self.is_users_code and self._has_preloaded() and _may_set_variables(file):
            self._end(self.idle.copy())  # their libraries have read the variables already

    def run(self, tasks: Collection[Task], deadline: float = math.inf) -> Generator[list[FinishedTrial]]:
        threads = max(1, self.size // len(tasks))  # fewer trials than workers can each use several cores
        ready: deque[FinishedTrial] = deque()

        def run_task(task: Task) -> None:
            with suppress(PoolClosedError):
                ready.append(self.run_one(self.trainer_files[task.trainer_id], task.trial, threads))

        parallel = joblib.Parallel(min(self.size, len(tasks)), ThreadBackend(), "generator_unordered", batch_size=1)
        while_open = takewhile(lambda _: not self.closed, tasks)
        with warnings.catch_warnings(), self._killed_at(deadline):
            warnings.filterwarnings("ignore", module="joblib")  # it warns of tasks that Ctrl-C cancelled
            with closing(parallel(joblib.delayed(run_task)(task) for task in while_open)) as completions:
                for _ in completions:
                    if ready:
                        yield [ready.popleft() for _ in range(len(ready))]

    def run_one(self, trainer_file: str, trial: Trial, threads: int) -> FinishedTrial:
        """Run a trial and wait for it. A worker may be killed from outside, so a death gets one retry in a new one."""
        request = Request(trainer_file, trial, threads, self.timeout)
        deaths = []
        for in_new_worker in (False, True):
            try:
                return self._send(request, in_new_worker)
            except WorkerDiedError as death:
                deaths.append(death)
        if during_trial := [death for death in deaths if death.was_ready]:
            return during_trial[-1].finished
        result = deaths[-1].finished.result
        last_line = "".join(f"{line}\n" for line in result.log.splitlines()[-1:])
        raise InputError(
            f"No trial can start: {result.error} before it was ready, twice.\n{last_line}"
            "Check the installation and the free memory, or try n_jobs=1."
        )

    def running(self) -> list[RunningTrial]:
        return [trial for worker in self.busy.copy() if (trial := worker.running)]

    def resize(self, size: int) -> None:
        """Set the most workers that run at once, before any trial."""
        self.size = size
        self._end(self.idle[size:])

    def reset(self) -> bool:
        """Get ready for another sweep. Returns False if that cannot be done.

        A user's code may have changed anything in its process. So a worker that ran it is replaced by a new one, which
        imports the same well-known libraries, and nothing of the user's.
        """
        if self.closed or self.busy or not self.idle:
            return False
        used, n_idle = [worker for worker in self.idle if worker.is_ready], len(self.idle)
        try:
            modules = [worker.forget_trainers() for worker in used]
            while self.trainer_files:
                Path(self.trainer_files.popitem()[1]).unlink()
            if self.is_users_code:
                self._end(used)
                self.start(n_idle, max(modules, key=len, default=()))
        except (EOFError, OSError, pickle.UnpicklingError):
            return False
        return True

    def close(self) -> None:
        self._kill_trials()
        try:
            self._end(self.idle.copy())
        finally:
            self.scratch.remove()

    def _end(self, workers: list[WorkerHandle]) -> None:
        """End these idle workers. Those that have run a user's code get time for its exit handlers."""
        with self.lock:
            self.idle = [worker for worker in self.idle if worker not in workers]
        try:
            used = [worker for worker in workers if worker.is_ready and self.is_users_code]
            deadline = time.monotonic() + EXIT_SECONDS
            for worker in used:
                worker.ask_to_exit()
            for worker in used:
                worker.wait(deadline - time.monotonic())
        finally:
            for worker in workers:
                worker.close()

    def _has_preloaded(self) -> bool:
        return any(worker.preloads and not worker.is_ready for worker in self.idle)

    def _kill_trials(self) -> None:
        with self.lock:
            self.closed = True
            for worker in self.busy:
                worker.kill()

    def _killed_at(self, deadline: float) -> AbstractContextManager[None]:
        def watch(stop: threading.Event) -> None:  # a timer would not count the time for which a laptop sleeps
            while not stop.wait(POLL_SECONDS):
                if time.time() >= deadline:
                    self._kill_trials()
                    return

        return nullcontext() if deadline == math.inf else background_thread(watch)

    def _send(self, request: Request, in_new_worker: bool) -> FinishedTrial:
        worker = self._acquire(in_new_worker)
        answered = False
        try:
            finished = worker.run(request)
            answered = True
            return finished
        finally:
            self._release(worker, answered)

    def _acquire(self, new: bool) -> WorkerHandle:
        with self.lock:
            if self.closed:
                raise PoolClosedError
            while self.idle and not self.idle[-1].alive:
                self.idle.pop().close()
            reuse = self.idle and not new
            worker = self.idle.pop() if reuse else self._new_worker()
            self.busy.add(worker)
            return worker

    def _new_worker(self, preloads: tuple[str, ...] = ()) -> WorkerHandle:
        load = Counter(worker.gpu for worker in (*self.idle, *self.busy))
        gpu = min(self.gpus, key=load.__getitem__, default=None)
        return WorkerHandle(self.scratch.path, self.library_threads, preloads, gpu)

    def _release(self, worker: WorkerHandle, answered: bool) -> None:
        with self.lock:
            self.busy.remove(worker)
            if answered and worker.alive and not self.closed:
                self.idle.append(worker)
            else:
                worker.close()
            if self.closed and not answered:
                raise PoolClosedError  # `close` killed the worker, so the trial is not to blame
