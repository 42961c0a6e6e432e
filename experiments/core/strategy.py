"""How a sweep decides what to run. A new way is a subclass of `Strategy`, named in `strategies/choosing.py`."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping

from experiments.core.plan import Plan
from experiments.core.trial import Result, Settings, Trial, TrialRow

FINALISTS = 5  # of a search


class Strategy(ABC):
    """Results in, trials out. It must ask for the same trials given the same results: that is how a sweep resumes."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.rows: list[TrialRow] = []  # all that it has asked for, as they will stand in trials.csv
        self.results: Mapping[str, Result] = {}
        self.note = ""  # shown beside the progress bar
        self._rounds = self.rounds()

    def ask(self, results: Mapping[str, Result]) -> list[Trial]:
        """The next trials, or none when it is done. `results` has each earlier one under its key."""
        self.results = results
        return [row.trial for row in next(self._rounds, [])]

    @abstractmethod
    def rounds(self) -> Iterator[list[TrialRow]]:
        """Yield rows that may run side by side. After each `yield`, their results are there."""

    def fewest_trials(self) -> int:
        """How many it will ask for at the least, if that is more than its rows so far may show."""
        return 0

    def enter(self, settings: Settings, seeds: list[int], tags: dict[str, object]) -> list[TrialRow]:
        rows = [TrialRow(settings, trial, tags) for trial in self.plan.objective.trials(settings, seeds)]
        self.rows += rows
        return rows

    def means(self, batches: list[list[TrialRow]]) -> list[float]:
        """Each batch's mean score, turned so that higher is better. A trial with none counts as diverged."""
        metric = self.plan.objective.metric(self.results.values())
        known = [metric.sign * score for score in map(metric.of, self.results.values()) if score is not None]
        worst = min(known, default=0.0) if metric.diverged is None else metric.sign * metric.diverged

        def turned(row: TrialRow) -> float:
            score = metric.of(self.results[row.trial.key])
            return worst if score is None else metric.sign * score

        return [sum(map(turned, rows)) / len(rows) for rows in batches]
