"""Lower confidence bounds on how far one configuration is ahead of another.

Each pair gets several tests, and the highest bound counts. The first is the plain t-test. The others borrow the
typical noise of the best configurations, and raise the rival's low scores to a floor, so that an erratic rival can
still be beaten. Every test allows for the noise of the configurations that score between the two. docs/methods.md gives
the reasons.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from experiments.stats.noise_by_level import NoiseByLevel
from experiments.stats.sampling_error import UNSHARED
from experiments.stats.score_matrix import ScoreMatrix
from experiments.stats.t_intervals import MeanEstimate, critical_t, estimate_difference, variance_ratio
from mlpcore.arrays import Array

FLOORS = (0, 0, 0.25, 0.5, 0.75, 1)  # for each test, the quantile of a rival's scores to which lower ones are raised
MAX_EXTRA_TAIL = 0.001  # the highest error rate allowed to any test but the plain one
LEADERS = 8  # the best configurations, from which the typical noise is estimated
MAX_BORROWED_DF = 7  # the most degrees of freedom that the typical noise adds to a pair's own
STEADIER_LEVEL = 0.005  # the significance level at which a pair's own seeds show it to be less noisy than is typical
SEEDS_MATTER = 0.2  # more seeds are of use if they cause at least this share of a difference's variance
CHUNK = 200_000  # scores handled at once, to bound the memory


class Differences(NamedTuple):
    """Estimates of how far configurations are ahead of their rivals. Every field is (tests, pairs).

    Attributes:
        observed: the difference between the two means in the ranking.
        mean: the mean difference from the rival's floored scores.
        seed_variance: the part of that mean's variance which more seeds would shrink.
        data_variance: the part that comes from the validation rows, which they would not.
        n: the number of runs behind the mean.
        df: its degrees of freedom.
        known_variance: the part of `data_variance` that comes from a formula, and is not estimated from the runs.
    """

    observed: Array
    mean: Array
    seed_variance: Array
    data_variance: Array
    n: Array
    df: Array
    known_variance: Array

    def lower_bound(self, tail: float) -> Array:
        """(pairs,) a bound that the true difference falls below only with the probability `tail`."""
        error, df = self._standard_error()
        t = np.vstack([critical_t(df[:1], tail), critical_t(df[1:], min(tail, MAX_EXTRA_TAIL))])
        bounds = self.mean - t * error
        return np.asarray(np.minimum(bounds, self.observed).max(axis=0))

    def p_value(self) -> Array:
        """(pairs,) the smallest tail at which `lower_bound` is above 0."""
        error, df = self._standard_error()
        with np.errstate(divide="ignore", invalid="ignore"):
            p = special.stdtr(df, -np.nan_to_num(self.mean / error))
        p[1:][p[1:] > MAX_EXTRA_TAIL] = 1
        return np.where(self.observed[0] > 0, p.min(axis=0), 1)

    def seeds_matter(self) -> Array:
        """(pairs,) whether more seeds would tighten the bound by much."""
        return np.asarray(self.seed_variance[0] >= SEEDS_MATTER * (self.seed_variance + self.data_variance)[0])

    def with_seeds(self, seeds: int) -> "Differences":
        """The estimates as they would be with this many seeds, if the means and spreads stayed the same."""
        n = np.maximum(self.n, seeds)
        return self._replace(seed_variance=self.seed_variance * self.n / n, n=n, df=np.maximum(self.df, n - 1))

    def select(self, pairs: Array) -> "Differences":
        """Only these pairs."""
        return Differences(*(field[:, pairs] for field in self))

    def without_floors(self) -> "Differences":
        """Only the two tests that take the rival's scores as they are."""
        return Differences(*(field[:2] for field in self))

    def _standard_error(self) -> tuple[Array, Array]:
        """The standard error, and Satterthwaite's degrees of freedom for it."""
        variance = self.seed_variance + self.data_variance
        with np.errstate(divide="ignore", invalid="ignore"):
            df_factor = np.square(variance / (variance - self.known_variance))
        df = np.where(self.known_variance > 0, np.fmin(self.df * df_factor, 1000).round(), self.df)
        return np.sqrt(variance), df


