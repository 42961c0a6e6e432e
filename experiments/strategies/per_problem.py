"""A search under `across` or `compare`: each method gets a search of its own on each problem, with equal compute."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from experiments.core.objective import Objective
from experiments.core.plan import Plan
from experiments.core.space import Point
from experiments.core.strategy import Strategy
from experiments.core.trial import TrialRow
from experiments.strategies.search import COST, Search
from mlpcore.errors import InputError


class SearchPerProblem(Strategy):
    """Runs the searches side by side. They share `compute` and `budget` equally.

    Under `across` alone the aim is one setting for all problems. So each winner is also trained on the other problems.
    """

    def __init__(self, objective: Objective, plan: Plan, new_search: Callable[[Plan], Search]) -> None:
        super().__init__(objective, plan)
        options, values = plan.options, plan.space.values
        keys = [key for key in (options.across, options.compare) if key]
        lists: list[Any] = [values[key] for key in keys]
        cells = [dict(zip(keys, one, strict=True)) for one in itertools.product(*lists)]
        self.cells = [cell for cell in cells if not plan.space.conditions.skips(cell)]
        self.shares_winners = not options.compare
        if len(keys) == len(values):
            raise InputError(f"search={options.search} has no key to tune beside {' and '.join(keys)}. Leave it out.")
        if options.budget < len(self.cells) and ("budget" in plan.given or not options.compute):
            raise InputError(
                f"budget is shared by {len(self.cells)} searches, so {options.budget} is too few. Raise it."
            )
        compute = options.compute and options.compute / len(self.cells)
        try:
            if compute and self.shares_winners:
                sharing = (len(self.cells) - 1) * new_search(self._plan_for(self.cells[0], compute)).n_seeds
                compute = max(compute - sharing, 1)
            self.searches = [new_search(self._plan_for(cell, compute)) for cell in self.cells]
        except InputError as error:
            shared = f"\ncompute is shared equally by {len(self.cells)} searches, one for each {' and '.join(keys)}."
            raise InputError(f"{error}{shared if str(error).startswith('compute') else ''}") from None

    def rounds(self) -> Iterator[list[TrialRow]]:
        asked = [search.ask(self.results) for search in self.searches]
        while any(asked):
            # The finalists wait until all have explored, since a round of exploring may be cut short.
            exploring = [index for index, rows in enumerate(asked) if rows and self.searches[index].is_exploring]
            going = exploring or [index for index, rows in enumerate(asked) if rows]
            self.deadline = min(self.searches[index].deadline for index in going)
            self._gather()
            yield [row for index in going for row in asked[index]]
            for index in going:
                asked[index] = self.searches[index].ask(self.results)
        self._gather()
        self.deadline = self.plan.deadline
        if self.shares_winners:
            yield self._winners_on_other_problems()

    def fewest_trials(self) -> int:
        return sum(search.fewest_trials() for search in self.searches)

    def config_entries(self) -> dict[str, Any]:
        self.out_of_time |= any(search.out_of_time for search in self.searches)
        entries = [search.config_entries()["search"] for search in self.searches]
        return super().config_entries() | {"search": max(entries, key=lambda one: one["pruning"] == "used")}

    def _gather(self) -> None:
        self.rows = [row for search in self.searches for row in search.rows]

    def _plan_for(self, cell: Point, compute: float | None) -> Plan:
        plan = self.plan
        first = tuple(one for one in plan.options.first if all(one.get(key, cell[key]) == cell[key] for key in cell))
        budget = max(1, math.floor(plan.options.budget / len(self.cells)))
        options = replace(plan.options, compute=compute, budget=budget, first=first)
        values = plan.space.values | {key: [value] for key, value in cell.items()}
        return replace(plan, options=options, space=replace(plan.space, values=values))

    def _winners_on_other_problems(self) -> list[TrialRow]:
        plan, rows = self.plan, []
        known = {row.trial.digest for row in self.rows if row.tags["stage"] == "confirm"}
        for search, cell in itertools.product(self.searches, self.cells):
            own = [row for row in search.rows if row.tags["stage"] == "confirm"]
            if not own:
                continue
            batches = [list(rows) for _, rows in itertools.groupby(own, key=lambda row: id(row.settings))]
            best = int(self.mean_scores(batches)[:, 0].argmax())
            point = plan.space.point([search.finalists[best], cell])
            seeds = [row.trial.seed for row in batches[best]]
            settings, tags = (
                plan.settings_at(point),
                plan.tags_at(point) | {"stage": "confirm", "step": None, COST: 1.0},
            )
            digest = self.objective.trials(settings, seeds)[0].digest
            if digest not in known and not plan.space.conditions.skips(point):
                known.add(digest)
                rows += self.add_rows(settings, seeds, tags)
        return rows
