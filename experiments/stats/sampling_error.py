"""How much a score would vary over other validation sets of the same size.

Every seed is scored on the same rows, so more seeds never average this error away.
"""

from dataclasses import dataclass

import numpy as np

from mlpcore.arrays import Array

FEW_ROWS = 1000  # on fewer, the verdicts allow for sampling error. On more, the findings only mention it
UNSHARED = 1 / 3  # two models err on much the same rows, so at most about this share of the error fails to cancel


@dataclass(frozen=True)
class ValidationSet:
    """The rows on which every run was scored.

    Attributes:
        n: how many independent rows or groups it has.
        measure: the metric without its split, such as `acc` or `rmse`.
        n_classes: matters only to `balanced_acc`, `auc` and `f1`, where the rare classes set the error.
        commonest: the share of the commonest class. The others are taken to be equally common.
        unit: "rows" or "groups". The rows of one group may be so alike that they count as one.

    Example:
        >>> round(float(ValidationSet(100, "acc").variance(np.array(0.5))) ** 0.5, 3)
        0.05
    """

    n: int
    measure: str = "acc"
    n_classes: int = 2
    commonest: float = 0.5
    unit: str = "rows"

    def variance(self, scores: Array) -> Array:
        """The approximate sampling variance of each of `scores`, which are in the metric's own units."""
        if self.measure in ("rmse", "mae"):
            return np.square(scores) / self.n
        if self.measure == "r2":
            return np.asarray(np.square(2 * (1 - scores)) / self.n)
        if self.measure == "log_loss":
            return np.asarray(np.abs(scores) / self.n)
        n = self.n if self.measure == "acc" else self._effective_size()
        share = (n * scores + 1) / (n + 2)  # Laplace's rule, so that a perfect score has an error too
        return np.asarray(share * (1 - share) / n)

    def _effective_size(self) -> float:
        """The size of a balanced set that would give the same error, for a metric that weighs all classes alike."""
        other_share = max(1 - self.commonest, 1 / self.n) / (self.n_classes - 1)
        return self.n * self.n_classes**2 / (1 / self.commonest + (self.n_classes - 1) / other_share)
