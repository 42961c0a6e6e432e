"""Grid search: every configuration on every seed."""

from collections.abc import Iterator
from itertools import groupby

from experiments.core.strategy import Strategy
from experiments.core.trial import TrialRow


class GridSearch(Strategy):
    def rounds(self) -> Iterator[list[TrialRow]]:
        plan = self.plan
        for point, settings in zip(plan.points, plan.configurations, strict=True):
            self.add_rows(settings, plan.seeds, plan.tags_at(point))
        yield self.rows

    def rows_to_keep(self) -> list[TrialRow]:
        """No configuration keeps more than one seed above the fewest. One that has none is left out."""
        finished = super().rows_to_keep()
        by_configuration = [list(rows) for _, rows in groupby(finished, key=lambda row: id(row.settings))]
        most = min(map(len, by_configuration), default=0) + 1
        return [row for rows in by_configuration for row in rows[:most]]
