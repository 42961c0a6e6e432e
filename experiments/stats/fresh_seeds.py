"""An interval for a search's winner from a few fresh seeds, which borrows the noise of the search's other repeats."""

import numpy as np

from experiments.stats.t_intervals import critical_t
from experiments.stats.winners_curse import Estimate
from mlpcore.arrays import Array

LEADERS = 8  # the best configurations that were run more than once, whose noise is like the winner's
TAIL = 0.0125  # scores are skewed, so Student's t needs this tail to miss about 2.5% of the time on each side
BORROWED_DF = 0.25  # of their degrees of freedom count, since scores are skewed and their noise is not the same


def fresh_estimate(fresh: Array, repeats: list[Array], fold_overlap: float = 0.0) -> Estimate:
    """The mean of the fresh seeds, with a 95% interval. A few seeds often miss a rare bad one, and look too alike.

    Args:
        fresh: (seeds,) the winner's scores on seeds that had no part in choosing it.
        repeats: the scores of each configuration that the search ran more than once, best first.
        fold_overlap: `ScoreMatrix.fold_overlap`, if the runs are folds.

    Example:
        >>> np.round(fresh_estimate(np.array([1.0, 2.0, 3.0]), []), 2).tolist()
        [2.0, -1.58, 5.58]
        >>> np.round(fresh_estimate(np.array([2.0, 2.0, 2.0]), [np.array([0.0, 2.0, 4.0])]), 2).tolist()
        [2.0, -1.97, 5.97]
    """
    groups = [fresh, *repeats[:LEADERS]]
    squares = np.array([np.square(scores - scores.mean()).sum() for scores in groups])
    dfs = np.array([len(scores) - 1 for scores in groups])
    mean = float(fresh.mean())
    if not dfs.sum():
        return Estimate(mean, np.nan, np.nan)
    variance = max(squares[0] / max(dfs[0], 1), squares.sum() / dfs.sum())
    df = max(dfs[0] + BORROWED_DF * dfs[1:].sum(), 1)
    reach = float(critical_t(np.array(df), TAIL) * np.sqrt(variance * (1 / len(fresh) + fold_overlap)))
    return Estimate(mean, mean - reach, mean + reach)
