"""Writing a score or a difference with its interval, to as many digits as the interval supports."""

import math
from collections.abc import Callable

import numpy as np
import pandas as pd

from experiments.analysis.runs import Runs
from experiments.core.formatting import format_number
from experiments.core.metric import Metric
from experiments.findings.gap_formatting import format_gap

TOP_ROWS = 12  # whose intervals set the digits of a whole column
MAX_DECIMALS = 6  # a smaller number gets an exponent, and so does one above `LARGEST`
LARGEST = 1e9


def decimals_for(size: float, half_width: float) -> int:
    """The decimals that show one digit of an interval's half-width, or two if the first is a 1.

    A number of this `size` gets at most six significant digits. One of 100 or more gets at least three.

    >>> decimals_for(91.02, 0.4), decimals_for(55.34, 3.84), decimals_for(0.9134, 0.0012), decimals_for(182_437, 9000)
    (1, 0, 4, -3)
    """
    magnitude = math.floor(math.log10(max(abs(size), half_width)))
    return int(np.clip(-math.floor(math.log10(half_width / 2)), min(0, 2 - magnitude), 5 - magnitude))


def score_writer(metric: Metric, scores: pd.DataFrame) -> Callable[[float], str]:
    """Writes a column of scores, all to the same decimals and without a percent sign.

    `scores` has each row's mean, low and high, best first. The first row sets the digits, unless most others are surer.
    """
    unit = 100 if metric.percent else 1
    mean, low, high = unit * scores.head(TOP_ROWS).to_numpy(float).T
    has_width = np.isfinite(high - low) & (high - low > 1e-9 * np.abs(mean))
    if not has_width.any():
        return lambda value: metric.format(value).removesuffix("%")
    half_widths = (high - low)[has_width] / 2
    decimals = decimals_for(mean[has_width][0], min(half_widths[0], float(np.median(half_widths))))
    return lambda value: _fixed(unit * value, min(decimals, 2) if metric.percent else decimals)


def score_text(metric: Metric, scores: pd.DataFrame, title: str | None = None, interval: bool = True) -> str:
    """The first of `scores`, such as "91.0% test accuracy (95% interval 90.6 to 91.4)". See `score_writer`."""
    mean, low, high = map(score_writer(metric, scores), scores.iloc[0])
    title = metric.title if title is None else title
    text = (f"{mean}% {title}" if metric.percent else f"{title} {mean}").strip()
    return f"{text} (95% interval {low} to {high})" if interval and low != high else text


def gap_text(runs: Runs, gap: float, low: float, high: float, sign: float = 1) -> str:
    """A difference and its interval, each multiplied by `sign`, such as "2.0 points (1.1 to 2.9)"."""
    if not math.isfinite(high - low) or math.isclose(low, high, abs_tol=1e-9 * abs(gap)):
        return format_gap(runs, sign * gap)
    unit = sign * (100 if runs.metric.percent else 1)
    numbers = [unit * gap, *sorted((unit * low, unit * high))]
    decimals = decimals_for(numbers[0], abs(unit * (high - low)) / 2)
    decimals += 0 < abs(numbers[0]) * 10.0**decimals < 2.5  # else rounding could change the gap by a quarter
    # Which side of zero each lies on is the verdict, so none is rounded to zero.
    decimals = next((more for more in range(decimals, decimals + 3) if all(round(x, more) for x in numbers)), decimals)
    middle, start, end = (_fixed(number, decimals) for number in numbers)
    return f"{middle}{' points' * runs.metric.percent} ({start} to {end})"


def _fixed(value: float, decimals: int) -> str:
    if math.isnan(value):
        return "–"
    if decimals > MAX_DECIMALS or abs(value) >= LARGEST:
        return format_number(value)
    return f"{round(value, decimals):z,.{max(decimals, 0)}f}"
