"""The summary of a search whose one finalist was scored on fresh seeds."""

import numpy as np
import pandas as pd

from experiments.analysis.runs import Runs
from experiments.analysis.summary import expected_of, summarise
from experiments.analysis.sweep_record import SweepRecord
from experiments.stats.fresh_seeds import fresh_estimate


def has_one_finalist(sweep: SweepRecord, runs: Runs) -> bool:
    """Whether `runs` are fresh seeds of one configuration, so that no choice was made on them."""
    return sweep.learnt_from is not None and len(runs.means) == 1 and bool((runs.table["stage"] == "confirm").all())


def summarise_sweep(sweep: SweepRecord, runs: Runs) -> pd.DataFrame:
    """summary.csv. A lone finalist has few seeds, so its interval borrows the noise of the search's other repeats."""
    explored = sweep.learnt_from
    if not explored or not has_one_finalist(sweep, runs) or runs.all_diverged[0]:
        return summarise(runs, sweep.metrics)
    # An earlier grid repeats its poor configurations too, and their noise says nothing of the winner's.
    measured = np.asarray((explored.table["status"] != "pruned") & (explored.table["stage"] != "earlier"))
    by_configuration = pd.Series(explored.values[measured]).groupby(explored.ids[measured], observed=True)
    repeats = [scores.to_numpy() for _, scores in by_configuration if len(scores) > 1]
    repeats.sort(key=lambda scores: -runs.sign * scores.mean())
    summary = summarise(runs, sweep.metrics, fresh_estimate(runs.values, repeats, runs.matrix.fold_overlap))
    _, low, high = expected_of(summary)
    return summary.assign(**{f"{runs.metric.name}_low": low, f"{runs.metric.name}_high": high})
