"""Running a user's command in a worker."""

import platform
import signal
import sys
from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from experiments.core import shell
from experiments.core.formatting import printable
from experiments.core.trainer import Trainer, TrialContext
from experiments.core.trial import FinishedTrial, Result, Trial
from experiments.core.trial_folder import TrialFolders
from experiments.objectives.command.named_files import NamedFile
from experiments.objectives.command.output_reader import OutputReader
from experiments.objectives.command.printed_numbers import Numbers
from experiments.objectives.command.process import output_of, started
from experiments.objectives.command.template import Template
from experiments.objectives.user_code.parameters import parameter_of
from experiments.objectives.user_code.returned_scores import result_of

MAX_QUOTED = 300  # characters of a line of output
SIGNAL_NAMES = {known.value: known.name for known in signal.Signals}


@dataclass(frozen=True)
class CommandTrainer(Trainer):
    """Starts the command for each trial, and reads its scores from what it prints.

    Attributes:
        template: the command.
        files: what it names, as it was when the sweep began.
        working_folder: where the sweep was started.
        folders: the trials' own.
        metric: the name whose lines are the steps, if the user gave one.
        other_names: further scores that the sweep needs.
    """

    libraries = ()

    template: Template
    files: list[NamedFile]
    working_folder: Path
    folders: TrialFolders
    metric: str | None
    other_names: tuple[str, ...]

    def run(self, trial: Trial, context: TrialContext) -> FinishedTrial:
        if change := self._change():
            return FinishedTrial(trial, Result(error=change))
        result = self.folders.run_in(trial, lambda: self._result(trial, context))
        # The program reads its files whenever it likes, so it may have read the new one.
        return FinishedTrial(trial, Result(error=change) if (change := self._change()) else result)

    def _change(self) -> str | None:
        """Why the files are no longer those that the trial's digest covers. None if they are."""
        for file in self.files:
            is_inside = file.path.is_relative_to(self.working_folder)
            name = file.path.relative_to(self.working_folder) if is_inside else file.path
            try:
                if file.has_changed():
                    hint = "" if file.path.suffix in (".py", ".sh") else ". If the command writes it, use {trial_dir}"
                    return f"{name} changed during the sweep{hint}"
            except OSError as error:
                return f"{file.path} cannot be read on {platform.node()} ({error.strerror})"
        return None

    def _result(self, trial: Trial, context: TrialContext) -> Result:
        values = {parameter_of(key): value for key, value in trial.parameters.items()}
        words = self.template.filled(values | {"seed": trial.seed, "trial_dir": str(self.folders.of(trial))})
        reader = OutputReader(self.metric, self.other_names, settings={*values, "seed"})
        print("$", shell.join(words), file=sys.stderr, flush=True)
        with started(words, self.working_folder) as process:
            # A run with no step would raise, so its failure is found below.
            steps = _then(reader.read(output_of(process)), {"": 0})
            live = result_of(lambda: steps, trial.parameters, trial.stop_rule, on_step=context.report_step)
        if live.pruned:
            return live
        last_lines = [printable(line)[:MAX_QUOTED] for line in reader.last_lines]
        if status := process.returncode:
            cause = f"it was ended by {SIGNAL_NAMES.get(-status, -status)}" if status < 0 else f"exit status {status}"
            return Result(error=": ".join([cause, *last_lines[-1:]]), details={"last_lines": last_lines})
        if not reader.has_metric:
            details = {"last_lines": last_lines, "names": list(reader.counts)}
            return Result(error=f"it printed no {self.metric or 'score'}", details=details)
        # Later lines may have added to the steps.
        whole = result_of(lambda: _then(iter(reader.steps), reader.final or None), trial.parameters)
        return replace(whole, seconds=live.seconds, details={"read_for": self.metric, "whole": _read_in_full(reader)})


def _then(steps: Iterator[Numbers], final: Numbers | None) -> Generator[Numbers, None, Numbers | None]:
    yield from steps
    return final


def _read_in_full(reader: OutputReader) -> list[str]:
    """The names that the result has every value of, so that ranking on one of them needs no new training."""
    kept = Counter(name for numbers in (*reader.steps, reader.final) for name in numbers)
    return [name for name, count in reader.counts.items() if kept[name] == count]
