"""Sharing max_time between a search's exploring and the scoring of its winner."""

import math
import time
from collections.abc import Iterable

from experiments.core.trial import Result

UNMEASURED_SHARE = 0.25  # of the time, which is kept back until some trials have been timed
MIN_SHARE, MAX_SHARE = 0.02, 0.5
SAFETY = 1.3  # the winner may be slower than most, and the last of its seeds may train alone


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
        self.elapsed = 0.0  # during the rounds that trained something
        self.trained = 0.0  # the sum of those trials' durations
        self.start_up = 1.0  # the workers' seconds. They start again if exploring is cut short

    def record(self, results: Iterable[Result], elapsed: float) -> None:
        """Take in a round, which lasted for `elapsed` seconds."""
        results = list(results)
        is_first = not self.durations
        self.durations += [result.seconds for result in results if result.scores]
        trained = sum(result.seconds for result in results if result.stored_at is None)
        if trained and is_first:
            self.start_up = max(self.start_up, elapsed - trained)
        if trained and (not is_first or trained > elapsed / 2):  # a short first round is mostly the workers' start
            self.elapsed, self.trained = self.elapsed + elapsed, self.trained + trained

    @property
    def exploring_deadline(self) -> float:
        """When exploring must end, so that the final trials can finish."""
        if self.deadline == math.inf:
            return math.inf
        available = self.deadline - self.began
        if not self.trained or not self.durations:
            return self.deadline - UNMEASURED_SHARE * available
        slow = sorted(self.durations)[int(0.8 * len(self.durations))]
        needed = SAFETY * slow * max(1, self.n_final_trials * self.elapsed / self.trained) + self.start_up
        return self.deadline - min(max(needed, MIN_SHARE * available), MAX_SHARE * available)

    @property
    def share_used(self) -> float:
        """How much of the time for exploring has gone, from 0 up."""
        available = self.exploring_deadline - self.began
        return (time.time() - self.began) / available if available > 0 else 1.0
