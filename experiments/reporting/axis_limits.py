"""Where a scale ends, so that a loss that blew up does not flatten all the others."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from experiments.core.metric import Metric

if TYPE_CHECKING:
    from experiments.analysis.runs import Runs

LEAP = 30  # a run is off the scale if it lies this many times further behind the best than all the better ones


def edge_of(runs: "Runs") -> float | None:
    """The score at which to draw all that are worse. None if every run fits."""
    return edge_among(runs.table[runs.metric.name].to_numpy(float), runs.metric)


def edge_among(values: Sequence[float], metric: Metric) -> float | None:
    """The same, for bare scores."""
    scores = np.sort(metric.sign * np.array(values))[::-1]
    behind = scores[0] - scores
    usual = np.maximum(behind[:-1], abs(scores[0]))
    leaps = np.flatnonzero((behind[1:] > LEAP * usual) & (usual > 0))
    leaps = leaps[leaps + 1 >= len(scores) / 4]  # a few lucky runs do not set the scale
    if metric.percent or not len(leaps):
        return None
    edge = scores[leaps[0]] - 0.25 * usual[leaps[0]]
    return float(f"{metric.sign * edge:.2g}")
