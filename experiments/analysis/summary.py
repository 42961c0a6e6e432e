"""summary.csv: each configuration's mean scores with their intervals, best first."""

import numpy as np
import pandas as pd

from experiments.analysis.runs import Runs
from experiments.core.metric import Metric
from experiments.stats.t_intervals import t_interval


def summarise(runs: Runs, metrics: list[Metric]) -> pd.DataFrame:
    """A row for each configuration, indexed by its number in `runs`.

    Args:
        runs: its own metric gives the order.
        metrics: each gets the columns NAME_mean, NAME_low and NAME_high.
    """
    summary = runs.configurations.assign(n=np.bincount(runs.ids))
    if runs.has_status:
        summary["n_diverged"] = runs.n_diverged
    for metric in metrics:
        scores = runs.pivot(metric.name)
        interval = t_interval(scores, runs.matrix.fold_overlap)
        for part, values in zip(("mean", "low", "high"), interval, strict=True):
            values = np.where(np.isnan(scores).all(axis=1) | runs.diverged.all(), np.nan, values)
            if runs.validation_set and metric.minimize:  # a model's error is never negative
                values = values.clip(0)
            summary[f"{metric.name}_{part}"] = values.clip(0, 1).round(6) if metric.percent else values
    summary["could_be_best"] = runs.comparator.could_be_best
    if runs.failed is not None and "n_failed" not in runs.factors:  # it goes last, so that no other column moves
        summary["n_failed"] = runs.n_failed
    return summary.loc[runs.ranking]


def with_all_failed(summary: pd.DataFrame, runs: Runs) -> pd.DataFrame:
    """The summary, followed by a row without scores for each configuration whose every trial crashed."""
    if runs.all_failed.empty:
        return summary
    rows = runs.all_failed.assign(n=0, n_diverged=0, could_be_best=False)
    return pd.concat([summary, rows], ignore_index=True)
