"""Repeated measurements. Contenders are timed in turn, so that the comparison is fair on a noisy machine."""

import math
import statistics
import sys
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

Contender = Callable[[], tuple[float, float | None]]


class Measurement(NamedTuple):
    """One row of bench.csv.

    Attributes:
        work: the task that was measured.
        contender: the program or the variant that did it.
        value: the time, memory or score, in `unit`.
        unit: such as "s" or "MB".
        accuracy: the test accuracy that a timed training reached, if there is one.
        error: the standard error of `value`, if it is a mean.
    """

    work: str
    contender: str
    value: float
    unit: str = "s"
    accuracy: float | None = None
    error: float | None = None


def mean_of(work: str, contender: str, values: Sequence[float], unit: str = "") -> Measurement:
    """The mean of repeated measurements, with its standard error if there are several.

    >>> mean_of("a table", "ours", [1.0, 3.0], "RMSE")
    Measurement(work='a table', contender='ours', value=2.0, unit='RMSE', accuracy=None, error=1.0)
    """
    error = float(np.std(values, ddof=1)) / math.sqrt(len(values)) if len(values) > 1 else None
    return Measurement(work, contender, statistics.fmean(values), unit, error=error)


def interleaved(work: str, contenders: dict[str, Contender], repeats: int) -> list[Measurement]:
    """Each contender's median time. The contenders take turns, so that a slow spell of the machine hits them all.

    Args:
        work: the name of the task.
        contenders: by name, a function that does the task once, and returns its seconds and its accuracy or None.
        repeats: how often each contender runs.

    Example:
        >>> interleaved("an epoch", {"ours": lambda: (0.5, 0.9)}, repeats=3)
        [Measurement(work='an epoch', contender='ours', value=0.5, unit='s', accuracy=0.9, error=None)]
    """
    print(f"Timing {work}", file=sys.stderr)
    rounds = [{name: run() for name, run in contenders.items()} for _ in range(repeats)]
    return [
        Measurement(work, name, statistics.median(turn[name][0] for turn in rounds), "s", rounds[-1][name][1])
        for name in contenders
    ]
