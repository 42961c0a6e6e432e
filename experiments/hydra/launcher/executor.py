"""A pool whose trials run as jobs of a Hydra launcher: in this process, in joblib's workers, or under SLURM."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Hashable, Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from experiments.core.background import alongside
from experiments.core.objective import Trainer
from experiments.core.trial import FinishedTrial, Result, Trial, TrialRow
from experiments.executors.local.pool import Job
from experiments.executors.local.worker import say
from experiments.storage.job_results import JobResults
from experiments.storage.trial_store import TrialStore
from mlpcore.errors import InputError

MOST_JOBS = 1000  # in one launch: SLURM's usual limit on an array
KEPT_BYTES = 2**27  # of weights, so that the winner of a small sweep needs no second job
POLL = 0.5  # seconds


class HydraJob(NamedTuple):
    overrides: list[str]
    trials: list[Trial]
    work: Callable[[Any], Any]  # takes the job's config, and posts each trial's result


class Launcher(Protocol):
    """Hydra's launcher."""

    fails_together: bool  # whether one job's death ends all the others

    def launch(self, jobs: list[HydraJob]) -> None:
        """Return when all have ended. A job that raises stops no other."""


class LaunchedPool(ABC):
    """A launcher tells nothing until its last job ends, so the jobs post their results, and a thread stores them."""

    def __init__(self, launcher: Launcher, root: Path) -> None:
        self.launcher, self.mailbox = launcher, JobResults(root)
        self.rows: list[TrialRow] = []  # the sweep's, as they grow
        self._open: dict[str, Trial] = {}
        self.arrived: list[FinishedTrial] = []  # stored, but not yet given to the runner
        self._n_due = self._n_failed = 0
        self._lock = threading.RLock()
        self.mailbox.collect()  # what the jobs of a killed sweep have finished

    @abstractmethod
    def share(self, key: Hashable, trainer: Trainer) -> None: ...

    @abstractmethod
    def hydra_jobs(self, jobs: list[Job]) -> list[HydraJob]:
        """Jobs that between them run each trial once."""

    def run(self, jobs: list[Job]) -> Generator[list[FinishedTrial]]:
        self._open = {trial.key: trial for _, trial in jobs}
        self._n_due += len(jobs)
        due = self.hydra_jobs(jobs)
        for start in range(0, len(due), MOST_JOBS):
            try:
                with self._collecting():
                    self._launch(due[start : start + MOST_JOBS])
            finally:  # after Ctrl-C too, so that the tables have all that finished
                arrived, self.arrived = self.arrived, []
                if arrived:
                    yield arrived

    def close(self) -> None:  # noqa: B027
        """Jobs that are still queued are the launcher's, and go on."""

    def _launch(self, jobs: list[HydraJob]) -> None:
        try:
            self.launcher.launch(jobs)
        except Exception as error:
            self._recover(self._unfinished(jobs), f"{type(error).__name__}: {error}".splitlines()[0])
            return
        if left := self._unfinished(jobs):
            self._look_in_store(left)
            self._fail(left, f"its job died, timed out or could not write to {self.mailbox.path}")

    def _recover(self, left: list[HydraJob], cause: str) -> None:
        """The launcher has raised, and the jobs that are `left` have no result."""
        if len(left) <= 1:
            self._fail(left, cause)
        elif self.launcher.fails_together:  # by halves, until the job that is to blame runs alone
            self._launch(left[: len(left) // 2])
            self._launch(left[len(left) // 2 :])
        else:
            raise InputError(
                f"The launcher stopped at the job {' '.join(left[0].overrides)}:\n{cause}\n"
                "Finished trials are stored. Let any jobs that still run end, and run the command again to resume."
            )

    def _unfinished(self, jobs: list[HydraJob]) -> list[HydraJob]:
        self._collect()
        return [job for job in jobs if any(trial.key in self._open for trial in job.trials)]

    def _fail(self, jobs: list[HydraJob], cause: str) -> None:
        self._take([FinishedTrial(trial, Result(error=cause)) for job in jobs for trial in job.trials])

    @contextmanager
    def _collecting(self) -> Iterator[None]:
        """The launcher keeps the main thread, as a user's code expects."""

        def watch(stop: threading.Event) -> None:
            with suppress(InputError):  # the last collection will meet it again
                while not stop.wait(POLL):
                    self._collect()

        try:
            with alongside(watch):
                yield
        finally:
            self._collect()

    def _collect(self) -> None:
        with self._lock:
            self._take(self.mailbox.collect())

    def _look_in_store(self, jobs: list[HydraJob]) -> None:
        """Another sweep on the same store may have collected ours."""
        trials = [trial for job in jobs for trial in job.trials if trial.key in self._open]
        with closing(TrialStore(self.mailbox.root)) as store:
            self._take([FinishedTrial(trial, result) for trial in trials if (result := store.result(trial))])

    def _take(self, posted: list[FinishedTrial]) -> None:
        with self._lock:
            before = len(self.arrived)
            room = KEPT_BYTES - sum(part.nbytes for kept in self.arrived for part in kept.weights)
            for trial, result, weights in posted:
                if own := self._open.pop(trial.key, None):
                    self.arrived.append(FinishedTrial(own, result, weights if room > 0 else ()))
                    room -= sum(part.nbytes for part in weights)
                    self._n_failed += bool(result.error)
            if len(self.arrived) > before:
                failed = f", {self._n_failed:,} of them failed" if self._n_failed else ""
                say(f"Finished {self._n_due - len(self._open):,} of {self._n_due:,} trials{failed}.")
