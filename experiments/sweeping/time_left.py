"""When a running sweep will end, judged by its pace so far."""

from typing import NamedTuple

OVERDUE_RATIO = 2  # a wait for the next trial is overdue at this many times the longest wait before it,
OVERDUE_SECONDS = 5  # plus so long


class _Count(NamedTuple):
    time: float
    n_trained: int


class Pace:
    """It uses the pace since the first trials ended. That leaves out the workers' start, and stored trials.

    Example:
        >>> pace = Pace(started=0)
        >>> pace.note(now=30, n_trained=1)
        >>> pace.note(now=40, n_trained=2)
        >>> pace.expected_end(now=44, n_left=3), pace.overdue_at
        (70.0, 105)
    """

    def __init__(self, started: float) -> None:
        self.start = _Count(started, 0)
        self.first: _Count | None = None  # when some trials were first seen to be trained
        self.latest = self.start  # when their number last rose
        self.longest_wait: float = 0

    def note(self, now: float, n_trained: int) -> None:
        if n_trained > self.latest.n_trained:
            self.longest_wait = max(self.longest_wait, now - self.latest.time)
            self.latest = _Count(now, n_trained)
            self.first = self.first or self.latest

    def expected_end(self, now: float, n_left: int) -> float | None:
        """None until a trial has been trained."""
        if not self.first:
            return None
        since = self.start if self.latest == self.first else self.first
        seconds_each = (self.latest.time - since.time) / (self.latest.n_trained - since.n_trained)
        return now + n_left * seconds_each - min(now - self.latest.time, seconds_each)

    @property
    def overdue_at(self) -> float | None:
        """If no further trial has ended by then, the pace so far says nothing."""
        return self.latest.time + OVERDUE_RATIO * self.longest_wait + OVERDUE_SECONDS if self.first else None
