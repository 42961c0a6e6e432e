"""The executor that runs trials on a Dask cluster. Its workers need this package, but no shared disk."""

import io
import math
import pickle
import time
import uuid
from collections import Counter, deque
from collections.abc import Collection, Generator, Hashable
from concurrent.futures import CancelledError
from functools import partial
from typing import Any

import joblib

from experiments.core.steps import RunningTrial
from experiments.core.trainer import Trainer
from experiments.core.trial import FinishedTrial, Result
from experiments.executors.base import Executor, Task
from experiments.executors.dask.connection import Connection
from experiments.executors.dask.version_check import run_if_same_release
from experiments.executors.dask.worker_side import RemoteSweep, running_trials
from mlpcore.errors import InputError

QUEUED_PER_THREAD = 4  # trials
LOSSES_TO_ISOLATE = 2  # a trial that was lost with its worker this often is run alone
LOSSES_TO_FAIL = 4


class DaskExecutor(Executor):
    def __init__(self, address: str, timeout: float | None, is_users_code: bool) -> None:
        self.connection = Connection(address)
        self.sweep = RemoteSweep(uuid.uuid4().hex, timeout, is_users_code)
        self.trainer_files: dict[Hashable, tuple[str, bytes]] = {}  # the name and the content of each
        self.scattered: dict[Hashable, Any] = {}  # a Dask future of each file's content

    def add_trainer(self, trainer_id: Hashable, trainer: Trainer) -> None:
        file = io.BytesIO()
        joblib.dump(trainer, file)
        self.trainer_files[trainer_id] = str(len(self.trainer_files)), file.getvalue()

    def run(self, tasks: Collection[Task], deadline: float = math.inf) -> Generator[list[FinishedTrial]]:
        yield from _Round(self, list(tasks)).batches(deadline)

    def running(self) -> list[RunningTrial]:
        answers = self.connection.ask_workers(partial(running_trials, self.sweep))
        return [trial for answer in answers for trial in pickle.loads(answer)]

    def close(self) -> None:
        self.connection.close()

    def submit(self, task: Task, worker: str) -> Any:
        """Return a future. The worker is named, since Dask would prefer those with the data and leave new ones idle."""
        file_name, content = self.trainer_files[task.trainer_id]
        trainer = self.scattered.get(task.trainer_id)
        if trainer is None or trainer.status != "finished":  # scattered data is lost when its workers die
            trainer = self.scattered[task.trainer_id] = self.connection.scatter(self._new_name("data"), content, worker)
        request = pickle.dumps((self.sweep, file_name, task.trial))
        placement = {"workers": [worker], "allow_other_workers": True}
        return self.connection.client.submit(
            run_if_same_release, request, trainer, key=self._new_name("trial"), **placement
        )

    def _new_name(self, kind: str) -> str:
        return f"{kind}-{self.sweep.name}-{uuid.uuid4().hex}"


class _Round:
    """One list of tasks on its way through a cluster, whose workers may come and go."""

    def __init__(self, executor: DaskExecutor, tasks: list[Task]) -> None:
        from distributed import as_completed  # an extra

        self.executor = executor
        self.waiting = deque(tasks)
        self.to_run_alone: deque[Task] = deque()
        self.running: dict[Any, tuple[Task, str]] = {}  # by future, with the worker that it was sent to
        self.load: Counter[str] = Counter()  # running tasks, by worker
        self.losses: Counter[str] = Counter()  # by the trial's digest
        self.completed = as_completed(loop=executor.connection.client.loop, with_results=True, raise_errors=False)

    def batches(self, deadline: float) -> Generator[list[FinishedTrial]]:
        while (self.waiting or self.to_run_alone or self.running) and time.time() < deadline:
            try:
                self._submit_more(self.executor.connection.threads_by_worker())
            except InputError:  # the cluster is gone, but the results that have arrived are still good
                yield from _finished(dict(self.completed.next_batch(block=False)))
                raise
            answers = dict(self.completed.next_batch(block=False))
            if not answers:
                time.sleep(0.005)
                # `as_completed` forgets a future whose result it was fetching when the connection broke.
                answers = {future: None for future in self.running if future.cancelled()}
            yield from _finished(answers)  # these go first, since another answer may end the sweep
            for future, answer in answers.items():
                if future in self.running and (failed := self._retry_if_lost(future, answer)):
                    yield [failed]

    def _submit_more(self, threads: dict[str, int]) -> None:
        while threads:
            queue = self.waiting if self.waiting or self.running else self.to_run_alone
            worker = min(threads, key=lambda worker: self.load[worker] / threads[worker])
            if not queue or self.load[worker] >= QUEUED_PER_THREAD * threads[worker]:
                return
            try:
                future = self.executor.submit(queue[0], worker)
            except (OSError, KeyError, CancelledError):  # that worker has just gone, or the scheduler has
                self.executor.connection.note_failed_send()
                return
            self.running[future] = queue.popleft(), worker
            self.load[worker] += 1
            self.completed.add(future)

    def _retry_if_lost(self, future: Any, answer: Any) -> FinishedTrial | None:
        """Queue a trial again if its worker died. Return it as failed if that has happened too often."""
        from distributed import KilledWorker  # an extra

        task, worker = self.running.pop(future)
        self.load[worker] -= 1
        if isinstance(answer, FinishedTrial):
            return None
        if isinstance(answer, str):  # the worker has another release
            raise InputError(answer)
        error = answer[1] if isinstance(answer, tuple) else None
        if error and not isinstance(error, KilledWorker):
            raise InputError(f"A Dask worker cannot run trials. {type(error).__name__}: {error}")
        # KilledWorker means that Dask has tried several workers. But it blames all their queued tasks alike.
        digest = task.trial.digest
        self.losses[digest] += LOSSES_TO_ISOLATE if error else 1
        if self.losses[digest] >= LOSSES_TO_FAIL:
            return FinishedTrial(task.trial, Result(error="each Dask worker that tried it died"))
        queue = self.to_run_alone if self.losses[digest] >= LOSSES_TO_ISOLATE else self.waiting
        queue.append(task)
        return None


def _finished(answers: dict[Any, Any]) -> Generator[list[FinishedTrial]]:
    if batch := [answer for answer in answers.values() if isinstance(answer, FinishedTrial)]:
        yield batch
