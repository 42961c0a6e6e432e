"""Verdicts on the values of a key, each at its own best setting of the other keys.

The claim that a's best beats b's best needs one setting of a that beats every setting of b. So each of
a's settings must answer for all of b's, and pays for being one of several tries. That takes out the luck
of choosing the best on the seeds that judge it. Only a setting that is plainly not b's best is excused,
or one erratic failure among b's settings would leave every verdict unclear.
"""

from bisect import bisect_left
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from experiments.analysis.intervals import ALPHA, Estimate, differences, mean_of
from experiments.analysis.runs import Runs
from mlpcore.arrays import Array

COLUMNS = ["factor", "a", "b", "diff", "low", "high", "p", "verdict", "seeds_needed", "a_at", "b_at"]
CONTENDERS = 5  # settings of a side that are tried; the correction still counts them all
ALL_PAIRS_UP_TO = 30  # values; with more, each is compared with the best alone
SEED_COUNTS = (5, 10, 15, 20, 30, 50, 100, 200, 500, 1000)


class _Side:
    """The configurations that share a value, best first."""

    def __init__(self, runs: Runs, members: Array, risk: float) -> None:
        self.best, self.scores, self.risk = members[0], runs.scores[members], risk
        self.rivals = cache(self._rivals)

    def _rivals(self, more_runs: float) -> Array:
        """Those that may truly be the side's best. The one that is gets dropped with a chance of `risk`."""
        if len(self.scores) == 1:
            return np.array([True])
        own = mean_of(self.scores).with_more_runs(more_runs)
        always_behind = np.nanmax(self.scores, axis=1) < np.nanmin(self.scores[0])
        often_enough = 0.5 ** (own.freedom + 1) <= self.risk
        return np.asarray((own.mean + own.reach(self.risk) >= own.mean[0]) & ~(always_behind & often_enough))


class _Lead(NamedTuple):
    """The evidence that one side's best is ahead of the other's."""

    estimate: Estimate  # (contender, every setting of the other side)
    other: _Side
    tries: int

    def at_least(self, more_runs: float) -> float:
        estimate = self.estimate.with_more_runs(more_runs)
        bounds = estimate.mean - estimate.reach(ALPHA / self.tries)
        return float(bounds[:, self.other.rivals(more_runs)].min(axis=1).max())

    def p(self) -> float:
        each = self.estimate.p_above_zero()[:, self.other.rivals(1)]
        return min(1.0, float(each.max(axis=1).min()) * self.tries)


def compare(runs: Runs) -> pd.DataFrame:
    """The intervals hold all together with at least 95% confidence."""
    if runs.sampled:  # no value has a best setting of its own, so ranges are compared on average
        ranged = runs.in_ranges()
        views = {factor: replace(ranged, factors=[factor]) for factor in ranged.varied}
    else:
        views = dict.fromkeys(runs.varied, runs)
    n_values = sum(view.configurations[factor].nunique() for factor, view in views.items())
    sides = {factor: _sides(view, factor, ALPHA / 2 / n_values) for factor, view in views.items()}
    n_pairs = sum(len(values) * (len(values) - 1) // 2 for values in sides.values())
    rows = []
    for factor, values in sides.items():
        view = views[factor]
        best = view.configurations[factor][view.ranking[0]]
        few = len(values) <= ALL_PAIRS_UP_TO
        for a, b in combinations(values, 2) if few else ((best, other) for other in values if other != best):
            rows.append({"factor": factor, "a": a, "b": b} | _judge(view, values[a], values[b], n_pairs))
    table = pd.DataFrame(rows, columns=COLUMNS)
    table["seeds_needed"] = table["seeds_needed"].astype("Int64")
    return table


def _sides(runs: Runs, factor: str, risk: float) -> dict[str, _Side]:
    values = runs.configurations[factor].array
    codes = values.codes[runs.ranking]
    return {values.categories[code]: _Side(runs, runs.ranking[codes == code], risk) for code in np.unique(codes)}


def _judge(runs: Runs, a: _Side, b: _Side, n_pairs: int) -> dict[str, Any]:
    ahead, behind = (
        _Lead(differences(one.scores[:CONTENDERS], other.scores, runs.paired), other, 2 * n_pairs * len(one.scores))
        for one, other in ((a, b), (b, a))
    )
    diff = float(runs.means[a.best] - runs.means[b.best])

    def verdict(more_runs: float = 1) -> tuple[str, float, float]:
        low, high = min(ahead.at_least(more_runs), diff), max(-behind.at_least(more_runs), diff)
        if -runs.metric.margin <= low and high <= runs.metric.margin:
            return "equivalent", low, high
        return "better" if low > 0 else "worse" if high < 0 else "unclear", low, high

    word, low, high = verdict()
    row = {"diff": runs.sign * diff, "verdict": word, "a_at": runs.names[a.best], "b_at": runs.names[b.best]}
    if np.isfinite(low) or np.isfinite(high):
        low, high = sorted((runs.sign * low, runs.sign * high))
        low, high = (max(low, -1), min(high, 1)) if runs.metric.percent else (low, high)
        row |= {"low": low, "high": high, "p": min(ahead.p(), behind.p())}
        if word == "unclear":
            now = min(runs.counts[a.best], runs.counts[b.best])
            more = [n for n in SEED_COUNTS if n > now]
            row["seeds_needed"] = [*more, None][bisect_left(more, True, key=lambda n: verdict(n / now)[0] != "unclear")]
    return row
