"""Numbers and lists as they stand in a sentence."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from experiments.analysis.runs import HUGE, Runs
from experiments.core.metric import amount

WIDEST = 0.3  # of an interval of a share


@dataclass(frozen=True)
class Finding:
    topic: str
    text: str
    command: str | None = None

    def __str__(self) -> str:
        return f"{self.text} {self.command}" if self.command else self.text


def score(runs: Runs, value: float) -> str:
    return "–" if math.isnan(value) else f"{value:.1%}" if runs.metric.percent else amount(value)


def gap(runs: Runs, value: float, unit: bool = True) -> str:
    if abs(value) > HUGE / 1e10:
        return f"over {HUGE / 1e10:g}"
    if not runs.metric.percent:
        return amount(value, 3)
    digits = 2 if 0 < abs(value) < 0.002 else 1
    return f"{100 * value + 0.0:.{digits}f}{' points' if unit else ''}"


def listed(items: Iterable[str], most: int = 5, word: str = "and") -> str:
    items = list(items)
    if len(items) > most:
        items[most - 1 :] = [f"{len(items) - most + 1:,} more"]
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} {word} {items[-1]}"


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def too_wide(runs: Runs, low: float, high: float) -> bool:
    """Whether an interval says nothing: it spans much of a share's range, or more than any score and their spread."""
    if runs.metric.percent:
        return bool(high - low > WIDEST)
    return bool(high - low > max(runs.span, abs(runs.means[runs.ranking[0]])))
