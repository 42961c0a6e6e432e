"""What can be swept. A new kind is a subclass of `Objective`, named in `objectives/kinds.py`."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterator
from typing import TYPE_CHECKING, Any, ClassVar

from experiments.core.metric import Metric
from experiments.core.trial import FinishedTrial, Result, Settings, Trial, TrialRow

if TYPE_CHECKING:
    from experiments.analysis.runs import Runs
    from experiments.core.plan import Plan
    from experiments.executors.runner import Runner
    from experiments.findings.advisor import Advisor
    from experiments.findings.report import Report
    from experiments.hydra.launcher.executor import LaunchedPool
    from experiments.reporting.plots.report_figures import Drawing
    from experiments.reporting.ranking_table import Table


class Trainer(ABC):
    """The part of an objective that travels to the workers: the code and its data."""

    libraries: ClassVar[tuple[str, ...] | None] = None  # modules whose versions decide a result; None for any loaded

    @abstractmethod
    def run(self, trial: Trial, threads: int) -> FinishedTrial:
        """Run one trial, on up to `threads` cores. An exception makes it a failed one."""

    def warm_up(self, trial: Trial) -> None:  # noqa: B027
        """Do what only a worker's first trial would have to, so that `timeout` need not count it."""


class Objective(ABC):
    """Declares its keys, turns settings into trials, and says what their results mean.

    The methods stand in the order in which a sweep calls them.
    """

    kind: ClassVar[str]  # kept in config.yaml, so that a report finds the advice and the figures again
    name: str  # as the key `objective` gives it
    defaults: Settings  # each key, with its default
    refused: ClassVar[tuple[str, ...]] = ()  # run keys and config groups that mean nothing to it
    length_key: ClassVar[str | None] = None  # a whole number that a search may lower, to try a setting cheaply
    terms: ClassVar[dict[str, str]] = {}  # a sentence on each key and diagnosis, for the page
    users_code: ClassVar[bool] = True  # if so, it takes any Python value, and what it prints goes to a log
    has_own_config: ClassVar[bool] = False  # if so, values reach it as they were typed, with any ${key} left open
    needs_worker = False  # whether even n_jobs=1 runs it in another process
    launcher: "LaunchedPool | None" = None  # set if its trials run as Hydra's jobs, and not in our own workers
    curve_columns: Collection[str] = ()  # those that curves.csv has even when no trial fills them

    # Planning

    def key(self, typed: str) -> str | None:
        """The name under which a key goes into the tables. None if there is no such key."""
        return typed if typed in self.defaults else None

    def value(self, key: str, given: Any) -> Any:
        """One value in its canonical form. Raises InputError if the key cannot take it."""
        return given

    def is_whole(self, key: str) -> bool:
        """Whether a search must draw whole numbers for it."""
        return False

    @abstractmethod
    def settle(self, values: Settings) -> Settings:
        """Every key's value, given some. Raises InputError if they do not go together."""

    @abstractmethod
    def text(self, value: Any) -> str:
        """A value as it stands in tables and sentences."""

    @abstractmethod
    def open(self, plan: "Plan") -> list[str]:
        """Read what the plan needs, and refuse what cannot be run. Gives the lines to print before training."""

    # Running

    @abstractmethod
    def trials(self, settings: Settings, seeds: list[int]) -> list[Trial]: ...

    def refiled(self, trial: Trial, stored: Result) -> Trial | None:
        """If the stored result lacks a score that is wanted now, the trial under which a second run is stored."""
        return None

    def preloads(self, trial: Trial) -> tuple[str, ...]:
        """Modules that workers may import while the trial's trainer is still being built."""
        return ()

    def trainer_key(self, trial: Trial) -> Hashable:
        """Trials that agree on this share a trainer, which is built and sent once."""
        return None

    @abstractmethod
    def trainer(self, trial: Trial) -> Trainer: ...

    @abstractmethod
    def metric(self, results: Collection[Result]) -> Metric:
        """What to rank on. Raises InputError if a finished result lacks it."""

    # Recording

    @abstractmethod
    def columns(self, row: TrialRow, result: Result) -> dict[str, Any]:
        """What follows the settings, the seed and the status in trials.csv. It includes `evidence`."""

    @abstractmethod
    def record(self, plan: "Plan") -> dict[str, Any]:
        """Its entries in config.yaml, which `SweepRecord` describes."""

    def winner(self, runs: "Runs", rows: list[TrialRow], runner: "Runner") -> dict[str, bytes]:
        """Files about the best configuration. `runs.table` is indexed by places in `rows`."""
        return {}

    # Reporting, which has the folder alone

    @classmethod
    @abstractmethod
    def advisor(cls) -> "type[Advisor]": ...

    @classmethod
    def figures(cls, report: "Report") -> "Iterator[Drawing]":
        """Any beyond those that every sweep gets."""
        return iter(())

    @classmethod
    def tables(cls, report: "Report") -> "Iterator[Table]":
        """Any to stand on the page below the figures."""
        return iter(())
