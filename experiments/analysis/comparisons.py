"""Verdicts on the values of a key, each at its own best setting of the other keys.

The claim that a's best beats b's best needs one setting of a that beats every setting of b. So each of
a's settings must answer for all of b's, and pays for being one of several tries. That takes out the luck
of choosing the best on the seeds that judge it.
"""

from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from experiments.analysis.intervals import ALPHA, Estimate, differences
from experiments.analysis.runs import Runs
from mlpcore.arrays import Array

COLUMNS = ["factor", "a", "b", "diff", "low", "high", "p", "verdict", "seeds_needed", "a_at", "b_at"]
CONTENDERS = 5  # settings of a side that are tried; the correction still counts them all
ALL_PAIRS_UP_TO = 30  # values; with more, each is compared with the best alone
SEED_COUNTS = (5, 10, 15, 20, 30, 50, 100, 200, 500, 1000)


class _Lead(NamedTuple):
    """The evidence that one side's best is ahead of the other's."""

    estimate: Estimate  # (contender, every setting of the other side)
    tries: int

    def at_least(self, more_runs: float = 1) -> float:
        estimate = self.estimate if more_runs == 1 else self.estimate.with_more_runs(more_runs)
        return float((estimate.mean - estimate.reach(ALPHA / self.tries)).min(axis=1).max())

    def p(self) -> float:
        return min(1.0, float(self.estimate.p_above_zero().max(axis=1).min()) * self.tries)


def compare(runs: Runs) -> pd.DataFrame:
    """The intervals hold all together with at least 95% confidence."""
    if runs.sampled:  # no value has a best setting of its own, so ranges are compared on average
        ranged = runs.in_ranges()
        views = {factor: replace(ranged, factors=[factor]) for factor in ranged.varied}
    else:
        views = dict.fromkeys(runs.varied, runs)
    sides = {factor: _sides(view, factor) for factor, view in views.items()}
    n_pairs = sum(len(values) * (len(values) - 1) // 2 for values in sides.values())
    rows = []
    for factor, values in sides.items():
        view = views[factor]
        best = view.configurations[factor][view.ranking[0]]
        few = len(values) <= ALL_PAIRS_UP_TO
        for a, b in combinations(values, 2) if few else ((best, other) for other in values if other != best):
            rows.append({"factor": factor, "a": a, "b": b} | _judge(view, values[a], values[b], n_pairs))
    return pd.DataFrame(rows, columns=COLUMNS).astype({"seeds_needed": "Int64"})


def _sides(runs: Runs, factor: str) -> dict[str, Array]:
    """For each value, its configurations, best first."""
    ranked = runs.configurations.loc[runs.ranking].groupby(factor, observed=True)
    return {value: group.index.to_numpy() for value, group in ranked}


def _judge(runs: Runs, a: Array, b: Array, n_pairs: int) -> dict[str, Any]:
    ahead, behind = (
        _Lead(
            differences(runs.scores[one[:CONTENDERS]], runs.scores[other], runs.paired),
            2 * n_pairs * len(one),
        )
        for one, other in ((a, b), (b, a))
    )
    diff = float(runs.means[a[0]] - runs.means[b[0]])

    def verdict(more_runs: float = 1) -> tuple[str, float, float]:
        low, high = min(ahead.at_least(more_runs), diff), max(-behind.at_least(more_runs), diff)
        if -runs.margin <= low and high <= runs.margin:
            return "equivalent", low, high
        return "better" if low > 0 else "worse" if high < 0 else "unclear", low, high

    word, low, high = verdict()
    row = {"diff": runs.sign * diff, "verdict": word, "a_at": runs.names[a[0]], "b_at": runs.names[b[0]]}
    if np.isfinite(low) or np.isfinite(high):
        low, high = sorted((runs.sign * low, runs.sign * high))
        row |= {"low": low, "high": high, "p": min(ahead.p(), behind.p())}
        if word == "unclear":
            now = min(runs.counts[a[0]], runs.counts[b[0]])
            enough = (n for n in SEED_COUNTS if n > now and verdict(n / now)[0] != "unclear")
            row["seeds_needed"] = next(enough, None)
    return row
