"""What every executor offers to the runner."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Generator, Hashable, Mapping
from types import MappingProxyType
from typing import Any, NamedTuple

from experiments.core.steps import RunningTrial
from experiments.core.trainer import Trainer
from experiments.core.trial import FinishedTrial, Trial

MAX_KEPT_BYTES = 2**27  # of trained weights that are held in memory, in case they turn out to be the winner's


class Task(NamedTuple):
    """A trial to run.

    Attributes:
        trainer_id: which of the executor's trainers runs it.
        trial: what to train.
        labels: its row's settings and tags. They only name it, as a Hydra job's overrides do.
    """

    trainer_id: Hashable
    trial: Trial
    labels: Mapping[str, Any] = MappingProxyType({})


class Executor(ABC):
    """Runs trials somewhere: in this process, in workers, on Dask or as Hydra's jobs."""

    def start(self, n_trials: int, preloads: tuple[str, ...]) -> None:  # noqa: B027
        """Start workers for so many trials, so that they import `preloads` while the trainers are built."""

    @abstractmethod
    def add_trainer(self, trainer_id: Hashable, trainer: Trainer) -> None:
        """Make a trainer available to the workers."""

    @abstractmethod
    def run(self, tasks: Collection[Task], deadline: float = math.inf) -> Generator[list[FinishedTrial]]:
        """Yield trials as they finish, in batches of those that are ready together. A crash fails only its trial.

        At `deadline`, in seconds since 1970, the trials that have not finished are dropped. Call `close` after that.
        """

    def not_yet_yielded(self) -> list[FinishedTrial]:
        """Trials that have finished, though `run` cannot yield them yet. Any thread may call this."""
        return []

    def running(self) -> list[RunningTrial]:
        """The trials that are under way, with their curves so far. Any thread may call this."""
        return []

    @abstractmethod
    def close(self) -> None:
        """Stop the workers, and remove their files."""
