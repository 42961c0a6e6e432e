"""The ranking."""

import numpy as np
import pandas as pd

from experiments.analysis.runs import Runs
from experiments.stats.multiple_comparisons import Judge
from experiments.stats.t_intervals import interval


def summarise(runs: Runs, columns: list[str]) -> pd.DataFrame:
    """A row for each configuration, best first, indexed by its number in `runs`."""
    summary = runs.configurations.assign(n=np.bincount(runs.ids))
    if "status" in runs.table and "status" not in runs.factors:
        summary["n_diverged"] = np.bincount(runs.ids, runs.table["status"] == "diverged").astype(int)
    for column in columns:
        values = runs.matrix(column)
        for part, ends in zip(("mean", "low", "high"), interval(values, runs.overlap), strict=True):
            ends = np.where(np.isnan(values).all(axis=1), np.nan, ends)
            ends = ends.clip(0) if runs.rows and runs.metric.minimize else ends  # a model's error is never negative
            summary[f"{column}_{part}"] = ends.clip(0, 1).round(6) if runs.metric.percent else ends
    return summary.assign(could_be_best=Judge(runs).could_be_best).loc[runs.ranking]
