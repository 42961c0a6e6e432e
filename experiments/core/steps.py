"""The learning curves of a trial that is still running. They serve only the live view, and are never stored."""

import math
import time
from collections.abc import Mapping
from typing import NamedTuple

MAX_POINTS = 120  # of one curve
MAX_CURVES = 250  # of one trial

Curve = list[tuple[int, float]]  # pairs of a step, counted from 1, and the score there


class RunningTrial(NamedTuple):
    """How far a trial has got. The times are in seconds since 1970."""

    digest: str
    began: float
    active_at: float  # when it last took a step, or else when it began
    n_steps: int
    curves: dict[str, Curve]


class StepLog:
    """Collects one trial's steps, in constant time and space. One thread adds, and any other may take a snapshot.

    Example:
        >>> log = StepLog("a digest")
        >>> log.add({"loss": 0.9})
        >>> log.add({"loss": 0.4, "acc": 0.8})
        >>> log.snapshot().curves
        {'loss': [(1, 0.9), (2, 0.4)], 'acc': [(2, 0.8)]}
    """

    def __init__(self, digest: str) -> None:
        self.digest = digest
        self.began = self.active_at = time.time()
        self.n_steps = 0
        self._curves: dict[str, _ThinnedCurve] = {}

    def add(self, scores: Mapping[str, float]) -> None:
        step = self.n_steps + 1
        for name, score in scores.items():
            if curve := self._curves.get(name):
                curve.add((step, score))
            elif len(self._curves) < MAX_CURVES:
                self._curves[name] = _ThinnedCurve((step, score))
        self.n_steps, self.active_at = step, time.time()

    def snapshot(self) -> RunningTrial:
        curves = self._curves.copy().items()
        return RunningTrial(
            self.digest, self.began, self.active_at, self.n_steps, {name: curve.points() for name, curve in curves}
        )


def thinned(scores: list[float]) -> Curve:
    """A finished trial's curve, from its score at each step. A step without the score has NaN.

    >>> thinned([0.9, math.nan, 0.4])
    [(1, 0.9), (3, 0.4)]
    """
    points = [(step, score) for step, score in enumerate(scores, 1) if not math.isnan(score)]
    return points[: -1 : len(points) // MAX_POINTS + 1] + points[-1:]


class _ThinnedCurve:
    """Keeps evenly spaced points, and the latest. When it is full, it drops every second one."""

    def __init__(self, first: tuple[int, float]) -> None:
        self.kept, self.latest = [first], first
        self.n_later, self.stride = 0, 1

    def add(self, point: tuple[int, float]) -> None:
        self.latest = point
        self.n_later += 1
        if not self.n_later % self.stride:
            self.kept.append(point)
            if len(self.kept) == MAX_POINTS:
                self.kept, self.stride = self.kept[::2], 2 * self.stride

    def points(self) -> Curve:
        latest = self.latest
        return [(step, float(score)) for step, score in self.kept if step < latest[0]] + [(latest[0], float(latest[1]))]
