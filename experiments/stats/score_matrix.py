"""The scores of every configuration on every seed, which is all that the statistics see of a sweep."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlpcore.arrays import Array


@dataclass(frozen=True)
class ScoreMatrix:
    """Scores, with the facts about the experiment that change how they must be compared.

    Attributes:
        scores: (configurations, replicates), signed so that higher is better, with NaN where there is no run.
        margin: a smaller difference counts as none.
        paired: whether a column is the same replicate, such as the same seed, in every row.
        folds: K, if the replicates are the folds of a repeated K-fold split.
        sequential: whether seeds were added until the verdicts settled, which calls for wider intervals.
        diverged: (configurations,) true where every run diverged, so that the scores are only stand-ins.
        sampling_variance: (configurations,) of each mean over other validation sets, if the set is a small one.
        signatures: like `scores`, but equal in two rows only if they are the very same model. By default, `scores`.
        lost: (configurations,) the share of each one's trials that diverged or crashed.
        excluded: (configurations,) true for those that may not win, whatever they score.

    Example:
        >>> matrix = ScoreMatrix(np.array([[1.0, 2.0, np.nan], [4.0, 5.0, 6.0]]))
        >>> matrix.means.tolist(), matrix.counts.tolist(), matrix.ranking.tolist()
        ([1.5, 5.0], [2, 3], [1, 0])
    """

    scores: Array
    margin: float = 0.0
    paired: bool = True
    folds: int | None = None
    sequential: bool = False
    diverged: Array | None = None
    sampling_variance: Array | None = None
    signatures: Array | None = None
    lost: Array | None = None
    excluded: Array | None = None

    @cached_property
    def means(self) -> Array:
        """(configurations,)"""
        return np.asarray(np.nanmean(self.scores, axis=1))

    @cached_property
    def counts(self) -> Array:
        """(configurations,) the number of runs of each."""
        return np.asarray(np.isfinite(self.scores).sum(axis=1))

    @cached_property
    def all_diverged(self) -> Array:
        """(configurations,) `diverged`, or all false if that is not known."""
        return np.zeros(len(self.scores), bool) if self.diverged is None else self.diverged

    @cached_property
    def tiers(self) -> Array:
        """(configurations,) 0 as a rule, 1 where most trials gave no score, and 4 where none gave one.

        One that is `excluded` has 2 or 3 in place of 0 or 1.
        The few scores of a configuration that mostly fails are no evidence that it is good, so it ranks lower.
        """
        mostly_lost = False if self.lost is None else self.lost > 0.5
        excluded = False if self.excluded is None else self.excluded
        return np.where(self.all_diverged, 4, 2 * excluded + mostly_lost)

    @cached_property
    def ranking(self) -> Array:
        """The configurations' indexes, best first within each tier. A tie goes to the one that lost less."""
        rounded = np.array([float(f"{mean:.12g}") for mean in self.means])  # so that rounding error breaks no tie
        return np.lexsort((np.zeros(len(rounded)) if self.lost is None else self.lost, -rounded, self.tiers))

    @cached_property
    def ignores_seeds(self) -> bool:
        """Whether runs were repeated, and always gave the same score."""
        is_constant = np.nanmax(self.scores, axis=1) == np.nanmin(self.scores, axis=1)
        if self.lost is not None:  # a failure on only some seeds depends on the seed too
            is_constant &= (self.lost == 0) | (self.lost == 1)
        return bool(self.counts.max() > 1 and is_constant.all())

    @property
    def fold_overlap(self) -> float:
        """What Nadeau and Bengio (2003) add to 1/n in the variance of a mean, since folds share training rows."""
        return 1 / (self.folds - 1) if self.folds else 0.0

    def are_identical(self, a: Array, b: Array) -> Array:
        """Whether configurations `a` and `b` are one model under two names: equal on every seed, and not constant."""
        signatures = self.scores if self.signatures is None else self.signatures
        first, second = np.broadcast_arrays(signatures[a], signatures[b])
        equal = first == second
        varies = first.max(-1, where=equal, initial=-np.inf) > first.min(-1, where=equal, initial=np.inf)
        return np.asarray(varies & (equal | np.isnan(first - second)).all(axis=-1))
