"""Where more seeds are needed, as a function of the scores so far. The report's own rule decides."""

from typing import NamedTuple

import numpy as np

from experiments.analysis.runs import Runs
from experiments.stats.multiple_comparisons import Claims, Judge
from mlpcore.arrays import Array

ERRATIC_SEEDS = 5  # three bad seeds in a row are too common to drop a rival on that alone
WINNER_SEEDS = 10  # so that a winner which often collapses has shown it
MOST_SEEDS = 1000


class Step(NamedTuple):
    seeds: Array  # (configuration,): how many each should have next. The race is over when none would gain
    n_open: int  # the winner's verdicts that are unclear so far


def next_step(runs: Runs, tried: Array, spare: int) -> Step:
    """`tried` counts each configuration's seeds, failed ones too, and `spare` trials may still be spent.

    Of the configurations that need seeds, those with the fewest go first: most of them drop out, which may settle it.
    """
    wanted, n_open = _in_contention(Judge(runs), tried)
    wanted &= tried < MOST_SEEDS
    if runs.ignores_seeds or not wanted.any():
        return Step(tried, n_open)
    now = int(tried[wanted].min())
    wanted &= tried == now
    affordable = now + spare // int(wanted.sum())
    shuffle = runs.folds or 1  # folds are added a whole shuffle at a time
    affordable -= affordable % shuffle
    more = ERRATIC_SEEDS if now < ERRATIC_SEEDS else min(2 * now, MOST_SEEDS)
    more += -more % shuffle
    return Step(np.where(wanted, min(more, affordable), tried), n_open)


def _in_contention(judge: Judge, tried: Array) -> tuple[Array, int]:
    """Which configurations need more seeds, and how many of the winner's verdicts are open."""
    everyone = np.arange(len(tried))
    plainly = judge.evidence.leads(np.array(judge.winner), everyone).unfloored()
    wanted = (tried < ERRATIC_SEEDS) & (plainly.at_least(judge.tail) <= 0)
    # Pairs see only the seeds that they share, so a rival must run those on which the winner fell to its level.
    wanted |= (tried < WINNER_SEEDS) & (judge.runs.means >= np.nanmin(judge.runs.scores[judge.winner]))
    wanted[judge.winner] = tried[judge.winner] < WINNER_SEEDS
    margin, n_open = judge.runs.metric.margin, 0
    for values in judge.groups.values():
        theirs = [group for group in values.values() if group[0] != judge.winner]
        ours = [group for group in values.values() if group[0] == judge.winner] * len(theirs)
        if not theirs:
            continue
        ahead, behind = judge.claims(ours, theirs), judge.claims(theirs, ours)
        verdicts, low, _ = judge.verdicts(ahead, behind)
        unclear = verdicts == "unclear"
        n_open += int(unclear.sum())
        # Rivals that the winner has yet to beat; and, where it may end as a tie, those that keep it outside the margin.
        wanted[_in_the_way(judge, ahead, unclear, 0)] = True
        wanted[_in_the_way(judge, behind, unclear & (low >= -margin), -margin)] = True
    return wanted, n_open


def _in_the_way(judge: Judge, claims: Claims, unsettled: Array, bar: float) -> Array:
    """Both sides of each pair that keeps an `unsettled` claim from clearing `bar`, if seeds could change that."""
    pairs = unsettled[claims.claim] & (claims.leads.at_least(judge.tail) <= bar) & claims.leads.seeds_matter()
    return np.concatenate([claims.champions[claims.claim[pairs]], claims.rival[pairs]])
