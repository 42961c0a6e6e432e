"""Configurations that do well on some seeds and fall far short on others."""

import numpy as np

from experiments.analysis.runs import Runs
from mlpcore.arrays import Array

FALL = 0.2  # of a share; of any other metric, half of the winner's score
SPREADS = 10  # standard deviations of the steadiest leader, which a fall must also exceed


def collapsed(runs: Runs) -> Array:
    """(run,): whether it fell far below its configuration's best, where that best is near the winner's mean."""
    winner = runs.means[runs.ranking[0]]
    if runs.metric.percent:
        fall = FALL
    else:
        leaders = [at for at in runs.ranking[:8] if runs.counts[at] > 1]
        steadiest = min((np.nanstd(runs.scores[at]) for at in leaders), default=np.inf)
        own = runs.scores[runs.ranking[0]]
        usual = np.nanmedian(np.abs(own - np.nanmedian(own)))  # a leader with few seeds may be steady by luck
        fall = max(abs(winner) / 2, SPREADS * max(steadiest, usual))
    if runs.rows:  # on a few rows, scores jump about anyway
        fall += 4 * np.sqrt(runs.rows.variance(np.array(runs.sign * winner)))
    best = np.nanmax(runs.scores, axis=1)[runs.ids]
    scores = runs.sign * runs.values
    return np.asarray((best >= winner - fall / 3) & (scores < best - fall))
