"""What every search shares: it explores within its limits, and then scores its finalists on fresh seeds."""

import math
import time
from abc import abstractmethod
from collections.abc import Generator, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from experiments.core.objective import Objective
from experiments.core.plan import Plan
from experiments.core.scoring import Scoring
from experiments.core.space import Point
from experiments.core.strategy import Strategy
from experiments.core.trial import Result, StopRule, TrialRow
from experiments.stats.early_stopping import likely_final, score_floors
from experiments.strategies.first_draws import first_draws
from experiments.strategies.pace import Pace
from experiments.strategies.unit_cube import Draw, UnitCube
from mlpcore.arrays import Array
from mlpcore.errors import InputError

FIRST_EXPLORING_SEED = 10**6  # far from the ordinary seeds, which are kept for the finalists
COST = "run.compute"  # the tag that holds what a row cost, in whole trainings
PREDICTED = "run.predicted"  # the tag that holds the score that a pruned run would probably have reached
UNPRUNED_EVERY = 8  # so many-th configuration always trains in full, so that a slow starter can still show itself
MAX_LISTED = 20_000  # a space up to this size is gone through in full, to find what is still untried
MAX_MISSES = 2000  # random draws that find nothing untried, after which a larger space counts as used up


class Search(Strategy):
    """Each row's tag `step` numbers its configuration, and its tag `stage` is `confirm` for a finalist.

    Args:
        objective: what is trained.
        plan: what is asked for.
        n_finalists: the most configurations that are scored on fresh seeds.
        n_seeds: how many seeds each of those gets.

    Attributes:
        spent: the whole trainings that exploring has cost.
        is_exploring: false from the first round of the finalists on.
        prunes: whether it gives stop rules.
        finalists: those that `explore` chose, best first.
        curves: those of the exploring trials that finished, signed so that higher is better.
        finals: the scores of the same trials, likewise.
    """

    def __init__(self, objective: Objective, plan: Plan, n_finalists: int, n_seeds: int) -> None:
        super().__init__(objective, plan)
        options = plan.options
        self.n_finalists, self.n_seeds = n_finalists, n_seeds
        self.final_seeds = plan.seeds if len(plan.seeds) == n_seeds else list(range(n_seeds))
        self.cube = UnitCube(plan.space)
        self.first = first_draws(plan, self.cube)
        self.first_seed = max(FIRST_EXPLORING_SEED, max(plan.seeds) + 1)
        self.budget = options.budget if "budget" in plan.given or not options.compute else math.inf
        self.exploring_compute = (options.compute or math.inf) - n_finalists * n_seeds
        if len(self.first) > self.budget:
            raise InputError(
                f"first has {len(self.first)} configurations, and budget={self.budget} is too few. Raise it."
            )
        self.pace = Pace(plan.deadline, n_finalists * n_seeds)
        self.spent = 0.0
        self.is_exploring = True
        self.finalists: list[Point] = []
        self.curves: list[Array] = []
        self.finals: list[float] = []
        self.prunes = plan.prunes
        self._gave_rules = False

    @abstractmethod
    def explore(self) -> Generator[list[TrialRow], None, list[Point]]:
        """Yield the rounds that look for good configurations, each through `train`. Return the finalists."""

    @abstractmethod
    def confirm(self) -> Iterator[list[TrialRow]]:
        """Yield the rounds that score the finalists."""

    def rounds(self) -> Iterator[list[TrialRow]]:
        self.finalists = yield from self.explore()
        self.is_exploring, self.deadline, self.note = False, self.plan.deadline, "scoring on fresh seeds"
        yield from self.confirm()

    def check_compute(self, least_exploring: float) -> None:
        """Refuse a `compute` that leaves less than so many whole trainings for exploring."""
        if self.exploring_compute < least_exploring:
            n_final = self.n_finalists * self.n_seeds
            raise InputError(
                f"compute leaves this search {self.plan.options.compute:g} trainings, and it needs "
                f"{math.ceil(least_exploring + n_final)}. {n_final} of them score the winner on fresh seeds.\n"
                "Raise compute, or lower seeds."
            )

    def train(self, rows: list[TrialRow]) -> Generator[list[TrialRow], None, list[TrialRow]]:
        """Yield one round of exploring, and count its cost. Return its rows that finished in time."""
        self.deadline, began = self.pace.exploring_deadline, time.time()
        if rows:
            yield rows
        finished = [row for row in rows if row.trial.digest in self.results]
        results = [self.results[row.trial.digest] for row in finished]
        self.pace.record(results, time.time() - began)
        for row, result in zip(finished, results, strict=True):
            self._count(row, result)
        return finished

    def has_time(self) -> bool:
        """Whether exploring may go on. Once it may not, `out_of_time` stays true."""
        self.out_of_time |= self.pace.share_used >= 1
        return not self.out_of_time

    def digest_of(self, draw: Draw) -> str:
        """It is the same for two draws that train the same thing, such as two that differ in a key with no effect."""
        return self.objective.trials(self.plan.settings_at(self.cube.point(draw)), [0])[0].digest

    def random_draws(self, rng: np.random.Generator) -> Iterable[Draw]:
        """Draws to look through for one that is untried. A small space is given in full, in a random order."""
        if self.cube.size <= MAX_LISTED:
            draws = list(self.cube.all_draws())
            return (draws[index] for index in rng.permutation(len(draws)))
        return (self.cube.draw_at(rng.random(len(self.cube.axes))) for _ in range(MAX_MISSES))

    def stop_rule(self) -> StopRule | None:
        """The rule for a new configuration's trials. None until an early score has proved to predict the final one."""
        if not self.prunes or not (floors := score_floors(self.curves, np.array(self.finals))):
            return None
        metric = self.objective.metric([])
        return StopRule(metric.name, metric.sign, floors)

    def new_rows(
        self, point: Point, seeds: list[int], tags: dict[str, Any], rule: StopRule | None, **changes: Any
    ) -> list[TrialRow]:
        """Add a row for each seed. `tags` has the stage and the step, and `changes` replace some of the settings."""
        rule = rule if (tags["step"] or 0) % UNPRUNED_EVERY else None
        self._gave_rules |= rule is not None
        tags = {COST: 1.0} | tags
        settings, tags = self.plan.settings_at(point) | changes, self.plan.tags_at(point) | tags
        trials = self.objective.trials(settings, seeds)
        rows = [TrialRow(settings, replace(trial, stop_rule=rule), dict(tags)) for trial in trials]
        self.rows += rows
        return rows

    def shortfalls(self, batches: list[list[TrialRow]]) -> Array:
        """(batches,) how far the means of each are from meeting `require`."""
        scoring = Scoring.of(self.objective, self.plan, [])
        return np.array([scoring.shortfall([self.results[row.trial.digest] for row in rows]) for rows in batches])

    def signed_curve(self, result: Result) -> Array:
        """The metric at each step that reported it, signed so that higher is better."""
        metric = self.objective.metric([])
        curve = metric.sign * np.array(result.curve.get(metric.name, []), float)
        return np.asarray(curve[~np.isnan(curve)])

    def config_entries(self) -> dict[str, Any]:
        if not self.prunes:
            pruning = "off"
        elif self._gave_rules:
            pruning = "used"
        else:
            pruning = "unproved" if any(len(curve) > 1 for curve in self.curves) else "no steps"
        return super().config_entries() | {"search": {"pruning": pruning}}

    def _count(self, row: TrialRow, result: Result) -> None:
        metric, curve = self.objective.metric([]), self.signed_curve(result)
        if result.pruned:
            whole_length = np.median([len(whole) for whole in self.curves if len(whole) > len(curve)] or [len(curve)])
            row.tags.update({"stage": "stopped", COST: round(len(curve) / float(whole_length), 6)})
            row.tags[PREDICTED] = metric.sign * likely_final(curve, self.curves, np.array(self.finals))
        elif not math.isnan(score := metric.score_of(result)):
            self.curves.append(curve)
            self.finals.append(metric.sign * score)
        self.spent = round(self.spent + row.tags[COST], 6)
