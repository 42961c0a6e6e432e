"""How a sweep stands: in a line of the list, and at length while it has not finished."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from experiments.core.metric import Metric

MOST_LEADERS = 10
MOST_SCORES = 50  # of a leader, to be drawn
MOST_FAILURES = 20
LOG_LENGTH = 4000  # characters, from the end


class ListedSweep(NamedTuple):
    """A line in the list of sweeps."""

    name: str
    date: float  # seconds since 1970
    state: str  # running, stopped, finished, failed (no trial has a score) or unreadable
    command: str = ""
    best: str = ""  # the winner, or the leader so far
    score: float | None = None
    metric: Metric | None = None
    ticket: str | None = None  # of its status file, if it has no folder yet


class Leader(NamedTuple):
    name: str
    mean: float
    runs: int
    scores: list[float]


class Failure(NamedTuple):
    name: str
    error: str
    log: str


@dataclass(frozen=True)
class SweepStatus:
    """Everything in it is provisional. It is plain enough to be written as JSON."""

    command: str
    name: str | None  # of the folder that it will have, if one was given
    started: float  # seconds since 1970
    done: int = 0
    total: int | None = None  # None if that is not known
    open_ended: bool = False  # whether `total` may yet grow
    seconds_left: float | None = None
    note: str = ""
    metric: Metric | None = None
    leaders: list[Leader] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    n_failed: int = 0


def leaders_of(runs: Iterable[tuple[str, float | None]], metric: Metric) -> list[Leader]:
    """The best configurations, from each run's configuration and score. A diverged run's score is None."""
    runs = list(runs)
    known = [metric.sign * score for _, score in runs if score is not None]
    if not known:
        return []
    diverged = metric.sign * min(known) if metric.diverged is None else metric.diverged
    scores = defaultdict(list)
    for name, score in runs:
        scores[name].append(diverged if score is None else score)
    leaders = [Leader(name, math.fsum(own) / len(own), len(own), own[:MOST_SCORES]) for name, own in scores.items()]
    return sorted(leaders, key=lambda leader: -metric.sign * leader.mean)[:MOST_LEADERS]


def failure(settings: Mapping[str, object], error: str, log: str) -> Failure:
    """A failed trial, named by its swept keys and its seed. The end of a log is what tells."""
    return Failure(named(settings), error, log if len(log) <= LOG_LENGTH else f"…{log[-LOG_LENGTH:]}")


def named(settings: Mapping[str, object]) -> str:
    return " ".join(f"{key}={value}" for key, value in settings.items()) or "this configuration"
