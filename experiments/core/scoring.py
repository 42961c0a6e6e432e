"""All the scores that a sweep weighs: its metrics, and the bounds that `require` sets."""

import math
from collections.abc import Collection
from typing import NamedTuple, Self

import numpy as np

from experiments.core.metric import Metric
from experiments.core.objective import Objective
from experiments.core.plan import Plan
from experiments.core.trial import Result
from mlpcore.arrays import Array

HOPELESS = 1e9  # the shortfall of a configuration that has no score


class Requirement(NamedTuple):
    """The range in which the winner's mean of one score must lie. config.yaml stores these fields."""

    score: str
    low: float = -math.inf
    high: float = math.inf

    def shortfall(self, means: Array) -> Array:
        """How far each mean lies outside the range, as a share of the bound. It is 0 inside.

        >>> Requirement("ms", high=5).shortfall(np.array([4, 5, 6])).tolist()
        [0.0, 0.0, 0.2]
        """
        nearest = np.clip(means, self.low, self.high)
        shares = np.abs(means - nearest) / np.where(nearest == 0, 1, np.abs(nearest))
        return np.asarray(np.nan_to_num(np.where(shares < 1e-12, 0, shares), nan=HOPELESS, posinf=HOPELESS))


class Scoring(NamedTuple):
    """
    Attributes:
        metrics: the first ranks. With more, the sweep also finds their Pareto front.
        requirements: what the winner must meet.
    """

    metrics: list[Metric]
    requirements: list[Requirement]

    @classmethod
    def of(cls, objective: Objective, plan: Plan, results: Collection[Result]) -> Self:
        """Raises InputError if the objective has no score of a name that the user gave."""
        others = [objective.other_metric(name, minimize, results) for name, minimize in plan.other_metrics.items()]
        requirements = [
            Requirement(
                objective.other_metric(name, None, results).name, ends.get("min", -math.inf), ends.get("max", math.inf)
            )
            for name, ends in (plan.options.require or {}).items()
        ]
        return cls([objective.metric(results), *others], requirements)

    def shortfall(self, results: list[Result]) -> float:
        """How far one configuration's means are from meeting every requirement. It is 0 if they do."""
        total = 0.0
        for requirement in self.requirements:
            scores = np.array([Metric(requirement.score, "").score_of(result) for result in results])
            measured = scores[~np.isnan(scores)]
            total += float(requirement.shortfall(measured.mean())) if len(measured) else HOPELESS
        return total
