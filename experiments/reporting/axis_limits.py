"""Where to cut off a score axis, so that one loss that blew up does not flatten all the others."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from experiments.core.metric import Metric

if TYPE_CHECKING:  # `Runs` imports pandas, which would slow the start of the live pages
    from experiments.analysis.runs import Runs

OUTLIER_RATIO = 30  # a score is off the scale if it trails the best by this many times the scale of the better scores


def axis_limit(runs: "Runs") -> float | None:
    """The score at which the axis ends, and at which all worse runs are drawn. None if every run fits."""
    return axis_limit_of_scores(runs.table[runs.metric.name].to_numpy(float), runs.metric)


def axis_limit_of_scores(values: Sequence[float], metric: Metric) -> float | None:
    """Like `axis_limit`, for a list of scores. A percentage is bounded, so it never needs a limit.

    Example:
        >>> loss = Metric("loss", "loss", minimize=True)
        >>> axis_limit_of_scores([1.0, 2.0, 3.0, 1e6], loss)
        3.5
        >>> axis_limit_of_scores([1.0, 2.0, 3.0], loss) is None
        True
    """
    scores = np.sort(metric.sign * np.array(values))[::-1]  # best first
    behind = scores[0] - scores
    scale = np.maximum(behind[:-1], abs(scores[0]))  # the spread down to each score, or the best score's size
    before_jump = np.flatnonzero((behind[1:] > OUTLIER_RATIO * scale) & (scale > 0))
    before_jump = before_jump[before_jump + 1 >= len(scores) / 4]  # a few very good runs must not set the scale
    if metric.percent or not len(before_jump):
        return None
    last_shown = before_jump[0]
    limit = scores[last_shown] - 0.25 * scale[last_shown]
    return float(f"{metric.sign * limit:.2g}")
