"""Which configurations get more seeds in the next round of seeds=auto. It uses the same verdicts as the report."""

from typing import NamedTuple

import numpy as np

from experiments.stats.multiple_comparisons import Comparator, GroupDifferences
from mlpcore.arrays import Array

ERRATIC_SEEDS = 5  # an erratic rival gets so many, since three bad seeds in a row are too common to rule it out
WINNER_SEEDS = 10  # the winner gets so many, so that one which often collapses has shown it
MAX_SEEDS = 1000


class Allocation(NamedTuple):
    seeds: Array  # (configurations,) how many each should have after the next round
    n_open: int  # how many of the winner's verdicts are unclear so far


def allocate_seeds(comparator: Comparator, n_seeds: Array, budget: int) -> Allocation:
    """Plan the next round. The race is over when no configuration gains a seed.

    Of the configurations that need seeds, those with the fewest go first. Most of them drop out, which may be enough.

    Args:
        comparator: on the scores so far.
        n_seeds: (configurations,) how many seeds each has tried, failed ones included.
        budget: how many more trials may be spent.
    """
    needs_more, n_open = _needing_seeds(comparator, n_seeds)
    needs_more &= n_seeds < MAX_SEEDS
    if comparator.matrix.ignores_seeds or not needs_more.any():
        return Allocation(n_seeds, n_open)
    fewest = int(n_seeds[needs_more].min())
    chosen = needs_more & (n_seeds == fewest)
    wanted = ERRATIC_SEEDS if fewest < ERRATIC_SEEDS else min(2 * fewest, MAX_SEEDS)
    affordable = fewest + budget // int(chosen.sum())
    # Every fold must be used equally often, so both are rounded to a multiple of the folds.
    folds = comparator.matrix.folds or 1
    wanted += -wanted % folds
    affordable -= affordable % folds
    return Allocation(np.where(chosen, min(wanted, affordable), n_seeds), n_open)


def _needing_seeds(comparator: Comparator, n_seeds: Array) -> tuple[Array, int]:
    """(configurations,) true for those that need more seeds, and the number of the winner's open verdicts."""
    matrix, winner = comparator.matrix, comparator.winner
    unfloored = comparator.tests.differences(np.array(winner), np.arange(len(n_seeds))).without_floors()
    needs_more = (n_seeds < ERRATIC_SEEDS) & (unfloored.lower_bound(comparator.tail) <= 0)
    # A paired test sees only shared seeds. So a rival must also run those on which the winner fell to its level.
    needs_more |= (n_seeds < WINNER_SEEDS) & (matrix.means >= np.nanmin(matrix.scores[winner]))
    needs_more[winner] = n_seeds[winner] < WINNER_SEEDS
    n_open = 0
    for groups in comparator.factors:
        rivals = [group for group in groups if group[0] != winner]
        winners = [group for group in groups if group[0] == winner] * len(rivals)
        if not rivals:
            continue
        forward, backward = comparator.group_differences(winners, rivals), comparator.group_differences(rivals, winners)
        verdicts, low, _ = comparator.verdicts(forward, backward)
        unclear = (verdicts == "unclear") & (matrix.tiers[backward.best] == matrix.tiers[winner])
        n_open += int(unclear.sum())
        may_be_equivalent = unclear & (low >= -matrix.margin)
        needs_more[_blocking(comparator, forward, unclear, 0)] = True  # these keep it from "better"
        needs_more[_blocking(comparator, backward, may_be_equivalent, -matrix.margin)] = True  # from "equivalent"
    return needs_more, n_open


def _blocking(comparator: Comparator, side: GroupDifferences, comparisons: Array, threshold: float) -> Array:
    """Both configurations of each pair in those `comparisons` whose bound more seeds could lift over `threshold`."""
    is_short = side.differences.lower_bound(comparator.tail) <= threshold
    pairs = comparisons[side.comparison] & is_short & side.differences.seeds_matter()
    return np.concatenate([side.best[side.comparison[pairs]], side.rival[pairs]])
