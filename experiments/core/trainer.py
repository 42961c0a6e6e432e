"""The part of an objective that runs in a worker: a trial in, a result out."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar

from experiments.core.stderr import print_note_once
from experiments.core.trial import FinishedTrial, Trial


@dataclass(frozen=True)
class TrialContext:
    """A running trial's only link to its sweep. The executor makes it, so a trainer never knows where it runs.

    Attributes:
        threads: how many cores the trial may use.
        notify: shows the user a line, once however many trials send it.
        report_step: takes the scores of each step, for the live view. It only notes them, so call it freely.
    """

    threads: int = 1
    notify: Callable[[str], None] = print_note_once
    report_step: Callable[[Mapping[str, float]], None] = lambda _: None


class Trainer(ABC):
    """Training code with its data. It is pickled once and sent to every worker, so it should import little.

    Attributes:
        libraries: the modules whose versions are stored with a result. None stands for all that are loaded.

    Example:
        >>> from experiments.core.trial import Result
        >>> class Square(Trainer):
        ...     def run(self, trial, context):
        ...         return FinishedTrial(trial, Result({"score": trial.parameters["x"] ** 2}))
        >>> Square().run(Trial({}, {"x": 3}, seed=0), TrialContext()).result.scores
        {'score': 9}
    """

    libraries: ClassVar[tuple[str, ...] | None] = None

    @abstractmethod
    def run(self, trial: Trial, context: TrialContext) -> FinishedTrial:
        """Train one trial. If this raises, the trial has failed and the sweep goes on."""

    def warm_up(self, trial: Trial, context: TrialContext) -> None:  # noqa: B027
        """Import and compile what `run` will need, so that `timeout` does not count that time."""
