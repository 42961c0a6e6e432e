"""comparisons.csv: a verdict on each pair of a key's values, each at its own best setting of the other keys."""

from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from experiments.analysis.runs import Runs
from experiments.stats.multiple_comparisons import ALL_PAIRS_UP_TO
from experiments.stats.t_intervals import ALPHA, t_test

COLUMNS = ["factor", "a", "b", "diff", "low", "high", "p", "verdict", "seeds_needed", "a_at", "b_at", "p_plain"]
MIRRORED = {"better": "worse", "worse": "better"}


def compare(runs: Runs) -> pd.DataFrame:
    """A row for each pair of values, with `COLUMNS`.

    Differences are `a` minus `b`, in the metric's own units. The intervals are simultaneous: they all hold together.
    `p` is corrected likewise. `p_plain` is that of the t-test of `a_at` against `b_at`, with no correction at all.
    """
    if runs.sampled and not runs.finalists:  # no value has a best setting of its own, so ranges are compared on average
        ranged = runs.in_ranges()
        views = [replace(ranged, factors=[factor], alpha=ALPHA / len(ranged.varied)) for factor in ranged.varied]
    else:
        views = [runs]
    parts = [_of_factor(view, factor) for view in views for factor, groups in view.groups.items() if len(groups) > 1]
    columns = {name: [cell for part in parts for cell in part[name]] for name in COLUMNS}
    return pd.DataFrame(columns | {"seeds_needed": pd.array(columns["seeds_needed"], "Int64")})


def against_best(comparisons: pd.DataFrame, factor: str, best: str) -> pd.DataFrame:
    """The comparisons of the value `best` with each other value. `best` is always `a`, and the closest comes first."""
    rows = comparisons[comparisons["factor"] == factor]
    mirrored = rows[rows["b"] == best]
    mirrored = mirrored.assign(
        a=mirrored["b"],
        b=mirrored["a"],
        a_at=mirrored["b_at"],
        b_at=mirrored["a_at"],
        diff=-mirrored["diff"],
        low=-mirrored["high"],
        high=-mirrored["low"],
        verdict=mirrored["verdict"].replace(MIRRORED),
    )
    return pd.concat([mirrored, rows[rows["a"] == best]]).sort_values("diff", key=abs, kind="stable")


def involving_winner(runs: Runs, comparisons: pd.DataFrame) -> pd.DataFrame:
    """The comparisons in which the winning configuration stands for one side."""
    name = runs.names[runs.ranking[0]]
    return comparisons[(comparisons["a_at"] == name) | (comparisons["b_at"] == name)]


def open_verdicts(runs: Runs, comparisons: pd.DataFrame) -> pd.DataFrame:
    """The unclear comparisons of the winner, but for those with a rival that ranks lower for losing its trials."""
    unclear = involving_winner(runs, comparisons).query("verdict == 'unclear'")
    tiers = runs.matrix.tiers
    demoted = [runs.names[index] for index in np.flatnonzero(tiers > tiers[runs.ranking[0]])]
    return unclear[~unclear["a_at"].isin(demoted) & ~unclear["b_at"].isin(demoted)]


def _of_factor(runs: Runs, factor: str) -> dict[str, Any]:
    comparator, groups = runs.comparator, runs.groups[factor]
    if len(groups) <= ALL_PAIRS_UP_TO:
        pairs = list(combinations(groups, 2))
    else:
        best = next(value for value, group in groups.items() if group[0] == comparator.winner)
        pairs = [(best, other) for other in groups if other != best]
    a, b = [groups[value] for value, _ in pairs], [groups[value] for _, value in pairs]
    forward, backward = comparator.group_differences(a, b), comparator.group_differences(b, a)
    verdicts, low, high = comparator.verdicts(forward, backward)

    diff = runs.sign * (runs.means[forward.best] - runs.means[backward.best])
    has_interval = np.isfinite(low) | np.isfinite(high)
    same_tier = runs.matrix.tiers[forward.best] == runs.matrix.tiers[backward.best]
    has_interval &= same_tier | (verdicts != "unclear")  # no seeds can weigh a higher score against failures
    low, high = (-high, -low) if runs.metric.minimize else (low, high)
    p_plain = t_test(runs.matrix.scores[forward.best], runs.matrix.scores[backward.best], runs.paired)
    widest = 1 if runs.metric.percent else np.inf
    return {  # adding 0.0 turns -0.0 into 0.0
        "factor": [factor] * len(pairs),
        "a": [value for value, _ in pairs],
        "b": [value for _, value in pairs],
        "diff": np.where(runs.diverged.all(), np.nan, diff + 0.0),
        "low": np.where(has_interval, low.clip(-widest) + 0.0, np.nan),
        "high": np.where(has_interval, high.clip(max=widest) + 0.0, np.nan),
        "p": np.where(has_interval, comparator.adjusted_p_values(forward, backward), np.nan),
        "verdict": verdicts.tolist(),
        "seeds_needed": comparator.seeds_needed(forward, backward, has_interval & (verdicts == "unclear")),
        "a_at": [runs.names[index] for index in forward.best],
        "b_at": [runs.names[index] for index in backward.best],
        "p_plain": np.where(has_interval, p_plain, np.nan),
    }
