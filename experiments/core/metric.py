"""The score that a sweep ranks on."""

import math
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from experiments.core.formatting import format_number
from experiments.core.trial import Result
from mlpcore.arrays import Array

SECONDS = "seconds"  # the time that a trial trained for, which every objective has as a metric


@dataclass(frozen=True)
class Metric:
    """A score, with its direction and the way to write it. config.yaml stores these fields.

    Attributes:
        name: its column in trials.csv, such as `val_acc`.
        title: its name in a sentence, such as "validation accuracy".
        minimize: whether lower is better.
        percent: whether it runs from 0 to 1 and is written as a percentage.
        margin: a smaller difference, in the metric's own units, counts as none.
        diverged: the score of guessing, for a percentage whose chance level is known.

    Example:
        >>> accuracy = Metric("val_acc", "validation accuracy", percent=True, diverged=0.1)
        >>> accuracy.format(0.9134)
        '91.3%'
        >>> accuracy.impute([0.9, math.nan]).tolist()
        [0.9, 0.1]
        >>> Metric("loss", "loss", minimize=True).impute([0.3, 0.5, math.nan]).tolist()
        [0.3, 0.5, 0.5]
    """

    name: str
    title: str
    minimize: bool = False
    percent: bool = False
    margin: float = 0.0
    diverged: float | None = None

    @property
    def sign(self) -> int:
        """1 or -1. Multiply a score by it, and higher is better."""
        return -1 if self.minimize else 1

    def score_of(self, result: Result) -> float:
        """A trial's score, or NaN if it failed, diverged or was pruned."""
        value = result.seconds if self.name == SECONDS and result.scores else result.scores.get(self.name, math.nan)
        return value if math.isfinite(value) else math.nan

    def at_best_step(self, result: Result) -> Result:
        """The result with the scores of the step at which this metric was best, even if the run diverged later."""
        signed = self.sign * np.array(result.curve.get(self.name, []), float)
        if result.pruned or not np.isfinite(signed).any():
            return result
        step = int(np.where(np.isfinite(signed), signed, -np.inf).argmax())
        scores = {name: _latest(values[: step + 1]) for name, values in result.curve.items() if name != "epoch"}
        return replace(result, scores=result.scores | scores)

    def impute(self, scores: ArrayLike, diverged: Array | None = None, chance: ArrayLike | None = None) -> Array:
        """Give each diverged trial a score, so that leaving it out does not flatter its configuration.

        A percentage gets the score of guessing. Any other metric has no worst possible value, so it gets the worse
        of guessing and the worst score that was measured. If neither is known, it gets 0.

        Args:
            scores: (trials,) as measured, with NaN where there is none.
            diverged: (trials,) true for those to fill in. By default, those that are NaN.
            chance: (trials,) the score of guessing on each trial's data. By default, the attribute `diverged`.
        """
        scores = np.asarray(scores, float)
        guessing = self.sign * np.asarray(self.diverged if chance is None else chance, float)
        worst = np.fmin.reduce(self.sign * scores, initial=np.nan)
        stand_in = np.where(np.isnan(guessing), worst, guessing) if self.percent else np.fmin(guessing, worst)
        stand_in = np.where(np.isnan(stand_in), 0.0, self.sign * stand_in)
        return np.where(np.isnan(scores) if diverged is None else diverged, stand_in, scores)

    def format(self, score: float) -> str:
        """A score as it is written in a table or a sentence."""
        if math.isnan(score):
            return "–"
        return f"{score:.1%}" if self.percent else format_number(score)


def _latest(values: list[float]) -> float:
    """The last that was reported, since a step need not give every score."""
    return next((value for value in reversed(values) if not math.isnan(value)), math.nan)
