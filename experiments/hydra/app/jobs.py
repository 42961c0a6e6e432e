"""The jobs of a user's own Hydra app: their overrides, their configs, and what runs inside each."""

import hashlib
import os
import sys
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from hydra.core.object_type import ObjectType
from omegaconf import DictConfig, OmegaConf

from experiments.core import interrupts
from experiments.core.objective import Trainer
from experiments.core.plan import Plan
from experiments.core.trial import FinishedTrial, Result, Settings, Trial
from experiments.executors.local.pool import Job
from experiments.executors.local.worker import attempt
from experiments.hydra.app.objective import PREFIX, App, AppTrainer, Configuration
from experiments.hydra.composition import CONFIG_ERRORS, explained
from experiments.hydra.launcher.executor import HydraJob, LaunchedPool
from experiments.hydra.launcher.trial_jobs import HydraLauncher, Sweeper
from experiments.objectives.user_code.parameters import typed
from experiments.storage.job_results import JobResults
from mlpcore.errors import InputError, did_you_mean


class AppComposer:
    """Composes a job's config as the launcher will."""

    def __init__(self, sweeper: Sweeper) -> None:
        self.loader, self.config = sweeper.hydra_context.config_loader, sweeper.config
        self.spellings: dict[str, str] = {}  # each key as it was typed, by its name in the tables
        self.deletions: list[str] = []
        self.seed_spelling: str | None = None

    def options(self, group: str) -> list[str]:
        """The files of a config group. None, if it is no group."""
        hydra = self.config.hydra
        return self.loader.get_group_options(group, ObjectType.CONFIG, hydra.job.config_name, [*hydra.overrides.hydra])

    def compose(self, settings: Settings) -> Configuration:
        """With the seed 0. The order in which values were typed must not tell two equal configs apart."""
        lines = {self.spellings[name]: typed(value) for name, value in settings.items()}
        groups = [key for key in lines if self.options(key.lstrip("+").partition("@")[0])]
        values = sorted(lines.keys() - groups, key=lambda key: key.lstrip("+"))
        overrides = [*self.deletions, *(f"{key}={lines[key]}" for key in (*groups, *values))]
        try:
            config = self.loader.load_sweep_config(self.config, overrides + seeded(self.seed_spelling, 0))
        except CONFIG_ERRORS as error:
            raise explained(error) from None
        plain: Any = OmegaConf.to_container(config)
        hydra = plain.pop("hydra")
        choices = sorted((group, name) for group, name in hydra["runtime"]["choices"].items() if "hydra/" not in group)
        return Configuration(overrides, plain, {"choices": choices, "env_set": hydra["job"]["env_set"]})

    def find_seed(self, seed_key: str | None, settings: Settings, spelling: str | None) -> str | None:
        """The key that gets each job's seed, or None if the app has none. `spelling` is how it was typed, if it was."""
        keys = [key for key, _ in _leaves(self.compose(settings).values)]
        if seed_key in keys or spelling:
            self.seed_spelling = spelling or seed_key
            return seed_key
        alike = [key for key in keys if key.lower().endswith(("seed", "random_state"))]
        if seed_key == "seed" and alike:
            raise InputError(
                f"The app's config has no key seed, but it has {', '.join(alike)}. Say which is to vary:\n"
                f"add {PREFIX}seed_key={alike[0]}, or {PREFIX}seed_key=null to seed only the global generators."
            )
        if seed_key not in ("seed", None):
            raise InputError(f"{PREFIX}seed_key: the app's config has no {seed_key}.{did_you_mean(seed_key, keys)}")
        return None


class AppJobs(LaunchedPool):
    """A job for each trial."""

    def __init__(self, sweeper: Sweeper, plan: Plan, app: App, seed_spelling: str | None) -> None:
        super().__init__(HydraLauncher(sweeper), plan.options.root)
        self.app, self.seed_spelling = app, seed_spelling

    def share(self, key: Hashable, trainer: Trainer) -> None:
        assert isinstance(trainer, AppTrainer)
        self.trainer = trainer

    def hydra_jobs(self, jobs: list[Job]) -> list[HydraJob]:
        return [self._hydra_job(trial) for _, trial in jobs]

    def _hydra_job(self, trial: Trial) -> HydraJob:
        app = self.app
        configuration, snapshot = app.prepared[trial.objective["(app)"]]
        trainer = self.trainer if app.seed_key else replace(self.trainer, unseeded_imports=frozenset(snapshot.imports))
        # The script that was started travels to a job as it was. Other modules are imported there anew.
        texts = {module.path: module.text for module in snapshot.modules.values() if module.path.is_file()}
        texts.pop(Path(sys.argv[0]).resolve(), None)
        expected = _Expected(_digest(configuration.values, app.seed_key), app.seed_key, texts, os.getpid())
        overrides = configuration.overrides + seeded(self.seed_spelling, trial.seed)
        return HydraJob(overrides, [trial], _AppJob(trainer, trial, expected, self.mailbox))


@dataclass(frozen=True)
class _Expected:
    """The files as they were when the trial got its key. A result of any others would be stored as a lie."""

    config: str
    seed_key: str | None
    texts: dict[Path, bytes]
    sweep_process: int

    def edited(self, config: DictConfig) -> str | None:
        if _digest(OmegaConf.to_container(config), self.seed_key) != self.config:
            return "the app's config"
        if os.getpid() == self.sweep_process:  # it has its modules already
            return None
        return next((path.name for path, text in self.texts.items() if path.read_bytes() != text), None)


@dataclass(frozen=True)
class _AppJob:
    trainer: AppTrainer
    trial: Trial
    expected: _Expected
    mailbox: JobResults

    def __call__(self, config: DictConfig) -> Any:
        """Callbacks see what the app returned, or that it failed."""
        returned = []

        def task(config: DictConfig) -> Any:
            returned.append(self.trainer.task(config))
            return returned[0]

        if edited := self.expected.edited(config):
            result = Result(error=f"{edited} was edited during the sweep")
        else:
            with interrupts.noticed():  # an app that swallows Ctrl-C has not finished
                result = attempt(replace(self.trainer, task=task, config=config), self.trial, 1).result
        details = {"job_dir": HydraConfig.get().runtime.output_dir}
        self.mailbox.post(FinishedTrial(self.trial, replace(result, details=details)))
        if result.error:
            raise RuntimeError(result.error)
        return result.scores if isinstance(returned[0], Iterator) else returned[0]


def seeded(spelling: str | None, seed: int) -> list[str]:
    return [f"{spelling}={seed}"] if spelling else []


def _leaves(values: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Each value of a config, under its dotted key."""
    for name, value in values.items():
        if isinstance(value, dict) and value:
            yield from _leaves(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _digest(values: Any, seed_key: str | None) -> str:
    leaves = [leaf for leaf in _leaves(values) if leaf[0] != seed_key]
    return hashlib.sha256(repr(leaves).encode()).hexdigest()
