"""search=random, search=tpe and Optuna's other samplers: Optuna explores, and the finalists get fresh seeds."""

import math
import warnings
from collections.abc import Generator, Iterator, Mapping
from typing import NamedTuple

import numpy as np
import optuna

from experiments.core.objective import Objective
from experiments.core.plan import Plan
from experiments.core.space import Point
from experiments.core.strategy import EXPLORING_SEEDS, FINALISTS
from experiments.core.trial import Result, StopRule, TrialRow
from experiments.stats.pareto import spread_over_fronts
from experiments.strategies.optuna_study import REDUCTION_FACTOR, OptunaStudy, Suggestion
from experiments.strategies.racing import Candidate, race
from experiments.strategies.search import COST, Search
from experiments.strategies.unit_cube import Draw

MAX_REPEATS = 10  # suggestions in a row that were tried already, after which an untried one is drawn at random


class _Attempt(NamedTuple):
    """One configuration, trained on one rung."""

    suggestion: Suggestion
    step: int
    rows: list[TrialRow]
    is_full_length: bool


class OptunaSearch(Search):
    """Sobol points or TPE (Bergstra et al. 2011). A network gets successive halving (Jamieson and Talwalkar 2016).

    A row's tag `stage` is `rung` if its configuration went on to train for longer, `stopped` if it was pruned, and
    `explore` if it trained in full.
    """

    def __init__(self, objective: Objective, plan: Plan) -> None:
        super().__init__(objective, plan, *_finalists_and_seeds(plan))
        self.epochs_key = None if plan.weighs_several_scores else plan.parameters.epochs_key
        most_epochs = max(settings[self.epochs_key] for settings in plan.configurations) if self.epochs_key else 1
        self.first_rung = max(1, most_epochs // REDUCTION_FACTOR**2)
        self.prunes &= most_epochs == 1  # otherwise the halving does that job
        self.exploring_seeds = list(range(self.first_seed, self.first_seed + EXPLORING_SEEDS))
        # Each rung has at most half of the epochs, and a third of the next rung's. So together they cost under 0.75.
        self.highest_cost = EXPLORING_SEEDS * (1.75 if most_epochs > 1 else 1)
        self.check_compute(self.highest_cost * max(1, len(self.first)))
        self.explored: list[_Attempt] = []  # each configuration's last
        self._digests: set[str] = set()  # of the configurations that have been suggested
        self._seen: set[Draw] = set()

    def ask(self, results: Mapping[str, Result]) -> list[TrialRow]:
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        try:
            with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
                warnings.filterwarnings("ignore", "`constraints_func`")  # what replaces it needs Optuna 5
                return super().ask(results)
        finally:
            optuna.logging.set_verbosity(verbosity)

    def fewest_trials(self) -> int:
        if self.plan.options.compute:
            return 0
        n_tried = int(min(self.budget, self.cube.size))
        return n_tried * EXPLORING_SEEDS + min(self.n_finalists, n_tried) * self.n_seeds

    def explore(self) -> Generator[list[TrialRow], None, list[Point]]:
        study = OptunaStudy(self.plan, self.cube, self.first_rung)
        while self.has_time() and (survivors := self._suggestions(study)):
            epochs, rule = self.first_rung, self.stop_rule()
            while survivors:
                survivors = yield from self._rung(study, survivors, epochs, rule)
                epochs *= REDUCTION_FACTOR
        return self._finalists()

    def confirm(self) -> Iterator[list[TrialRow]]:
        plan, tags = self.plan, {"stage": "confirm", "step": None, COST: 1.0}
        if plan.options.seeds == "auto":
            candidates = [Candidate(plan.settings_at(point), plan.tags_at(point) | tags) for point in self.finalists]
            yield from race(self, candidates)
        else:
            yield [row for point in self.finalists for row in self.new_rows(point, self.final_seeds, tags, None)]

    def _suggestions(self, study: OptunaStudy) -> dict[int, Suggestion]:
        """The next batch of untried configurations, by step. Its size does not depend on the number of workers."""
        options = self.plan.options
        needs_results = options.search != "random" or self.prunes or options.max_time
        affordable = (self.exploring_compute - self.spent) / self.highest_cost
        size = min(options.parallel if needs_results else math.inf, self.budget - len(self._digests), affordable)
        batch: dict[int, Suggestion] = {}
        while len(batch) + 1 <= size and (suggestion := self._untried(study)):
            batch[len(self._digests)] = suggestion
        return batch

    def _untried(self, study: OptunaStudy) -> Suggestion | None:
        """None if the space is used up."""
        if wanted := next(filter(self._is_new, self.first), None):
            return study.ask(wanted)
        for _ in range(MAX_REPEATS):
            suggestion = study.ask()
            if self._is_new(suggestion.draw):
                return suggestion
            study.discard(suggestion)
        if study.is_exhausted:
            return None
        rng = np.random.default_rng([self.plan.options.search_seed, len(self._digests)])
        drawn = next(filter(self._is_new, self.random_draws(rng)), None)
        return study.ask(drawn) if drawn else None

    def _is_new(self, draw: Draw) -> bool:
        """Whether it may be trained and has not been. From then on, it counts as tried."""
        if draw in self._seen or not self.cube.allows(draw):
            return False
        self._seen.add(draw)
        n_before = len(self._digests)
        self._digests.add(self.digest_of(draw))
        return len(self._digests) > n_before

    def _rung(
        self, study: OptunaStudy, suggestions: dict[int, Suggestion], epochs: int, rule: StopRule | None
    ) -> Generator[list[TrialRow], None, dict[int, Suggestion]]:
        """Train the suggestions for about so many epochs, and return those that deserve more."""
        asked = [self._attempt(suggestion, step, epochs, rule) for step, suggestion in suggestions.items()]
        finished = set(map(id, (yield from self.train([row for attempt in asked for row in attempt.rows]))))
        attempts = [
            one._replace(rows=rows) for one in asked if (rows := [row for row in one.rows if id(row) in finished])
        ]
        means = self.mean_scores([attempt.rows for attempt in attempts])
        survivors = {}
        # The best go first, since the pruner judges each against those that were reported before it.
        for scores, attempt in sorted(zip(means, attempts, strict=True), key=lambda scored: -scored[0][0]):
            suggestion, was_pruned = attempt.suggestion, self._was_pruned(attempt)
            if self.epochs_key:
                suggestion.trial.report(scores[0], epochs)
            if attempt.is_full_length and not was_pruned:
                study.tell(suggestion, scores, self.shortfalls([attempt.rows])[0])
            elif was_pruned or suggestion.trial.should_prune() or self.out_of_time:
                study.tell_pruned(suggestion)
            else:
                survivors[attempt.step] = suggestion
                continue
            self.explored.append(attempt._replace(is_full_length=attempt.is_full_length and not was_pruned))
            for row in attempt.rows:
                row.tags["stage"] = "explore" if self.explored[-1].is_full_length else "stopped"
        return survivors

    def _was_pruned(self, attempt: _Attempt) -> bool:
        return any(self.results[row.trial.digest].pruned for row in attempt.rows)

    def _attempt(self, suggestion: Suggestion, step: int, epochs: int, rule: StopRule | None) -> _Attempt:
        point, tags = self.cube.point(suggestion.draw), {"stage": "rung", "step": step}
        settings = self.plan.settings_at(point)
        # A rung that is over half of the full length saves too little.
        if self.epochs_key is None or 2 * epochs > settings[self.epochs_key]:
            return _Attempt(suggestion, step, self.new_rows(point, self.exploring_seeds, tags, rule), True)
        short_tags = tags | {COST: round(epochs / settings[self.epochs_key], 6)}
        rows = self.new_rows(point, self.exploring_seeds, short_tags, None, **{self.epochs_key: epochs})
        return _Attempt(suggestion, step, rows, False)

    def _finalists(self) -> list[Point]:
        """The best that trained in full, and then the best of the rest."""
        if not self.explored:
            return []
        batches = [attempt.rows for attempt in self.explored]
        means, shortfalls = self.mean_scores(batches), self.shortfalls(batches)
        order = spread_over_fronts(means, self.n_finalists, among=shortfalls == 0)
        ranked = sorted(order, key=lambda index: (not self.explored[index].is_full_length, shortfalls[index]))
        return [self.cube.point(self.explored[index].suggestion.draw) for index in ranked[: self.n_finalists]]


def _finalists_and_seeds(plan: Plan) -> tuple[int, int]:
    """How many finalists there are, and how many seeds each gets. Under `compute`, they take at most half of it."""
    if not (compute := plan.options.compute):
        return FINALISTS, len(plan.seeds)
    n_seeds = plan.n_final_seeds(default=min(max(int(compute // 20), 2), 10))
    return min(max(int(compute / 2 // n_seeds), 1), FINALISTS), n_seeds
