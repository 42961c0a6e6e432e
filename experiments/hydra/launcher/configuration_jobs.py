"""Hydra jobs for the network, a function or an estimator. Each job trains one configuration on all its seeds."""

import json
import math
import shutil
import uuid
from collections import defaultdict
from collections.abc import Hashable, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import joblib
from omegaconf import DictConfig, OmegaConf

from experiments.core.plain_values import as_typed
from experiments.core.plan import Plan
from experiments.core.trainer import Trainer
from experiments.core.trial import FinishedTrial
from experiments.executors.base import Task
from experiments.executors.local.pool import ProcessPool, n_workers
from experiments.hydra.config_groups import sweeper_params_as_overrides
from experiments.hydra.launcher.deadline import check_deadline
from experiments.hydra.launcher.executor import LauncherExecutor
from experiments.hydra.launcher.hydra_launcher import HydraJob, HydraLauncher, Sweeper
from experiments.hydra.overrides import parse
from experiments.storage.atomic_write import write_error
from experiments.storage.job_results import JobResults
from experiments.storage.posted_steps import posting_steps
from mlpcore.errors import InputError


class ConfigurationJobs(LauncherExecutor):
    """The seeds of a configuration share a job, since starting one costs more than most trials do."""

    def __init__(self, sweeper: Sweeper, plan: Plan, is_users_code: bool) -> None:
        if plan.options.scheduler:
            raise InputError("scheduler= and Hydra's jobs are two places to train in. Choose one.")
        if plan.options.gpus:
            raise InputError("gpus is for local workers, and here a launcher runs the jobs. Let it give out the GPUs.")
        super().__init__(HydraLauncher(sweeper), plan.options.root)
        self.plan = plan
        self.is_users_code = is_users_code
        self.trainer_folder: Path | None = None
        self.trainer_files: dict[Hashable, str] = {}
        hydra: Any = OmegaConf.to_container(sweeper.config.hydra)
        typed = hydra["overrides"]["task"]
        overrides = [*sweeper_params_as_overrides(hydra["sweeper"]["params"] or {}), *typed]
        self.spellings = {one.key_or_group: one.get_key_element() for one in map(parse, overrides)}
        self.fixed_overrides = [line for line in typed if not parse(line).is_sweep_override()]
        self.jobs_share_cores = hydra["runtime"]["choices"]["hydra/launcher"] not in ("basic", "submitit_slurm")

    def add_trainer(self, trainer_id: Hashable, trainer: Trainer) -> None:
        self.trainer_folder = self.trainer_folder or self.job_results.new_folder()
        file = str(self.trainer_folder / str(len(self.trainer_files)))
        self.trainer_files[trainer_id] = file
        try:
            joblib.dump(trainer, file)
        except OSError as error:
            raise write_error(self.trainer_folder, error) from None

    def hydra_jobs(self, tasks: list[Task]) -> list[HydraJob]:
        if self.deadline < math.inf:  # so that the time is spread evenly over the configurations
            return [self._job([task]) for task in tasks]
        by_configuration = defaultdict(list)
        for task in tasks:
            by_configuration[replace(task.trial, seed=0).digest].append(task)
        return [self._job(own_tasks) for own_tasks in by_configuration.values()]

    def close(self) -> None:
        if self.trainer_folder and not self.launcher.has_left_jobs:
            shutil.rmtree(self.trainer_folder, ignore_errors=True)
        self.trainer_folder, self.trainer_files = None, {}

    def _job(self, tasks: list[Task]) -> HydraJob:
        options = self.plan.options
        n_jobs = 1 if options.n_jobs == -1 and self.jobs_share_cores else options.n_jobs
        # A label may be any of the user's objects, so none is sent.
        unlabelled = [Task(task.trainer_id, task.trial, {}) for task in tasks]
        assert self.trainer_folder
        work = _TrainSeeds(
            tasks=unlabelled,
            trainer_files=self.trainer_files,
            job_results=self.job_results,
            progress_file=self.trainer_folder / f"{uuid.uuid4().hex}.jsonl",
            n_jobs=n_jobs,
            timeout=options.timeout,
            is_users_code=self.is_users_code,
            deadline=self.deadline,
        )
        return HydraJob(self._overrides(tasks[0].labels), [task.trial for task in tasks], work)

    def _overrides(self, labels: Mapping[str, Any]) -> list[str]:
        """These serve only callbacks and the names of folders. The trials carry their own settings."""
        space = self.plan.space
        spellings = {key: self.spellings[key] if key in space.config_groups else f"++{key}" for key in space.values}
        if "baseline" in labels and self.plan.options.baselines:
            spellings["baseline"] = "++baseline"  # so that its job is not taken for the winner's
        applying = {
            key: spelling for key, spelling in spellings.items() if key not in space.conditions.inactive(labels)
        }
        return self.fixed_overrides + [f"{spelling}={as_typed(labels[key])}" for key, spelling in applying.items()]


@dataclass
class _TrainSeeds:
    """The work of one job. Its trials run in workers, so that a crash or a timeout fails only one of them."""

    tasks: list[Task]
    trainer_files: dict[Hashable, str]
    job_results: JobResults
    progress_file: Path  # lists the trials that are done, so that a requeued job trains only the rest
    n_jobs: int
    timeout: float | None
    is_users_code: bool
    deadline: float

    def __call__(self, config: DictConfig) -> dict[str, float]:
        """Return each score's mean over the seeds."""
        check_deadline(self.deadline)
        done = self._done_earlier()
        if tasks := [task for task in self.tasks if task.trial.digest not in done]:
            with (
                closing(ProcessPool(n_workers(self.n_jobs), self.timeout, self.is_users_code)) as pool,
                posting_steps(self.job_results.path, pool.running),
            ):
                pool.trainer_files = self.trainer_files
                for batch in pool.run(tasks, self.deadline):
                    for finished in batch:
                        self._post(finished)
                        done[finished.trial.digest] = finished.result.scores
        scores = defaultdict(list)
        for own_scores in done.values():
            for name, score in own_scores.items():
                scores[name].append(score)
        return {name: sum(values) / len(values) for name, values in scores.items()}

    def _post(self, finished: FinishedTrial) -> None:
        self.job_results.post(finished)
        if not finished.result.error:
            with suppress(OSError), self.progress_file.open("a", encoding="utf-8") as file:
                # The line break comes first, since a kill may have cut the last line short.
                file.write("\n" + json.dumps({finished.trial.digest: finished.result.scores}))

    def _done_earlier(self) -> dict[str, dict[str, float]]:
        """The scores of the trials that this job finished before it was requeued, by digest."""
        done: dict[str, dict[str, float]] = {}
        with suppress(OSError):
            for line in self.progress_file.read_bytes().splitlines():
                with suppress(ValueError):
                    done |= json.loads(line)
        return done
