"""How a difference between two scores is written, and when its interval is too wide to be worth giving."""

from experiments.analysis.runs import HUGE, Runs
from experiments.core.formatting import format_number

WIDEST_SHARE = 0.3  # the widest interval that is given, for a metric that runs from 0 to 1


def format_gap(runs: Runs, value: float, unit: bool = True) -> str:
    """A difference in the runs' metric. That of a percentage is in points, with that word if `unit` is true."""
    if abs(value) > HUGE / 1e10:
        return f"over {HUGE / 1e10:g}"
    if not runs.metric.percent:
        return format_number(value, 3)
    digits = 2 if 0 < abs(value) < 0.002 else 1
    return f"{100 * value + 0.0:.{digits}f}{' points' if unit else ''}"


def too_wide(runs: Runs, low: float, high: float) -> bool:
    """Whether an interval says nothing: it is wider than the spread of all scores, and than the best score itself."""
    if runs.metric.percent:
        return bool(high - low > WIDEST_SHARE)
    return bool(high - low > max(runs.span, abs(runs.means[runs.ranking[0]])))
