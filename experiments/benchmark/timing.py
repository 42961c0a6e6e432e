"""Timing that is fair on a noisy machine."""

import statistics
import sys
from collections.abc import Callable
from typing import NamedTuple


class Measurement(NamedTuple):
    work: str
    contender: str
    value: float
    unit: str = "s"
    accuracy: float | None = None


def interleaved(
    work: str, contenders: dict[str, Callable[[], tuple[float, float | None]]], repeats: int
) -> list[Measurement]:
    """Each contender gives its seconds and its accuracy. They take turns, so that a slow spell hits them all."""
    print(f"Timing {work}", file=sys.stderr)
    rounds = [{name: run() for name, run in contenders.items()} for _ in range(repeats)]
    return [
        Measurement(work, name, statistics.median(turn[name][0] for turn in rounds), "s", rounds[-1][name][1])
        for name in contenders
    ]
