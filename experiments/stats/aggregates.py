"""Scores over several problems, aggregated after Agarwal et al. (2021) and Demšar (2006).

Every problem counts equally, however many runs it has. NaN stands for a missing run.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from experiments.stats.t_intervals import ALPHA, critical_t, estimate_difference
from mlpcore.arrays import Array

RESAMPLES = 2000
MIN_RESAMPLES = 200
MAX_WEIGHTS = 4_000_000  # resamples times runs. A large table gets fewer resamples


def stacked(problems: list[Array]) -> Array:
    """(methods, problems, runs), from each problem's (methods, runs)."""
    width = max(scores.shape[1] for scores in problems)
    padded = [np.pad(scores, [(0, 0), (0, width - scores.shape[1])], constant_values=np.nan) for scores in problems]
    return np.stack(padded, axis=1)


def normalised(scores: Array) -> tuple[Array, Array]:
    """Scale each problem of (methods, problems, runs) from its lowest score, 0, to its highest, 1.

    Returns:
        The scaled scores, and (problems,) the ranges that they were divided by. Equal scores all become 0.5.
    """
    low, high = np.nanmin(scores, axis=(0, 2)), np.nanmax(scores, axis=(0, 2))
    ranges = np.where(high > low, high - low, np.inf)
    return (scores - low[:, None]) / ranges[:, None] + np.where(high > low, 0, 0.5)[:, None], ranges


