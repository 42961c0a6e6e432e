"""Explore a space on two seeds, then train the finalists on seeds that had no part in choosing them."""

import warnings
from collections.abc import Generator, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from experiments.core.plan import Choice, Interval, Plan
from experiments.core.strategy import FINALISTS, Strategy
from experiments.core.trial import Result, Trial, TrialRow
from experiments.strategies.racing import race

EXPLORING_SEEDS = 2
AT_RANDOM = 12  # configurations before TPE begins to learn
HALVING = 3  # each rung has this many times the epochs, and this many times fewer configurations


class _Candidate(NamedTuple):
    asked: optuna.Trial
    choice: Choice
    rows: list[TrialRow]
    whole: bool  # whether it ran for its full length


class Search(Strategy):
    """Sobol points or TPE (Bergstra et al. 2011), with successive halving (Jamieson and Talwalkar 2016)."""

    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        self.adaptive = plan.options.search == "tpe"
        self.axes = {name: self._distribution(axis) for name, axis in plan.axes.items()}
        self.length_key = plan.objective.length_key
        longest = max(settings[self.length_key] for settings in plan.configurations) if self.length_key else 1
        self.first_rung = max(1, longest // HALVING**2)
        first_seed = max(10**6, max(plan.seeds) + 1)
        self.seeds = list(range(first_seed, first_seed + EXPLORING_SEEDS))
        self.explored: list[_Candidate] = []

    def ask(self, results: Mapping[str, Result]) -> list[Trial]:
        verbosity = optuna.logging.get_verbosity()
        optuna.logging.set_verbosity(optuna.logging.ERROR)
        try:
            with warnings.catch_warnings(action="ignore", category=optuna.exceptions.ExperimentalWarning):
                return super().ask(results)
        finally:
            optuna.logging.set_verbosity(verbosity)

    def fewest_trials(self) -> int:
        plan, budget = self.plan, self.plan.options.budget
        if all(isinstance(axis, list) for axis in plan.axes.values()):  # it may draw the same point twice
            return 0
        return budget * EXPLORING_SEEDS + min(FINALISTS, budget) * len(plan.seeds)

    def rounds(self) -> Iterator[list[TrialRow]]:
        yield from self._explore()
        plan, confirming = self.plan, {"stage": "confirm", "step": None}
        finalists = [(plan.settings(choice), plan.tags(choice) | confirming) for choice in self._finalists()]
        if plan.options.seeds == "auto":
            yield from race(self, [(settings, dict(tags)) for settings, tags in finalists])
        else:
            yield [row for settings, tags in finalists for row in self.enter(settings, plan.seeds, dict(tags))]

    def _explore(self) -> Iterator[list[TrialRow]]:
        study, options = self._study(), self.plan.options
        # The size of a round is a key of its own, so that the search does not depend on the workers.
        at_once = options.parallel if self.adaptive else options.budget
        for done in range(0, options.budget, at_once):
            alive = [study.ask(self.axes) for _ in range(min(at_once, options.budget - done))]
            length = self.first_rung
            while alive:
                alive = yield from self._rung(study, alive, length)
                length *= HALVING

    def _rung(
        self, study: optuna.Study, alive: list[optuna.Trial], length: int
    ) -> Generator[list[TrialRow], None, list[optuna.Trial]]:
        """Train for about this long, and give back the configurations that deserve longer."""
        start = len(self.rows)
        candidates = [self._candidate(asked, length) for asked in alive]
        yield self.rows[start:]
        scores = self.means([candidate.rows for candidate in candidates])
        survivors, stages = [], {}
        # Best first, since the pruner judges each against those that came before it.
        for score, candidate in sorted(zip(scores, candidates, strict=True), key=lambda scored: -scored[0]):
            asked = candidate.asked
            asked.report(score, length)
            if candidate.whole:
                study.tell(asked, score)
            elif asked.should_prune():
                study.tell(asked, state=TrialState.PRUNED)
            else:
                survivors.append(asked)
                continue
            stages[asked.number + 1] = "explore" if candidate.whole else "stopped"
            self.explored.append(candidate)
        self.rows[start:] = [
            replace(row, tags=row.tags | {"stage": stages.get(row.tags["step"], "rung")}) for row in self.rows[start:]
        ]
        return survivors

    def _candidate(self, asked: optuna.Trial, length: int) -> _Candidate:
        choice = self._choice(asked.params)
        settings = self.plan.settings(choice)
        whole = self.length_key is None or 2 * length > settings[self.length_key]
        if self.length_key and not whole:
            settings = settings | {self.length_key: length}
        tags: dict[str, object] = {**self.plan.tags(choice), "stage": "rung", "step": asked.number + 1}
        return _Candidate(asked, choice, self.enter(settings, self.seeds, tags), whole)

    def _finalists(self) -> list[Choice]:
        """The best that ran in full, then the best of the rest. No two are the same trial."""
        scores = self.means([candidate.rows for candidate in self.explored])
        ranked = sorted(zip(scores, self.explored, strict=True), key=lambda scored: (not scored[1].whole, -scored[0]))
        finalists: dict[str, Choice] = {}
        for _, candidate in ranked:
            (trial,) = self.plan.objective.trials(self.plan.settings(candidate.choice), [0])
            finalists.setdefault(trial.key, candidate.choice)
            if len(finalists) == FINALISTS:
                break
        return list(finalists.values())

    def _study(self) -> optuna.Study:
        seed = self.plan.options.search_seed
        sampler = (
            optuna.samplers.TPESampler(seed=seed, multivariate=True, constant_liar=True, n_startup_trials=AT_RANDOM)
            if self.adaptive
            else _Sobol(self.axes, seed)
        )
        pruner = optuna.pruners.SuccessiveHalvingPruner(min_resource=self.first_rung, reduction_factor=HALVING)
        return optuna.create_study(direction="maximize", sampler=sampler, pruner=pruner)  # `means` turns a loss

    def _distribution(self, axis: list[Choice] | Interval) -> BaseDistribution:
        if isinstance(axis, Interval):
            if axis.whole:
                return IntDistribution(int(axis.low), int(axis.high), log=axis.log)
            return FloatDistribution(axis.low, axis.high, log=axis.log)
        ordered = all(isinstance(value, int | float | tuple | list | None) for value in axis[0].values())
        if self.adaptive and not ordered:
            return CategoricalDistribution(range(len(axis)))
        return IntDistribution(0, len(axis) - 1)

    def _choice(self, drawn: dict[str, Any]) -> Choice:
        choice: Choice = {}
        for name, axis in self.plan.axes.items():
            if isinstance(axis, list):
                choice |= axis[drawn[name]]
            else:  # three digits are enough to tune by, and can be read
                rounded = drawn[name] if axis.whole else float(f"{drawn[name]:.3g}")
                choice[name] = rounded if axis.low <= rounded <= axis.high else drawn[name]
        return choice


class _Sobol(optuna.samplers.QMCSampler):
    """Optuna's would draw at random until a first trial had shown it the space."""

    def __init__(self, space: dict[str, BaseDistribution], seed: int) -> None:
        super().__init__(scramble=True, seed=seed)
        self.space = space

    def infer_relative_search_space(self, study: Any, trial: Any) -> dict[str, BaseDistribution]:
        return {name: axis for name, axis in self.space.items() if not axis.single()}
