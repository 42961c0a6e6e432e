"""Student's t, for means and for differences. NaN is a run that is not there."""

from typing import NamedTuple

import numpy as np
from scipy import special

from mlpcore.arrays import Array

ALPHA = 0.05


class Estimate(NamedTuple):
    mean: Array
    error: Array  # standard error; infinite with fewer than two runs
    freedom: Array

    def reach(self, tail: float) -> Array:
        """How far the truth may lie on one side, but for a chance of `tail`."""
        distinct, at = np.unique(self.freedom, return_inverse=True)
        return np.asarray(self.error * -special.stdtrit(distinct, tail)[at])

    def p_above_zero(self) -> Array:
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(special.stdtr(self.freedom, -np.nan_to_num(self.mean / self.error)))

    def with_more_runs(self, factor: float) -> "Estimate":
        return Estimate(self.mean, self.error / factor**0.5, self.freedom + np.floor((self.freedom + 1) * (factor - 1)))


def mean_of(values: Array) -> Estimate:
    """Along the last axis."""
    known = ~np.isnan(values)
    n = known.sum(axis=-1)
    mean = values.sum(axis=-1, where=known) / np.maximum(n, 1)
    squares, freedom = np.square(values - mean[..., None]).sum(axis=-1, where=known), np.maximum(n - 1, 1)
    return Estimate(mean, np.where(n > 1, np.sqrt(squares / freedom / (freedom + 1)), np.inf), freedom)


def interval(values: Array) -> tuple[Array, Array, Array]:
    """Each row's mean, with the ends of its 95% interval; these are NaN for a single run."""
    estimate = mean_of(values)
    reach = estimate.reach(ALPHA / 2)
    reach = np.where(np.isfinite(reach), reach, np.nan)
    return estimate.mean, estimate.mean - reach, estimate.mean + reach


def differences(a: Array, b: Array, paired: bool) -> Estimate:
    """Each row of `a` minus each row of `b`. Unpaired rows get Welch's test."""
    if paired:
        return mean_of(a[:, None] - b[None])
    first, second = mean_of(a[:, None]), mean_of(b[None])
    variance = first.error**2 + second.error**2
    with np.errstate(divide="ignore", invalid="ignore"):
        freedom = variance**2 / (first.error**4 / first.freedom + second.error**4 / second.freedom)
    return Estimate(first.mean - second.mean, np.sqrt(variance), np.round(np.nan_to_num(freedom, nan=1), 2))
