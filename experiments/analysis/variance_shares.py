"""importance.csv: the share of the metric's variance that is due to each key, to interactions, and to noise."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from experiments.analysis.factor_levels import numeric_values
from experiments.analysis.runs import Runs
from experiments.stats import stepwise
from experiments.stats.anova import FAMILY_LEVEL, Anova, Term, anova, p_within_groups, ranks
from mlpcore.arrays import Array

FEW_LEVELS = 4  # a numeric key with more is fitted by a curve
OTHER_INTERACTIONS = "other interactions"


class VarianceShares(NamedTuple):
    """An analysis of variance, with the keys by name.

    Attributes:
        shares: the columns `term` and `share`, largest first. A term is a key, keys joined by colons, or `noise`.
        method: a phrase that names the method.
        significant_pairs: the share of each two-key interaction that passes an F-test.
        credited: the keys whose effect beats chance. Any other has the share 0, and is in no interaction.
        exact: whether the grid is complete and balanced, so that the shares are unambiguous.
    """

    shares: pd.DataFrame
    method: str
    significant_pairs: dict[tuple[str, ...], float]
    credited: list[str]
    exact: bool


def variance_shares(runs: Runs) -> VarianceShares:
    """Split the variance of the runs' scores among the keys that have an effect. The rest counts as noise."""
    factors = sorted(_keys_with_an_effect(runs))
    if runs.sampled:
        squares, noise = stepwise.fitted_squares(*_sample(runs, factors))
        significant, method, exact = list(squares), "least squares, with a curve for each sampled number", False
    else:
        result = _anova(replace(runs, factors=factors), runs.values)
        squares, noise, significant = result.squares, result.noise, result.significant
        method, exact = _method(result), result.is_complete and result.is_balanced

    def keys_of(term: Term) -> tuple[str, ...]:
        return tuple(factors[index] for index in term)

    total = sum(squares.values()) + noise
    named = {":".join(keys_of(term)) or OTHER_INTERACTIONS: square / total for term, square in squares.items()}
    named = dict.fromkeys(sorted(runs.varied), 0.0) | named | {"noise": noise / total if factors else 1.0}
    shares = pd.DataFrame({"term": list(named), "share": list(named.values())})
    return VarianceShares(
        shares=shares.sort_values("share", ascending=False, kind="stable", ignore_index=True),
        method=method,
        significant_pairs={keys_of(term): squares[term] / total for term in significant if len(term) == 2},
        credited=factors,
        exact=exact,
    )


def _keys_with_an_effect(runs: Runs) -> set[str]:
    """The tests are on ranks, since one erratic configuration would upset an F-test on the scores."""
    keys = runs.varied
    if not keys or not runs.span:
        return set()
    is_complete = math.prod(runs.table[key].nunique() for key in keys) == len(runs.means)
    is_repeated = np.median(runs.counts) > 1
    if is_complete and is_repeated and not runs.sampled:
        grid = replace(runs, factors=keys, finalists=False) if runs.finalists else runs
        significant = _anova(grid, ranks(runs.values)).significant
        found = {keys[index] for term in significant for index in term}
        return found | {key for key in keys if key not in found and _has_a_beaten_value(grid, key)}
    found = {keys[index] for index in stepwise.select_factors(*_sample(runs, keys), FAMILY_LEVEL)}
    if is_repeated and not runs.sampled:
        found |= {key for key in keys if _p_with_the_others_fixed(runs, key) < FAMILY_LEVEL / 2 / len(keys)}
    return found


def _has_a_beaten_value(runs: Runs, key: str) -> bool:
    """Whether the key's best value has the verdict "better". Being paired, verdicts see what an F-test may miss."""
    comparator = runs.comparator
    groups = list(runs.groups[key].values())
    best = [group for group in groups if group[0] == comparator.winner] * len(groups)
    verdicts = comparator.verdicts(
        comparator.group_differences(best, groups), comparator.group_differences(groups, best)
    )
    return bool((verdicts[0] == "better").any())


def _p_with_the_others_fixed(runs: Runs, key: str) -> float:
    """Test the configurations that differ in this key alone against the noise of their own runs."""
    groups = replace(runs, factors=[other for other in runs.varied if other != key]).ids
    ids, replicates = np.nonzero(~np.isnan(runs.matrix.scores))
    group_of = groups[np.unique(runs.ids, return_index=True)[1]]
    return p_within_groups(ranks(runs.matrix.scores[ids, replicates]), ids, group_of[ids])


def _anova(runs: Runs, scores: Array) -> Anova:
    return anova(scores, runs.ids, [pd.factorize(runs.configurations[factor])[0] for factor in runs.varied])


def _sample(runs: Runs, keys: list[str]) -> tuple[Array, list[stepwise.Basis]]:
    """The configurations' means, and each key's columns for a regression on them."""
    chosen = stepwise.sample_of(len(runs.means))
    bases = []
    for key in keys:
        levels = runs.configurations[key].iloc[chosen]
        numbers = numeric_values(levels, allow_null=True) if levels.nunique() > FEW_LEVELS else None
        bases.append(
            stepwise.level_basis(pd.factorize(levels)[0]) if numbers is None else stepwise.number_basis(numbers)
        )
    return runs.means[chosen], bases


def _method(result: Anova) -> str:
    if not result.is_complete:
        return "least squares for an incomplete grid, where keys that went together share credit"
    if not result.is_balanced:
        return "an analysis of unweighted means, as run counts differ"
    return "an exact analysis of variance"
