"""What the winner will score on fresh seeds. The best of many means is too high, since luck helped to pick it."""

from typing import NamedTuple

import numpy as np

from experiments.stats.score_matrix import ScoreMatrix
from experiments.stats.t_intervals import critical_t, estimate_difference, estimate_mean, t_interval, variance_ratio
from mlpcore.arrays import Array

LEADERS = 8  # the best configurations, whose noise tells of the winner's
# The significance levels at which the winner's own seeds show it to be less noisy than another leader:
CLOSE_LEVEL = 0.0002  # one whose best run reaches the winner's worst
DISTANT_LEVEL = 0.02  # any other
NOISE_FACTOR = 1.25  # noise has already spread the means further apart than the truths, so a replay needs more of it
TAIL = 0.007  # scores are skewed, so Student's t needs this tail to miss 2.5% of the time on each side
REPLAYS = 1000  # of the sweep, in the bootstrap
MAX_DRAWS = 2_000_000  # a large sweep gets fewer replays, to bound time and memory


class Estimate(NamedTuple):
    """A score and its 95% interval. NaN stands for what is not known."""

    mean: float
    low: float
    high: float


def expected_score(matrix: ScoreMatrix, winner: int) -> Estimate:
    """Estimate the true mean of `winner`, which was picked for its mean. Higher is better, as in `matrix`.

    Example:
        >>> close = ScoreMatrix(np.array([[5.0, 7.0, 6.0], [7.0, 5.0, 5.0], [6.0, 4.0, 7.0]]), paired=False)
        >>> round(expected_score(close, 0).mean, 1)
        5.3
        >>> clear = ScoreMatrix(np.array([[5.0, 7.0, 6.0], [-9.0, -7.0, -8.0]]), paired=False)
        >>> expected_score(clear, 0).mean
        6.0
    """
    mean, n = matrix.means[winner], matrix.counts[winner]
    # One that scored higher and still lost was no candidate. The slack allows for rounding error in a tie.
    could_have_won = (matrix.tiers == matrix.tiers[winner]) & (matrix.means <= mean + 1e-11 * abs(mean))
    rivals = matrix.ranking[could_have_won[matrix.ranking] & (matrix.ranking != winner)]
    if not len(rivals):
        return Estimate(*map(float, t_interval(matrix.scores[winner], matrix.fold_overlap)))
    candidates = np.array([winner, *rivals])
    leaders = candidates[matrix.counts[candidates] > 1][:LEADERS]
    if not len(leaders):
        return Estimate(np.nan, np.nan, np.nan)

    variance = _seed_variance(matrix.scores[leaders])
    errors = np.sqrt(variance * _unshared(matrix.scores[leaders], matrix.paired) / matrix.counts[candidates])
    bias = _selection_bias(matrix.means[candidates], errors)
    df = (matrix.counts[leaders[0]] - 1) * np.sqrt(len(leaders))  # borrowed noise is worth less than the winner's own
    reach = critical_t(np.array(df), TAIL) * np.sqrt(variance * (1 / n + matrix.fold_overlap))
    expected = mean - bias
    # The more a winner owes to luck, the less likely it is to be better than it looked.
    return Estimate(float(expected), float(expected - reach), float(max(expected + reach - bias / 2, mean)))


def _seed_variance(leaders: Array) -> float:
    """The first leader's variance over seeds, raised to the mean of all the `leaders`, which are (leaders, runs).

    A winner has often missed its own bad seeds. The configurations that come close to it show what those are like.
    """
    _, variances, _, df = estimate_mean(leaders)
    own = variances[0]
    is_close = np.nanmax(leaders, axis=1) >= np.nanmin(leaders[0])
    # Scores that come in steps can be equal by chance, so a variance of 0 does not rule out a close rival's.
    close = own * variance_ratio(df[:1], CLOSE_LEVEL) if own else np.inf
    plausible = np.where(is_close, close, own * variance_ratio(df[:1], DISTANT_LEVEL))
    return float(max(own, np.minimum(variances, plausible).mean()))


def _unshared(leaders: Array, paired: bool) -> float:
    """The share of the leaders' variance that can change their order. A seed or fold that helps them all cannot."""
    variances = estimate_mean(leaders).variance
    apart = variances[0] + variances[1:]
    together = estimate_difference(leaders[:1], leaders[1:], paired).variance[apart > 0]
    return min(float(np.mean(together / apart[apart > 0])), 1) if paired and len(together) else 1.0


def _selection_bias(means: Array, errors: Array) -> float:
    """How far the highest of `means` is above its truth, by a parametric bootstrap. The winner comes first."""
    replays = min(REPLAYS, MAX_DRAWS // len(means) + 1)
    noise = np.random.default_rng(0).standard_normal((replays, len(means)))
    winners = (means + NOISE_FACTOR * errors * noise).argmax(axis=1)
    luck = noise[np.arange(replays), winners] - noise[:, 0]  # the last term averages 0, and cancels a sure winner
    return float(errors[0] * max(luck.mean(), 0))
