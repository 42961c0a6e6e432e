"""A user's command as an objective."""

import re
import shutil
from collections.abc import Collection, Hashable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from experiments.core import shell
from experiments.core.metric import SECONDS, Metric
from experiments.core.plan import Plan
from experiments.core.trainer import Trainer
from experiments.core.trial import Result, Settings, Trial
from experiments.core.watch import watched
from experiments.importers.column_names import is_score, preference
from experiments.objectives.command.argparse_options import declared_options
from experiments.objectives.command.named_files import PYTHON, NamedFile, NamedFiles
from experiments.objectives.command.parameters import CommandParameters
from experiments.objectives.command.template import OURS, Template
from experiments.objectives.command.trainer import CommandTrainer
from experiments.objectives.user_code.objective import SelfScoringObjective
from experiments.objectives.user_code.parameters import parameter_of
from mlpcore.errors import InputError, did_you_mean

# What argparse, click, getopt and their like say of an option that they do not have.
REJECTS_SEED = re.compile(
    r"(unrecogni[sz]ed|unknown|unexpected|no such|(invalid|illegal|bad) option|not defined|consume).*[-'\"]seed\b",
    re.IGNORECASE,
)
MAX_NAMES_SHOWN = 20


class CommandObjective(SelfScoringObjective):
    """The words after `--`. A trial runs them as a process, with its values as arguments."""

    kind = "command"
    needs_worker = True  # whose end is also that of the command's children

    def __init__(self, words: Sequence[str]) -> None:
        if not words or not words[0]:
            raise InputError("The command is empty. Write it after the keys, as in lr=0.1,0.2 -- python train.py.")
        self.command = tuple(words)
        super().__init__(CommandParameters(_short_name(self.command)))
        self.working_folder = Path.cwd()
        self.files = NamedFiles()
        self.hashed_files = self.files.read
        self._trainers_files: dict[Hashable, list[NamedFile]] = {}  # by `trainer_id`
        self._has_scored = False

    def prepare(self, plan: Plan) -> list[str]:
        super().prepare(plan)
        options = plan.options
        if plan.objects:
            raise InputError(f"A command cannot be given an object as {next(iter(plan.objects))}. Give a file's path.")
        keys = dict.fromkeys([*plan.space.values, *(key for settings in plan.configurations for key in settings)])
        self.template = Template(
            self.command, [parameter_of(key) for key in keys if key not in plan.space.config_groups]
        )
        self.template.check()
        self._shared_identity = {"(command)": [list(self.command), options.version], **watched(options)}
        for settings in plan.configurations:
            self._identity(settings)
        if self.name.endswith(".py") or "-m" in self.command:  # a shell script may spell its options otherwise
            scripts = [path.read_bytes() for path in self.hashed_files if path.suffix == ".py"]
            self.template = replace(self.template, options=declared_options(scripts))
        named = [options.metric, *plan.other_metrics, *(options.require or ()), options.test_metric]
        self._names = tuple(dict.fromkeys(name for name in named if name and name != SECONDS))
        self._step_name = options.metric if options.metric in self._names else None
        if self.template.placeholders and "seed" not in self.template.placeholders and len(plan.seeds) > 1:
            self.notes.append("The command has no {seed}, so each seed ran the very same command.")
        return []

    def trials(self, settings: Settings, seeds: list[int]) -> list[Trial]:
        identity = self._identity(settings)
        return [Trial(identity, settings, seed) for seed in seeds]

    def trial_for_missing_score(self, trial: Trial, stored: Result) -> Trial | None:
        """The output was read for one metric, and may have had lines for another that were passed over."""
        read = {stored.details.get("read_for"), *stored.details.get("whole", ())}
        if stored.pruned or read.issuperset(self._names):
            return None
        return replace(trial, objective=trial.objective | {"(read for)": self._names})

    def trainer_id(self, trial: Trial) -> Hashable:
        return repr(trial.objective["(files)"])

    def trainer(self, trial: Trial) -> Trainer:
        files = self._trainers_files[self.trainer_id(trial)]
        return CommandTrainer(self.template, files, self.working_folder, self.folders, self._step_name, self._names)

    def metric(self, results: Collection[Result]) -> Metric:
        self._has_scored = self._has_scored or not all(result.error for result in results)
        if not self._has_scored and not self.options.keep_going:
            for result in results:
                self._refuse_if_hopeless(result.details)
        if not (self.options.metric or self._ranked_score):  # a log's first number is seldom the one to rank on
            names = next((result.scores for result in results if result.scores), ())
            self._ranked_score = (
                "score" if "score" in names else min(filter(is_score, names), key=preference, default=None)
            )
        return super().metric(results)

    def config_entries(self, plan: Plan) -> dict[str, Any]:
        entries = super().config_entries(plan)
        entries["objective"]["command"] = list(self.command)
        return entries

    def _identity(self, settings: Settings) -> dict[str, Any]:
        """`Trial.objective`. It depends on the settings only where they choose a file, as in configs/{model}.yaml."""
        values = {parameter_of(key): value for key, value in settings.items()}
        words = self.template.own_words(values | {name: f"{{{name}}}" for name in OURS})
        self._check_program(words[0])
        files = self.files.of(words)
        digests = {name: file.digest for name, file in files.items()}
        self._trainers_files.setdefault(repr(digests), list(files.values()))
        return self._shared_identity | {"(files)": digests}

    def _check_program(self, program: str) -> None:
        if shutil.which(program) or self.options.scheduler:  # a cluster may have programs that this machine lacks
            return
        if not Path(program).is_file():
            raise InputError(f"There is no program {program}. The command after -- runs without a shell.")
        fix = f"python {program}" if program.endswith(".py") else f"./{program.removeprefix('./')}, after chmod +x"
        raise InputError(f"{program} cannot be run by itself. Write -- {fix}.")

    def _refuse_if_hopeless(self, details: dict[str, Any]) -> None:
        """Stop at the first trial, if its failure says that the command and the sweep do not fit."""
        last_lines = details.get("last_lines", [])
        shown = "".join(f"\n  {line}" for line in last_lines)
        if (names := details.get("names")) is not None:
            wanted = self.options.metric
            seen = f"It printed numbers under these names: {', '.join(names[:MAX_NAMES_SHOWN])}. Give one as metric=."
            raise InputError(
                f"{self.name} printed no {wanted or 'score'}.{did_you_mean(wanted, names) if wanted else ''}\n"
                + (f"Its last lines were:{shown}\n" if shown else "It printed nothing.\n")
                + (seen if names else f"Make it print a line such as {wanted or 'score'}=0.91, or a JSON object.")
            )
        if not self.template.placeholders and (rejection := next(filter(REJECTS_SEED.search, last_lines), None)):
            placed = " ".join(f"{self.template.option(name).flag} {{{name}}}" for name in self.template.names)
            raise InputError(
                f"{self.name} does not take --seed:\n  {rejection}\n"
                "A command with placeholders gets no other arguments. Write {seed} where it takes a seed, if it does:\n"
                f"  -- {shell.join(self.command)} {placed or '--ITS-OPTION {seed}'}"
            )


def _short_name(words: Sequence[str]) -> str:
    """The script or the module that Python runs, or else the program."""
    is_script = re.compile(r"\S+\.(py|sh|R|jl|js)").fullmatch
    if PYTHON.fullmatch(Path(words[0]).name) and words[1:2] == ("-m",) and words[2:]:
        return words[2]
    return next(filter(is_script, words), words[0])
