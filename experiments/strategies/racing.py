"""seeds=auto: a few seeds for every configuration, then more wherever a verdict is open."""

from collections.abc import Iterator
from dataclasses import asdict, replace

import numpy as np
import pandas as pd

from experiments.analysis.sweep_record import SweepRecord
from experiments.core.strategy import Strategy
from experiments.core.trial import Settings, TrialRow
from experiments.findings.wording import counted
from experiments.stats.seed_allocation import next_step
from experiments.storage.folder_reader import parse_sweep
from experiments.storage.trial_tables import tables

Entrant = tuple[Settings, dict[str, object]]  # a configuration, and the tags of its rows


class Race(Strategy):
    """A grid, raced."""

    def rounds(self) -> Iterator[list[TrialRow]]:
        plan = self.plan
        tags = [dict[str, object](plan.tags(choice)) for choice in plan.choices]
        yield from race(self, list(zip(plan.configurations, tags, strict=True)))


def race(strategy: Strategy, entrants: list[Entrant]) -> Iterator[list[TrialRow]]:
    """The rounds of a race, as part of `strategy`. Its rows stand in the order of `entrants`, then of seeds."""
    plan, earlier = strategy.plan, list(strategy.rows)
    cap = plan.options.trial_cap(len(entrants))
    lanes: list[list[TrialRow]] = [[] for _ in entrants]
    owners = [-1] * len(earlier)  # the entrant of each line of `sweep`
    tried, wanted = np.zeros(len(entrants), int), np.full(len(entrants), len(plan.seeds))
    sweep, unread = None, earlier
    while (wanted > tried).any():
        added = []
        for at in np.flatnonzero(wanted > tried).tolist():
            settings, tags = entrants[at]
            rows = strategy.enter(settings, list(range(tried[at], wanted[at])), tags)
            lanes[at] += rows
            added += rows
            owners += [at] * len(rows)
        strategy.rows = earlier + [row for lane in lanes for row in lane]
        yield added

        tried = wanted.copy()
        sweep, unread = _read(strategy, sweep, unread + added), []
        if sweep.runs is None or not sweep.runs.raced:  # every entrant failed
            return
        scored = np.zeros(len(sweep.runs.means), int)  # the entrant of each configuration that has a score
        scored[sweep.runs.ids] = np.array(owners)[sweep.runs.table.index]
        step = next_step(sweep.runs, tried[scored], cap - int(tried.sum()))
        wanted[scored] = step.seeds
        strategy.note = f"{counted(step.n_open, 'verdict')} open"


def _read(strategy: Strategy, sweep: SweepRecord | None, rows: list[TrialRow]) -> SweepRecord:
    """`sweep` with `rows` added. They go through the tables, so that the race and the report judge the same numbers."""
    part = parse_sweep(tables(strategy.plan, rows, strategy.results, complete=False))
    if sweep is None:
        return part
    metric = strategy.plan.objective.metric(strategy.results.values())
    recorded = pd.concat([sweep.recorded, part.recorded], ignore_index=True)
    return replace(sweep, config=sweep.config | {"metric": asdict(metric)}, recorded=recorded)
