"""Stratified, grouped and forward hold-out splits and cross-validation folds.

Workers compute these splits too, and stored trials depend on them. So they use plain numpy. scikit-learn's splitters
are slow to import and may change between releases. On groups of unequal size, they also give nearly the same folds on
every shuffle.
"""

import heapq
from dataclasses import dataclass

import numpy as np

from mlpcore.arrays import Array
from mlpcore.dataset import hold_out

# A regression is stratified by quantile bins of its target.
MAX_BINS = 10
MIN_ROWS_PER_BIN = 20


@dataclass(frozen=True)
class Splitter:
    """Divides rows into a training set and a held-out set.

    Each side gets its share of every stratum, and no group is on both sides.

    Attributes:
        strata: (rows,) from `strata_of`.
        groups: (rows,) each row's group number, or None.
        share: the fraction of rows to hold out. Every seed holds out the same rows.
        folds: if given, repeated k-fold cross-validation replaces `share`. Seed s holds out fold `s % folds` of
            shuffle `s // folds`.
        times: (rows,) if given, held-out rows are later than all training rows, and `strata` has no effect. The folds
            are then the last of `folds + 1` periods, and each trains on the periods before it.

    Example:
        >>> splitter = Splitter(strata=np.array([0, 0, 0, 1, 1, 1]), groups=None, share=0.0, folds=3)
        >>> int(splitter.held(seed=0).sum())
        2
        >>> sum(splitter.held(seed) for seed in range(3)).tolist()  # three seeds hold out each row once
        [1, 1, 1, 1, 1, 1]
    """

    strata: Array
    groups: Array | None
    share: float
    folds: int | None = None
    times: Array | None = None

    def held(self, seed: int = 0) -> Array:
        """Return a (rows,) mask of the rows that `seed` holds out."""
        if self.times is not None:
            return self._forward(self.times, seed)[1]
        if self.folds:
            shuffle, fold = divmod(seed, self.folds)
            return np.asarray(self._parts([1.0] * self.folds, shuffle) == fold)
        if self.groups is None or not self.share:
            return hold_out(self.strata, self.share)
        return np.asarray(self._parts([1 - self.share, self.share], 0) == 1)

    def training(self, seed: int = 0) -> Array:
        """Return a (rows,) mask of the rows that `seed` trains on. With `times`, some rows may be on neither side."""
        return ~self.held(seed) if self.times is None else self._forward(self.times, seed)[0]

    def _forward(self, times: Array, seed: int) -> tuple[Array, Array]:
        """Return the masks of the training rows and of the held-out rows."""
        if self.folds:
            edges, held = np.arange(1, self.folds + 1) / (self.folds + 1), seed % self.folds + 1
        else:
            edges, held = np.array([1 - self.share] if self.share else []), 1
        period = group_period = _periods(times, edges)
        if self.groups is not None:
            # Groups are cut into periods too, by their mean times. A row is used only if its group is on its side.
            _, group_of_row, sizes = np.unique(self.groups, return_inverse=True, return_counts=True)
            order = np.argsort(np.bincount(group_of_row, times) / sizes, kind="stable")
            group_period = _periods(np.argsort(order)[group_of_row], edges)
        return (period < held) & (group_period < held), (period == held) & (group_period >= held)

    def _parts(self, shares: list[float], shuffle: int) -> Array:
        """Return the (rows,) part that each row is assigned to. `shares` gives the parts' relative sizes."""
        rng = np.random.default_rng([shuffle, len(shares)])
        if self.groups is None:  # deal the rows out in turn; without groups, this is only called for equal shares
            return np.asarray(np.argsort(_shuffled_within(self.strata, rng)) % len(shares))
        _, group_of_row, sizes = np.unique(self.groups, return_inverse=True, return_counts=True)
        order = _shuffled_within(_group_strata(group_of_row, self.strata), rng)
        # A group that is too large for the smallest part is placed first, while the other groups can still compensate.
        excess = np.where(sizes > len(group_of_row) * min(shares) / sum(shares), sizes, 0)
        order = order[np.argsort(-excess[order], kind="stable")]
        # Each group goes to the part that is emptiest relative to its share. The heap holds (fullness, part).
        parts = np.zeros(len(sizes), int)
        emptiest = [(0.0, part) for part in range(len(shares))]
        for group, size in zip(order.tolist(), sizes[order].tolist(), strict=True):
            filled, part = emptiest[0]
            parts[group] = part
            heapq.heapreplace(emptiest, (filled + size / shares[part], part))
        return np.asarray(parts[group_of_row])


def strata_of(labels: Array, regression: bool) -> Array:
    """Return the (rows,) stratum of each row: its class index or, for a regression, the quantile bin of its target."""
    if not regression:
        return labels
    n_bins = np.clip(len(labels) // MIN_ROWS_PER_BIN, 1, MAX_BINS)
    ranks = np.argsort(np.argsort(labels, kind="stable"))
    return np.asarray(ranks * n_bins // len(labels))


def _periods(values: Array, edges: Array) -> Array:
    """Return the (rows,) period of each value. The cuts are near the shares `edges`, and never part equal values."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    middles = (counts.cumsum() - counts / 2) / len(values)
    # Cuts that fall together are moved apart, so that no period is empty if there are enough distinct values.
    steps = np.arange(len(edges))
    cuts = np.maximum.accumulate(np.searchsorted(middles, edges) - steps).clip(max=len(counts) - len(edges)).clip(1)
    return np.searchsorted(cuts + steps, places, side="right")


def _shuffled_within(strata: Array, rng: np.random.Generator) -> Array:
    """Return a permutation that sorts by stratum and is random within each stratum."""
    shuffled = rng.permutation(len(strata))
    return np.asarray(shuffled[np.argsort(strata[shuffled], kind="stable")])


def _group_strata(group_of_row: Array, strata: Array) -> Array:
    """Return a (groups,) stratum for each group: its rarest one, which a fold is most likely to lack."""
    rarity = np.argsort(np.argsort(np.bincount(strata), kind="stable"))
    rarest = np.full(group_of_row.max() + 1, len(rarity))
    np.minimum.at(rarest, group_of_row, rarity[strata])
    return rarest
