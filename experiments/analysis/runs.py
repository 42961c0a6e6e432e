"""A table with a row for each run, grouped into configurations. It turns the table into the arrays of `stats`."""

import math
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from experiments.analysis.factor_levels import numeric_values
from experiments.core.metric import Metric
from experiments.core.scoring import Requirement
from experiments.core.space import INACTIVE
from experiments.stats.multiple_comparisons import Comparator, Group
from experiments.stats.outliers import collapsed_runs
from experiments.stats.pareto import pareto_front
from experiments.stats.sampling_error import FEW_ROWS, ValidationSet
from experiments.stats.score_matrix import ScoreMatrix
from experiments.stats.t_intervals import ALPHA
from mlpcore.arrays import Array

PAIRED_FROM = 0.75  # runs are paired if some configuration has this share of all the replicates
HUGE = 1e60  # a score that has exploded is clipped to this, or its powers would overflow
N_RANGES = 4  # into which a sampled number is cut


def names_of(levels: pd.DataFrame) -> list[str]:
    """The name of each row's configuration, such as "lr=0.2 act=tanh". The columns are the factors."""
    if levels.columns.empty:
        return ["this configuration"] * len(levels)
    rows = levels.to_dict("records")
    names = [" ".join(f"{key}={value}" for key, value in row.items() if value != INACTIVE) for row in rows]
    return [name or f"no {levels.columns[0]}" for name in names]


