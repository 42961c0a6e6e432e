"""Whether early scores have proved to predict final ones, and if so how low an early score may be."""

import math

import numpy as np
from scipy.stats import rankdata

from mlpcore.arrays import Array

MIN_RUNS = 8  # that have finished, before any other is stopped
MIN_CORRELATION = 0.5  # between the ranks of early and final scores. It must be shown with 95% confidence
Z_95 = 1.645
MIN_LEADERS, LEADING_SHARE = 4, 0.15  # the best finishers, all of which would have been spared
NEIGHBOURS = 3


def score_floors(curves: list[Array], finals: Array) -> list[tuple[int, float]]:
    """The score that a run must have reached by steps 1, 2, 4 and so on. Only steps that predict the end get one.

    Args:
        curves: the scores of each finished run, step by step. Higher is better.
        finals: (runs,) the score by which each of them is ranked.

    Example:
        >>> curves = [np.array([start, start + 1, start + 2.0]) for start in range(12)]
        >>> score_floors(curves, np.array([curve[-1] for curve in curves]))
        [(1, 7.25)]
        >>> score_floors(curves, np.array([-curve[-1] for curve in curves]))
        []
    """
    floors = []
    step = 1
    while len(lasting := [run for run, curve in enumerate(curves) if len(curve) >= 2 * step]) >= MIN_RUNS:
        early, final = np.array([curves[run][:step].max() for run in lasting]), finals[lasting]
        if _predicts(early, final):
            leaders = early[np.argsort(-final, kind="stable")[: max(MIN_LEADERS, round(LEADING_SHARE * len(final)))]]
            # The next leader may well start lower than these few did, by about the gap between two of them.
            floors.append((step, float(leaders.min() - np.ptp(leaders) / len(leaders))))
        step *= 2
    return floors


def likely_final(stopped: Array, curves: list[Array], finals: Array) -> float:
    """What a stopped run would have scored: the median final score of the runs that were most like it by then."""
    step = len(stopped)
    distances = [abs(curve[:step].max() - stopped.max()) if len(curve) >= step else math.inf for curve in curves]
    return float(np.median(finals[np.argsort(distances, kind="stable")[:NEIGHBOURS]]))


def _predicts(early: Array, final: Array) -> bool:
    """Test Spearman's correlation on Fisher's scale."""
    if not np.isfinite(early).all() or np.ptp(early) == 0 or np.ptp(final) == 0:
        return False
    correlation = np.corrcoef(rankdata(early), rankdata(final))[0, 1]
    return bool(correlation > math.tanh(math.atanh(MIN_CORRELATION) + Z_95 / math.sqrt(len(final) - 3)))
