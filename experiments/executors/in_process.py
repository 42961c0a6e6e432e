"""The executor for n_jobs=1, which runs trials one after another in the sweep's own process."""

import io
import math
from collections.abc import Collection, Generator, Hashable
from contextlib import redirect_stderr, redirect_stdout

from experiments.core import interrupts
from experiments.core.stderr import print_note_once
from experiments.core.steps import RunningTrial, StepLog
from experiments.core.trainer import Trainer, TrialContext
from experiments.core.trial import FinishedTrial
from experiments.executors.base import Executor, Task
from experiments.executors.trial_errors import try_trial, with_output


class InProcessExecutor(Executor):
    """Nothing is pickled, but a trial that kills its process kills the sweep."""

    def __init__(self, capture_output: bool) -> None:
        self.capture_output = capture_output
        self.trainers: dict[Hashable, Trainer] = {}
        self.steps: StepLog | None = None  # of the trial that is running
        # All trials share one stream, since a logging handler keeps the stream that the first of them saw.
        self.output = io.TextIOWrapper(io.BytesIO(), "utf-8", "replace", write_through=True)

    def add_trainer(self, trainer_id: Hashable, trainer: Trainer) -> None:
        self.trainers[trainer_id] = trainer

    def run(self, tasks: Collection[Task], deadline: float = math.inf) -> Generator[list[FinishedTrial]]:
        assert deadline == math.inf, "only a trial in another process can be ended"
        for task in tasks:
            self.steps = StepLog(task.trial.digest)
            with interrupts.reraised():
                finished = self._run_one(task, self.steps)
            self.steps = None
            yield [finished]

    def running(self) -> list[RunningTrial]:
        return [steps.snapshot()] if (steps := self.steps) else []

    def close(self) -> None:
        self.trainers.clear()

    def _run_one(self, task: Task, steps: StepLog) -> FinishedTrial:
        trainer = self.trainers[task.trainer_id]
        if not self.capture_output:
            return try_trial(trainer, task.trial, TrialContext(report_step=steps.add))
        notes: list[str] = []  # held back, or they would go to the trial's log
        with redirect_stdout(self.output), redirect_stderr(self.output):
            finished = try_trial(trainer, task.trial, TrialContext(notify=notes.append, report_step=steps.add))
        for note in notes:
            print_note_once(note)
        return with_output(finished, self.output.buffer)
