"""Calling the launcher that the Hydra config chooses, with a different function for each job."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from hydra.core.hydra_config import HydraConfig
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from experiments.core.trial import Result, Trial
from experiments.hydra.launcher.submitit_jobs import SubmititJobs


class Sweeper(Protocol):
    """One of our sweeper plugins, with what Hydra has given it."""

    hydra_context: HydraContext
    task_function: Any
    config: DictConfig

    def launch(self, task: Callable[[DictConfig], Any], overrides: list[list[str]], first: int) -> None: ...


class HydraJob(NamedTuple):
    """A job to launch.

    Attributes:
        overrides: compose the job's config.
        trials: those that it trains.
        work: runs inside the job. It takes the job's config, and posts each trial's result.
    """

    overrides: list[str]
    trials: list[Trial]
    work: Callable[[DictConfig], Any]


class HydraLauncher:
    """Launches jobs, and numbers them through the whole sweep.

    Attributes:
        fails_together: whether one job's death ends all the others, as it does in joblib's pool.
    """

    def __init__(self, sweeper: Sweeper) -> None:
        self.sweeper = sweeper
        self.n_launched = 0
        self.fails_together = "joblib" in sweeper.config.hydra.launcher._target_
        self._submitted: SubmititJobs | None = None

    @property
    def has_left_jobs(self) -> bool:
        """Whether jobs of the last launch go on without the sweep."""
        return bool(self._submitted and self._submitted.were_left)

    def launch(self, jobs: list[HydraJob], deadline: float) -> None:
        """Return when all the jobs have ended, or were cancelled at `deadline`. A job that raises stops no other."""
        first, config = self.n_launched, self.sweeper.config
        if not first:  # Hydra's own sweeper saves this file too
            folder = Path(config.hydra.sweep.dir)
            folder.mkdir(parents=True, exist_ok=True)
            OmegaConf.save(config, folder / "multirun.yaml")
        self.n_launched += len(jobs)
        task = _WorkByJobNumber({first + index: job.work for index, job in enumerate(jobs)})
        launch = partial(self.sweeper.launch, task, [job.overrides for job in jobs], first)
        if "submitit_folder" in config.hydra.launcher:
            self._submitted = SubmititJobs(launch)
            self._submitted.wait(deadline)
        else:
            launch()

    def was_stopped(self, index: int) -> bool:
        """Whether the job at `index` in the last launch is known not to have run to its end."""
        return bool(self._submitted and self._submitted.jobs and self._submitted.was_stopped(index))

    def failure(self, index: int) -> Result | None:
        """Why the job at `index` in the last launch left a trial unfinished. None if no fault is known."""
        return self._submitted.failure(index) if self._submitted and self._submitted.jobs else None


@dataclass
class _WorkByJobNumber:
    """A launcher takes one task function for all its jobs. This one looks up the running job's own work."""

    work: dict[int, Callable[[DictConfig], Any]]

    def __call__(self, config: DictConfig) -> Any:
        return self.work[HydraConfig.get().job.num](config)
