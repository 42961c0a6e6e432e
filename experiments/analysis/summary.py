"""The ranking."""

import numpy as np
import pandas as pd

from experiments.analysis.intervals import ALPHA, differences, interval, mean_of
from experiments.analysis.runs import Runs
from mlpcore.arrays import Array


def summarise(runs: Runs, columns: list[str]) -> pd.DataFrame:
    """A row for each configuration, best first, indexed by its number in `runs`."""
    summary = runs.configurations.assign(n=np.bincount(runs.ids))
    if "status" in runs.table and "status" not in runs.factors:
        summary["n_diverged"] = np.bincount(runs.ids, runs.table["status"] == "diverged").astype(int)
    for column in columns:
        values = runs.matrix(column)
        for part, ends in zip(("mean", "low", "high"), interval(values), strict=True):
            ends = np.where(np.isnan(values).all(axis=1), np.nan, ends)
            summary[f"{column}_{part}"] = ends.clip(0, 1).round(6) if runs.metric.percent else ends
    return summary.assign(could_be_best=_could_be_best(runs)).loc[runs.ranking]


def _could_be_best(runs: Runs) -> Array:
    """The truly best configuration is ruled out in at most 5% of sweeps, half by each test."""
    first, n_others = runs.ranking[0], max(1, len(runs.means) - 1)
    lead, own = differences(runs.scores[[first]], runs.scores, runs.paired), mean_of(runs.scores)
    beaten = (lead.mean > lead.reach(ALPHA / 2 / n_others))[0]
    # This one catches erratic failures, which a test that is corrected for every rival would let through.
    far_behind = own.mean + own.reach(ALPHA / 4) < (own.mean - own.reach(ALPHA / 4 / n_others))[first]
    return np.asarray(~(beaten | far_behind))