class PairwiseTests:
    """Estimates the difference between any two configurations of a matrix."""

    def __init__(self, matrix: ScoreMatrix) -> None:
        self.matrix = matrix
        self.floors = _floors(matrix.scores, matrix.counts)
        self.n_leaders = min(LEADERS, len(matrix.means))
        self.typical_variance = self._typical_variance()
        self.noise_by_level = NoiseByLevel(matrix)

    def differences(self, ahead: Array, behind: Array) -> Differences:
        """Each configuration in `ahead` minus the one at the same place in `behind`. The indexes are broadcast."""
        ahead, behind = np.broadcast_arrays(np.atleast_1d(ahead), behind)
        size = max(1, CHUNK // self.matrix.scores.shape[1])
        starts = range(0, len(ahead) or 1, size)
        parts = [self._differences(ahead[start : start + size], behind[start : start + size]) for start in starts]
        return Differences(*np.concatenate(parts, axis=-1))

    def _differences(self, ahead: Array, behind: Array) -> Differences:
        matrix = self.matrix
        floored = np.maximum(matrix.scores[behind], self.floors[:, behind, None])  # (tests, pairs, replicates)
        own = estimate_difference(matrix.scores[ahead], floored, matrix.paired)
        variance, df = self._with_typical_noise(own)
        variance[0], df[0] = own.variance[0], own.df[0]  # the plain test borrows no typical noise
        variance = np.maximum(variance, self._unseen_variance(ahead, own))
        known = self._sampling_variance(ahead, behind)
        data_variance = variance * matrix.fold_overlap if matrix.folds else known
        observed = matrix.means[ahead] - matrix.means[behind]
        return Differences(*np.broadcast_arrays(observed, own.mean, variance / own.n, data_variance, own.n, df, known))

    def _typical_variance(self) -> float:
        """The variance of a difference between two leaders. Taking the lower quartile leaves out erratic ones."""
        leaders = self.matrix.scores[self.matrix.ranking[:LEADERS]]
        first, second = np.triu_indices(len(leaders), 1)
        pairs = estimate_difference(leaders[first], leaders[second], self.matrix.paired)
        variances = pairs.variance * variance_ratio(pairs.df, 0.25)  # this undoes the bias of a lower quartile
        variances = variances[np.isfinite(variances) & (variances > 0)]
        return float(np.quantile(variances, 0.25)) if len(variances) > 1 else 0.0

    def _with_typical_noise(self, own: MeanEstimate) -> tuple[Array, Array]:
        """Raise each pair's variance to the typical one, as far as its own seeds allow.

        That estimate rests on more runs than the pair's own, so it also has more degrees of freedom.
        """
        if not self.typical_variance:
            return own.variance, own.df
        plausible = np.minimum(self.typical_variance, own.variance * variance_ratio(own.df, STEADIER_LEVEL))
        borrowed_df = np.minimum(own.df * self.n_leaders / 2, MAX_BORROWED_DF)
        return np.maximum(own.variance, plausible), own.df + borrowed_df

    def _unseen_variance(self, ahead: Array, own: MeanEstimate) -> Array:
        """(tests, pairs) the least variance of each pair: as if one of its runs were as noisy as those between the two.

        Where seeds either succeed or fail, one configuration may draw only successes and another only failures. Both
        then look steady, and only those that drew some of each show how far a seed can move a score.
        """
        between = self.noise_by_level.below(ahead, own.mean)
        return np.asarray(np.minimum(between, np.square(own.mean)) / own.n)  # noise beyond the gap tells nothing of it

    def _sampling_variance(self, ahead: Array, behind: Array) -> Array:
        """(pairs,) how much each difference would vary over other validation sets."""
        each = self.matrix.sampling_variance
        if each is None:
            return np.zeros(len(ahead))
        return np.where(self.matrix.are_identical(ahead, behind), 0, UNSHARED * (each[ahead] + each[behind]))


def _floors(scores: Array, counts: Array) -> Array:
    """(tests, configurations) the `FLOORS` quantiles of each row. np.nanquantile would loop over the rows."""
    ordered, rows = np.sort(scores, axis=1), np.arange(len(scores))
    places = np.outer(FLOORS, counts - 1)
    below, above = ordered[rows, np.floor(places).astype(int)], ordered[rows, np.ceil(places).astype(int)]
    return np.asarray(below + (above - below) * (places % 1))
