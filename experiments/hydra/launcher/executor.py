"""The executor whose trials run as jobs of a Hydra launcher: in this process, in joblib's workers or under SLURM."""

import math
import re
import threading
import time
from abc import abstractmethod
from collections.abc import Collection, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from experiments.core.stderr import print_note
from experiments.core.steps import RunningTrial
from experiments.core.threads import background_thread
from experiments.core.trial import FinishedTrial, Result, Trial
from experiments.executors.base import MAX_KEPT_BYTES, Executor, Task
from experiments.hydra.launcher.deadline import OutOfTime
from experiments.hydra.launcher.hydra_launcher import HydraJob, HydraLauncher
from experiments.storage.job_results import JobResults
from experiments.storage.posted_steps import posted_steps, remove_posted_steps
from experiments.storage.trial_store import TrialStore
from mlpcore.errors import InputError

MAX_JOBS = 1000  # in one launch. That is SLURM's usual limit on an array
POLL_SECONDS = 0.5


class LauncherExecutor(Executor):
    """A launcher returns nothing until its last job ends. So jobs post their results, and a thread stores them."""

    def __init__(self, launcher: HydraLauncher, root: Path) -> None:
        self.launcher = launcher
        self.job_results = JobResults(root)
        self.deadline = math.inf  # each job must end by then, by raising OutOfTime
        self._awaited: dict[str, Trial] = {}  # by digest
        self._arrived: dict[str, FinishedTrial] = {}  # stored, but not yet yielded
        self._n_due = 0
        self._n_failed = 0
        self._lock = threading.RLock()
        self.job_results.collect()  # the jobs of a sweep that was killed may have finished since

    @abstractmethod
    def hydra_jobs(self, tasks: list[Task]) -> list[HydraJob]:
        """Jobs that between them run each task once."""

    def run(self, tasks: Collection[Task], deadline: float = math.inf) -> Generator[list[FinishedTrial]]:
        self.deadline = deadline
        self._n_due += len(tasks) - len(self._awaited)
        self._awaited = {task.trial.digest: task.trial for task in tasks}
        jobs = self.hydra_jobs(list(tasks))
        for start in range(0, len(jobs), MAX_JOBS):
            try:
                with self._collecting_in_background():
                    self._launch(jobs[start : start + MAX_JOBS])
            finally:  # after Ctrl-C too, so that the tables have all that finished
                arrived, self._arrived = list(self._arrived.values()), {}
                if arrived:
                    yield arrived

    def not_yet_yielded(self) -> list[FinishedTrial]:
        with self._lock:
            return list(self._arrived.values())

    def running(self) -> list[RunningTrial]:
        return [trial for trial in posted_steps(self.job_results.path) if trial.digest in self._awaited]

    def close(self) -> None:
        """Jobs that are still queued belong to the launcher, and go on."""

    def _launch(self, jobs: list[HydraJob]) -> None:
        if time.time() >= self.deadline:
            return
        try:
            self.launcher.launch(jobs, self.deadline)
        except OutOfTime:
            return
        except Exception as error:
            self._recover(self._unfinished(jobs), f"{type(error).__name__}: {error}".splitlines()[0])
            return
        self._collect()
        for index, job in enumerate(jobs):
            if self.launcher.was_stopped(index):
                self._forget_killed(job)
        if any(map(self._is_awaited, jobs)):
            self._take_from_store(jobs)
            self._fail_unfinished(jobs)

    def _forget_killed(self, job: HydraJob) -> None:
        """SLURM's signals may end a job's workers before the job, which then posts their deaths as failed trials."""
        for trial in job.trials:
            arrived = self._arrived.get(trial.digest)
            if arrived and re.search("SIG(TERM|KILL)", arrived.result.error or ""):
                self._await_again(trial)

    def _await_again(self, failed: Trial) -> None:
        with self._lock:
            self._awaited[failed.digest] = self._arrived.pop(failed.digest).trial
            self._n_failed -= 1

    def _fail_unfinished(self, jobs: list[HydraJob]) -> None:
        """Say why each trial of the last launch lacks a result, unless the deadline is why."""
        unknown = Result(error=f"its job died, timed out or could not write to {self.job_results.path}")
        otherwise = unknown if time.time() < self.deadline else None
        failed = []
        for index, job in enumerate(jobs):
            if self._is_awaited(job) and (failure := self.launcher.failure(index) or otherwise):
                failed += [FinishedTrial(trial, failure) for trial in job.trials]
        self._accept(failed)

    def _recover(self, unfinished: list[HydraJob], cause: str) -> None:
        """Deal with the jobs that have no result after the launcher has raised."""
        if len(unfinished) <= 1:
            self._accept([FinishedTrial(trial, Result(error=cause)) for job in unfinished for trial in job.trials])
        elif self.launcher.fails_together:  # bisect, until the job that is to blame runs alone
            middle = len(unfinished) // 2
            self._launch(unfinished[:middle])
            self._launch(unfinished[middle:])
        else:
            raise InputError(
                f"The launcher stopped at the job {' '.join(unfinished[0].overrides)}:\n{cause}\n"
                "Finished trials are stored. Let any jobs that still run end, and run the command again to resume."
            )

    def _unfinished(self, jobs: list[HydraJob]) -> list[HydraJob]:
        """The jobs that lack a result. After the deadline that is no fault of theirs, so there are none."""
        self._collect()
        if time.time() >= self.deadline:
            return []
        return [job for job in jobs if self._is_awaited(job)]

    def _is_awaited(self, job: HydraJob) -> bool:
        return any(trial.digest in self._awaited for trial in job.trials)

    @contextmanager
    def _collecting_in_background(self) -> Iterator[None]:
        """The launcher keeps the main thread, since a user's code may need to run there."""

        def poll(stop: threading.Event) -> None:
            with suppress(InputError):  # the last collection will raise it again, in the main thread
                while not stop.wait(POLL_SECONDS):
                    self._collect()

        digests = set(self._awaited)
        remove_posted_steps(self.job_results.path, digests)
        try:
            with background_thread(poll):
                yield
        finally:
            self._collect()
            remove_posted_steps(self.job_results.path, digests)

    def _collect(self) -> None:
        with self._lock:
            self._accept(self.job_results.collect())

    def _take_from_store(self, jobs: list[HydraJob]) -> None:
        """Another sweep on the same store may have collected our results."""
        trials = [trial for job in jobs for trial in job.trials if trial.digest in self._awaited]
        with closing(TrialStore(self.job_results.root)) as store:
            self._accept([FinishedTrial(trial, result) for trial in trials if (result := store.result(trial))])

    def _accept(self, finished: list[FinishedTrial]) -> None:
        """Keep the results that this sweep is waiting for, and print the progress."""
        with self._lock:
            before = len(self._arrived), self._n_failed
            free_bytes = MAX_KEPT_BYTES - sum(part.nbytes for kept in self._arrived.values() for part in kept.weights)
            for trial, result, weights in finished:
                earlier = self._arrived.get(trial.digest)
                if earlier and earlier.result.error and not result.error:  # its job was requeued, and tried again
                    self._await_again(trial)
                if awaited := self._awaited.pop(trial.digest, None):
                    self._arrived[trial.digest] = FinishedTrial(awaited, result, weights if free_bytes > 0 else ())
                    free_bytes -= sum(part.nbytes for part in weights)
                    self._n_failed += bool(result.error)
            if (len(self._arrived), self._n_failed) != before:
                failed = f", {self._n_failed:,} of them failed" if self._n_failed else ""
                print_note(f"Finished {self._n_due - len(self._awaited):,} of {self._n_due:,} trials{failed}.")
