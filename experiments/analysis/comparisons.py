"""comparisons.csv: a verdict on each pair of a key's values, each at its own best setting of the other keys."""

from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from experiments.analysis.runs import Runs
from experiments.stats.multiple_comparisons import ALL_PAIRS_UP_TO, Claims, Judge
from experiments.stats.t_intervals import ALPHA
from mlpcore.arrays import Array

COLUMNS = ["factor", "a", "b", "diff", "low", "high", "p", "verdict", "seeds_needed", "a_at", "b_at"]
SEED_COUNTS = (5, 10, 15, 20, 30, 50, 100, 200, 500, 1000)
MIRRORED = {"better": "worse", "worse": "better"}


def compare(runs: Runs) -> pd.DataFrame:
    """A row for each pair of values, with `COLUMNS`. Figures are in the metric's own units, and hold all together."""
    if runs.sampled and not runs.finalists:  # no value has a best setting of its own, so ranges are compared on average
        ranged = runs.in_ranges()
        judges = [Judge(replace(ranged, factors=[factor]), ALPHA / len(ranged.varied)) for factor in ranged.varied]
    else:
        judges = [Judge(runs)]
    parts = [_of_key(judge, factor) for judge in judges for factor, values in judge.groups.items() if len(values) > 1]
    columns = {name: [cell for part in parts for cell in part[name]] for name in COLUMNS}
    return pd.DataFrame(columns | {"seeds_needed": pd.array(columns["seeds_needed"], "Int64")})


def against_best(comparisons: pd.DataFrame, factor: str, best: str) -> pd.DataFrame:
    """The comparisons of the value `best` with the others, turned so that it is `a`, and nearest first."""
    rows = comparisons[comparisons["factor"] == factor]
    turned = rows[rows["b"] == best]
    turned = turned.assign(
        a=turned["b"],
        b=turned["a"],
        a_at=turned["b_at"],
        b_at=turned["a_at"],
        diff=-turned["diff"],
        low=-turned["high"],
        high=-turned["low"],
        verdict=turned["verdict"].replace(MIRRORED),
    )
    return pd.concat([turned, rows[rows["a"] == best]]).sort_values("diff", key=abs, kind="stable")


def of_winner(runs: Runs, comparisons: pd.DataFrame) -> pd.DataFrame:
    """The comparisons in which the winner stands for one side."""
    name = runs.names[runs.ranking[0]]
    return comparisons[(comparisons["a_at"] == name) | (comparisons["b_at"] == name)]


def _of_key(judge: Judge, factor: str) -> dict[str, Any]:
    runs, groups = judge.runs, judge.groups[factor]
    if len(groups) <= ALL_PAIRS_UP_TO:
        pairs = list(combinations(groups, 2))
    else:
        best = next(value for value, group in groups.items() if group[0] == judge.winner)
        pairs = [(best, other) for other in groups if other != best]
    a, b = [groups[value] for value, _ in pairs], [groups[value] for _, value in pairs]
    ahead, behind = judge.claims(a, b), judge.claims(b, a)
    verdicts, low, high = judge.verdicts(ahead, behind)
    a_at, b_at = ahead.champions, behind.champions

    measured = np.isfinite(low) | np.isfinite(high)
    low, high = (-high, -low) if runs.metric.minimize else (low, high)
    widest = 1 if runs.metric.percent else np.inf
    p = np.minimum(_p(ahead), _p(behind)) * ALPHA / judge.tail
    return {
        "factor": [factor] * len(pairs),
        "a": [value for value, _ in pairs],
        "b": [value for _, value in pairs],
        "diff": runs.sign * (runs.means[a_at] - runs.means[b_at]) + 0.0,
        "low": np.where(measured, low.clip(-widest) + 0.0, np.nan),
        "high": np.where(measured, high.clip(max=widest) + 0.0, np.nan),
        "p": np.where(measured, p.clip(max=1), np.nan),
        "verdict": verdicts.tolist(),
        "seeds_needed": _seeds_needed(judge, ahead, behind, measured & (verdicts == "unclear")),
        "a_at": [runs.names[at] for at in a_at],
        "b_at": [runs.names[at] for at in b_at],
    }


def _p(claims: Claims) -> Array:
    """(claim,): against the hardest rival, before any correction."""
    highest = np.zeros(len(claims.champions))
    np.maximum.at(highest, claims.claim, claims.leads.p())
    return highest


def _seeds_needed(judge: Judge, ahead: Claims, behind: Claims, unclear: Array) -> Array:
    """(claim,): the first of `SEED_COUNTS` that would settle each `unclear` claim, or NaN if none would."""
    needed = np.full(len(unclear), np.nan)
    # A rival that is beaten stays beaten, so only the others need another look.
    sides = [side.of(unclear[side.claim] & (side.leads.at_least(judge.tail) <= 0)) for side in (ahead, behind)]
    helped = np.zeros(len(unclear), bool)
    for side in sides:
        helped[side.claim[side.leads.seeds_matter()]] = True
    waiting = unclear & helped
    for seeds in SEED_COUNTS:
        if not waiting.any():
            break
        later = [side._replace(leads=side.leads.with_seeds(seeds)) for side in sides]
        settled = waiting & (judge.verdicts(*later)[0] != "unclear")
        needed[settled] = seeds
        waiting &= ~settled
    return needed
