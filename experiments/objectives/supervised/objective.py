"""The base class of the objectives that learn from `data`."""

from collections.abc import Collection
from typing import Any

from experiments.core.metric import Metric
from experiments.core.objective import Objective
from experiments.core.plan import Plan
from experiments.core.trial import Result
from experiments.objectives.supervised.data import SupervisedData


class SupervisedObjective(Objective):
    """It is scored by us, on splits that we make. So its metric is known before any trial has run."""

    data: SupervisedData

    def prepare(self, plan: Plan) -> list[str]:
        self.data = SupervisedData(plan)
        return self.data.describe()

    def metric(self, results: Collection[Result]) -> Metric:
        return self.data.metric

    def config_entries(self, plan: Plan) -> dict[str, Any]:
        return self.data.config_entries()
