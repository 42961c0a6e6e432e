"""The rule behind every verdict, with a Bonferroni correction for all the comparisons that a sweep makes.

One configuration beats another if the lower bound on its lead is above 0.
One value of a key is better than another if its best configuration beats every configuration with the other value.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from experiments.stats.pairwise_bounds import Differences, PairwiseTests
from experiments.stats.score_matrix import ScoreMatrix
from experiments.stats.t_intervals import ALPHA
from mlpcore.arrays import Array

Group = Array  # the indexes of the configurations that have one value of a key, best first

ALL_PAIRS_UP_TO = 30  # values of a key. With more, each is compared only with the best
SKEW_EXPONENT = 1.4  # scores are skewed, so t's far tail is too thin. The correction is raised to this power
SEQUENTIAL_PENALTY = 4  # looking again after each round of seeds costs about as much as this many separate tests
SEED_COUNTS = (5, 10, 15, 20, 30, 50, 100, 200, 500, 1000)  # the answers that `seeds_needed` can give


class GroupDifferences(NamedTuple):
    """For each of several comparisons, one group's best configuration against every configuration of another group.

    Attributes:
        best: (comparisons,) the best configuration of the first group.
        comparison: (pairs,) the comparison that each pair of configurations belongs to.
        rival: (pairs,) the pair's configuration from the second group.
        differences: the estimates for those pairs.
    """

    best: Array
    comparison: Array
    rival: Array
    differences: Differences

    def lower_bound(self, tail: float) -> Array:
        """(comparisons,) the bound on the lead over the hardest rival."""
        lowest = np.full(len(self.best), np.inf)
        np.minimum.at(lowest, self.comparison, self.differences.lower_bound(tail))
        return lowest

    def p_value(self) -> Array:
        """(comparisons,) against the hardest rival, before any correction."""
        highest = np.zeros(len(self.best))
        np.maximum.at(highest, self.comparison, self.differences.p_value())
        return highest

    def select(self, pairs: Array) -> "GroupDifferences":
        """Only these pairs."""
        return GroupDifferences(self.best, self.comparison[pairs], self.rival[pairs], self.differences.select(pairs))


class Comparator:
    """Gives verdicts on one matrix of scores. The probability that any of them is wrong is about `alpha` at most.

    Args:
        matrix: the scores.
        factors: for each key, a `Group` for each of its values.
        alpha: the family-wise error rate.

    Example:
        >>> scores = np.array([[0.90, 0.91, 0.92, 0.90], [0.60, 0.63, 0.61, 0.62], [0.91, 0.89, 0.92, 0.90]])
        >>> a, b, c = np.array([0]), np.array([1]), np.array([2])
        >>> comparator = Comparator(ScoreMatrix(scores), [[a, b, c]])
        >>> comparator.verdict(a, b), comparator.verdict(a, c)
        ('better', 'unclear')
        >>> comparator.could_be_best.tolist()
        [True, False, True]
    """

    def __init__(self, matrix: ScoreMatrix, factors: list[list[Group]], alpha: float = ALPHA) -> None:
        self.matrix = matrix
        self.factors = factors
        self.alpha = alpha
        self.tests = PairwiseTests(matrix)
        self.winner = int(matrix.ranking[0])

    @cached_property
    def tail(self) -> float:
        """The error rate of one bound: `alpha`, divided among the pairs of values and their contenders."""
        n_tests = 0.0
        for groups in self.factors:
            # A contender is a configuration that could be the best of its group, and so could have stood for it.
            within_groups = self.group_differences(groups, groups)
            n_contenders = np.count_nonzero(within_groups.differences.lower_bound(ALPHA / 2) <= 0)
            n_tests += n_contenders * (min(len(groups), ALL_PAIRS_UP_TO) - 1) / 2
        penalty = SEQUENTIAL_PENALTY if self.matrix.sequential else 1
        return float(self.alpha / 2 / max(n_tests, 1) ** SKEW_EXPONENT / penalty)

    @cached_property
    def could_be_best(self) -> Array:
        """(configurations,) true for those that the winner does not beat."""
        unbeaten = self.lower_bound(np.array(self.winner), np.arange(len(self.matrix.means))) <= 0
        tiers = self.matrix.tiers
        return np.asarray(unbeaten & ~self.matrix.all_diverged & (tiers == tiers[self.winner]))

    def lower_bound(self, ahead: Array, behind: Array) -> Array:
        """The bound on the lead of each configuration in `ahead` over the one at the same place in `behind`."""
        return self.tests.differences(ahead, behind).lower_bound(self.tail)

    def group_differences(self, ahead: list[Group], behind: list[Group]) -> GroupDifferences:
        """Compare each group in `ahead` with the one at the same place in `behind`."""
        tiers = self.matrix.tiers
        if tiers.any():  # a configuration in a lower tier cannot stand for its group
            behind = [group[tiers[group] == tiers[group[0]]] for group in behind]
        comparison = np.repeat(np.arange(len(behind)), [len(group) for group in behind])
        best, rivals = np.array([group[0] for group in ahead]), np.concatenate(behind)
        return GroupDifferences(best, comparison, rivals, self.tests.differences(best[comparison], rivals))

    def verdicts(self, forward: GroupDifferences, backward: GroupDifferences) -> tuple[Array, Array, Array]:
        """Judge comparisons, given their differences in both directions.

        Returns:
            Three arrays of shape (comparisons,): the verdict, and the low and high ends of the difference's interval.
            A verdict is "better", "worse", "equivalent" or "unclear".
        """
        matrix, a, b = self.matrix, forward.best, backward.best
        identical = matrix.are_identical(a, b)  # no number of seeds would separate these
        low = np.where(identical, 0, forward.lower_bound(self.tail))
        high = np.where(identical, 0, -backward.lower_bound(self.tail))
        tiers, means = matrix.tiers, matrix.means
        cases = [
            ((tiers[a] < tiers[b]) & (means[a] >= means[b]), "better"),
            ((tiers[b] < tiers[a]) & (means[b] >= means[a]), "worse"),
            (tiers[a] != tiers[b], "unclear"),  # one scores higher, and the other fails less
            ((-matrix.margin <= low) & (high <= matrix.margin), "equivalent"),
            (low > 0, "better"),
            (high < 0, "worse"),
        ]
        return np.select([case for case, _ in cases], [word for _, word in cases], "unclear"), low, high

    def verdict(self, a: Group, b: Group) -> str:
        """The verdict on group `a` against group `b`."""
        verdicts, _, _ = self.verdicts(self.group_differences([a], [b]), self.group_differences([b], [a]))
        return str(verdicts[0])

    def adjusted_p_values(self, forward: GroupDifferences, backward: GroupDifferences) -> Array:
        """(comparisons,) two-sided, and corrected so that a verdict of better or worse needs one below 0.05."""
        return np.asarray((np.minimum(forward.p_value(), backward.p_value()) * ALPHA / self.tail).clip(max=1))

    def seeds_needed(self, forward: GroupDifferences, backward: GroupDifferences, unclear: Array) -> Array:
        """(comparisons,) the first of `SEED_COUNTS` that would settle each `unclear` one, or NaN if none would."""
        # A rival that is beaten stays beaten, so only the others need another look.
        sides = [
            side.select(unclear[side.comparison] & (side.differences.lower_bound(self.tail) <= 0))
            for side in (forward, backward)
        ]
        seeds_help = np.zeros(len(unclear), bool)
        for side in sides:
            seeds_help[side.comparison[side.differences.seeds_matter()]] = True
        needed = np.full(len(unclear), np.nan)
        waiting = unclear & seeds_help
        tried = np.minimum(self.matrix.counts[forward.best], self.matrix.counts[backward.best])
        for seeds in SEED_COUNTS:
            if not waiting.any():
                break
            projected = [side._replace(differences=side.differences.with_seeds(seeds)) for side in sides]
            settled = waiting & (seeds > tried) & (self.verdicts(*projected)[0] != "unclear")
            needed[settled] = seeds
            waiting &= ~settled
        return needed
