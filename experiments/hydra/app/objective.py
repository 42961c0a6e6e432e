"""A user's own Hydra app as an objective. A trial is one of its jobs, and stands for the config that it composes to."""

import ast
import hashlib
import inspect
import os
import re
import sys
import textwrap
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from experiments.core.objective import Trainer
from experiments.core.options import RUN_KEYS, TABLE_KEYS
from experiments.core.plan import Plan
from experiments.core.trial import FinishedTrial, Result, Settings, Trial, TrialRow
from experiments.core.values import is_plain
from experiments.objectives.user_code.module_snapshot import Snapshot, users_file
from experiments.objectives.user_code.parameters import REQUIRED, key_of, typed
from experiments.objectives.user_code.returned_scores import Scored, measured, seed_globally
from mlpcore.errors import InputError

PREFIX = "hydra.sweeper."  # of the run keys


class Configuration(NamedTuple):
    """What an app's overrides compose to."""

    overrides: list[str]  # all but the seed
    values: dict[str, Any]  # its config, with interpolations left open
    context: dict[str, Any]  # what else of Hydra's it can see: the choice in each group, and variables that are set


class App(Scored):
    kind = "app"
    has_own_config = True
    refused = (*TABLE_KEYS, "objective", "n_jobs", "scheduler", "timeout")

    def __init__(
        self,
        task: Callable[[Any], Any],
        spellings: dict[str, str],
        compose: Callable[[Settings], Configuration],
        seed_key: str | None,
    ) -> None:
        """`spellings` has each key as it was typed, by its name in the tables."""
        self.task, self.spellings, self.compose, self.seed_key = task, spellings, compose, seed_key
        self.scripts = _scripts(task)
        super().__init__(next(iter(self.scripts.values())).name, dict.fromkeys(spellings, REQUIRED))
        self.in_its_config: list[str] = []  # run keys, which a suggested command must undo unless it repeats them
        self.prepared: dict[str, tuple[Configuration, Snapshot]] = {}  # by the digest that its trials have
        self._digests: dict[str, str] = {}  # by the settings' text
        self._snapshots: dict[frozenset[str], Snapshot] = {}

    def key(self, typed: str) -> str | None:
        return key_of(typed) if key_of(typed) in self.defaults else None

    def text(self, value: Any) -> str:
        return super().text(value) if is_plain(value) else typed(value)

    def open(self, plan: Plan) -> list[str]:
        self.options = plan.options
        if _returns_nothing(self.task):
            raise InputError(f"{self.name} returns nothing. Let its function return the score, or a dict of scores.")
        for settings in plan.configurations:  # each must compose before any runs
            self._prepare(settings)
        if not self.seed_key:
            self.notes.append(
                f"{self.name} has no key for the seed, so each job seeded the global generators of random, numpy "
                "and, if it was loaded, torch."
            )
        added = [name.lstrip("+") for name in self.spellings.values() if name.startswith("+")]
        return [f"+{name}= goes to the app. The sweep's own is {PREFIX}{name}=." for name in added if name in RUN_KEYS]

    def trials(self, settings: Settings, seeds: list[int]) -> list[Trial]:
        return [Trial({"(app)": self._prepare(settings)}, {}, seed) for seed in seeds]

    def trainer(self, trial: Trial) -> Trainer:
        return AppTrainer(self.task, frozenset(self.defaults))

    def columns(self, row: TrialRow, result: Result) -> dict[str, Any]:
        return super().columns(row, result) | {"job_dir": result.details.get("job_dir")}

    def about(self, plan: Plan) -> dict[str, Any]:
        about = super().about(plan)
        texts = {name: value for name, value in vars(plan.options).items() if isinstance(value, str)}
        about["literals"] |= {name: {text: typed(text)} for name, text in texts.items() if name != "seeds"}
        spelling = {name: PREFIX + name for name in RUN_KEYS} | self.spellings
        return about | {"spelling": spelling, "undone": self.in_its_config}

    def _prepare(self, settings: Settings) -> str:
        """A digest of all that can be seen to decide a job's result, but for its seed."""
        if (text := repr(settings)) not in self._digests:
            configuration = self.compose(settings)
            content = repr(configuration.values)
            snapshot = self._snapshot(frozenset(re.findall(r"'_target_': '([\w.]+)'", content)))
            variables = {name: os.environ.get(name) for name in re.findall(r"\$\{oc\.env:\s*(\w+)", content)}
            parts = content, configuration.context, variables, snapshot.digest, self.seed_key, self.options.version
            self._digests[text] = hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
            self.prepared.setdefault(self._digests[text], (configuration, snapshot))
        return self._digests[text]

    def _snapshot(self, targets: frozenset[str]) -> Snapshot:
        """The script, and the user's modules that it imports or that the config names."""
        if targets not in self._snapshots:
            self._snapshots[targets] = snapshot = Snapshot((Path(sys.path[0]).absolute(),))
            for name, path in self.scripts.items():
                snapshot.add(name, path)
            for target in sorted(targets):
                snapshot.follow(target)
        return self._snapshots[targets]


@dataclass(frozen=True)
class AppTrainer(Trainer):
    """The app's function. Inside a job it is given the config."""

    task: Callable[[Any], Any]
    keys: frozenset[str]
    unseeded_imports: frozenset[str] | None = None  # if the app takes no seed, what it imports
    config: Any = None

    def run(self, trial: Trial, threads: int) -> FinishedTrial:
        if self.unseeded_imports is not None:
            seed_globally(trial.seed, self.unseeded_imports)
        began = time.perf_counter()
        scores, curve = measured(self.task(self.config), self.keys | {"job_dir"})
        return FinishedTrial(trial, Result(scores, curve, seconds=time.perf_counter() - began))


def _scripts(task: Callable[[Any], Any]) -> dict[str, Path]:
    """The files of the task function's module and of the one that was started, by the names that import them."""
    own, started = inspect.getmodule(inspect.unwrap(task)), sys.modules["__main__"]
    modules = [module for module in (own, started if users_file(started) else None) if module]
    scripts = {getattr(module.__spec__, "name", module.__name__): Path(inspect.getfile(module)) for module in modules}
    return {name: path.resolve() for name, path in scripts.items()}


def _returns_nothing(task: Callable[[Any], Any]) -> bool:
    """Whether its source shows so. Most apps return nothing, and that is better said before a job has run."""
    with suppress(OSError, TypeError, SyntaxError):
        nodes = ast.walk(ast.parse(textwrap.dedent(inspect.getsource(task))))
        gives = any(isinstance(node, ast.Return | ast.Yield | ast.YieldFrom) and node.value for node in nodes)
        return not (gives or hasattr(task, "__wrapped__"))
    return False
