"""How a sweep chooses its trials. A new way is a subclass of `Strategy`, listed in `strategies/registry.py`."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from experiments.core.objective import Objective
from experiments.core.plan import Plan
from experiments.core.scoring import Scoring
from experiments.core.trial import Result, Settings, TrialRow
from mlpcore.arrays import Array

EXPLORING_SEEDS = 2  # on which random and tpe try each configuration
FINALISTS = 5  # the most configurations that a search trains again on fresh seeds


class Strategy(ABC):
    """Results in, trials out, one round at a time.

    Given the same results, a strategy must ask for the same trials. That is how a stopped sweep resumes.

    Attributes:
        rows: all that it has asked for so far, in the order of trials.csv.
        results: the result of each of those, by its trial's digest.
        note: a few words to show beside the progress bar.
        deadline: when the round that it last asked for must end, in seconds since 1970.
        out_of_time: whether max_time has cut anything short.
        left_out: the rows that it asked for, and that were dropped for lack of time.
    """

    def __init__(self, objective: Objective, plan: Plan) -> None:
        self.objective = objective
        self.plan = plan
        self.rows: list[TrialRow] = []
        self.results: Mapping[str, Result] = {}
        self.note = ""
        self.deadline = plan.deadline
        self.out_of_time = False
        self.left_out: list[TrialRow] = []
        self._asked: list[TrialRow] = []
        self._rounds = self.rounds()

    def ask(self, results: Mapping[str, Result]) -> list[TrialRow]:
        """The next round, given the results of all earlier ones. It is empty when the sweep is done."""
        self.results = results
        if any(row.trial.digest not in results for row in self._asked):
            self.out_of_time = True
            self.keep_only(self.rows_to_keep())
            if time.time() >= self.plan.deadline:
                return []
        self._asked = list(next(self._rounds, []))
        return self._asked

    @abstractmethod
    def rounds(self) -> Iterator[list[TrialRow]]:
        """Yield lists of rows that may train side by side. After each `yield`, `self.results` has their results.

        A result may be missing only if `deadline` was set earlier than the plan's.
        """

    def fewest_trials(self) -> int:
        """How many trials it will ask for at the least, if it knows of more than `rows` shows."""
        return 0

    def rows_to_keep(self) -> list[TrialRow]:
        """The rows that are reported after time has run out."""
        return [row for row in self.rows if row.trial.digest in self.results]

    def keep_only(self, kept: list[TrialRow]) -> None:
        kept_ids = set(map(id, kept))
        self.left_out += [row for row in self.rows if id(row) not in kept_ids]
        self.rows = kept

    def config_entries(self) -> dict[str, Any]:
        """What it adds to config.yaml."""
        if not self.out_of_time:
            return {}
        untried = {id(row.settings) for row in self.left_out} - {id(row.settings) for row in self.rows}
        return {"out_of_time": {"trials": len(self.left_out), "configurations": len(untried)}}

    def tables(self) -> dict[str, list[dict[str, Any]]]:
        """Further CSV tables for the sweep's folder, by file name, as lists of lines."""
        return {}

    def add_rows(self, settings: Settings, seeds: list[int], tags: dict[str, Any]) -> list[TrialRow]:
        """Add one configuration's row for each seed to `rows`, and return the new rows."""
        rows = [TrialRow(settings, trial, tags) for trial in self.objective.trials(settings, seeds)]
        self.rows += rows
        return rows

    def mean_scores(self, batches: list[list[TrialRow]]) -> Array:
        """(batches, metrics) signed so that higher is better. A trial without a score counts as diverged."""
        metrics = Scoring.of(self.objective, self.plan, self.results.values()).metrics
        columns = [one.sign * one.impute([one.score_of(result) for result in self.results.values()]) for one in metrics]
        signed = dict(zip(self.results, np.column_stack(columns), strict=True))
        means = [sum(signed[row.trial.digest] for row in rows) / len(rows) for rows in batches]
        return np.reshape(means, (len(batches), len(metrics)))
