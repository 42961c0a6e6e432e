"""A sweep's progress and its leaders so far, as `mlp-sweep ui` and `mlp-sweep history` show them."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from experiments.core.failures import FailureGroup
from experiments.core.metric import Metric
from experiments.core.steps import Curve

MAX_LEADERS = 10
MAX_SCORES = 50  # drawn for each leader
STATES = ("running", "stopped", "finished", "failed", "report", "unreadable")


class Progress(NamedTuple):
    """A sweep's trials, counted."""

    done: int = 0
    total: int | None = None  # None if that is not known
    open_ended: bool = False  # whether `total` may still grow
    n_failed: int = 0
    n_pruned: int = 0


class Timing(NamedTuple):
    """A running sweep's times, in seconds since 1970. Any may be unknown."""

    active_at: float | None = None  # when a trial last began, took a step or ended
    expected_end: float | None = None
    overdue_at: float | None = None  # if no trial has ended by then, `expected_end` no longer holds
    deadline: float | None = None  # that of max_time


class ListedSweep(NamedTuple):
    """A line in the list of sweeps."""

    name: str
    date: float  # seconds since 1970
    state: str  # one of STATES
    command: str = ""
    sweep_id: str = ""  # the same for a sweep that was stopped and the run that resumes it
    run_id: str | None = None  # names its status file, if it has no folder yet
    progress: Progress = Progress()
    timing: Timing = Timing()
    best: str = ""  # the winner, or the leader so far
    score: float | None = None
    metric: Metric | None = None
    caveat: str = ""  # why `best` is no plain winner
    headline: str = ""  # the first sentence of its findings, if it has no single winner

    def is_same_sweep(self, other: "ListedSweep") -> bool:
        """Earlier releases stored no id, so an equal command counts too."""
        return self.sweep_id == other.sweep_id != "" or self.command == other.command != ""


class Leader(NamedTuple):
    """One of the best configurations so far."""

    name: str
    mean: float
    runs: int
    scores: list[float]
    n_diverged: int = 0


class ShownTrial(NamedTuple):
    """A running trial, as the live view shows it. The times are those of `RunningTrial`."""

    name: str
    colour: int  # it keeps this one for as long as it runs
    began: float
    active_at: float
    n_steps: int
    curves: dict[str, Curve]


@dataclass(frozen=True)
class SweepStatus:
    """How far an unfinished sweep has got. The status file stores these fields as JSON."""

    command: str
    name: str | None  # of the folder that it will have, if the user gave one
    started: float  # seconds since 1970
    progress: Progress = field(default_factory=Progress)
    timing: Timing = field(default_factory=Timing)
    note: str = ""
    metric: Metric | None = None
    design: str | None = None  # what `design_of` gives
    leaders: list[Leader] = field(default_factory=list)
    failure_groups: list[FailureGroup] = field(default_factory=list)
    n_running: int = 0
    running: list[ShownTrial] = field(default_factory=list)  # those that began first
    best_curves: dict[str, Curve] = field(default_factory=dict)  # of the best run that has finished


def design_of(options: Mapping[str, Any]) -> str | None:
    """The run key, if any, because of which the best mean is not simply the sweep's result."""
    return next((key for key in ("across", "compare", "ablate", "require") if options.get(key)), None)


def is_open_ended(options: Mapping[str, Any]) -> bool:
    """Whether a sweep with these run keys decides as it goes how many trials to run."""
    return bool(options["search"] != "grid" or options["seeds"] == "auto")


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
        return Leader(name, math.fsum(own) / len(own), len(own), own[:MAX_SCORES], n_diverged[name])

    def rank(name: str) -> tuple[bool, float]:
        """As in the report, a configuration that lost over half of its trials comes after the others."""
        own = by_name[name]
        return 2 * n_diverged[name] > len(own), -metric.sign * math.fsum(own) / len(own)

    return [leader(name) for name in sorted(by_name, key=rank)[:MAX_LEADERS]]
