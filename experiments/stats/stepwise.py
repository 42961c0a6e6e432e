"""Which factors move the score by more than chance, among configurations that form no complete grid.

An adaptive search crowds every factor into a small range just as its scores improve. On its own, an idle factor then
seems to explain the score. So each factor is tested by stepwise regression, given a flexible fit of the others.
"""

from functools import cache
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from experiments.stats.anova import Term, ranks, shared_squares
from mlpcore.arrays import Array

ENTRY_LEVEL = 0.1  # a term enters the model below this p-value, though it may then fail the final test
MAX_CONFIGURATIONS = 2000  # of more, a random sample is fitted
MAX_KNOTS = 12
MIN_RESIDUAL_DF = 3
RESOLUTION = 1e-3  # a share of the variance. Less than this is the misfit of a curve, and no evidence of an effect
LARGE_SHARE, UNMISTAKABLE = 0.05, 1e-5  # the share and the level for an effect that the ranks do not show
DISASTERS = 0.03  # this share of the scores is clipped at each end for that test


class Basis(NamedTuple):
    """A factor's columns in a regression. Both are (configurations, columns), and `fine` can follow a sharp curve."""

    coarse: Array
    fine: Array


def level_basis(levels: Array) -> Basis:
    """An indicator for each level but the first. `levels` is (configurations,), numbered from 0."""
    indicators = levels[:, None] == np.arange(1, levels.max() + 1)
    return Basis(indicators, indicators)


def number_basis(values: Array) -> Basis:
    """A parabola, and a linear spline, in the ranks of the values. NaN is a level of its own."""
    is_null = np.isnan(values)
    places = np.nan_to_num(pd.Series(values).rank(pct=True).to_numpy())
    knots = np.linspace(0, 1, min(MAX_KNOTS, 1 + round(len(values) ** 0.5)))
    # The knots crowd at both ends, where a search's few early points span most of the range.
    hinges = (places[:, None] - (1 - np.cos(np.pi * knots[:-1])) / 2).clip(0)
    coarse = np.column_stack([places, places**2, *([is_null] if is_null.any() else [])])
    return Basis(coarse, np.column_stack([coarse, hinges]))


def sample_of(n_configurations: int) -> Array:
    """The indexes of the configurations to fit."""
    return np.sort(np.random.default_rng(0).permutation(n_configurations)[:MAX_CONFIGURATIONS])


def select_factors(scores: Array, bases: list[Basis], level: float) -> list[int]:
    """The factors that have an effect. `level` is the probability that any idle one is among them.

    The scores are replaced by their ranks, so that a few disasters neither hide an effect nor fake one. But once a
    search has converged, most ranks are noise. So a large and unmistakable effect on the scores themselves counts too.

    Example:
        >>> idle, rate = np.random.default_rng(0).random((2, 40))
        >>> select_factors(abs(rate - 0.3), [number_basis(idle), number_basis(rate)], 0.05)
        [1]
    """
    clipped = scores.clip(*np.quantile(scores, [DISASTERS, 1 - DISASTERS]))
    by_rank = _select(_Regression(ranks(scores), bases), level)
    return sorted(by_rank | _select(_Regression(clipped, bases, LARGE_SHARE), UNMISTAKABLE))


def _select(regression: "_Regression", level: float) -> frozenset[int]:
    bases = regression.bases
    chosen: frozenset[int] = frozenset()
    while others := [factor for factor in range(len(bases)) if factor not in chosen]:
        p, factor = min((regression.p_of_factor(factor, chosen), factor) for factor in others)
        if p >= ENTRY_LEVEL:
            break
        chosen |= {factor}
    while chosen:
        p, factor = max((regression.p_of_factor(factor, chosen - {factor}), factor) for factor in chosen)
        if p < level / len(bases):
            break
        chosen -= {factor}
    return chosen


def fitted_squares(scores: Array, bases: list[Basis]) -> tuple[dict[Term, float], float]:
    """The sum of squares of each factor and of each pair that improves the fit, and the sum that is left."""
    regression = _Regression(scores, bases)
    model = regression.model(frozenset(range(len(bases))))

    def residual(terms: frozenset[Term]) -> float:
        return regression.fit(frozenset(block for block in model if _term(block) in terms))[0]

    terms = sorted({_term(block) for block in model})
    stages = [[term for term in terms if len(term) == size] for size in (1, 2)]
    return shared_squares(residual, stages), residual(frozenset(terms))


Block = tuple[int, ...]  # (a,) is a factor's coarse columns, (a, a) its fine ones, and (a, b) the product of two


def _term(block: Block) -> Term:
    return tuple(sorted(set(block)))


class _Regression:
    def __init__(self, scores: Array, bases: list[Basis], resolution: float = RESOLUTION) -> None:
        self.resolution = resolution
        self.scores = scores - scores.mean()
        self.bases = bases
        self.fit = cache(self._fit)
        self.model = cache(self._model)

    def p_of_factor(self, factor: int, given: frozenset[int]) -> float:
        """The p-value of a factor's effect, whether that is smooth, sharp, or depends on one of the `given` factors."""
        model, alone = self.model(given), frozenset({(factor,)})
        richer = [alone | {block} for block in self._details(given | {factor}) if factor in block]
        # Half of the error rate goes to the smooth effect, which is the likeliest.
        p_values = [self._p(model, alone), *(len(richer) * self._p(model, blocks) for blocks in richer)]
        return min(p_values) * min(2, len(p_values))

    def _model(self, factors: frozenset[int]) -> frozenset[Block]:
        """The factors' coarse columns, and whatever details improve the fit."""
        model: frozenset[Block] = frozenset((factor,) for factor in factors)
        p_values = {block: self._p(model, frozenset({block})) for block in self._details(factors)}
        for block in sorted(p_values, key=p_values.__getitem__)[: 2 * len(factors)]:
            if self._p(model, frozenset({block})) < ENTRY_LEVEL / len(factors):
                model |= {block}
        return model

    def _details(self, factors: frozenset[int]) -> list[Block]:
        widths = {factor: self.bases[factor].coarse.shape[1] for factor in sorted(factors)}
        curves = [(a, a) for a in widths if self.bases[a].fine.shape[1] > widths[a]]
        return [*curves, *((a, b) for a, b in combinations(widths, 2) if 2 * widths[a] * widths[b] < len(self.scores))]

    def _p(self, model: frozenset[Block], added: frozenset[Block]) -> float:
        """The F-test of adding blocks to a model."""
        (before, df_before), (after, df) = self.fit(model), self.fit(model | added)
        total = self.fit(frozenset())[0]
        if df < MIN_RESIDUAL_DF or df >= df_before or before - after <= self.resolution * total:
            return 1.0
        statistic = (before - after) / (df_before - df) / (max(after, 1e-12 * total) / df)
        return float(special.fdtrc(df_before - df, df, statistic))

    def _fit(self, model: frozenset[Block]) -> tuple[float, int]:
        """The residual sum of squares, and its degrees of freedom."""
        design = np.column_stack([np.ones(len(self.scores)), *map(self._columns, sorted(model))])
        coefficients, _, rank, _ = np.linalg.lstsq(design.T @ design, design.T @ self.scores, rcond=1e-12)
        return float(np.square(self.scores - design @ coefficients).sum()), len(self.scores) - int(rank)

    def _columns(self, block: Block) -> Array:
        first, second = self.bases[block[0]], self.bases[block[-1]]
        if block[0] == block[-1]:
            return first.coarse if len(block) == 1 else first.fine
        return np.asarray(first.coarse[:, :, None] * second.coarse[:, None, :]).reshape(len(self.scores), -1)
