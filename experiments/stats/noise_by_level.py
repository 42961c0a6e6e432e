"""How noisy the configurations are whose mean scores lie in a given range."""

import numpy as np

from experiments.stats.score_matrix import ScoreMatrix
from experiments.stats.t_intervals import estimate_difference
from mlpcore.arrays import Array


class NoiseByLevel:
    """Sorts the configurations by their means, and takes the variance of the difference between each and the next.

    Example:
        >>> scores = np.array([[9.0, 9.0, 9.0], [9.0, 0.0, 9.0], [0.0, 0.0, 0.0]])
        >>> NoiseByLevel(ScoreMatrix(scores)).below(np.array([0, 0]), np.array([3.0, 9.0])).tolist()
        [0.0, 27.0]
    """

    def __init__(self, matrix: ScoreMatrix) -> None:
        self.means = matrix.means
        order = np.argsort(-self.means, kind="stable")
        self.places = np.argsort(order)
        self.negated_means = -self.means[order]  # they ascend, as np.searchsorted needs
        variances = estimate_difference(matrix.scores[order[:-1]], matrix.scores[order[1:]], matrix.paired).variance
        known = np.isfinite(variances)
        # Running totals give the mean over any range in one step.
        self.totals = np.cumsum([0, *np.where(known, variances, 0)])
        self.counts = np.cumsum([0, *known])

    def below(self, configurations: Array, gaps: Array) -> Array:
        """The mean of those variances, from each configuration down to the last that is less than its gap behind.

        It is 0 where no other is that near. The arguments are broadcast.
        """
        first = self.places[configurations]
        lowest = self.means[configurations] - gaps * (1 - 1e-6)  # rounding must not let in one that is the gap behind
        last = np.maximum(np.searchsorted(self.negated_means, -lowest) - 1, first)
        n = np.maximum(self.counts[last] - self.counts[first], 1)
        return np.asarray((self.totals[last] - self.totals[first]) / n)
