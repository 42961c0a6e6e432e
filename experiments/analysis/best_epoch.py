"""A saved sweep as pick=best would have scored it, worked out from its curves."""

from dataclasses import replace

import numpy as np
import pandas as pd

from experiments.analysis.sweep_record import SweepRecord


def can_pick(sweep: SweepRecord) -> bool:
    """Whether it is of a user's own code, which reported the metric at each step."""
    return "data" not in sweep.config and sweep.metric.name in sweep.curves and not sweep.curves.empty


def at_best_epoch(sweep: SweepRecord) -> SweepRecord:
    """Give each run the scores of its step with the best metric, as `Metric.at_best_step` does for one result."""
    curves, trials, metric = sweep.curves, sweep.recorded.copy(), sweep.metric
    labels = [label for label in (*sweep.config["factors"], "stage", "seed") if label in curves]
    both = pd.concat([trials[labels], curves[labels]], ignore_index=True)
    trial_ids, point_ids = np.split(
        both.groupby(labels, dropna=False, observed=True).ngroup().to_numpy(), [len(trials)]
    )

    signed = metric.sign * curves[metric.name]
    is_finite = np.isfinite(signed).to_numpy()
    best_points = signed[is_finite].groupby(point_ids[is_finite], observed=True).idxmax()
    measures = curves.loc[:, sweep.config["axis"] :].iloc[:, 1:]  # the columns after the axis
    latest = measures.groupby(point_ids, observed=True).ffill()  # a step need not give every score
    picked = latest.loc[best_points].set_axis(best_points.index).reindex(trial_ids).set_axis(trials.index)
    is_reported = (
        measures.notna()
        .groupby(point_ids, observed=True)
        .any()
        .reindex(trial_ids, fill_value=False)
        .set_axis(trials.index)
    )

    is_picked = picked[metric.name].notna() & trials["status"].isin(["ok", "diverged"])
    for name in measures:
        as_it_ended = trials.get(name, pd.Series(np.nan, trials.index))
        trials[name] = as_it_ended.mask(is_picked & is_reported[name], picked[name])
    trials.loc[is_picked, "status"] = "ok"
    options = sweep.config["options"] | {"pick": "best"}
    return replace(sweep, recorded=trials, config=sweep.config | {"options": options})
