"""A pool of Dask workers. They need the package, but no shared disk."""

import io
import pickle
import time
import uuid
from collections import Counter, deque
from collections.abc import Generator, Hashable
from concurrent.futures import CancelledError
from typing import Any

import joblib

from experiments.core.objective import Trainer
from experiments.core.trial import FinishedTrial, Result
from experiments.executors.dask.client import Scheduler, on_a_worker
from experiments.executors.dask.worker import Terms
from experiments.executors.local.pool import Job
from mlpcore.errors import InputError

QUEUED = 4  # trials for each thread of the cluster
SUSPECT, GUILTY = 2, 4  # a trial lost this often with its worker is run alone; and this often, it has failed


class ClusterPool:
    def __init__(self, address: str, timeout: float | None, users_code: bool) -> None:
        self.scheduler = Scheduler(address)
        self.sweep = Terms(uuid.uuid4().hex, timeout, users_code)
        self.trainers: dict[Hashable, tuple[str, bytes]] = {}  # the name and the content of each one's file
        self.scattered: dict[Hashable, Any] = {}

    def share(self, key: Hashable, trainer: Trainer) -> None:
        joblib.dump(trainer, file := io.BytesIO())
        self.trainers[key] = str(len(self.trainers)), file.getvalue()

    def run(self, jobs: list[Job]) -> Generator[list[FinishedTrial]]:
        yield from _Round(self, jobs).batches()

    def close(self) -> None:
        self.scheduler.close()

    def submit(self, job: Job, worker: str) -> Any:
        """Dask would keep to the workers that have the data, and leave a new one idle. So one is named."""
        key, trial = job
        name, content = self.trainers[key]
        client = self.scheduler.client
        if key not in self.scattered or self.scattered[key].status != "finished":  # it died with its workers
            self.scattered[key] = self.scheduler.scatter(self._new_key("data"), content, worker)
        task = pickle.dumps((self.sweep, name, trial))
        where = {"workers": [worker], "allow_other_workers": True}
        return client.submit(on_a_worker, task, self.scattered[key], key=self._new_key("trial"), **where)

    def _new_key(self, kind: str) -> str:
        return f"{kind}-{self.sweep.name}-{uuid.uuid4().hex}"


class _Round:
    """Some jobs on their way through a cluster whose workers come and go."""

    def __init__(self, pool: ClusterPool, jobs: list[Job]) -> None:
        from distributed import as_completed

        self.pool = pool
        self.waiting, self.suspects = deque(jobs), deque[Job]()
        self.running: dict[Any, tuple[Job, str]] = {}  # by future, with the worker that was named
        self.load, self.losses = Counter[str](), Counter[str]()  # by worker, and by trial
        self.finishing = as_completed(loop=pool.scheduler.client.loop, with_results=True, raise_errors=False)

    def batches(self) -> Generator[list[FinishedTrial]]:
        while self.waiting or self.suspects or self.running:
            try:
                self._fill(self.pool.scheduler.threads())
            except InputError:  # the cluster is gone, but what has arrived is still good
                yield from _finished(dict(self.finishing.next_batch(block=False)))
                raise
            if not (answers := dict(self.finishing.next_batch(block=False))):
                time.sleep(0.005)
                # `as_completed` forgets a future whose result it was fetching when the connection broke.
                answers = {future: None for future in self.running if future.cancelled()}
            yield from _finished(answers)  # first, since another answer may end the sweep
            for future, answer in answers.items():
                if future in self.running and (failure := self._settle(future, answer)):
                    yield [failure]

    def _fill(self, threads: dict[str, int]) -> None:
        while threads and (queue := self.waiting if self.waiting or self.running else self.suspects):
            worker = min(threads, key=lambda worker: self.load[worker] / threads[worker])
            if self.load[worker] >= QUEUED * threads[worker]:
                return
            try:
                future = self.pool.submit(queue[0], worker)
            except (OSError, KeyError, CancelledError):  # that worker has just gone, or the scheduler has
                self.pool.scheduler.note_trouble()
                return
            self.running[future] = queue.popleft(), worker
            self.load[worker] += 1
            self.finishing.add(future)

    def _settle(self, future: Any, answer: Any) -> FinishedTrial | None:
        """Put a lost trial back in line, or give it up as failed."""
        from distributed import KilledWorker

        job, worker = self.running.pop(future)
        self.load[worker] -= 1
        if isinstance(answer, FinishedTrial):
            return None
        if isinstance(answer, str):
            raise InputError(answer)
        error = answer[1] if isinstance(answer, tuple) else None
        if error and not isinstance(error, KilledWorker):
            raise InputError(f"A Dask worker cannot run trials. {type(error).__name__}: {error}")
        _, trial = job
        self.losses[trial.key] += SUSPECT if error else 1  # Dask has tried several workers, and blames a whole queue
        if self.losses[trial.key] >= GUILTY:
            return FinishedTrial(trial, Result(error="each Dask worker that tried it died"))
        (self.suspects if self.losses[trial.key] >= SUSPECT else self.waiting).append(job)
        return None


def _finished(answers: dict[Any, Any]) -> Generator[list[FinishedTrial]]:
    if batch := [answer for answer in answers.values() if isinstance(answer, FinishedTrial)]:
        yield batch
