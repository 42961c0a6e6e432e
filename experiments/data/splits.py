"""Which rows test, and which validate each seed.

Workers work these out too, and stored trials rest on them. So they are plain numpy: scikit-learn's splitters are slow
to import, free to change between releases, and give unequal groups nearly the same folds on every shuffle.
"""

import heapq
from dataclasses import dataclass

import numpy as np

from mlpcore.arrays import Array
from mlpcore.dataset import hold_out

MOST_RANGES = 10  # of a regression's target, which every split shares out as it would classes
ROWS_PER_RANGE = 20


@dataclass(frozen=True)
class Splitter:
    """Divides rows in two. Each side gets its share of every stratum, and no group is on both.

    Attributes:
        strata: (rows,) from `strata_of`.
        groups: (rows,) each row's group number, or None.
        share: of the rows, to be held out. They are the same for every seed.
        folds: in place of `share`, seed s holds out fold s % folds of shuffle s // folds.
    """

    strata: Array
    groups: Array | None
    share: float
    folds: int | None = None

    def held(self, seed: int = 0) -> Array:
        """(rows,) true for those that are held out."""
        if self.folds:
            shuffle, fold = divmod(seed, self.folds)
            return np.asarray(self._parts([1.0] * self.folds, shuffle) == fold)
        if self.groups is None or not self.share:
            return hold_out(self.strata, self.share)
        return np.asarray(self._parts([1 - self.share, self.share], 0) == 1)

    def _parts(self, shares: list[float], shuffle: int) -> Array:
        """(rows,) the part that each is dealt to."""
        rng = np.random.default_rng([shuffle, len(shares)])
        if self.groups is None:
            return np.asarray(np.argsort(_shuffled_within(self.strata, rng)) % len(shares))
        _, members, sizes = np.unique(self.groups, return_inverse=True, return_counts=True)
        order = _shuffled_within(_rarest_in_each(members, self.strata), rng)
        # A group that would overfill a part goes first, while the others can still make up for it.
        excess = np.where(sizes > len(members) * min(shares) / sum(shares), sizes, 0)
        order = order[np.argsort(-excess[order], kind="stable")]
        parts = np.zeros(len(sizes), int)
        emptiest = [(0.0, part) for part in range(len(shares))]
        for group, size in zip(order.tolist(), sizes[order].tolist(), strict=True):
            filled, part = emptiest[0]
            parts[group] = part
            heapq.heapreplace(emptiest, (filled + size / shares[part], part))
        return np.asarray(parts[members])


def strata_of(labels: Array, regression: bool) -> Array:
    """(rows,) class numbers as they are; for a regression, the range of the target that each row is in."""
    if not regression:
        return labels
    n_ranges = np.clip(len(labels) // ROWS_PER_RANGE, 1, MOST_RANGES)
    ranks = np.argsort(np.argsort(labels, kind="stable"))
    return np.asarray(ranks * n_ranges // len(labels))


def _shuffled_within(strata: Array, rng: np.random.Generator) -> Array:
    """An order that is random, but for keeping each stratum together."""
    shuffled = rng.permutation(len(strata))
    return np.asarray(shuffled[np.argsort(strata[shuffled], kind="stable")])


def _rarest_in_each(members: Array, strata: Array) -> Array:
    """(groups,) a group counts as its rarest stratum, which is the one that a fold could most easily lack."""
    rarity = np.argsort(np.argsort(np.bincount(strata), kind="stable"))
    rarest = np.full(members.max() + 1, len(rarity))
    np.minimum.at(rarest, members, rarity[strata])
    return rarest
