"""An Optuna study over a space: it suggests draws, and is told their scores."""

import copy
from typing import Any, NamedTuple

import optuna
from optuna.distributions import BaseDistribution, CategoricalDistribution, FloatDistribution, IntDistribution
from optuna.trial import TrialState

from experiments.core.plan import Plan
from experiments.core.space import Interval, Point
from experiments.strategies.unit_cube import Draw, UnitCube
from mlpcore.arrays import Array

STARTUP_TRIALS = 12  # configurations that TPE draws at random before it begins to learn
REDUCTION_FACTOR = 3  # each rung has this many times the epochs, and this many times fewer configurations


class Suggestion(NamedTuple):
    trial: optuna.Trial
    draw: Draw


class OptunaStudy:
    """It maximises every score, so they are told with their signs.

    Attributes:
        is_exhausted: whether a user's sampler, such as a `GridSampler`, has said that it has no more to suggest.
    """

    def __init__(self, plan: Plan, cube: UnitCube, first_rung: int) -> None:
        self.plan, self.cube = plan, cube
        self.distributions = {name: self._distribution(factor) for name, factor in cube.factors.items()}
        self.is_exhausted = False
        pruner = optuna.pruners.SuccessiveHalvingPruner(min_resource=first_rung, reduction_factor=REDUCTION_FACTOR)
        directions = [optuna.study.StudyDirection.MAXIMIZE] * (1 + len(plan.other_metrics))
        self.study = optuna.create_study(directions=directions, sampler=self._sampler(), pruner=pruner)
        # A sampler calls this when it is done, and Optuna's own raises unless Optuna runs the loop.
        self.study.stop = lambda: setattr(self, "is_exhausted", True)  # type: ignore[method-assign]

    def ask(self, draw: Draw | None = None) -> Suggestion:
        """The sampler's next suggestion, or else `draw`."""
        if draw:
            pairs = zip(self.distributions.items(), draw, strict=True)
            self.study.enqueue_trial({name: one.to_external_repr(at) for (name, one), at in pairs if at is not None})
        trial = self.study.ask(self.distributions)
        suggested = tuple(self._drawn(name, trial.params[name]) for name in self.distributions)
        return Suggestion(trial, draw or self.cube.without_inactive(suggested))

    def tell(self, suggestion: Suggestion, scores: Array, shortfall: float) -> None:
        """`shortfall` is how far it is from meeting `require`."""
        suggestion.trial.set_user_attr("shortfall", float(shortfall))
        self.study.tell(suggestion.trial, scores.tolist())

    def tell_pruned(self, suggestion: Suggestion) -> None:
        self.study.tell(suggestion.trial, state=TrialState.PRUNED)

    def discard(self, suggestion: Suggestion) -> None:
        """The sampler learns nothing from it."""
        self.study.tell(suggestion.trial, state=TrialState.FAIL)

    def _sampler(self) -> optuna.samplers.BaseSampler:
        options = self.plan.options
        if self.plan.sampler:  # a copy, so that the same call makes the same search again
            sampler: optuna.samplers.BaseSampler = copy.deepcopy(self.plan.sampler)
            return sampler
        if options.search == "random":
            return _SobolSampler(self.distributions, options.search_seed)
        return optuna.samplers.TPESampler(
            seed=options.search_seed,
            multivariate=True,
            constant_liar=True,
            n_startup_trials=STARTUP_TRIALS,
            constraints_func=(lambda trial: [trial.user_attrs["shortfall"]]) if options.require else None,
        )

    def _distribution(self, factor: list[Point] | Interval) -> BaseDistribution:
        """Our samplers draw the index of a listed level. A user's draws the value, since it may have been told them."""
        if isinstance(factor, Interval):
            if factor.whole:
                return IntDistribution(int(factor.low), int(factor.high), log=factor.log)
            return FloatDistribution(factor.low, factor.high, log=factor.log)
        if self.plan.sampler:
            values = [value for level in factor for value in level.values()]
            is_simple = len(values) == len(factor) and all(isinstance(one, int | float | str | None) for one in values)
            return CategoricalDistribution(values if is_simple else range(len(factor)))
        is_ordered = all(isinstance(value, int | float | tuple | list | None) for value in factor[0].values())
        if self.plan.options.search == "tpe" and not is_ordered:
            return CategoricalDistribution(range(len(factor)))
        return IntDistribution(0, len(factor) - 1)

    def _drawn(self, name: str, suggested: Any) -> float:
        factor = self.cube.factors[name]
        if isinstance(factor, list) or factor.whole:
            return int(self.distributions[name].to_internal_repr(suggested))
        rounded = float(f"{suggested:.3g}")  # three digits are enough, and easy to read
        return rounded if factor.low <= rounded <= factor.high else float(suggested)


class _SobolSampler(optuna.samplers.QMCSampler):
    """It knows the space from the start. Optuna's own would draw at random until a first trial had finished."""

    def __init__(self, distributions: dict[str, BaseDistribution], seed: int) -> None:
        super().__init__(scramble=True, seed=seed)
        self.distributions = distributions

    def infer_relative_search_space(self, study: Any, trial: Any) -> dict[str, BaseDistribution]:
        return {name: one for name, one in self.distributions.items() if not one.single()}
