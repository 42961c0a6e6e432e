"""The luck of a small validation set. Every seed is scored on the same rows, so more seeds never average it away."""

from dataclasses import dataclass

import numpy as np

from mlpcore.arrays import Array

FEW_ROWS = 1000  # from here on, the luck of the rows is left to the Limits sentence
UNSHARED = 1 / 3  # two networks err on much the same rows: of their luck, at most about this much fails to cancel


@dataclass(frozen=True)
class ValidationSet:
    """The rows on which every run was scored.

    `measure` is a metric without its split, such as `acc` or `rmse`. The shares of the `n_classes` classes matter only
    to `balanced_acc`, `auc` and `f1`: the commonest has the share `commonest`, and the others are taken as even.
    """

    n: int
    measure: str = "acc"
    n_classes: int = 2
    commonest: float = 0.5
    unit: str = "rows"  # or "groups", whose rows may be as good as one

    def variance(self, scores: Array) -> Array:
        """Roughly how each of `scores`, in the metric's own units, would vary over other sets of as many rows."""
        if self.measure in ("rmse", "mae"):
            return np.square(scores) / self.n
        if self.measure == "r2":
            return np.asarray(np.square(2 * (1 - scores)) / self.n)
        if self.measure == "log_loss":
            return np.asarray(np.abs(scores) / self.n)
        n = self.n if self.measure == "acc" else self._as_if_balanced()
        share = (n * scores + 1) / (n + 2)  # a perfect score is luck too
        return np.asarray(share * (1 - share) / n)

    def _as_if_balanced(self) -> float:
        """Where every class counts alike, the rare ones set the noise."""
        others = max(1 - self.commonest, 1 / self.n) / (self.n_classes - 1)
        return self.n * self.n_classes**2 / (1 / self.commonest + (self.n_classes - 1) / others)
