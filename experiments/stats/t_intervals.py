"""Student's t intervals for means, and paired and Welch estimates of differences. NaN stands for a missing run."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from mlpcore.arrays import Array

ALPHA = 0.05


class MeanEstimate(NamedTuple):
    """Estimates of means. The fields are arrays of one shape, and the variance of a mean is `variance / n`."""

    mean: Array
    variance: Array  # infinite where there are too few runs to estimate it
    n: Array
    df: Array  # degrees of freedom


def estimate_mean(values: Array) -> MeanEstimate:
    """Estimate the mean along the last axis of `values`, which is (..., runs)."""
    known = ~np.isnan(values)
    n = np.maximum(known.sum(axis=-1), 1)
    mean = values.sum(axis=-1, where=known) / n
    df = np.maximum(n - 1, 1)
    with np.errstate(over="ignore"):
        squares = np.square(values - mean[..., None]).sum(axis=-1, where=known)
    return MeanEstimate(mean, np.where(n > 1, squares / df, np.inf), n, df)


def t_interval(values: Array, fold_overlap: float = 0.0) -> tuple[Array, Array, Array]:
    """The mean and its 95% confidence interval.

    Args:
        values: (..., runs).
        fold_overlap: `ScoreMatrix.fold_overlap`, if the runs are folds.

    Returns:
        The mean, the low end and the high end, each of shape (...). The ends are NaN for a single run.

    Example:
        >>> np.round(t_interval(np.array([1.0, 2.0, 3.0])), 2).tolist()
        [2.0, -0.48, 4.48]
    """
    mean, variance, n, df = estimate_mean(values)
    half_width = critical_t(df, ALPHA / 2) * np.sqrt(variance * (1 / n + fold_overlap))
    half_width = np.where(np.isfinite(half_width), half_width, np.nan)
    return mean, mean - half_width, mean + half_width


def estimate_difference(a: Array, b: Array, paired: bool) -> MeanEstimate:
    """Estimate the mean of `a` minus that of `b`. Both are (..., runs).

    Rows that are not `paired`, or that have fewer than two runs in common, get Welch's estimate.
    """
    if not paired:
        return _welch(estimate_mean(a), estimate_mean(b))
    pairwise = estimate_mean(a - b)
    if (pairwise.n > 1).all():
        return pairwise
    unpaired = _welch(estimate_mean(a), estimate_mean(b))
    return MeanEstimate(*np.where(pairwise.n > 1, pairwise, unpaired))


def t_test(a: Array, b: Array, paired: bool) -> Array:
    """The two-sided p-value of the paired t-test, or of Welch's, on (..., runs). NaN if either side has one run.

    Example:
        >>> t_test(np.array([[2.0, 4.0, 6.0]]), np.array([[1.0, 2.0, 3.0]]), paired=True).round(3).tolist()
        [0.074]
    """
    mean, variance, n, df = estimate_difference(a, b, paired)
    with np.errstate(divide="ignore", invalid="ignore"):
        p = 2 * special.stdtr(df, -np.abs(mean) / np.sqrt(variance / n))
    return np.where(np.minimum(estimate_mean(a).n, estimate_mean(b).n) > 1, p, np.nan)


def critical_t(df: Array, tail: float) -> Array:
    """The value that Student's t exceeds with the probability `tail`."""
    return _once_per_value(lambda distinct: -special.stdtrit(distinct, tail), df)


def variance_ratio(df: Array, probability: float) -> Array:
    """The true variance is more than this many times a sample's, with the given `probability`."""
    return _once_per_value(lambda distinct: distinct / special.chdtri(distinct, 1 - probability), df)


def _welch(a: MeanEstimate, b: MeanEstimate) -> MeanEstimate:
    # A single run of `b` is taken to be as noisy as the runs of `a`. So a single run can lose, but never win.
    a_variance = a.variance / a.n
    b_variance = np.where((b.n == 1) & (a.n > 2), a.variance, b.variance) / b.n
    with np.errstate(divide="ignore", invalid="ignore"):
        df = (a_variance + b_variance) ** 2 / (a_variance**2 / a.df + b_variance**2 / b.df)
    df = np.where(np.isfinite(df) & (a.n > 1) & (b.n > 1), df, np.maximum(a.df, b.df))
    n = 2 / (1 / a.n + 1 / b.n)
    return MeanEstimate(*np.broadcast_arrays(a.mean - b.mean, (a_variance + b_variance) * n, n, df))


def _once_per_value(quantile: Callable[[Any], Array], df: Array) -> Array:
    """Quantiles are slow to compute, and a million pairs have only a few distinct degrees of freedom."""
    if df.size and np.ptp(df) == 0:
        return np.full(df.shape, quantile(df.flat[0]))
    positions, distinct = pd.factorize(np.round(np.ravel(df), 2))  # it hashes, where np.unique would sort
    return np.reshape(quantile(distinct)[positions], df.shape)
