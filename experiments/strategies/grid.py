"""Every configuration on every seed."""

from collections.abc import Iterator

from experiments.core.strategy import Strategy
from experiments.core.trial import TrialRow


class Grid(Strategy):
    def rounds(self) -> Iterator[list[TrialRow]]:
        plan = self.plan
        for choice, settings in zip(plan.choices, plan.configurations, strict=True):
            self.enter(settings, plan.seeds, dict(plan.tags(choice)))
        yield self.rows
