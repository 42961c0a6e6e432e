"""Finding the runs that collapsed: they scored far below other seeds of a configuration that can do well."""

import numpy as np

from experiments.stats.pairwise_bounds import LEADERS
from experiments.stats.score_matrix import ScoreMatrix
from mlpcore.arrays import Array

SHARE_DROP = 0.2  # the drop that counts, in a metric that runs from 0 to 1
DEVIATIONS = 10  # in any other metric, a drop must exceed so many standard deviations, and half the winner's score
USUAL_RUNS = 2  # so many runs must show what is usual. Of just two runs, either may be the odd one


def collapsed_runs(
    matrix: ScoreMatrix, scores: Array, configurations: Array, is_share: bool, sampling_error: float = 0.0
) -> Array:
    """(runs,) true for a run far below its configuration's best run, if that best is near the winner's mean.

    Args:
        matrix: the scores of all configurations.
        scores: (runs,) signed so that higher is better, with NaN for a run that diverged.
        configurations: (runs,) each run's row in `matrix`.
        is_share: whether the metric runs from 0 to 1.
        sampling_error: the standard error that the validation set alone gives the winner's score.
    """
    winner_mean = matrix.means[matrix.ranking[0]]
    drop = SHARE_DROP if is_share else max(abs(winner_mean) / 2, DEVIATIONS * _usual_deviation(matrix))
    drop += 4 * sampling_error
    best = np.nanmax(matrix.scores, axis=1)[configurations]
    n_usual = np.bincount(configurations, scores >= best - drop)[configurations]
    return np.asarray((best >= winner_mean - drop / 3) & (scores < best - drop) & (n_usual >= USUAL_RUNS))


def _usual_deviation(matrix: ScoreMatrix) -> float:
    """That of the steadiest leader. It may be steady by chance, so the winner's median deviation is a floor."""
    leaders = [index for index in matrix.ranking[:LEADERS] if matrix.counts[index] > 1]
    steadiest = min((np.nanstd(matrix.scores[index]) for index in leaders), default=np.inf)
    winner = matrix.scores[matrix.ranking[0]]
    return float(max(steadiest, np.nanmedian(np.abs(winner - np.nanmedian(winner)))))