class Bootstrap:
    """One method's runs, resampled within each problem.

    Each statistic has a row for each resample. Row 0 is that of the runs as they are.

    Args:
        scores: (problems, runs).
        rng: draws the resamples.
        n_runs: how many runs all the methods have together, which limits the resamples.

    Example:
        >>> runs = Bootstrap(np.array([[0.0, 0.2], [0.4, 1.0]]), np.random.default_rng(0))
        >>> round(float(runs.mean()[0]), 2), round(float(runs.iqm()[0]), 2)
        (0.4, 0.3)
    """

    def __init__(self, scores: Array, rng: np.random.Generator, n_runs: int = 1) -> None:
        self.scores = [np.sort(row[~np.isnan(row)]) for row in scores]
        self.counts = np.array([len(row) for row in self.scores])
        size = int(np.clip(MAX_WEIGHTS // n_runs, MIN_RESAMPLES, RESAMPLES))
        # For each problem, (resamples, runs) each run's share of it.
        self.weights = [np.vstack([np.ones(n), rng.multinomial(n, [1 / n] * n, size)]) / n for n in self.counts]

    def mean(self) -> Array:
        return np.asarray(np.mean([weights @ row for weights, row in zip(self.weights, self.scores, strict=True)], 0))

    def iqm(self) -> Array:
        """The interquartile mean: that of the middle half of all the runs."""
        scores, shares_below = self._distribution()
        cut = len(scores) // 4 / len(scores)
        return np.asarray(np.diff(shares_below.clip(cut, 1 - cut)) @ scores / (1 - 2 * cut))

    def profile(self, thresholds: Array) -> Array:
        """(resamples, thresholds) the share of the runs that score above each threshold."""
        scores, shares_below = self._distribution()
        return np.asarray(1 - shares_below[:, np.searchsorted(scores, thresholds, "right")])

    def beats(self, other: "Bootstrap") -> Array:
        """The probability that a run scores above one of `other` on the same problem. A tie counts as half."""
        chances = []
        for own, weights, theirs, their_weights in zip(
            self.scores, self.weights, other.scores, other.weights, strict=True
        ):
            below = _cumulative(their_weights)
            beaten = (
                below[:, np.searchsorted(theirs, own, "left")] + below[:, np.searchsorted(theirs, own, "right")]
            ) / 2
            chances.append((weights * beaten).sum(axis=1))
        return np.asarray(np.mean(chances, axis=0))

    def widening(self, fold_overlap: float = 0.0) -> float:
        """How many times too narrow a percentile interval is on so few runs, judged by Student's t. NaN for one run."""
        n = self.counts
        if n.min() < 2:
            return np.nan
        variances = 1 / n + fold_overlap
        df = variances.sum() ** 2 / (variances**2 / (n - 1)).sum()
        t_over_z = special.stdtrit(df, ALPHA / 2) / special.ndtri(ALPHA / 2)
        return float(t_over_z * np.sqrt(variances.sum() / ((n - 1) / n**2).sum()))

    def _distribution(self) -> tuple[Array, Array]:
        """All the scores in order, and (resamples, runs + 1) the share of the runs before each."""
        scores = np.concatenate(self.scores)
        order = np.argsort(scores)
        return scores[order], _cumulative(np.hstack(self.weights)[:, order] / len(self.scores))


def _cumulative(weights: Array) -> Array:
    return np.pad(weights.cumsum(axis=1), [(0, 0), (1, 0)])


def percentile_interval(statistic: Array, widening: float = 1.0) -> tuple[Array, Array, Array]:
    """The estimate and the ends of its 95% interval, for a statistic of `Bootstrap` that runs from 0 to 1."""
    estimate = statistic[0]
    ends = np.quantile(statistic[1:], [ALPHA / 2, 1 - ALPHA / 2], axis=0)
    low, high = (estimate + widening * (ends - estimate)).clip(0, 1)
    return estimate, low, high


class MeanDifference(NamedTuple):
    """Differences between means over problems. Each field is (pairs,), and only `diff` is known from single runs."""

    diff: Array
    low: Array
    high: Array
    p: Array


def mean_difference(
    a: Array, b: Array, paired: bool, alpha: float, fold_overlap: float = 0.0, data_variance: Array | float = 0.0
) -> MeanDifference:
    """A t-test of the mean over these very problems of `a` minus `b`, with Satterthwaite's degrees of freedom.

    Args:
        a, b: (pairs, problems, runs).
        paired: whether the runs at one place share a seed.
        alpha: the error rate of each interval.
        fold_overlap: as in `ScoreMatrix`.
        data_variance: (pairs, problems) the variance of each difference over other sets of held-out rows.
    """
    n_problems = a.shape[1]
    each = estimate_difference(a, b, paired)
    has_spread = ((~np.isnan(a)).sum(axis=-1) > 1).all(axis=-1) & ((~np.isnan(b)).sum(axis=-1) > 1).all(axis=-1)
    parts = np.where(has_spread[:, None], each.variance * (1 / each.n + fold_overlap), 0)
    independent = parts.sum(axis=1)
    # One seed may be lucky on every problem. The problems then count as fewer, and at worst as one.
    deviations = np.nan_to_num((a - b - each.mean[..., None]) / np.sqrt(each.n * each.df)[..., None])
    variance = np.maximum(independent, np.square(deviations.sum(axis=1)).sum(axis=1) if paired else 0)
    with np.errstate(divide="ignore", invalid="ignore"):
        df = np.fmax(independent**3 / variance / (parts**2 / each.df).sum(axis=1), each.df.min(axis=1))
        error = np.sqrt(variance + np.broadcast_to(data_variance, parts.shape).sum(axis=1)) / n_problems
        diff = (np.nanmean(a, axis=-1) - np.nanmean(b, axis=-1)).mean(axis=1)
        # Pairing sees only the seeds that both have. The interval must hold that estimate and the plain one.
        least, most = np.sort([diff, each.mean.mean(axis=1)], axis=0)
        p = 2 * special.stdtr(df, -np.nan_to_num(np.maximum(least, -most).clip(0) / error))
    half_width = np.where(has_spread, critical_t(df, alpha / 2) * error, np.nan)
    return MeanDifference(diff, least - half_width, most + half_width, np.where(has_spread, p, np.nan))


def signed_rank_test(differences: Array) -> tuple[float, int]:
    """Wilcoxon's two-sided p-value for (problems,) differences, and the sign of the side that the ranks favour."""
    from scipy import stats  # slow to import

    differences = differences[differences != 0]
    if not len(differences):
        return 1.0, 0
    side = np.sign(np.sign(differences) @ stats.rankdata(np.abs(differences)))
    return float(stats.wilcoxon(differences).pvalue), int(side)
