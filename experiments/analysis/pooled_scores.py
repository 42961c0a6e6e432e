"""The normalised scores of the same methods or settings on several problems, and verdicts on their means."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from experiments.analysis.problems import LABEL
from experiments.analysis.runs import Runs
from experiments.stats.aggregates import mean_difference, normalised, stacked
from experiments.stats.multiple_comparisons import SEQUENTIAL_PENALTY
from experiments.stats.sampling_error import UNSHARED
from experiments.stats.t_intervals import ALPHA
from mlpcore.arrays import Array


@dataclass(frozen=True)
class PooledScores:
    """Scores over problems. They keep the metric's direction, so the best normalised loss is 0.

    Attributes:
        names: the methods or settings.
        problems: for each problem, runs from `Problem.tested` that have all of those names.
    """

    names: list[str]
    problems: list[Runs]

    @property
    def sign(self) -> int:
        return self.problems[0].sign

    @cached_property
    def scores(self) -> Array:
        """(names, problems, runs) from 0 to 1."""
        return self._normalised[0]

    @cached_property
    def means(self) -> Array:
        """(names, problems)"""
        return np.asarray(np.nanmean(self.scores, axis=-1))

    @cached_property
    def ranking(self) -> Array:
        """The indexes of the names, best first. One that mostly failed on some problem follows those that did not."""
        tiers = np.max([runs.matrix.tiers[rows] for runs, rows in zip(self.problems, self._rows, strict=True)], axis=0)
        return np.lexsort((-self.sign * self.means.mean(axis=1), tiers))

    @property
    def n_pairs(self) -> int:
        return max(1, len(self.names) * (len(self.names) - 1) // 2)

    def compare(self, a: Array, b: Array) -> pd.DataFrame:
        """A row of comparisons.csv for each pair of indexes. The verdicts are about these very problems."""
        first, ranges = self.problems[0], self._normalised[1]
        n_tests = self.n_pairs * (SEQUENTIAL_PENALTY if first.raced else 1)
        each = np.zeros(self.means.shape)  # the variance of each mean over other held-out rows
        for column, (runs, rows) in enumerate(zip(self.problems, self._rows, strict=True)):
            if (variance := runs.matrix.sampling_variance) is not None:
                each[:, column] = variance[rows] / ranges[column] ** 2
        paired, overlap = all(runs.paired for runs in self.problems), first.matrix.fold_overlap
        diff, low, high, p = mean_difference(
            self.scores[a], self.scores[b], paired, ALPHA / n_tests, overlap, UNSHARED * (each[a] + each[b])
        )
        margin = np.mean([runs.metric.margin for runs in self.problems] / ranges)
        above, below = ("better", "worse")[:: self.sign]
        cases = [(-margin <= low) & (high <= margin), low > 0, high < 0]
        names = np.array(self.names, object)
        return pd.DataFrame(
            {"a": names[a], "b": names[b], "diff": diff, "low": low.clip(-1), "high": high.clip(max=1)}
            | {"p": (p * n_tests).clip(max=1), "verdict": np.select(cases, ["equivalent", above, below], "unclear")}
        )

    @cached_property
    def _rows(self) -> list[Array]:
        """For each problem, (names,) the number of each name's configuration."""
        return [pd.Index(runs.configurations[LABEL].astype(str)).get_indexer(self.names) for runs in self.problems]

    @cached_property
    def _normalised(self) -> tuple[Array, Array]:
        parts = [runs.sign * runs.matrix.scores[rows] for runs, rows in zip(self.problems, self._rows, strict=True)]
        return normalised(stacked(parts))
