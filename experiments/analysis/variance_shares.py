"""importance.csv: the share of the metric's variance that is due to each key, to interactions, and to noise."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from experiments.analysis.runs import Runs
from experiments.stats.anova import Anova, Term, anova

OTHER_INTERACTIONS = "other interactions"


class VarianceShares(NamedTuple):
    """An analysis of variance, with the keys by name.

    Attributes:
        shares: the columns `term` and `share`, largest first. A term is a key, keys joined by colons, or `noise`.
        method: a phrase that names the method.
        significant_pairs: the share of each two-key interaction that passes an F-test.
        any_significant: whether any key or pair passes one.
        exact: whether the grid is complete and balanced, so that the shares are unambiguous.
    """

    shares: pd.DataFrame
    method: str
    significant_pairs: dict[tuple[str, ...], float]
    any_significant: bool
    exact: bool


def variance_shares(runs: Runs) -> VarianceShares:
    """Split the variance of the runs' scores. Numbers that a search sampled are first cut into ranges."""
    is_sampled = bool(runs.sampled)
    runs = runs.in_ranges() if is_sampled else runs
    factors = sorted(runs.varied)
    result = anova(runs.values, runs.ids, [pd.factorize(runs.configurations[factor])[0] for factor in factors])

    def keys_of(term: Term) -> tuple[str, ...]:
        return tuple(factors[index] for index in term)

    squares = {":".join(keys_of(term)) or OTHER_INTERACTIONS: square for term, square in result.squares.items()}
    squares["noise"] = result.noise
    if np.ptp(runs.values) == 0:
        squares = dict.fromkeys(squares, 0.0) | {"noise": 1.0}
    total = sum(squares.values())
    shares = pd.DataFrame({"term": list(squares), "share": [square / total for square in squares.values()]})
    return VarianceShares(
        shares=shares.sort_values("share", ascending=False, kind="stable", ignore_index=True),
        method=_method(result) + (", with sampled numbers cut into four ranges" if is_sampled else ""),
        significant_pairs={
            keys_of(term): result.squares[term] / total for term in result.significant if len(term) == 2
        },
        any_significant=bool(result.significant),
        exact=result.is_complete and result.is_balanced and not is_sampled,
    )


def _method(result: Anova) -> str:
    if not result.is_complete:
        return "least squares for an incomplete grid, where keys that went together share credit"
    if not result.is_balanced:
        return "an analysis of unweighted means, as run counts differ"
    return "an exact analysis of variance"
