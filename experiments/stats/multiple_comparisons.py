"""The one rule behind the stars, the Winner line, the verdicts, comparisons.csv and the race.

A configuration beats another if its lead is surely above 0. One that the winner does not beat could be the best.
A value of a key is better than another if its best configuration beats every configuration of the other.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from experiments.analysis.runs import Runs
from experiments.stats.pairwise_bounds import Evidence, Leads
from experiments.stats.t_intervals import ALPHA
from mlpcore.arrays import Array

ALL_PAIRS_UP_TO = 30  # values; with more, each is compared with the best alone
SKEW = 1.4  # scores are skewed, so the further out in t's tail, the less it can be trusted
LOOKS = 4  # what a race's repeated looks cost, as a number of separate tries


class Claims(NamedTuple):
    """Claims that one group's best is ahead of another's. Each sets a champion against all of the other group."""

    champions: Array  # (claim,)
    claim: Array  # (pair,): the claim that each pair belongs to
    rival: Array  # (pair,)
    leads: Leads

    def at_least(self, tail: float) -> Array:
        """(claim,): the lead over the hardest rival."""
        lowest = np.full(len(self.champions), np.inf)
        np.minimum.at(lowest, self.claim, self.leads.at_least(tail))
        return lowest

    def of(self, pairs: Array) -> "Claims":
        """Only these pairs."""
        return Claims(self.champions, self.claim[pairs], self.rival[pairs], self.leads.of(pairs))


class Judge:
    """The rule, set for one table of runs. It may be wrong with a chance of `risk`, over all that it says."""

    def __init__(self, runs: Runs, risk: float = ALPHA) -> None:
        self.runs, self.risk = runs, risk
        self.evidence = Evidence(runs)
        self.winner = int(runs.ranking[0])

    @cached_property
    def groups(self) -> dict[str, dict[str, Array]]:
        """For each key, and each of its values in order, the configurations that have it, best first."""
        runs = self.runs
        if runs.finalists or runs.sampled:  # no value had the same company as another, so only wholes compare fairly
            return {"finalist": {runs.names[at]: np.array([at]) for at in pd.unique(runs.ids)}}
        return {factor: _by_value(runs.configurations[factor].array, runs.ranking) for factor in runs.varied}

    @cached_property
    def tail(self) -> float:
        """The risk that one bound may take: Bonferroni's share, for each pair of values and each contender."""
        tries = 0.0
        for values in self.groups.values():
            within = self.claims(list(values.values()), list(values.values()))
            contenders = np.count_nonzero(within.leads.at_least(ALPHA / 2) <= 0)
            tries += contenders * (min(len(values), ALL_PAIRS_UP_TO) - 1) / 2
        return float(self.risk / 2 / max(tries, 1) ** SKEW / (LOOKS if self.runs.raced else 1))

    @cached_property
    def could_be_best(self) -> Array:
        """(configuration,): whether the winner fails to beat it."""
        unbeaten = self.at_least(np.array(self.winner), np.arange(len(self.runs.means))) <= 0
        return unbeaten & ~self.runs.lost

    def at_least(self, ahead: Array, behind: Array) -> Array:
        """The sure lead of each configuration in `ahead` over its counterpart in `behind`. Higher is better."""
        return self.evidence.leads(ahead, behind).at_least(self.tail)

    def claims(self, ahead: list[Array], behind: list[Array]) -> Claims:
        """Each group in `ahead` against its counterpart in `behind`. A group is its configurations, best first."""
        claim = np.repeat(np.arange(len(behind)), [len(group) for group in behind])
        champions, rivals = np.array([group[0] for group in ahead]), np.concatenate(behind)
        return Claims(champions, claim, rivals, self.evidence.leads(champions[claim], rivals))

    def verdicts(self, ahead: Claims, behind: Claims) -> tuple[Array, Array, Array]:
        """Each claim's verdict and the ends of its interval, given the claims and their opposites."""
        low, high = ahead.at_least(self.tail), -behind.at_least(self.tail)
        runs, a, b = self.runs, ahead.champions, behind.champions
        twins = runs.twins(a, b)  # one network under two names: no number of seeds would part them
        low, high = np.where(twins, 0, low), np.where(twins, 0, high)
        cases = [
            (runs.lost[b] & ~runs.lost[a] & (runs.means[a] >= runs.means[b]), "better"),
            (runs.lost[a] & ~runs.lost[b] & (runs.means[b] >= runs.means[a]), "worse"),
            ((-runs.metric.margin <= low) & (high <= runs.metric.margin), "equivalent"),
            (low > 0, "better"),
            (high < 0, "worse"),
        ]
        return np.select([case for case, _ in cases], [word for _, word in cases], "unclear"), low, high

    def verdict(self, a: Array, b: Array) -> str:
        """What group `a` is to group `b`."""
        return str(self.verdicts(self.claims([a], [b]), self.claims([b], [a]))[0][0])


def _by_value(values: pd.Categorical, ranking: Array) -> dict[str, Array]:
    ordered = ranking[np.argsort(values.codes[ranking], kind="stable")]
    codes, starts = np.unique(values.codes[ordered], return_index=True)
    return dict(zip(values.categories.to_numpy()[codes], np.split(ordered, starts[1:]), strict=True))
