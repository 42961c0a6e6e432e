"""search=random and search=tpe: Optuna explores the space, and the finalists are trained again on fresh seeds."""

import warnings
from collections.abc import Generator, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from experiments.core.objective import Objective
from experiments.core.plan import Plan
from experiments.core.space import Interval, Point
from experiments.core.strategy import EXPLORING_SEEDS, FINALISTS, Strategy
from experiments.core.trial import Result, TrialRow
from experiments.strategies.racing import Candidate, race

STARTUP_TRIALS = 12  # configurations that TPE draws at random before it begins to learn
REDUCTION_FACTOR = 3  # each rung has this many times the epochs, and this many times fewer configurations


class _Attempt(NamedTuple):
    """One configuration, trained on one rung."""

    suggestion: optuna.Trial
    point: Point
    rows: list[TrialRow]
    is_full_length: bool


class OptunaSearch(Strategy):
    """Sobol points or TPE (Bergstra et al. 2011), with successive halving (Jamieson and Talwalkar 2016).

    Each row's tag `step` numbers its configuration. Its tag `stage` is `rung` if the configuration went on to train
    for longer, `stopped` if it was pruned, `explore` if it trained in full, and `confirm` for a finalist.
    """

    def __init__(self, objective: Objective, plan: Plan) -> None:
        super().__init__(objective, plan)
        self.is_tpe = plan.options.search == "tpe"
        self.distributions = {name: self._distribution(factor) for name, factor in plan.space.factors.items()}
        self.epochs_key = plan.parameters.epochs_key
        most_epochs = max(settings[self.epochs_key] for settings in plan.configurations) if self.epochs_key else 1
        self.first_rung = max(1, most_epochs // REDUCTION_FACTOR**2)
        # The finalists' seeds must have had no part in choosing them.
        first_seed = max(10**6, max(plan.seeds) + 1)
        self.exploring_seeds = list(range(first_seed, first_seed + EXPLORING_SEEDS))
        self.explored: list[_Attempt] = []  # each configuration's last

    def ask(self, results: Mapping[str, Result]) -> list[TrialRow]:
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        try:
            with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
                return super().ask(results)
        finally:
            optuna.logging.set_verbosity(verbosity)

    def fewest_trials(self) -> int:
        plan, budget = self.plan, self.plan.options.budget
        if not plan.space.intervals:  # the same point may be drawn twice
            return 0
        return budget * EXPLORING_SEEDS + min(FINALISTS, budget) * len(plan.seeds)

    def rounds(self) -> Iterator[list[TrialRow]]:
        yield from self._explore()
        plan = self.plan
        finalists = [
            Candidate(plan.settings_at(point), plan.tags_at(point) | {"stage": "confirm", "step": None})
            for point in self._finalists()
        ]
        if plan.options.seeds == "auto":
            yield from race(self, finalists)
        else:
            yield [row for settings, tags in finalists for row in self.add_rows(settings, plan.seeds, tags)]

    def _explore(self) -> Iterator[list[TrialRow]]:
        study, options = self._new_study(), self.plan.options
        # The size of a batch is a key of its own, so that the search does not depend on the number of workers.
        batch_size = options.parallel if self.is_tpe else options.budget
        for n_done in range(0, options.budget, batch_size):
            survivors = [study.ask(self.distributions) for _ in range(min(batch_size, options.budget - n_done))]
            epochs = self.first_rung
            while survivors:
                survivors = yield from self._rung(study, survivors, epochs)
                epochs *= REDUCTION_FACTOR

    def _rung(
        self, study: optuna.Study, suggestions: list[optuna.Trial], epochs: int
    ) -> Generator[list[TrialRow], None, list[optuna.Trial]]:
        """Train the suggestions for about so many epochs, and return those that deserve more."""
        first_row = len(self.rows)
        attempts = [self._attempt(suggestion, epochs) for suggestion in suggestions]
        yield self.rows[first_row:]
        scores = self.mean_scores([attempt.rows for attempt in attempts])
        survivors = []
        stages = {}  # by step, for the configurations that end here
        # The best go first, since the pruner judges each against those that were reported before it.
        for score, attempt in sorted(zip(scores, attempts, strict=True), key=lambda scored: -scored[0]):
            suggestion = attempt.suggestion
            suggestion.report(score, epochs)
            if attempt.is_full_length:
                study.tell(suggestion, score)
            elif suggestion.should_prune():
                study.tell(suggestion, state=TrialState.PRUNED)
            else:
                survivors.append(suggestion)
                continue
            stages[suggestion.number + 1] = "explore" if attempt.is_full_length else "stopped"
            self.explored.append(attempt)
        self.rows[first_row:] = [
            replace(row, tags=row.tags | {"stage": stages.get(row.tags["step"], "rung")})
            for row in self.rows[first_row:]
        ]
        return survivors

    def _attempt(self, suggestion: optuna.Trial, epochs: int) -> _Attempt:
        point = self.plan.space.point(self._level(name, suggestion.params[name]) for name in self.distributions)
        settings = self.plan.settings_at(point)
        # A rung that is over half of the full length saves too little.
        is_full_length = self.epochs_key is None or 2 * epochs > settings[self.epochs_key]
        if self.epochs_key and not is_full_length:
            settings = settings | {self.epochs_key: epochs}
        tags = self.plan.tags_at(point) | {"stage": "rung", "step": suggestion.number + 1}
        return _Attempt(suggestion, point, self.add_rows(settings, self.exploring_seeds, tags), is_full_length)

    def _finalists(self) -> list[Point]:
        """The best that trained in full, and then the best of the rest. No two of them are the same trial."""
        scores = self.mean_scores([attempt.rows for attempt in self.explored])
        ranked = sorted(
            zip(scores, self.explored, strict=True), key=lambda scored: (not scored[1].is_full_length, -scored[0])
        )
        finalists: dict[str, Point] = {}
        for _, attempt in ranked:
            (trial,) = self.objective.trials(self.plan.settings_at(attempt.point), [0])
            finalists.setdefault(trial.digest, attempt.point)
            if len(finalists) == FINALISTS:
                break
        return list(finalists.values())

    def _new_study(self) -> optuna.Study:
        seed = self.plan.options.search_seed
        sampler = (
            optuna.samplers.TPESampler(
                seed=seed, multivariate=True, constant_liar=True, n_startup_trials=STARTUP_TRIALS
            )
            if self.is_tpe
            else _SobolSampler(self.distributions, seed)
        )
        pruner = optuna.pruners.SuccessiveHalvingPruner(min_resource=self.first_rung, reduction_factor=REDUCTION_FACTOR)
        return optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)  # `mean_scores` are signed

    def _distribution(self, factor: list[Point] | Interval) -> BaseDistribution:
        """A listed factor is drawn as the index of one of its levels."""
        if isinstance(factor, Interval):
            if factor.whole:
                return IntDistribution(int(factor.low), int(factor.high), log=factor.log)
            return FloatDistribution(factor.low, factor.high, log=factor.log)
        is_ordered = all(isinstance(value, int | float | tuple | list | None) for value in factor[0].values())
        if self.is_tpe and not is_ordered:
            return CategoricalDistribution(range(len(factor)))
        return IntDistribution(0, len(factor) - 1)

    def _level(self, name: str, drawn: Any) -> Point:
        """What a draw from one factor's distribution sets."""
        factor = self.plan.space.factors[name]
        if isinstance(factor, list):
            return factor[int(drawn)]
        rounded = drawn if factor.whole else float(f"{drawn:.3g}")  # three digits are enough, and easy to read
        return {name: rounded if factor.low <= rounded <= factor.high else drawn}


class _SobolSampler(optuna.samplers.QMCSampler):
    """It knows the space from the start. Optuna's own would draw at random until a first trial had finished."""

    def __init__(self, distributions: dict[str, BaseDistribution], seed: int) -> None:
        super().__init__(scramble=True, seed=seed)
        self.distributions = distributions

    def infer_relative_search_space(self, study: Any, trial: Any) -> dict[str, BaseDistribution]:
        return {name: one for name, one in self.distributions.items() if not one.single()}
