"""What a sweep trains. A new kind is a subclass of `Objective`, listed in `objectives/registry.py`."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable
from pathlib import Path
from typing import Any, ClassVar

from experiments.core.metric import SECONDS, Metric
from experiments.core.parameters import Parameters
from experiments.core.plan import Plan
from experiments.core.trainer import Trainer
from experiments.core.trial import Result, Settings, Trial, TrialRow
from mlpcore.errors import InputError


class Objective(ABC):
    """Turns settings into trials, and results into table columns. It lives in the sweep's own process.

    Its `Parameters` serve planning, its `Trainer` runs in the workers, and its `Reporter` adds to the report.
    The methods below stand in the order in which a sweep calls them.

    Attributes:
        kind: stored in config.yaml, so that a saved sweep finds its `Reporter` again.
        name: what messages call it, such as `train.py:main`.
        parameters: the keys that it takes.
        is_users_code: if so, what a trial prints goes to its log, and workers get time to exit cleanly.
        needs_worker: whether even n_jobs=1 must run it in another process.
        curve_columns: the columns that curves.csv has even when no trial fills them.
        command: its words, if it is a command. They follow `--` in whatever the sweep suggests.
        hashed_files: the files whose content its trials' digests cover without `watch`.
    """

    kind: ClassVar[str]
    name: str
    parameters: Parameters
    is_users_code: ClassVar[bool] = True
    needs_worker = False
    curve_columns: Collection[str] = ()
    command: tuple[str, ...] = ()
    hashed_files: Collection[Path] = ()

    @abstractmethod
    def prepare(self, plan: Plan) -> list[str]:
        """Read the data or the code, and refuse a plan that cannot run. Returns notes to print before training."""

    @abstractmethod
    def trials(self, settings: Settings, seeds: list[int]) -> list[Trial]:
        """One configuration's trial for each seed."""

    def trial_for_missing_score(self, trial: Trial, stored: Result) -> Trial | None:
        """If the stored result lacks the metric, the trial under which a second training is stored. Otherwise None."""
        return None

    def preloads(self, trial: Trial) -> tuple[str, ...]:
        """Modules that workers can import while the trainer is still being built."""
        return ()

    def trainer_id(self, trial: Trial) -> Hashable:
        """Trials with the same id share a trainer, which is built and sent once."""
        return None

    @abstractmethod
    def trainer(self, trial: Trial) -> Trainer:
        """What runs this trial, and every other with the same `trainer_id`."""

    @abstractmethod
    def metric(self, results: Collection[Result]) -> Metric:
        """What to rank on. Raises InputError if a finished result lacks it."""

    def other_metric(self, name: str, minimize: bool | None, results: Collection[Result]) -> Metric:
        """A score that follows the first in `metric`, or that `require` names. Raises InputError if there is none."""
        if name != SECONDS:
            raise InputError(f"{self.name} gives only one score, so the only second metric it allows is {SECONDS}.")
        return Metric(SECONDS, SECONDS, minimize is not False)

    @abstractmethod
    def columns(self, row: TrialRow, result: Result) -> dict[str, Any]:
        """The cells of trials.csv that follow the settings, the seed and the status. One must be `evidence`."""

    @abstractmethod
    def config_entries(self, plan: Plan) -> dict[str, Any]:
        """What it adds to config.yaml. `SweepRecord` lists the entries that are required."""
