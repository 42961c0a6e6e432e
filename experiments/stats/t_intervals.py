"""Student's t, for means and for differences. NaN is a run that is not there."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from mlpcore.arrays import Array

ALPHA = 0.05


class Sample(NamedTuple):
    """Samples in brief. The fields have one shape, and the variance of a mean is `variance / n`."""

    mean: Array
    variance: Array  # infinite where the runs are too few to tell
    n: Array
    freedom: Array


def sample(values: Array) -> Sample:
    """Sum up `values` along its last axis."""
    known = ~np.isnan(values)
    n = np.maximum(known.sum(axis=-1), 1)
    mean = values.sum(axis=-1, where=known) / n
    freedom = np.maximum(n - 1, 1)
    with np.errstate(over="ignore"):
        squares = np.square(values - mean[..., None]).sum(axis=-1, where=known)
    return Sample(mean, np.where(n > 1, squares / freedom, np.inf), n, freedom)


def interval(values: Array, overlap: float = 0.0) -> tuple[Array, Array, Array]:
    """The means along the last axis, and the ends of their 95% intervals, which are NaN for a single run.

    `overlap` is `Runs.overlap`, where the runs are folds.
    """
    mean, variance, n, freedom = sample(values)
    reach = critical_t(freedom, ALPHA / 2) * np.sqrt(variance * (1 / n + overlap))
    reach = np.where(np.isfinite(reach), reach, np.nan)
    return mean, mean - reach, mean + reach


def difference(a: Array, b: Array, paired: bool) -> Sample:
    """`a` minus `b`, which are (..., run). Rows that are not paired, or share under two runs, get Welch's test."""
    if not paired:
        return _welch(sample(a), sample(b))
    together = sample(a - b)
    if (together.n > 1).all():
        return together
    apart = _welch(sample(a), sample(b))
    return Sample(*np.where(together.n > 1, together, apart))


def critical_t(freedom: Array, tail: float) -> Array:
    """The value that Student's t exceeds with a chance of `tail`."""
    return _once_each(lambda distinct: -special.stdtrit(distinct, tail), freedom)


def variance_ratio(freedom: Array, chance: float) -> Array:
    """How many times too low a sample's variance is, or worse, with this `chance`."""
    return _once_each(lambda distinct: distinct / special.chdtri(distinct, 1 - chance), freedom)


def _welch(a: Sample, b: Sample) -> Sample:
    # A single run can lose to repeated ones, as if it were as noisy as they are. It can never win.
    of_a = a.variance / a.n
    of_b = np.where((b.n == 1) & (a.n > 2), a.variance, b.variance) / b.n
    with np.errstate(divide="ignore", invalid="ignore"):
        freedom = (of_a + of_b) ** 2 / (of_a**2 / a.freedom + of_b**2 / b.freedom)
    usable = np.isfinite(freedom) & (a.n > 1) & (b.n > 1)
    freedom = np.where(usable, freedom, np.maximum(a.freedom, b.freedom))
    n = 2 / (1 / a.n + 1 / b.n)
    return Sample(*np.broadcast_arrays(a.mean - b.mean, (of_a + of_b) * n, n, freedom))


def _once_each(function: Callable[[Any], Array], freedom: Array) -> Array:
    """Quantiles are slow, and a million pairs have few distinct degrees of freedom."""
    if freedom.size and np.ptp(freedom) == 0:
        return np.full(freedom.shape, function(freedom.flat[0]))
    at, distinct = pd.factorize(np.round(np.ravel(freedom), 2))
    return np.reshape(function(distinct)[at], freedom.shape)
