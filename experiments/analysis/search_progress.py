"""How much compute a search had spent when it first scored each configuration."""

import numpy as np
import pandas as pd

from experiments.analysis.runs import Runs
from experiments.analysis.sweep_record import SweepRecord
from mlpcore.arrays import Array


def compute_spent(sweep: SweepRecord, explored: Runs) -> Array:
    """(configurations,) in whole trainings, pruned and failed ones included. Seeds that ran in a row count together."""
    trials, cost = sweep.trials, sweep.column("compute")
    cost = pd.Series(1.0, trials.index) if cost is None else cost.fillna(1.0)  # an older folder has no such column
    labels = trials[["stage", "step"]].astype(str)
    stretches = (labels != labels.shift()).any(axis=1).cumsum()
    spent = cost.cumsum().groupby(stretches, observed=True).transform("last")
    return np.asarray(spent[explored.table.index].groupby(explored.ids, observed=True).min())


def pruned_at(sweep: SweepRecord) -> Array:
    """(pruned runs,) the whole trainings that had been spent when each was stopped."""
    cost = sweep.column("compute")
    return np.zeros(0) if cost is None else np.asarray(cost.fillna(1.0).cumsum()[sweep.trials["status"] == "pruned"])
