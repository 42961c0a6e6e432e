"""Running each trial of a user's app as one Hydra job, and what happens inside that job."""

import hashlib
import os
import sys
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, OmegaConf

from experiments.core import interrupts
from experiments.core.steps import StepLog
from experiments.core.trainer import Trainer, TrialContext
from experiments.core.trial import FinishedTrial, Result, Trial
from experiments.executors.base import Task
from experiments.executors.trial_errors import try_trial
from experiments.hydra.app.job_config import leaves
from experiments.hydra.app.objective import AppObjective, AppTrainer
from experiments.hydra.launcher.deadline import ended_at
from experiments.hydra.launcher.executor import LauncherExecutor
from experiments.hydra.launcher.hydra_launcher import HydraJob, HydraLauncher, Sweeper
from experiments.hydra.launcher.preemption import preemption_reraised
from experiments.objectives.user_code.parameters import key_of
from experiments.storage.job_results import JobResults
from experiments.storage.posted_steps import posting_steps


class AppJobs(LauncherExecutor):
    """The executor for an app. It launches a job for each trial."""

    def __init__(self, sweeper: Sweeper, app: AppObjective, root: Path) -> None:
        super().__init__(HydraLauncher(sweeper), root)
        self.app = app

    def add_trainer(self, trainer_id: Hashable, trainer: Trainer) -> None:
        assert isinstance(trainer, AppTrainer)
        self.trainer = trainer

    def hydra_jobs(self, tasks: list[Task]) -> list[HydraJob]:
        return [self._job(task.trial) for task in tasks]

    def _job(self, trial: Trial) -> HydraJob:
        config, snapshot = self.app.prepared[trial.objective["(app)"]]
        seed_key = self.app.composer.seed_key
        trainer = self.trainer if seed_key else replace(self.trainer, imports_to_seed=frozenset(snapshot.imports))
        # The script that was started is pickled for the job as it was. Only the other modules are read again there.
        modules = {module.path: module.text for module in snapshot.modules.values() if module.path.is_file()}
        modules.pop(Path(sys.argv[0]).resolve(), None)
        expected = _ExpectedFiles(_config_digest(config.values, seed_key), seed_key, modules, os.getpid())
        overrides = config.overrides + self.app.composer.seed_overrides(trial.seed)
        numbers = {key_of(key): value for key, value in leaves(config.values) if type(value) in (int, float)}
        return HydraJob(overrides, [trial], _RunApp(trainer, trial, expected, self.job_results, self.deadline, numbers))


@dataclass(frozen=True)
class _ExpectedFiles:
    """The config and the modules that the trial's digest stands for. A result of any others must not be stored."""

    config_digest: str
    seed_key: str | None
    modules: dict[Path, bytes]
    sweep_pid: int

    def edited(self, config: DictConfig) -> str | None:
        """The name of whatever has been edited since, or None."""
        if _config_digest(OmegaConf.to_container(config), self.seed_key) != self.config_digest:
            return "the app's config"
        if os.getpid() == self.sweep_pid:  # the sweep's own process has imported its modules already
            return None
        return next((path.name for path, text in self.modules.items() if path.read_bytes() != text), None)


@dataclass(frozen=True)
class _RunApp:
    """The work of one job."""

    trainer: AppTrainer
    trial: Trial
    expected: _ExpectedFiles
    job_results: JobResults
    deadline: float
    numbers: dict[str, float]  # those of the config. The trial holds only their digest, and a later search needs them

    def __call__(self, config: DictConfig) -> Any:
        """Post the result. Then return what the app did, or raise if it failed, for Hydra's callbacks to see."""
        returned = []
        self.trainer.state.save([self.trainer.task])

        def task(config: DictConfig) -> Any:
            returned.append(self.trainer.task(config))
            return returned[-1]

        if edited := self.expected.edited(config):
            result = Result(error=f"{edited} was edited during the sweep")
        else:
            steps, trainer = StepLog(self.trial.digest), replace(self.trainer, task=task, config=config)
            posting = posting_steps(self.job_results.path, lambda: [steps.snapshot()])
            # An app that catches Ctrl-C, its preemption or the end of its time has not finished.
            with posting, interrupts.reraised(), preemption_reraised(), ended_at(self.deadline):
                result = try_trial(trainer, self.trial, TrialContext(report_step=steps.add)).result
        details = result.details | {"job_dir": HydraConfig.get().runtime.output_dir, "config": self.numbers}
        self.job_results.post(FinishedTrial(self.trial, replace(result, details=details)))
        if result.error:
            raise RuntimeError(result.error)
        return result.scores if isinstance(returned[-1], Iterator) else returned[-1]


def _config_digest(config: Any, seed_key: str | None) -> str:
    values = [(key, value) for key, value in leaves(config) if key != seed_key]
    return hashlib.sha256(repr(values).encode()).hexdigest()
