"""Calling the launcher that the Hydra config chooses, with a different function for each job."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from hydra.core.hydra_config import HydraConfig
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from experiments.core.trial import Trial
from experiments.hydra.launcher.submitit_jobs import waiting_for_every_job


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

    def launch(self, jobs: list[HydraJob]) -> None:
        """Return when all the jobs have ended. A job that raises stops no other."""
        first, config = self.n_launched, self.sweeper.config
        if not first:  # Hydra's own sweeper saves this file too
            folder = Path(config.hydra.sweep.dir)
            folder.mkdir(parents=True, exist_ok=True)
            OmegaConf.save(config, folder / "multirun.yaml")
        self.n_launched += len(jobs)
        task = _WorkByJobNumber({first + index: job.work for index, job in enumerate(jobs)})
        submitit_folder = config.hydra.launcher.get("submitit_folder")
        with (
            waiting_for_every_job(submitit_folder, config.hydra.launcher._target_) if submitit_folder else nullcontext()
        ):
            self.sweeper.launch(task, [job.overrides for job in jobs], first)


@dataclass
class _WorkByJobNumber:
    """A launcher takes one task function for all its jobs. This one looks up the running job's own work."""

    work: dict[int, Callable[[DictConfig], Any]]

    def __call__(self, config: DictConfig) -> Any:
        return self.work[HydraConfig.get().job.num](config)
