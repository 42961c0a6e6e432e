"""How a sweep chooses its trials. A new way is a subclass of `Strategy`, listed in `strategies/registry.py`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

from experiments.core.objective import Objective
from experiments.core.plan import Plan
from experiments.core.trial import Result, Settings, TrialRow

EXPLORING_SEEDS = 2  # on which a search tries each configuration
FINALISTS = 5  # the configurations that a search trains again on fresh seeds


class Strategy(ABC):
    """Results in, trials out, one round at a time.

    Given the same results, a strategy must ask for the same trials. That is how a stopped sweep resumes.

    Attributes:
        rows: all that it has asked for so far, in the order of trials.csv.
        results: the result of each of those, by its trial's digest.
        note: a few words to show beside the progress bar.
    """

    def __init__(self, objective: Objective, plan: Plan) -> None:
        self.objective = objective
        self.plan = plan
        self.rows: list[TrialRow] = []
        self.results: Mapping[str, Result] = {}
        self.note = ""
        self._rounds = self.rounds()

    def ask(self, results: Mapping[str, Result]) -> list[TrialRow]:
        """The next round, given the results of all earlier ones. It is empty when the sweep is done."""
        self.results = results
        return list(next(self._rounds, []))

    @abstractmethod
    def rounds(self) -> Iterator[list[TrialRow]]:
        """Yield lists of rows that may train side by side. After each `yield`, `self.results` has their results."""

    def fewest_trials(self) -> int:
        """How many trials it will ask for at the least, if it knows of more than `rows` shows."""
        return 0

    def add_rows(self, settings: Settings, seeds: list[int], tags: dict[str, Any]) -> list[TrialRow]:
        """Add one configuration's row for each seed to `rows`, and return the new rows."""
        rows = [TrialRow(settings, trial, tags) for trial in self.objective.trials(settings, seeds)]
        self.rows += rows
        return rows

    def mean_scores(self, batches: list[list[TrialRow]]) -> list[float]:
        """The mean score of each batch of rows, signed so that higher is better. A failed trial counts as diverged."""
        metric = self.objective.metric(self.results.values())
        scores = metric.impute([metric.score_of(result) for result in self.results.values()])
        signed = dict(zip(self.results, (metric.sign * scores).tolist(), strict=True))
        return [sum(signed[row.trial.digest] for row in rows) / len(rows) for rows in batches]
