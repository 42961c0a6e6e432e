"""A sweep's progress and its leaders so far, as `mlp-sweep ui` and `mlp-sweep history` show them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from experiments.core.formatting import configuration_name
from experiments.core.metric import Metric

MAX_LEADERS = 10
MAX_SCORES = 50  # drawn for each leader
MAX_FAILURES = 20
MAX_LOG = 4000  # characters


class ListedSweep(NamedTuple):
    """A line in the list of sweeps."""

    name: str
    date: float  # seconds since 1970
    state: str  # running, stopped, finished, failed (no trial has a score) or unreadable
    command: str = ""
    best: str = ""  # the winner, or the leader so far
    score: float | None = None
    metric: Metric | None = None
    run_id: str | None = None  # names its status file, if it has no folder yet


class Leader(NamedTuple):
    """One of the best configurations so far."""

    name: str
    mean: float
    runs: int
    scores: list[float]


class Failure(NamedTuple):
    """A trial that failed."""

    name: str
    error: str
    log: str

    @classmethod
    def of(cls, settings: Mapping[str, object], error: str, log: str) -> "Failure":
        """Name it by its swept keys and seed. Of a long log only the end is kept, since the traceback is there."""
        return cls(configuration_name(settings), error, log if len(log) <= MAX_LOG else f"…{log[-MAX_LOG:]}")


@dataclass(frozen=True)
class SweepStatus:
    """How far an unfinished sweep has got. The status file stores these fields as JSON."""

    command: str
    name: str | None  # of the folder that it will have, if the user gave one
    started: float  # seconds since 1970
    done: int = 0
    total: int | None = None  # None if that is not known
    open_ended: bool = False  # whether `total` may still grow
    seconds_left: float | None = None
    note: str = ""
    metric: Metric | None = None
    leaders: list[Leader] = field(default_factory=list)
    failures: list[Failure] = field(default_factory=list)
    n_failed: int = 0


def leaders_of(names: Iterable[str], scores: list[float], metric: Metric) -> list[Leader]:
    """The best configurations, best first.

    Args:
        names: each trial's configuration.
        scores: each trial's score, or NaN if it diverged.
        metric: what the scores measure.
    """
    if all(map(math.isnan, scores)):
        return []
    by_name, n_diverged = defaultdict(list), Counter[str]()
    for name, measured, score in zip(names, scores, metric.impute(scores).tolist(), strict=True):
        by_name[name].append(score)
        n_diverged[name] += math.isnan(measured)

    def leader(name: str) -> Leader:
        own = by_name[name]
        note = f" ({n_diverged[name]} of {len(own)} diverged)" if n_diverged[name] else ""
        return Leader(name + note, math.fsum(own) / len(own), len(own), own[:MAX_SCORES])

    def rank(name: str) -> tuple[bool, float]:
        """As in the report, a configuration that lost over half of its trials comes after the others."""
        own = by_name[name]
        return 2 * n_diverged[name] > len(own), -metric.sign * math.fsum(own) / len(own)

    return [leader(name) for name in sorted(by_name, key=rank)[:MAX_LEADERS]]
