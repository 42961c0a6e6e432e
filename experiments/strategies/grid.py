"""Grid search: every configuration on every seed."""

from collections.abc import Iterator

from experiments.core.strategy import Strategy
from experiments.core.trial import TrialRow


class GridSearch(Strategy):
    def rounds(self) -> Iterator[list[TrialRow]]:
        plan = self.plan
        for point, settings in zip(plan.points, plan.configurations, strict=True):
            self.add_rows(settings, plan.seeds, plan.tags_at(point))
        yield self.rows
