"""A user's own Hydra app as an objective. A trial is one of its jobs, and is identified by its composed config."""

import ast
import hashlib
import inspect
import os
import re
import sys
import textwrap
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from experiments.core.plain_values import as_typed
from experiments.core.plan import Plan
from experiments.core.run_keys import RUN_KEYS, listed_name
from experiments.core.trainer import Trainer, TrialContext
from experiments.core.trial import FinishedTrial, Result, Settings, Trial, TrialRow
from experiments.core.trial_folder import TrialFolders
from experiments.hydra.app.job_config import JobConfig, JobConfigComposer
from experiments.hydra.app.parameters import RUN_KEY_PREFIX, AppParameters
from experiments.objectives.user_code.global_seed import GENERATORS, seed_globally
from experiments.objectives.user_code.module_snapshot import ModuleSnapshot, user_source_file
from experiments.objectives.user_code.objective import SelfScoringObjective
from experiments.objectives.user_code.returned_scores import result_of
from experiments.objectives.user_code.starting_state import StartingState
from mlpcore.errors import InputError


class AppObjective(SelfScoringObjective):
    """The app's task function, with the keys that its command line sets.

    Args:
        task: the function under `hydra.main`.
        composer: composes a job's config from its settings.
        run_keys_in_config: the run keys that the app's own config sets. A suggested command must repeat or undo them.

    Attributes:
        prepared: each configuration's config and modules, by the digest that its trials have.
    """

    kind = "app"

    def __init__(self, task: Callable[[Any], Any], composer: JobConfigComposer, run_keys_in_config: list[str]) -> None:
        self.task = task
        self.composer = composer
        self.run_keys_in_config = run_keys_in_config
        self.scripts = _scripts(task)
        super().__init__(AppParameters(next(iter(self.scripts.values())).name, composer.spellings))
        self.prepared: dict[str, tuple[JobConfig, ModuleSnapshot]] = {}
        self._digests: dict[str, str] = {}  # by the repr of the settings
        self._snapshots: dict[frozenset[str], ModuleSnapshot] = {}  # by the config's `_target_` names

    def prepare(self, plan: Plan) -> list[str]:
        super().prepare(plan)
        if _returns_nothing(self.task):
            raise InputError(f"{self.name} returns nothing. Make its function return the score, or a dict of scores.")
        for settings in plan.configurations:  # every config must compose before any job runs
            self._digest(settings)
        if not self.composer.seed_key:
            self.notes.append(f"{self.name} has no key for the seed, so each job seeded {GENERATORS}.")
        added = [key.lstrip("+") for key in self.composer.spellings.values() if key.startswith("+")]
        return [
            f"+{key}= goes to the app. The sweep's own is {RUN_KEY_PREFIX}{key}=." for key in added if key in RUN_KEYS
        ]

    def trials(self, settings: Settings, seeds: list[int]) -> list[Trial]:
        return [Trial({"(app)": self._digest(settings)}, {}, seed) for seed in seeds]

    def trainer(self, trial: Trial) -> Trainer:
        return AppTrainer(self.task, frozenset(self.parameters.defaults), self.folders, self.score_names)

    def columns(self, row: TrialRow, result: Result) -> dict[str, Any]:
        return super().columns(row, result) | {"job_dir": result.details.get("job_dir")}

    def config_entries(self, plan: Plan) -> dict[str, Any]:
        entries = super().config_entries(plan)
        texts = {key: value for key, value in vars(plan.options).items() if isinstance(value, str) and key != "seeds"}
        entries["objective"]["literals"] |= {listed_name(key): {text: as_typed(text)} for key, text in texts.items()}
        run_keys = {key: RUN_KEY_PREFIX + declared.name for key, declared in RUN_KEYS.items()}
        entries["objective"]["spelling"] = run_keys | self.composer.spellings
        entries["objective"]["undone"] = self.run_keys_in_config
        return entries

    def _digest(self, settings: Settings) -> str:
        """A hash of all that can be seen to decide a job's result, except its seed."""
        text = repr(settings)
        if text not in self._digests:
            config = self.composer.compose(settings)
            content = repr(config.values)
            snapshot = self._snapshot(frozenset(re.findall(r"'_target_': '([\w.]+)'", content)))
            variables = {name: os.environ.get(name) for name in re.findall(r"\$\{oc\.env:\s*(\w+)", content)}
            parts = content, config.context, variables, snapshot.digest, self.composer.seed_key, self.options.version
            self._digests[text] = hashlib.sha256(repr(parts).encode()).hexdigest()[:32]
            self.prepared.setdefault(self._digests[text], (config, snapshot))
        return self._digests[text]

    def _snapshot(self, targets: frozenset[str]) -> ModuleSnapshot:
        """The script, and the user's modules that it imports or that the config names."""
        if targets not in self._snapshots:
            self._snapshots[targets] = snapshot = ModuleSnapshot((Path(sys.path[0]).absolute(),))
            for name, path in self.scripts.items():
                snapshot.add(name, path)
            for target in sorted(targets):
                snapshot.follow(target)
        return self._snapshots[targets]


@dataclass(frozen=True)
class AppTrainer(Trainer):
    """Calls the app's function. Each job fills in `imports_to_seed` and `config`, and saves `state`."""

    task: Callable[[Any], Any]
    keys: frozenset[str]  # which the names of its scores must not clash with
    folders: TrialFolders
    score_names: tuple[str, ...]  # for the numbers of a returned tuple
    imports_to_seed: frozenset[str] | None = None  # what the app imports, if it takes no seed
    config: Any = None
    state: StartingState = field(default_factory=StartingState)

    def run(self, trial: Trial, context: TrialContext) -> FinishedTrial:
        result = self.folders.run_in(trial, lambda: self.state.run(lambda: self._call(trial, context), context.notify))
        return FinishedTrial(trial, result)

    def _call(self, trial: Trial, context: TrialContext) -> Result:
        if self.imports_to_seed is not None:
            seed_globally(trial.seed, self.imports_to_seed)
        return result_of(
            lambda: self.task(self.config),
            self.keys | {"job_dir"},
            trial.stop_rule,
            self.score_names,
            context.report_step,
        )


def _scripts(task: Callable[[Any], Any]) -> dict[str, Path]:
    """By module name, the file of the task function and the file that Python was started with."""
    own, started = inspect.getmodule(inspect.unwrap(task)), sys.modules["__main__"]
    modules = [module for module in (own, started if user_source_file(started) else None) if module]
    scripts = {getattr(module.__spec__, "name", module.__name__): Path(inspect.getfile(module)) for module in modules}
    return {name: path.resolve() for name, path in scripts.items()}


def _returns_nothing(task: Callable[[Any], Any]) -> bool:
    """Whether its source has no `return` of a value. Most apps have none, and should hear so before a job has run."""
    with suppress(OSError, TypeError, SyntaxError):
        nodes = ast.walk(ast.parse(textwrap.dedent(inspect.getsource(task))))
        returns = any(isinstance(node, ast.Return | ast.Yield | ast.YieldFrom) and node.value for node in nodes)
        return not (returns or hasattr(task, "__wrapped__"))
    return False
