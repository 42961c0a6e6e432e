"""The variance of the metric, split among the keys, their interactions, and noise."""

import math
from collections import defaultdict
from functools import cache
from itertools import combinations, permutations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import fft, special

from experiments.analysis.runs import Runs
from mlpcore.arrays import Array

Term = tuple[str, ...]
LEVEL = 0.01  # of the F-tests
ORDERS = 24  # all of them for up to four terms


class Importance(NamedTuple):
    shares: pd.DataFrame  # term and share, largest first
    method: str
    real_pairs: dict[Term, float]  # the share of each two-key interaction that noise does not explain
    real: bool  # whether any key or pair does more than noise would
    exact: bool


def importance(runs: Runs) -> Importance:
    sampled = bool(runs.sampled)
    runs = runs.in_ranges() if sampled else runs
    factors, values = sorted(runs.varied), runs.values
    counts = np.bincount(runs.ids)
    means = np.bincount(runs.ids, values) / counts
    noise, noise_freedom = float(np.square(values - means[runs.ids]).sum()), len(values) - len(means)
    codes = {factor: pd.factorize(runs.configurations[factor])[0] for factor in factors}
    sizes = {factor: int(code.max()) + 1 for factor, code in codes.items()}
    if math.prod(sizes.values()) == len(means):
        grid = np.zeros(list(sizes.values()))
        if factors:
            grid[tuple(codes.values())] = means
        squares = {term: power * len(counts) / (1 / counts).sum() for term, power in _split(grid, factors).items()}
        exact = bool(np.ptp(counts) == 0)
        method = "an exact analysis of variance" if exact else "an analysis of unweighted means, as run counts differ"
    else:
        squares, exact = _fitted(means, counts, codes, sizes), False
        method = "least squares for an incomplete grid, where keys that went together share credit"
    method += ", with sampled numbers cut into four ranges" if sampled else ""
    named = {":".join(term): square for term, square in squares.items()} | {"noise": noise}
    if np.ptp(values) == 0:
        named = dict.fromkeys(named, 0.0) | {"noise": 1.0}
    total = sum(named.values())
    real = _beyond_noise(squares, sizes, noise, noise_freedom, len(means)) if np.ptp(values) else []
    real_pairs: dict[Term, float] = {term: squares[term] / total for term in real if len(term) == 2}
    shares = pd.DataFrame({"term": list(named), "share": [square / total for square in named.values()]})
    shares = shares.sort_values("share", ascending=False, kind="stable", ignore_index=True)
    return Importance(shares, method, real_pairs, bool(real), exact and not sampled)


def _beyond_noise(
    squares: dict[Term, float], sizes: dict[str, int], noise: float, noise_freedom: int, n_configurations: int
) -> list[Term]:
    """The keys and pairs that pass an F-test. Where few runs are repeats, the interactions stand in for noise."""
    known = [term for term in squares if set(term) <= set(sizes)]
    freedom = {term: math.prod(sizes[key] - 1 for key in term) for term in known if len(term) <= 2}
    if noise_freedom < n_configurations / 2:
        freedom = {term: n for term, n in freedom.items() if len(term) == 1}
        noise += sum(square for term, square in squares.items() if term not in freedom)
        noise_freedom += n_configurations - 1 - sum(freedom.values())
    if noise_freedom < 1:
        return []
    usual = max(noise, 1e-12 * sum(squares.values())) / noise_freedom  # rounding leaves a trace in every term
    return [
        term for term, n in freedom.items() if squares[term] / n > special.fdtri(n, noise_freedom, 1 - LEVEL) * usual
    ]


def _split(grid: Array, factors: list[str]) -> dict[Term, float]:
    """The sum of squares of every term of a complete grid.

    The cosine transform is orthonormal, and its first basis vector is the mean. So a coefficient belongs to
    the term made of the axes on which it is not the first.
    """
    if not factors:
        return {}
    power = fft.dctn(grid - grid.mean(), norm="ortho") ** 2
    for axis in range(grid.ndim):
        power = np.add.reduceat(power, [0, 1], axis)
    return {
        tuple(factor for factor, used in zip(factors, index, strict=True) if used): float(square)
        for index, square in np.ndenumerate(power)
        if any(index)
    }


def _fitted(means: Array, counts: Array, codes: dict[str, Array], sizes: dict[str, int]) -> dict[Term, float]:
    """Keys that go together share the credit: each gets what it adds, averaged over the orders of adding."""
    from scipy import sparse  # slow to import, and most grids are complete
    from scipy.sparse.linalg import lsqr

    weights, rows = np.sqrt(counts), np.arange(len(means))
    wanted = (means - np.average(means, weights=counts)) * weights

    @cache
    def columns(term: Term) -> sparse.csr_array:
        cells = np.ravel_multi_index([codes[factor] for factor in term], [sizes[factor] for factor in term])
        return sparse.csr_array((weights, (rows, pd.factorize(cells)[0])))

    @cache
    def unexplained(terms: frozenset[Term]) -> float:
        if not terms:
            return float(wanted @ wanted)
        design = sparse.hstack([columns(term) for term in sorted(terms)])
        return float(lsqr(design, wanted, atol=1e-12, btol=1e-12, iter_lim=2000)[3] ** 2)

    pairs = list(combinations(codes, 2))
    n_fitted = sum(n - 1 for n in sizes.values()) + sum((sizes[a] - 1) * (sizes[b] - 1) for a, b in pairs)
    stages: list[list[Term]] = [[(factor,) for factor in codes]]
    if len(pairs) == 1 or 1.25 * n_fitted < len(means):  # with fewer configurations, pairs would fit anything
        stages.append(list(pairs))
    squares: dict[Term, float] = defaultdict(float)
    entered: frozenset[Term] = frozenset()
    for terms in stages:
        rng = np.random.default_rng(0)
        numbers = range(len(terms))
        orders = (
            list(permutations(numbers)) if len(terms) <= 4 else [tuple(rng.permutation(numbers)) for _ in range(ORDERS)]
        )
        for order in orders:
            before = entered
            for term in (terms[at] for at in order):
                squares[term] += max(0, unexplained(before) - unexplained(before | {term})) / len(orders)
                before |= {term}
        entered |= set(terms)
    return squares if len(pairs) == 1 else {**squares, ("other interactions",): unexplained(entered)}
