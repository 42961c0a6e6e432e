"""Gets each trial's result: from the store if it is there, and otherwise from an executor."""

import math
import random
import time
from collections import ChainMap, Counter
from collections.abc import Callable, Generator, Hashable
from contextlib import AbstractContextManager, closing, nullcontext
from typing import NamedTuple, Self

from experiments.core import interrupts
from experiments.core.objective import Objective
from experiments.core.run_keys import Options
from experiments.core.stderr import print_note
from experiments.core.steps import RunningTrial
from experiments.core.trial import FinishedTrial, Result, Trial, TrialRow
from experiments.executors.base import MAX_KEPT_BYTES, Executor, Task
from experiments.executors.fail_fast import FailFast, TaskQueue
from experiments.executors.local import kept_pools
from experiments.executors.local.scratch_folder import clear_abandoned
from experiments.executors.registry import executor_for
from experiments.storage.trial_store import TrialStore
from mlpcore.arrays import Array

MAX_KEPT_NETWORKS = 32  # the best so far stay in memory, so that the winner seldom needs retraining

Progress = Callable[[int, int], None]  # called with the number of trials newly due, and the number newly done


class _KeptNetwork(NamedTuple):
    signed_score: float  # higher is better
    n_bytes: int
    weights: tuple[Array, ...]


