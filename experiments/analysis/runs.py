"""A table of runs, arranged for comparing."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from experiments.core.metric import Metric
from experiments.stats.sampling_error import FEW_ROWS, ValidationSet
from mlpcore.arrays import Array

PAIRED_FROM = 0.75  # share of all the replicates that some one configuration must have
HUGE = 1e60  # the statistics take a score that has exploded past this as this, or its powers would overflow
RANGES = 4  # into which a sampled number is cut
INACTIVE = "–"  # in place of a level, where a factor does not apply to a run


@dataclass(frozen=True)
class Runs:
    """Scores, with what the statistics must know of how they came about.

    With `folds`, the replicates are the folds of a repeated K-fold split, whose training rows overlap. Without,
    `rows` describes the one set that scored every run, if that is known. `raced` says that seeds were added until the
    verdicts settled, and `finalists` that a search chose the configurations.
    """

    table: pd.DataFrame  # a row a run; factors are `levels`, and the metric is never missing
    factors: list[str]
    metric: Metric
    replicate: str | None = "seed"
    folds: int | None = None
    rows: ValidationSet | None = None
    raced: bool = False
    finalists: bool = False

    @property
    def overlap(self) -> float:
        """What Nadeau and Bengio (2003) add to 1/n in the variance of a mean over folds."""
        return 1 / (self.folds - 1) if self.folds else 0.0

    @property
    def few_rows(self) -> bool:
        """Whether the verdicts allow for the luck of one small validation set."""
        return self.rows is not None and self.rows.n < FEW_ROWS and not self.folds

    @cached_property
    def ids(self) -> Array:
        """Each run's configuration."""
        if not self.factors:
            return np.zeros(len(self.table), int)
        return np.asarray(self.table.groupby(self.factors, observed=True).ngroup())

    @cached_property
    def configurations(self) -> pd.DataFrame:
        return self.table[self.factors].iloc[np.unique(self.ids, return_index=True)[1]].reset_index(drop=True)

    @cached_property
    def paired(self) -> bool:
        if self.replicate is None:
            return False
        cells = pd.DataFrame({"id": self.ids, "replicate": self.table[self.replicate].to_numpy()})
        fullest = cells.drop_duplicates()["id"].value_counts().max()
        return bool(cells["replicate"].notna().all() and fullest >= PAIRED_FROM * cells["replicate"].nunique())

    def matrix(self, column: str) -> Array:
        """(configuration, replicate), with NaN where there is no run. Runs that share a cell are averaged."""
        values = pd.Series(self.table[column].to_numpy(float))
        slots = self.table[self.replicate].to_numpy() if self.paired else values.groupby(self.ids).cumcount()
        return np.asarray(values.groupby([self.ids, slots]).mean().unstack())

    @cached_property
    def scores(self) -> Array:
        """The metric's matrix, turned so that higher is better."""
        return np.asarray(self.sign * self.matrix(self.metric.name).clip(-HUGE, HUGE))

    @cached_property
    def values(self) -> Array:
        """(run,): the metric, in its own direction."""
        return np.asarray(self.table[self.metric.name].to_numpy(float).clip(-HUGE, HUGE))

    @property
    def sign(self) -> int:
        return self.metric.sign

    @cached_property
    def means(self) -> Array:
        return np.asarray(np.nanmean(self.scores, axis=1))

    @cached_property
    def counts(self) -> Array:
        return np.asarray(np.isfinite(self.scores).sum(axis=1))

    @cached_property
    def span(self) -> float:
        """From the worst score to the best."""
        return float(np.ptp(self.values))

    @cached_property
    def lost(self) -> Array:
        """(configuration,): whether every run diverged, so that its score is only a stand-in."""
        if "status" not in self.table or "status" in self.factors:
            return np.zeros(len(self.means), bool)
        return np.asarray(np.bincount(self.ids, self.table["status"] != "diverged") == 0)

    @cached_property
    def ignores_seeds(self) -> bool:
        """Whether runs were repeated, and always with the same score."""
        return bool(self.counts.max() > 1 and (np.nanmax(self.scores, axis=1) == np.nanmin(self.scores, axis=1)).all())

    @cached_property
    def ranking(self) -> Array:
        """Configurations, best first and `lost` ones last. Rounding lets true ties keep the order of the grid."""
        return np.lexsort((np.array([-float(f"{mean:.12g}") for mean in self.means]), self.lost))

    @cached_property
    def _signatures(self) -> Array:
        """On a few rows two networks often score alike by chance. Their losses, if known, tell them apart."""
        if "train_loss" not in self.table or "train_loss" in (*self.factors, self.metric.name):
            return self.scores
        return np.asarray(self.scores + np.nan_to_num(self.matrix("train_loss"), posinf=0))

    @property
    def of_winner(self) -> pd.DataFrame:
        """The rows of `table` that belong to the best configuration."""
        return self.table[self.ids == self.ranking[0]]

    def twins(self, a: Array, b: Array) -> Array:
        """Whether configurations `a` and `b` rise and fall as one from seed to seed, as one network would."""
        first, second = np.broadcast_arrays(self._signatures[a], self._signatures[b])
        same = first == second
        varies = first.max(-1, where=same, initial=-np.inf) > first.min(-1, where=same, initial=np.inf)
        return np.asarray(varies & (same | np.isnan(first - second)).all(axis=-1))

    @cached_property
    def names(self) -> list[str]:
        if not self.factors:
            return ["this configuration"]
        rows = self.configurations.to_dict("records")
        names = [" ".join(f"{key}={value}" for key, value in row.items() if value != INACTIVE) for row in rows]
        return [name or f"no {self.factors[0]}" for name in names]

    @cached_property
    def varied(self) -> list[str]:
        return [factor for factor in self.factors if self.table[factor].nunique() > 1]

    @cached_property
    def sampled(self) -> list[str]:
        """Numbers that were drawn from a range, so that hardly any value comes twice."""
        counts = {factor: self.table[factor].nunique() for factor in self.varied}
        mostly_grid = 5 * len(self.configurations) >= 3 * math.prod(counts.values())
        if self.raced or (mostly_grid and (len(counts) > 1 or np.median(self.counts) > 1)):
            return []
        many = max(8, len(self.configurations) / 10)
        return [factor for factor, n in counts.items() if n > many and numeric(self.table[factor], True) is not None]

    def in_ranges(self) -> "Runs":
        """One row for each configuration, with sampled numbers cut into ranges of equal counts."""
        table = self.configurations.assign(**{self.metric.name: self.sign * self.means})
        for factor in self.sampled:
            values = pd.Series(numeric(table[factor], True))
            ranges = values.groupby(pd.qcut(values, RANGES, labels=False, duplicates="drop"))
            low, high = ranges.transform("min"), ranges.transform("max")
            names = pd.Series([f"{a:.3g} to {b:.3g}" for a, b in zip(low, high, strict=True)]).mask(
                values.isna(), "null"
            )
            table[factor] = pd.Categorical(names, names[low.sort_values().index].unique())
        return replace(self, table=table, replicate=None, folds=None, finalists=False)


def levels(cells: pd.Series, typed: Iterable[object] = ()) -> pd.Series:
    """Text as a factor: numbers in order of size, and anything else as `typed` or as it appears."""
    cells = cells.fillna("null")
    place = {value: at for at, value in enumerate(map(str, typed))}
    distinct = sorted(cells.unique(), key=lambda cell: place.get(cell, len(place)))
    if all(re.fullmatch(r"\d+|\[[\d,]*\]", cell) for cell in distinct):  # layers
        distinct.sort(key=lambda cell: (len(widths := re.findall(r"\d+", cell)), list(map(int, widths))))
    elif (values := pd.to_numeric(pd.Series(distinct), errors="coerce")).notna().all():
        distinct = [distinct[at] for at in values.argsort(kind="stable")]
    return pd.Series(pd.Categorical(cells, distinct), cells.index)


def numeric(factor: pd.Series, or_null: bool = False) -> Array | None:
    """Each row's number, if every level is one. With `or_null`, a key that some runs lack still counts."""
    names = factor.cat.categories
    values = np.asarray(pd.to_numeric(names.to_series(), errors="coerce"), float)
    return values[factor.cat.codes] if (np.isfinite(values) | (or_null & (names == "null"))).all() else None
