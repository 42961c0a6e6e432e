"""Analysis of variance: how much of the spread of the scores is due to each factor, to interactions, and to noise."""

import math
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import fft, special

from mlpcore.arrays import Array

Term = tuple[int, ...]  # the factors of a main effect or an interaction, by their index

REMAINDER: Term = ()  # the interactions that an incomplete grid cannot separate
F_TEST_LEVEL = 0.01  # of one term
FAMILY_LEVEL = 0.03  # of all the terms together
SAMPLED_ORDERS = 24  # of adding terms to a model. That is all the orders of up to four terms


class Anova(NamedTuple):
    """The sums of squares of an analysis of variance.

    Attributes:
        squares: of each term.
        noise: of the runs about their own configuration's mean.
        significant: the main effects and two-factor interactions that pass an F-test.
        is_complete: whether every combination of levels was run.
        is_balanced: whether every configuration has the same number of runs.
    """

    squares: dict[Term, float]
    noise: float
    significant: list[Term]
    is_complete: bool
    is_balanced: bool


def anova(scores: Array, configurations: Array, levels: list[Array]) -> Anova:
    """Split the variance of the scores.

    Args:
        scores: (runs,).
        configurations: (runs,) each run's configuration, numbered from 0.
        levels: for each factor, (configurations,) its level in each, numbered from 0.

    Example:
        >>> result = anova(np.array([1.0, 3.0, 11.0, 13.0]), np.array([0, 0, 1, 1]), [np.array([0, 1])])
        >>> round(float(result.squares[(0,)]), 6), result.noise
        (100.0, 4.0)
    """
    counts = np.bincount(configurations)
    means = np.bincount(configurations, scores) / counts
    noise = float(np.square(scores - means[configurations]).sum())
    sizes = [int(level.max()) + 1 for level in levels]
    is_complete = math.prod(sizes) == len(means)
    if is_complete:
        # Scaling by the harmonic mean of the counts is Yates's method of unweighted means.
        of_means = _complete_grid(means, levels, sizes)
        squares = {term: square * len(counts) / (1 / counts).sum() for term, square in of_means.items()}
    else:
        squares = _incomplete_grid(means, counts, levels, sizes)
    significant = _significant(squares, sizes, noise, len(scores), len(means)) if np.ptp(scores) else []
    return Anova(squares, noise, significant, is_complete, bool(np.ptp(counts) == 0))


def ranks(scores: Array) -> Array:
    """Each score's rank. Equal scores share theirs."""
    return np.asarray(pd.Series(scores).rank())


def p_within_groups(scores: Array, configurations: Array, groups: Array) -> float:
    """The F-test of whether the configurations of any group differ. Each argument is (runs,), as for `anova`."""
    noise, within_groups = (
        float(np.square(scores - (np.bincount(ids, scores) / np.bincount(ids))[ids]).sum())
        for ids in (configurations, groups)
    )
    df, noise_df = configurations.max() - groups.max(), len(scores) - configurations.max() - 1
    if not df or not noise_df or within_groups <= noise:
        return 1.0
    return float(special.fdtrc(df, noise_df, (within_groups - noise) / df / (noise / noise_df))) if noise else 0.0


def _significant(
    squares: dict[Term, float], sizes: list[int], noise: float, n_runs: int, n_configurations: int
) -> list[Term]:
    df = {term: math.prod(sizes[factor] - 1 for factor in term) for term in squares if len(term) in (1, 2)}
    noise_df = n_runs - n_configurations
    if noise_df < n_configurations / 2:  # too few runs are repeats, so the interactions are pooled with the noise
        df = {term: n for term, n in df.items() if len(term) == 1}
        noise += sum(square for term, square in squares.items() if term not in df)
        noise_df += n_configurations - 1 - sum(df.values())
    if noise_df < 1:
        return []
    mean_square = max(noise, 1e-12 * sum(squares.values())) / noise_df  # rounding leaves a trace in every term
    level = min(F_TEST_LEVEL, FAMILY_LEVEL / max(len(df), 1))
    critical_f = {term: special.fdtri(n, noise_df, 1 - level) for term, n in df.items()}
    return [term for term, n in df.items() if squares[term] / n > critical_f[term] * mean_square]


def _complete_grid(means: Array, levels: list[Array], sizes: list[int]) -> dict[Term, float]:
    """The sum of squares of every term, from one cosine transform of the grid of means.

    The transform is orthonormal, and its first basis vector on each axis is the mean. So a coefficient belongs to
    the term made of the axes on which it is not the first.
    """
    if not levels:
        return {}
    grid = np.zeros(sizes)
    grid[tuple(levels)] = means
    power = fft.dctn(grid - grid.mean(), norm="ortho") ** 2
    for axis in range(grid.ndim):
        power = np.add.reduceat(power, [0, 1], axis)  # the first coefficient, and the sum of all the others
    return {
        tuple(np.flatnonzero(index).tolist()): float(square) for index, square in np.ndenumerate(power) if any(index)
    }


def _incomplete_grid(means: Array, counts: Array, levels: list[Array], sizes: list[int]) -> dict[Term, float]:
    """The sum of squares of every term, by weighted least squares."""
    from scipy import sparse  # slow to import, and most grids are complete
    from scipy.sparse.linalg import lsqr

    weights, rows = np.sqrt(counts), np.arange(len(means))
    target = (means - np.average(means, weights=counts)) * weights

    @cache
    def indicators(term: Term) -> sparse.csr_array:
        cells = np.ravel_multi_index([levels[factor] for factor in term], [sizes[factor] for factor in term])
        return sparse.csr_array((weights, (rows, pd.factorize(cells)[0])))

    @cache
    def residual(terms: frozenset[Term]) -> float:
        if not terms:
            return float(target @ target)
        design = sparse.hstack([indicators(term) for term in sorted(terms)])
        return float(lsqr(design, target, atol=1e-12, btol=1e-12, iter_lim=2000)[3] ** 2)

    pairs = list(combinations(range(len(levels)), 2))
    n_coefficients = sum(n - 1 for n in sizes) + sum((sizes[a] - 1) * (sizes[b] - 1) for a, b in pairs)
    stages: list[list[Term]] = [[(factor,) for factor in range(len(levels))]]
    if len(pairs) == 1 or 1.25 * n_coefficients < len(means):  # with fewer configurations, pairs would fit anything
        stages.append(list(pairs))
    squares = shared_squares(residual, stages)
    return squares if len(pairs) == 1 else {**squares, REMAINDER: residual(frozenset(squares))}


def shared_squares(residual: Callable[[frozenset[Term]], float], stages: list[list[Term]]) -> dict[Term, float]:
    """What each term takes off the `residual` sum of squares, averaged over the orders of adding its stage's terms."""
    squares: dict[Term, float] = defaultdict(float)
    earlier_stages: frozenset[Term] = frozenset()
    for terms in stages:
        orders = _orders(len(terms))
        for order in orders:
            model = earlier_stages
            for term in (terms[index] for index in order):
                squares[term] += max(0, residual(model) - residual(model | {term})) / len(orders)
                model |= {term}
        earlier_stages |= set(terms)
    return dict(squares)


def _orders(n_terms: int) -> list[tuple[int, ...]]:
    if math.factorial(n_terms) <= SAMPLED_ORDERS:
        return list(permutations(range(n_terms)))
    rng = np.random.default_rng(0)
    return [tuple(rng.permutation(n_terms)) for _ in range(SAMPLED_ORDERS)]
