"""summary.csv: each configuration's mean scores with their intervals, best first."""

import numpy as np
import pandas as pd

from experiments.analysis.runs import Runs
from experiments.core.metric import SECONDS, Metric
from experiments.core.run_keys import RUN_PREFIX
from experiments.stats.t_intervals import t_interval
from experiments.stats.winners_curse import Estimate, expected_score
from mlpcore.arrays import Array

EXPECTED_COLUMNS = ("expected", "expected_low", "expected_high")


def summarise(runs: Runs, metrics: list[Metric], expected: Estimate | None = None) -> pd.DataFrame:
    """A row for each configuration, indexed by its number in `runs`.

    Args:
        runs: its own metric gives the order.
        metrics: each gets the columns NAME_mean, NAME_low and NAME_high.
        expected: what fresh seeds will give the winner, in the metric's own direction. It fills `EXPECTED_COLUMNS` in
            the first row. By default it is estimated from `runs`.
    """
    summary = runs.configurations.assign(n=np.bincount(runs.ids))
    if runs.has_status:
        summary["n_diverged"] = runs.n_diverged
    for metric in metrics:
        scores = runs.pivot(metric.name)
        interval = t_interval(scores, runs.matrix.fold_overlap)
        for part, values in zip(("mean", "low", "high"), interval, strict=True):
            values = np.where(np.isnan(scores).all(axis=1) | runs.diverged.all(), np.nan, values)
            summary[f"{metric.name}_{part}"] = _within_range(values, metric, runs)
    summary["could_be_best"] = runs.comparator.could_be_best
    if runs.failed is not None and "n_failed" not in runs.factors:
        summary["n_failed"] = runs.n_failed
    taken = {*summary.columns, *(metric.name for metric in metrics)}
    estimate = _within_range(np.array(expected or _expected(runs), float), runs.metric, runs)
    for name, value in zip(EXPECTED_COLUMNS, estimate, strict=True):
        summary[RUN_PREFIX + name if name in taken else name] = pd.Series({runs.ranking[0]: value})
    further = {name: cells for name, cells in _other_scores(runs).items() if name not in summary}
    taken |= {*runs.other_scores, *(metric.name for metric in runs.weighed_metrics)}
    marks = {RUN_PREFIX + name if name in taken else name: cells for name, cells in _marks(runs).items()}
    return summary.join(pd.DataFrame(marks | further, summary.index)).loc[runs.ranking]


def expected_of(summary: pd.DataFrame) -> Estimate:
    """The winner's expected score, as `summarise` wrote it."""
    columns = [RUN_PREFIX + name if RUN_PREFIX + name in summary else name for name in EXPECTED_COLUMNS]
    return Estimate(*summary[columns].iloc[0])


def with_all_failed(summary: pd.DataFrame, runs: Runs) -> pd.DataFrame:
    """The summary, followed by a row without scores for each configuration whose every trial crashed."""
    if runs.all_failed.empty:
        return summary
    rows = runs.all_failed.assign(n=0, n_diverged=0, could_be_best=False)
    rows = rows.assign(**dict.fromkeys(summary.select_dtypes(bool), False))
    return pd.concat([summary, rows], ignore_index=True)


def _marks(runs: Runs) -> dict[str, Array]:
    marks = {"pareto": runs.on_front} if runs.other_metrics else {}
    return marks | {"meets_require": runs.shortfalls == 0} if runs.requirements else marks


def _other_scores(runs: Runs) -> dict[str, Array]:
    """The mean and interval of each other score that is weighed, and then the mean of each of the rest."""
    columns = {}
    for metric in runs.weighed_metrics:
        scores = runs.measured(metric.name)
        for part, values in zip(Estimate._fields, t_interval(scores, runs.matrix.fold_overlap), strict=True):
            values = np.where(np.isnan(scores).all(axis=1), np.nan, values)
            values = values.clip(0) if metric.name == SECONDS else values
            columns[f"{metric.name}_{part}"] = _within_range(values, metric, runs)
    rest = [name for name in runs.other_scores if f"{name}_mean" not in columns]
    return columns | {f"{name}_mean": runs.measured_means(name) for name in rest}


def _expected(runs: Runs) -> Estimate:
    winner = int(runs.ranking[0])
    if runs.all_diverged[winner]:
        return Estimate(np.nan, np.nan, np.nan)
    mean, low, high = expected_score(runs.matrix, winner)
    return Estimate(-mean, -high, -low) if runs.metric.minimize else Estimate(mean, low, high)


def _within_range(values: Array, metric: Metric, runs: Runs) -> Array:
    if runs.validation_set and metric.minimize:  # a model's error is never negative
        values = values.clip(0)
    return values.clip(0, 1).round(6) if metric.percent else values
