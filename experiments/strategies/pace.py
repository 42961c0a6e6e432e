"""Sharing max_time between a search's exploring and the scoring of its winner."""

import math
import time
from collections.abc import Iterable

from experiments.core.trial import Result

UNMEASURED_SHARE = 0.25  # of the time, which is kept back until some trials have been timed
MIN_SHARE, MAX_SHARE = 0.02, 0.5
MIN_START_SECONDS = 1.0
SAFETY = 1.5  # the winner may be slower than most, and the last of its seeds may train alone


class Pace:
    """Times a search's rounds.

    Args:
        deadline: when all training must end, in seconds since 1970. It may be infinite.
        n_final_trials: how many trials follow the exploring.
    """

    def __init__(self, deadline: float, n_final_trials: int) -> None:
        self.deadline, self.n_final_trials = deadline, n_final_trials
        self.began = time.time()
        self.durations: list[float] = []  # of each whole trial
        self.rounds: list[tuple[float, float]] = []  # how long each lasted, and the sum of its new trials' durations

    def record(self, results: Iterable[Result], elapsed: float) -> None:
        """Take in a round, which lasted for `elapsed` seconds."""
        results = list(results)
        self.durations += [result.seconds for result in results if result.scores]
        if trained := sum(result.seconds for result in results if result.stored_at is None):
            self.rounds.append((elapsed, trained))

    @property
    def exploring_deadline(self) -> float:
        """When exploring must end, so that the final trials can finish."""
        if self.deadline == math.inf:
            return math.inf
        available = self.deadline - self.began
        if not self.rounds or not self.durations:
            return self.deadline - UNMEASURED_SHARE * available
        (first_elapsed, first_trained), *later = self.rounds
        elapsed, trained = map(sum, zip(*later or self.rounds, strict=True))
        # The workers start in the first round, and again if exploring is cut short.
        start_up = max(first_elapsed - first_trained * elapsed / trained, MIN_START_SECONDS)
        slow = sorted(self.durations)[int(0.8 * len(self.durations))]
        needed = SAFETY * (start_up + slow * max(1, self.n_final_trials * elapsed / trained))
        return self.deadline - min(max(needed, MIN_SHARE * available), MAX_SHARE * available)

    @property
    def share_used(self) -> float:
        """How much of the time for exploring has gone, from 0 up."""
        available = self.exploring_deadline - self.began
        return (time.time() - self.began) / available if available > 0 else 1.0
