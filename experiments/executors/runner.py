"""Gets a result for each trial: from the store if it can, from a worker if it must."""

from collections.abc import Callable, Generator, Hashable
from contextlib import AbstractContextManager, closing, nullcontext
from functools import cached_property
from typing import NamedTuple, Self

import joblib

from experiments.core import interrupts
from experiments.core.objective import Objective
from experiments.core.options import Options
from experiments.core.trial import FinishedTrial, Result, Trial
from experiments.executors.local import prestart
from experiments.executors.local.pool import LocalPool, Pool, ThisProcess
from experiments.executors.local.scratch_folder import clear_abandoned
from experiments.executors.local.worker import say
from experiments.storage.trial_store import TrialStore
from mlpcore.arrays import Array

KEPT_NETWORKS = 32  # the best so far stay in memory, so that a winner seldom needs retraining
KEPT_BYTES = 2**27

Progress = Callable[[int, int], None]  # trials newly due, and newly done


class _Kept(NamedTuple):
    merit: float  # the score, turned so that higher is better
    n_bytes: int
    weights: tuple[Array, ...]


class Runner:
    def __init__(self, objective: Objective, options: Options, progress: Progress = lambda *_: None) -> None:
        self.objective, self.options, self.progress = objective, options, progress
        clear_abandoned()
        self.store = TrialStore(options.root)
        self.results: dict[str, Result] = {}
        self.n_trained = 0
        self._shared: set[Hashable] = set()
        self._kept: dict[str, _Kept] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with closing(self.store):
            self.stop_workers()

    @cached_property
    def pool(self) -> Pool:
        options, objective, cores = self.options, self.objective, joblib.cpu_count()
        size = cores if options.n_jobs == -1 else options.n_jobs
        in_this_process = options.n_jobs == 1 and not (options.timeout or objective.needs_worker)
        if not (objective.users_code or objective.launcher or options.scheduler is not None or in_this_process):
            return prestart.take(size, options.timeout)
        prestart.dismiss()
        if objective.launcher:
            return objective.launcher
        if options.scheduler is not None:
            from experiments.executors.dask.executor import ClusterPool

            return ClusterPool(options.scheduler, options.timeout, objective.users_code)
        if in_this_process:
            return ThisProcess(objective.users_code)
        return LocalPool(size, options.timeout, users_code=True, library_threads=max(1, cores // size))

    def stop_workers(self) -> None:
        if pool := vars(self).get("pool"):
            pool.close()
            del self.pool  # only now, so that a close which Ctrl-C cuts short is done again on the way out
        self._shared.clear()

    def run(self, trials: list[Trial], meanwhile: Callable[[], AbstractContextManager[None]] = nullcontext) -> None:
        """Afterwards, each has its place in `results`. Each that is trained is stored as it ends.

        `meanwhile` lasts from when the workers have their data until they are done.
        """
        pending, filed_as, known_damaged = {}, {}, self.store.n_damaged
        for trial in trials:
            if trial.key not in self.results and trial.key not in pending:
                stored = self.store.result(trial)
                if stored and (other := self.objective.refiled(trial, stored)):
                    filed_as[trial.key], stored = other, self.store.result(other)
                if stored:
                    self._take(FinishedTrial(trial, stored))
                else:
                    pending[trial.key] = trial
        if damaged := self.store.n_damaged - known_damaged:
            say(f"Damaged trials in {self.store.path} ({damaged:,}) are trained again.")
        if not pending:
            return
        self.progress(len(pending), 0)
        with closing(self._train(list(pending.values()))) as finishing, meanwhile():
            for batch in finishing:
                with interrupts.held_back():
                    # One commit for all, so that a slow disk does not fall behind many workers.
                    self.store.add((filed_as.get(trial.key, trial), result) for trial, result, _ in batch)
                    for finished in batch:
                        self._take(finished)
                    self.n_trained += len(batch)
                    self.progress(0, len(batch))

    def weights(self, trial: Trial) -> tuple[Array, ...]:
        """What a finished trial learnt. Empty if it had to be trained again, and that failed."""
        if trial.key in self._kept:
            return self._kept[trial.key].weights
        ((again,),) = self._train([trial])
        metric = self.objective.metric(self.results.values())
        before, now = metric.of(self.results[trial.key]), metric.of(again.result)
        if now is None:
            say(f"The winner is not saved. It had to be trained again, and {again.result.error or 'it diverged'}.")
            return ()
        if now != before:
            say(
                f"The winner was trained again to be saved, and its {metric.title} is {now:.6g} where it was "
                f"{before:.6g}. The libraries or the processor may have changed."
            )
        return again.weights

    def _train(self, trials: list[Trial]) -> Generator[list[FinishedTrial]]:
        pool = self.pool  # a cluster that is not there is reported before any data is prepared
        if isinstance(pool, LocalPool):
            pool.start(len(trials), self.objective.preloads(trials[0]))
        jobs = [(self.objective.trainer_key(trial), trial) for trial in trials]
        for key, trial in jobs:
            if key not in self._shared:
                pool.share(key, self.objective.trainer(trial))
                self._shared.add(key)
        return pool.run(jobs)

    def _take(self, finished: FinishedTrial) -> None:
        trial, result, weights = finished
        metric = self.objective.metric([result])  # so that a misspelt one stops the sweep at its first trial
        self.results[trial.key] = result
        if not weights or (score := metric.of(result)) is None:
            return
        kept = self._kept
        kept[trial.key] = _Kept(metric.sign * score, sum(part.nbytes for part in weights), weights)
        while len(kept) > KEPT_NETWORKS or (len(kept) > 1 and sum(one.n_bytes for one in kept.values()) > KEPT_BYTES):
            del kept[min(kept, key=lambda key: kept[key].merit)]
