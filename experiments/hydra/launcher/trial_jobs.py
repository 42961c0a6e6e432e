"""Hydra's launcher, and the network's or a function's trials as its jobs."""

import shutil
import traceback
from collections.abc import Callable, Hashable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Protocol

import joblib
from hydra.core.hydra_config import HydraConfig
from hydra.types import HydraContext
from omegaconf import DictConfig, OmegaConf

from experiments.core.objective import Trainer
from experiments.core.plan import Plan
from experiments.core.trial import TrialRow
from experiments.executors.local.pool import Job, LocalPool
from experiments.hydra.config_groups import grid_lines
from experiments.hydra.launcher.executor import HydraJob, LaunchedPool
from experiments.hydra.overrides import parse
from experiments.objectives.user_code.parameters import typed
from experiments.storage.atomic_write import unwritable
from experiments.storage.job_results import JobResults
from mlpcore.errors import InputError


class Sweeper(Protocol):
    """What our plugins have been given by Hydra."""

    hydra_context: HydraContext
    task_function: Any
    config: DictConfig

    def launch(self, task: Callable[[DictConfig], Any], overrides: list[list[str]], first: int) -> None: ...


class HydraLauncher:
    """The launcher that the config chooses. Its jobs are numbered through the whole sweep."""

    def __init__(self, sweeper: Sweeper) -> None:
        self.sweeper, self.n_launched = sweeper, 0
        self.fails_together = "joblib" in sweeper.config.hydra.launcher._target_

    def launch(self, jobs: list[HydraJob]) -> None:
        first, config = self.n_launched, self.sweeper.config
        if not first:  # as Hydra's own sweeper does
            (folder := Path(config.hydra.sweep.dir)).mkdir(parents=True, exist_ok=True)
            OmegaConf.save(config, folder / "multirun.yaml")
        self.n_launched += len(jobs)
        works = {first + at: job.work for at, job in enumerate(jobs)}
        try:
            self.sweeper.launch(_ByNumber(works), [job.overrides for job in jobs], first)
        except Exception as error:
            if not (submitted := _submitits_jobs(error)):
                raise
            for job in submitted:
                job.wait()


def _submitits_jobs(error: Exception) -> list[Any]:
    """Its launcher gives up at the first job that dies. The others go on, and only its traceback still has them."""
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if "submitit_launcher" in frame.f_globals.get("__name__", "") and frame.f_code.co_name == "launch":
            return list(frame.f_locals.get("jobs", ()))
    return []


@dataclass
class _ByNumber:
    """A launcher takes one task function for all its jobs."""

    works: dict[int, Callable[[DictConfig], Any]]

    def __call__(self, config: DictConfig) -> Any:
        return self.works[HydraConfig.get().job.num](config)


class TrialJobs(LaunchedPool):
    """A job for each configuration, which trains all its seeds: a job costs more than most trials do."""

    def __init__(self, sweeper: Sweeper, plan: Plan) -> None:
        if plan.options.scheduler:
            raise InputError("scheduler= and Hydra's jobs are two places to train in. Choose one.")
        super().__init__(HydraLauncher(sweeper), plan.options.root)
        self.plan, self.files = plan, dict[Hashable, str]()
        self.folder: Path | None = None
        hydra: Any = OmegaConf.to_container(sweeper.config.hydra)
        lines = [*grid_lines(hydra["sweeper"]["params"] or {}), *hydra["overrides"]["task"]]
        self.spellings = {one.key_or_group: one.get_key_element() for one in map(parse, lines)}
        self.fixed = [line for line in hydra["overrides"]["task"] if not parse(line).is_sweep_override()]
        self.side_by_side = hydra["runtime"]["choices"]["hydra/launcher"] not in ("basic", "submitit_slurm")

    def share(self, key: Hashable, trainer: Trainer) -> None:
        self.folder = self.folder or self.mailbox.new_folder()
        self.files[key] = str(self.folder / str(len(self.files)))
        try:
            joblib.dump(trainer, self.files[key])
        except OSError as error:
            raise unwritable(self.folder, error) from None

    def hydra_jobs(self, jobs: list[Job]) -> list[HydraJob]:
        rows = {replace(row.trial, seed=0).key: row for row in self.rows}
        batches: dict[str, list[Job]] = {}
        for key, trial in jobs:
            batches.setdefault(replace(trial, seed=0).key, []).append((key, trial))
        return [self._hydra_job(rows.get(configuration), batch) for configuration, batch in batches.items()]

    def close(self) -> None:
        if self.folder:
            shutil.rmtree(self.folder, ignore_errors=True)
        self.folder, self.files = None, {}

    def _hydra_job(self, row: TrialRow | None, jobs: list[Job]) -> HydraJob:
        """Its overrides are for callbacks and folders' names. The trials carry their own settings."""
        plan, options = self.plan, self.plan.options
        swept = [self._override(name, row) for name in plan.space if row]
        n_jobs = 1 if options.n_jobs == -1 and self.side_by_side else options.n_jobs
        work = _Training(jobs, self.files, self.mailbox, n_jobs, options.timeout, plan.objective.users_code)
        return HydraJob(self.fixed + swept, [trial for _, trial in jobs], work)

    def _override(self, name: str, row: TrialRow) -> str:
        if name in self.plan.groups:
            return f"{self.spellings[name]}={typed(row.tags[name])}"
        return f"++{name}={typed(row.settings[name])}"


@dataclass
class _Training:
    """One job. Its trials run in workers, so that a crash or a timeout fails one trial and no more."""

    jobs: list[Job]
    files: dict[Hashable, str]
    mailbox: JobResults
    n_jobs: int
    timeout: float | None
    users_code: bool

    def __call__(self, config: DictConfig) -> dict[str, float]:
        """Gives each score's mean over the seeds."""
        size = joblib.cpu_count() if self.n_jobs == -1 else self.n_jobs
        scores: dict[str, list[float]] = {}
        with closing(LocalPool(size, self.timeout, self.users_code)) as pool:
            pool.files = self.files
            for batch in pool.run(self.jobs):
                for finished in batch:
                    self.mailbox.post(finished)
                    for name, score in finished.result.scores.items():
                        scores.setdefault(name, []).append(score)
        return {name: sum(values) / len(values) for name, values in scores.items()}
