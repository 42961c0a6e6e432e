"""Formatting the difference between two scores, and deciding when an interval is too wide to show."""

from experiments.analysis.runs import HUGE, Runs
from experiments.core.formatting import format_number

WIDEST_SHARE = 0.3  # the widest interval that is given, for a metric that runs from 0 to 1


def format_gap(runs: Runs, value: float, unit: bool = True) -> str:
    """Write a difference in the runs' metric. A percentage's is in points, and says so if `unit` is true."""
    if abs(value) > HUGE / 1e10:
        return f"over {HUGE / 1e10:g}"
    if not runs.metric.percent:
        return format_number(value, 3)
    digits = 2 if 0 < abs(value) < 0.002 else 1
    points = 100 * value + 0.0  # adding 0.0 turns -0.0 into 0.0
    suffix = " points" if unit else ""
    return f"{points:.{digits}f}{suffix}"


def too_wide(runs: Runs, low: float, high: float) -> bool:
    """Whether an interval is too wide to be informative.

    For a percentage the limit is `WIDEST_SHARE`. For any other metric it is the range of all the scores, or the size
    of the best score if that is larger.
    """
    if runs.metric.percent:
        return bool(high - low > WIDEST_SHARE)
    return bool(high - low > max(runs.span, abs(runs.means[runs.ranking[0]])))
