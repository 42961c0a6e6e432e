"""seeds=auto: a few seeds for every configuration, and then more wherever a verdict is still open."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from experiments.analysis.choose_analysis import analysis_for
from experiments.analysis.paper_analysis import PaperAnalysis
from experiments.analysis.problems import Design
from experiments.analysis.sweep_record import SweepRecord
from experiments.core.formatting import counted
from experiments.core.strategy import Strategy
from experiments.core.trial import Settings, TrialRow
from experiments.stats.seed_allocation import ERRATIC_SEEDS, MAX_SEEDS, Allocation, allocate_seeds
from experiments.storage.sweep_config import sweep_config
from experiments.storage.trial_tables import trials_table
from mlpcore.arrays import Array


class Candidate(NamedTuple):
    """A configuration in a race, with the tags for its rows."""

    settings: Settings
    tags: dict[str, Any]


class RacedGrid(Strategy):
    """A grid whose configurations are raced."""

    def rounds(self) -> Iterator[list[TrialRow]]:
        plan = self.plan
        tags = map(plan.tags_at, plan.points)
        yield from race(self, list(map(Candidate, plan.configurations, tags)))


def race(strategy: Strategy, candidates: list[Candidate]) -> Iterator[list[TrialRow]]:
    """Yield the rounds of a race, as part of `strategy.rounds`.

    The race's rows follow those that the strategy has already. They are ordered by candidate, and then by seed.
    """
    earlier_rows = list(strategy.rows)
    rows_by_candidate: list[list[TrialRow]] = [[] for _ in candidates]
    table = _GrowingTable(strategy)
    table_candidates = [-1] * len(earlier_rows)  # the candidate of each row of that table
    untabled_rows = earlier_rows
    max_trials = strategy.plan.options.trial_cap(len(candidates))
    n_seeds = np.zeros(len(candidates), int)
    n_wanted = np.full(len(candidates), len(strategy.plan.seeds))
    while (n_wanted > n_seeds).any():
        new_rows = []
        for index in np.flatnonzero(n_wanted > n_seeds).tolist():
            settings, tags = candidates[index]
            rows = strategy.add_rows(settings, list(range(n_seeds[index], n_wanted[index])), tags)
            rows_by_candidate[index] += rows
            new_rows += rows
            table_candidates += [index] * len(rows)
        strategy.rows = earlier_rows + [row for rows in rows_by_candidate for row in rows]
        yield new_rows

        n_seeds = n_wanted.copy()
        sweep = table.with_rows(untabled_rows + new_rows)
        runs, untabled_rows = sweep.runs, []
        if runs is None or not runs.raced:  # every candidate failed
            return
        candidate_of, budget = np.array(table_candidates), max_trials - int(n_seeds.sum())
        if analysis := analysis_for(runs, Design.of(sweep.config["options"]), sweep):
            allocation = _allocate_to_open_verdicts(analysis, candidate_of, n_seeds, budget)
            n_wanted = allocation.seeds
        else:
            scored = np.zeros(len(runs.means), int)  # the candidate of each configuration that has a score
            scored[runs.ids] = candidate_of[runs.table.index]
            allocation = allocate_seeds(runs.comparator, n_seeds[scored], budget)
            n_wanted[scored] = allocation.seeds
        strategy.note = f"{counted(allocation.n_open, 'verdict')} open"


def _allocate_to_open_verdicts(analysis: PaperAnalysis, candidate_of: Array, n_seeds: Array, budget: int) -> Allocation:
    """Plan the next round from the verdicts on methods, settings or changes. Those with the fewest seeds go first.

    Args:
        analysis: of the scores so far.
        candidate_of: the candidate of each row of the table of trials.
        n_seeds: (candidates,) how many seeds each has tried.
        budget: how many more trials may be spent.
    """
    unclear = analysis.open_verdicts()
    needs_more = np.zeros(len(n_seeds), bool)
    for _, comparison in unclear.iterrows():
        for problem, index in analysis.compared_in(comparison):
            needs_more[candidate_of[problem.runs.table.index[problem.rows_of[index][0]]]] = True
    needs_more &= n_seeds < MAX_SEEDS
    if not needs_more.any():
        return Allocation(n_seeds, len(unclear))
    fewest, folds = int(n_seeds[needs_more].min()), analysis.runs.folds or 1
    chosen = needs_more & (n_seeds == fewest)
    wanted = ERRATIC_SEEDS if fewest < ERRATIC_SEEDS else min(2 * fewest, MAX_SEEDS)
    affordable = fewest + budget // int(chosen.sum())
    seeds = min(wanted + -wanted % folds, affordable - affordable % folds)  # every fold is used equally often
    return Allocation(np.where(chosen, seeds, n_seeds), len(unclear))


class _GrowingTable:
    """The table that will become trials.csv. The race reads it as the report will, so both judge the same numbers."""

    def __init__(self, strategy: Strategy) -> None:
        self.strategy = strategy
        self.parts: list[pd.DataFrame] = []
        self.config: dict[str, Any] = {}

    def with_rows(self, rows: list[TrialRow]) -> SweepRecord:
        """Add finished rows, and return the sweep so far."""
        objective, plan, results = self.strategy.objective, self.strategy.plan, self.strategy.results
        metric = objective.metric(results.values())  # its default margin follows the best score
        self.parts.append(trials_table(objective, rows, results, metric))
        self.config = self.config or sweep_config(objective, plan, metric, self.parts[0])
        return SweepRecord(self.config | {"metric": asdict(metric)}, pd.concat(self.parts, ignore_index=True))