@dataclass(frozen=True)
class Runs:
    """The scores of a sweep or of an imported table, with what the statistics must know about the experiment.

    A run is a trial that has a score. Configurations are numbered from 0, in the order of the factors' levels.

    Attributes:
        table: a row for each run. Each factor's column comes from `as_factor`, and the metric is never missing.
        factors: the columns that define a configuration.
        metric: what is ranked.
        replicate: the column that pairs the runs of different configurations.
        folds: K, if the replicates are the folds of a repeated K-fold split.
        validation_set: the rows that scored every run, if that is known.
        raced: whether seeds were added until the verdicts settled.
        finalists: whether a search chose the configurations.
        alpha: the probability that any verdict is wrong.
        failed: a row for each trial that crashed, with its level of each factor. None if none did.
        listed: whether the values are known to be a grid's, although conditions or exclusions leave gaps in it.
        other_metrics: with `metric`, they make a Pareto front.
        requirements: a configuration that misses one ranks below all that meet them.
        other_scores: further columns, whose means the summary gives.

    Example:
        >>> from experiments.analysis.factor_levels import as_factor
        >>> act = as_factor(pd.Series(["relu", "relu", "tanh", "tanh"]))
        >>> table = pd.DataFrame({"act": act, "seed": [0, 1, 0, 1], "loss": [3.0, 4.0, 1.0, 2.0]})
        >>> runs = Runs(table, ["act"], Metric("loss", "loss", minimize=True))
        >>> [runs.names[index] for index in runs.ranking]
        ['act=tanh', 'act=relu']
    """

    table: pd.DataFrame
    factors: list[str]
    metric: Metric
    replicate: str | None = "seed"
    folds: int | None = None
    validation_set: ValidationSet | None = None
    raced: bool = False
    finalists: bool = False
    alpha: float = ALPHA
    failed: pd.DataFrame | None = None
    listed: bool = False
    other_metrics: tuple[Metric, ...] = ()
    requirements: tuple[Requirement, ...] = ()
    other_scores: tuple[str, ...] = ()

    # The configurations

    @cached_property
    def ids(self) -> Array:
        """(runs,) the number of each run's configuration."""
        if not self.factors:
            return np.zeros(len(self.table), int)
        return np.asarray(self.table.groupby(self.factors, observed=True).ngroup())

    @cached_property
    def configurations(self) -> pd.DataFrame:
        """A row for each configuration, with its level of each factor."""
        first_runs = np.unique(self.ids, return_index=True)[1]
        return self.table[self.factors].iloc[first_runs].reset_index(drop=True)

    @cached_property
    def names(self) -> list[str]:
        """Each configuration's name, such as "lr=0.2 act=tanh"."""
        return names_of(self.configurations)

    @cached_property
    def varied(self) -> list[str]:
        """The factors that have more than one level."""
        return [factor for factor in self.factors if self.table[factor].nunique() > 1]

    @cached_property
    def sampled(self) -> list[str]:
        """The numeric factors that were drawn from a range, so that hardly any value comes twice."""
        n_levels = {factor: self.table[factor].nunique() for factor in self.varied}
        is_mostly_grid = 5 * len(self.configurations) >= 3 * math.prod(n_levels.values())
        if self.raced or self.listed or (is_mostly_grid and (len(n_levels) > 1 or np.median(self.counts) > 1)):
            return []
        many = max(8, len(self.configurations) / 10)
        with_many = [factor for factor, n in n_levels.items() if n > many]
        return [factor for factor in with_many if numeric_values(self.table[factor], allow_null=True) is not None]

    @cached_property
    def groups(self) -> dict[str, dict[str, Group]]:
        """What the verdicts compare: for each factor and each of its levels, the configurations that have it."""
        if self.finalists or self.sampled:  # the levels met different settings, so only whole configurations compare
            return {"finalist": {self.names[index]: np.array([index]) for index in pd.unique(self.ids)}}
        return {factor: self._by_level(self.configurations[factor].array) for factor in self.varied}

    def in_ranges(self) -> "Runs":
        """One run for each configuration, with its mean score, and with sampled numbers cut into quartiles."""
        table = self.configurations.assign(**{self.metric.name: self.sign * self.means})
        for factor in self.sampled:
            values = pd.Series(numeric_values(table[factor], allow_null=True))
            ranges = values.groupby(pd.qcut(values, N_RANGES, labels=False, duplicates="drop"), observed=True)
            low, high = ranges.transform("min"), ranges.transform("max")
            names = pd.Series([f"{a:.3g} to {b:.3g}" for a, b in zip(low, high, strict=True)])
            names = names.mask(values.isna(), "null")
            table[factor] = pd.Categorical(names, names[low.sort_values().index].unique())
        return replace(self.on_one_score(), table=table, replicate=None, folds=None, finalists=False, failed=None)

    # The other scores

    def on_one_score(self) -> "Runs":
        """The same runs, judged by `metric` alone."""
        if not (self.other_metrics or self.requirements or self.other_scores):
            return self
        return replace(self, other_metrics=(), requirements=(), other_scores=())

    @cached_property
    def weighed_metrics(self) -> list[Metric]:
        """`other_metrics`, and then any further score that a requirement names."""
        metrics = {metric.name: metric for metric in (self.metric, *self.other_metrics)}
        for name in (requirement.score for requirement in self.requirements):
            metrics.setdefault(name, Metric(name, name, percent=bool(self.validation_set) and name.endswith("_acc")))
        return list(metrics.values())[1:]

    def measured(self, column: str) -> Array:
        """(configurations, replicates) one column, with NaN where a run diverged or has no finite number."""
        cells = pd.to_numeric(self.table.reindex(columns=[column])[column], errors="coerce").to_numpy(float)
        return self._pivot(np.where(self.diverged | np.isinf(cells), np.nan, cells.clip(-HUGE, HUGE)))

    def measured_means(self, column: str) -> Array:
        """(configurations,) NaN where `measured` has nothing."""
        return np.asarray(pd.DataFrame(self.measured(column)).mean(axis=1))

    @cached_property
    def shortfalls(self) -> Array:
        """(configurations,) how far the means of each are from meeting `requirements`. It is 0 if they do."""
        each = [one.shortfall(self.measured_means(one.score)) for one in self.requirements]
        return np.asarray(sum(each, np.zeros(len(self.configurations))))

    @cached_property
    def on_front(self) -> Array:
        """(configurations,) true unless another's means are as good on every metric, and better on one."""
        others = [metric.sign * self.measured_means(metric.name) for metric in self.other_metrics]
        means = np.column_stack([np.where(self.all_diverged, np.nan, self.means), *others])
        return pareto_front(np.vectorize(lambda mean: float(f"{mean:.12g}"))(means))  # rounding error breaks no tie

    # The design of the experiment

    @cached_property
    def paired(self) -> bool:
        """Whether the configurations share their replicates, so that they can be compared seed by seed."""
        if self.replicate is None:
            return False
        cells = pd.DataFrame({"id": self.ids, "replicate": self.table[self.replicate].to_numpy()})
        most_replicates = cells.drop_duplicates()["id"].value_counts().max()
        return bool(cells["replicate"].notna().all() and most_replicates >= PAIRED_FROM * cells["replicate"].nunique())

    @property
    def few_rows(self) -> bool:
        """Whether one small validation set scored every run, so that the verdicts allow for its sampling error."""
        return self.validation_set is not None and self.validation_set.n < FEW_ROWS and not self.folds

    @property
    def has_status(self) -> bool:
        """Whether the table says which runs diverged."""
        return "status" in self.table and "status" not in self.factors

    # The trials that gave no score

    @cached_property
    def diverged(self) -> Array:
        """(runs,) true where the score is only a stand-in."""
        return np.asarray(self.table["status"] == "diverged") if self.has_status else np.zeros(len(self.table), bool)

    @cached_property
    def n_diverged(self) -> Array:
        """(configurations,)"""
        return np.bincount(self.ids, self.diverged).astype(int)

    @cached_property
    def n_failed(self) -> Array:
        """(configurations,) how many trials of each crashed."""
        if self.failed is None:
            return np.zeros(len(self.configurations), int)
        counts = Counter(names_of(self.failed[self.factors]))
        return np.array([counts[name] for name in self.names])

    @cached_property
    def n_tried(self) -> Array:
        """(configurations,) how many trials each had, those that crashed included."""
        return np.asarray(np.bincount(self.ids) + self.n_failed)

    @cached_property
    def n_lost(self) -> Array:
        """(configurations,) how many trials of each diverged or crashed."""
        return np.asarray(self.n_diverged + self.n_failed)

    @cached_property
    def all_failed(self) -> pd.DataFrame:
        """The levels and `n_failed` of each configuration whose every trial crashed. These have no number."""
        if self.failed is None or not self.factors:
            return pd.DataFrame(columns=self.factors)
        counts = self.failed.groupby(self.factors, sort=False, observed=True).size()
        levels = counts.index.to_frame(index=False)
        rows = levels if "n_failed" in levels else levels.assign(n_failed=counts.to_numpy())
        return rows[~np.isin(names_of(levels), self.names)]

    # The scores

    @cached_property
    def values(self) -> Array:
        """(runs,) the metric, in its own direction."""
        return np.asarray(self.table[self.metric.name].to_numpy(float).clip(-HUGE, HUGE))

    def pivot(self, column: str) -> Array:
        """(configurations, replicates) one column, with NaN where there is no run. Duplicate runs are averaged."""
        return self._pivot(self.table[column].to_numpy(float))

    @cached_property
    def outcomes(self) -> Array:
        """(configurations, replicates) the metric, with a mark for a diverged run that equals no measured score."""
        return self._pivot(np.where(self.diverged, 2 * HUGE, self.values))

    def _pivot(self, cells: Array) -> Array:
        values = pd.Series(cells)
        replicates = (
            self.table[self.replicate].to_numpy() if self.paired else values.groupby(self.ids, observed=True).cumcount()
        )
        return np.asarray(values.groupby([self.ids, replicates], observed=True).mean().unstack())

    @cached_property
    def matrix(self) -> ScoreMatrix:
        """The metric, as the statistics take it."""
        scores = self.sign * self.pivot(self.metric.name).clip(-HUGE, HUGE)
        sampling_variance = None
        signatures = self.outcomes if self.diverged.any() else scores
        if self.validation_set and self.few_rows:
            sampling_variance = self.validation_set.variance(self.sign * np.nanmean(scores, axis=1))
        if "train_loss" in self.table and "train_loss" not in (*self.factors, self.metric.name):
            # On a few rows two networks often score alike by chance. Their losses tell them apart.
            signatures = signatures + np.nan_to_num(self.pivot("train_loss"), posinf=0)
        return ScoreMatrix(
            scores,
            self.metric.margin,
            self.paired,
            self.folds,
            self.raced,
            diverged=self.n_lost == self.n_tried,
            sampling_variance=sampling_variance,
            signatures=signatures,
            lost=self.n_lost / self.n_tried,
            excluded=self.shortfalls > 0,
        )

    @cached_property
    def comparator(self) -> Comparator:
        """Gives the verdicts on `groups`."""
        return Comparator(self.matrix, [list(levels.values()) for levels in self.groups.values()], self.alpha)

    @cached_property
    def collapsed(self) -> Array:
        """(runs,) true for a run that fell far below the other seeds of a good configuration."""
        winner = np.array(self.sign * self.means[self.ranking[0]])
        error = float(np.sqrt(self.validation_set.variance(winner))) if self.validation_set else 0.0
        measured = np.where(self.diverged, np.nan, self.sign * self.values)
        return collapsed_runs(self.matrix, measured, self.ids, self.metric.percent, error)

    @property
    def sign(self) -> int:
        return self.metric.sign

    @property
    def means(self) -> Array:
        """(configurations,) signed so that higher is better."""
        return self.matrix.means

    @property
    def counts(self) -> Array:
        """(configurations,) the number of runs of each."""
        return self.matrix.counts

    @property
    def ranking(self) -> Array:
        """The configurations' numbers, best first."""
        return self.matrix.ranking

    @property
    def all_diverged(self) -> Array:
        """(configurations,) true where every run diverged, so that the score is only a stand-in."""
        return self.matrix.all_diverged

    @cached_property
    def span(self) -> float:
        """The distance from the worst score to the best."""
        return float(np.ptp(self.values))

    @property
    def winner_runs(self) -> pd.DataFrame:
        """The rows of `table` that belong to the best configuration."""
        return self.table[self.ids == self.ranking[0]]

    def _by_level(self, levels: pd.Categorical) -> dict[str, Group]:
        ordered = self.ranking[np.argsort(levels.codes[self.ranking], kind="stable")]
        codes, starts = np.unique(levels.codes[ordered], return_index=True)
        return dict(zip(levels.categories.to_numpy()[codes], np.split(ordered, starts[1:]), strict=True))
