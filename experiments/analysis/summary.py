"""The ranking."""

import numpy as np
import pandas as pd

from experiments.analysis.intervals import ALPHA, differences, interval
from experiments.analysis.runs import Runs


def rank(runs: Runs) -> pd.DataFrame:
    """The summary of a sweep of our own."""
    return summarise(runs, ["val_acc", "test_acc"])


def summarise(runs: Runs, columns: list[str]) -> pd.DataFrame:
    """A row for each configuration, best first, indexed by its number in `runs`."""
    summary = runs.configurations.assign(n=np.bincount(runs.ids))
    if "status" in runs.table and "status" not in runs.factors:
        summary["n_diverged"] = np.bincount(runs.ids, runs.table["status"] == "diverged").astype(int)
    for column in columns:
        values = runs.matrix(column)
        for part, ends in zip(("mean", "low", "high"), interval(values), strict=True):
            ends = np.where(np.isnan(values).all(axis=1), np.nan, ends)
            summary[f"{column}_{part}"] = ends.clip(0, 1).round(6) if runs.percent else ends
    # The truly best configuration is left out only if one of the others beats it by luck.
    lead = differences(runs.scores[runs.ranking[:1]], runs.scores, runs.paired)
    summary["could_be_best"] = (lead.mean - lead.reach(ALPHA / 2 / max(1, len(summary) - 1)))[0] <= 0
    return summary.loc[runs.ranking]