class Runner:
    """Trains what the store lacks, and stores each trial as it ends. Use it as a context manager.

    Args:
        objective: what is trained. It must have been prepared.
        options: say where the store is, and where trials run.
        progress: told as trials become due and finish.
        launcher: runs the trials as Hydra's jobs, in place of the executor that `options` asks for.
        keep_workers: whether another sweep may follow in this process.

    Attributes:
        results: of every trial that was asked for, by its digest.
        n_trained: how many of them were not in the store.
        gave_up: whether it stopped training, because the first trials all failed in the same way.
    """

    def __init__(
        self,
        objective: Objective,
        options: Options,
        progress: Progress = lambda *_: None,
        launcher: Executor | None = None,
        keep_workers: bool = False,
    ) -> None:
        self.objective = objective
        self.options = options
        self.progress = progress
        self.launcher = launcher
        self.keep_workers = keep_workers
        clear_abandoned()
        self.store = TrialStore(options.root)
        self.results: dict[str, Result] = {}
        self.n_trained = 0
        self.gave_up = False
        self._executor: Executor | None = None
        self._trainer_ids: set[Hashable] = set()  # those that the executor has been given
        self._kept: dict[str, _KeptNetwork] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with closing(self.store):
            self.stop_workers()

    def run(
        self,
        rows: list[TrialRow],
        deadline: float = math.inf,
        meanwhile: Callable[[], AbstractContextManager[None]] = nullcontext,
    ) -> None:
        """Put the result of each row's trial in `results`.

        Args:
            rows: the trials that are wanted.
            deadline: in seconds since 1970. The trials that have not finished by then get no result.
            meanwhile: makes a context that lasts from when the workers have their data until they are done.
        """
        pending, stored_under = self._take_from_store(rows)
        if not pending or time.time() >= deadline:
            return
        self.progress(len(pending), 0)
        queue = self._queue(pending if deadline == math.inf else _seed_by_seed(rows, pending))
        fail_fast = None if self.options.keep_going or self.launcher else FailFast(queue, self.results.values())
        with closing(self._train(queue, deadline)) as batches, meanwhile():
            for batch in batches:
                with interrupts.deferred():
                    # A batch is one commit, so that a slow disk does not fall behind many workers.
                    self.store.add((stored_under.get(trial.digest, trial), result) for trial, result, _ in batch)
                    for finished in batch:
                        self._record(finished)
                    self.n_trained += len(batch)
                    self.progress(0, len(batch))
                if fail_fast and fail_fast.is_hopeless(batch):
                    self.gave_up = True
                    return
        if time.time() >= deadline:
            self.progress(-sum(row.trial.digest not in self.results for row in pending), 0)
            self.stop_workers()

    def running(self) -> list[RunningTrial]:
        """The trials that are under way. Any thread may call this."""
        return executor.running() if (executor := self._executor) else []

    def weights(self, row: TrialRow, deadline: float = math.inf) -> tuple[Array, ...]:
        """A finished trial's weights. It is retrained if they were not kept. Empty if that fails or is late."""
        digest = row.trial.digest
        if digest in self._kept:
            return self._kept[digest].weights
        batches = list(self._train(self._queue([row]), deadline)) if time.time() < deadline else []
        if not (retrained := next((finished for batch in batches for finished in batch), None)):
            return ()
        metric = self.objective.metric(self.results.values())
        before, now = metric.score_of(self.results[digest]), metric.score_of(retrained.result)
        if math.isnan(now):
            cause = retrained.result.error or "it diverged"
            print_note(f"The winner is not saved. It had to be trained again, and {cause}.")
            return ()
        if now != before:
            print_note(
                f"The winner was trained again to be saved, and its {metric.title} is {now:.6g} where it was "
                f"{before:.6g}. The libraries or the processor may have changed."
            )
        return retrained.weights

    def release_workers(self) -> None:
        """Like `stop_workers`, once every trial has ended. Under `keep_workers`, some wait for the next sweep."""
        if self.keep_workers and not self.gave_up and kept_pools.keep(self._executor):
            self._executor = None
        self.stop_workers()

    def stop_workers(self) -> None:
        """Free their memory. They start again if more has to be trained."""
        if self._executor:
            self._executor.close()
            self._executor = None  # only now, so that a close which Ctrl-C cuts short is repeated on the way out
        self._trainer_ids.clear()

    def _take_from_store(self, rows: list[TrialRow]) -> tuple[list[TrialRow], dict[str, Trial]]:
        """Record the stored results. Return the rows to train, and by digest any other trial to store one under."""
        pending: dict[str, TrialRow] = {}
        stored_under: dict[str, Trial] = {}
        damaged_before = self.store.n_damaged
        for row in rows:
            trial = row.trial
            if trial.digest in self.results or trial.digest in pending:
                continue
            stored = self.store.result(trial)
            if stored and (second := self.objective.trial_for_missing_score(trial, stored)):
                stored_under[trial.digest] = second
                stored = self.store.result(second)
            if stored:
                self._record(FinishedTrial(trial, stored))
            else:
                pending[trial.digest] = row
        if n_damaged := self.store.n_damaged - damaged_before:
            print_note(f"Damaged trials in {self.store.path} ({n_damaged:,}) are trained again.")
        return list(pending.values()), stored_under

    def _queue(self, rows: list[TrialRow]) -> TaskQueue:
        trainer_id = self.objective.trainer_id
        return TaskQueue([Task(trainer_id(row.trial), row.trial, ChainMap(row.tags, row.settings)) for row in rows])

    def _train(self, queue: TaskQueue, deadline: float = math.inf) -> Generator[list[FinishedTrial]]:
        # The executor comes first, so that a missing cluster is reported before any data is prepared.
        self._executor = executor = self._executor or executor_for(self.objective, self.options, self.launcher)
        executor.start(len(queue), self.objective.preloads(queue.tasks[0].trial))
        for task in queue.tasks:
            if task.trainer_id not in self._trainer_ids:
                executor.add_trainer(task.trainer_id, self.objective.trainer(task.trial))
                self._trainer_ids.add(task.trainer_id)
        return executor.run(queue, deadline)

    def _record(self, finished: FinishedTrial) -> None:
        trial, result, weights = finished
        metric = self.objective.metric([result])  # this raises if the metric is misspelt, at the very first trial
        self.results[trial.digest] = metric.at_best_step(result) if self.options.pick == "best" else result
        score = metric.score_of(result)
        if weights and not math.isnan(score):
            self._kept[trial.digest] = _KeptNetwork(metric.sign * score, sum(part.nbytes for part in weights), weights)
            self._drop_worst_networks()

    def _drop_worst_networks(self) -> None:
        kept = self._kept
        while len(kept) > 1 and (
            len(kept) > MAX_KEPT_NETWORKS or sum(network.n_bytes for network in kept.values()) > MAX_KEPT_BYTES
        ):
            del kept[min(kept, key=lambda digest: kept[digest].signed_score)]


def _seed_by_seed(rows: list[TrialRow], pending: list[TrialRow]) -> list[TrialRow]:
    """Order the `pending` rows so that a deadline leaves the seeds spread evenly, and no key's later values untried."""
    places: dict[int, int] = {}  # of each row among its configuration's, by the row's id
    counts: Counter[int] = Counter()
    for row in rows:
        places[id(row)] = counts[id(row.settings)]
        counts[id(row.settings)] += 1
    shuffled = dict(zip(counts, random.Random(0).sample(range(len(counts)), len(counts)), strict=True))
    return sorted(pending, key=lambda row: (places[id(row)], shuffled[id(row.settings)]))
