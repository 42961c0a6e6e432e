"""Which point of its learning curve gave a run its scores, where that need not be the last point."""

import pandas as pd

from experiments.analysis.best_epoch import can_pick
from experiments.analysis.sweep_record import SweepRecord


def kept_epoch_rule(sweep: SweepRecord) -> str:
    """How a run's epoch is chosen, such as "the lowest validation loss". Empty if every run is scored at its last."""
    by_loss, by_metric = _keeps_lowest_loss(sweep), _keeps_best_metric(sweep)
    rules = ["the lowest validation loss"] if by_loss.any() else []
    if (by_metric & ~by_loss).any():
        rules.append(f"the best {sweep.metric.title if 'data' not in sweep.config else 'validation score'}")
    is_mixed = rules and not (by_loss | by_metric).all()
    return " or ".join(rules) + (", if keep_best or patience is set" if is_mixed else "")


def kept_points(sweep: SweepRecord) -> pd.DataFrame:
    """The rows of curves.csv at which those runs were scored. Each is found by its value in trials.csv."""
    curves, trials = sweep.curves, sweep.recorded
    column = "val_loss" if "data" in sweep.config else sweep.metric.name
    keeping = trials[(_keeps_lowest_loss(sweep) | _keeps_best_metric(sweep)) & (trials["status"] == "ok")]
    if keeping.empty or column not in curves:
        return curves[:0]
    labels = [label for label in (*sweep.config["factors"], "stage", "seed") if label in curves]
    run_of_point = pd.MultiIndex.from_frame(curves[labels].astype(str))
    scores = keeping[column].set_axis(pd.MultiIndex.from_frame(keeping[labels].astype(str)))
    scores = scores[~scores.index.duplicated()].reindex(run_of_point)
    distances = (curves[column] - scores.to_numpy()).abs().dropna()
    return curves.loc[distances.groupby([curves[label] for label in labels], dropna=False, observed=True).idxmin()]


def _keeps_lowest_loss(sweep: SweepRecord) -> pd.Series:
    return _network_setting(sweep, "keep_best", "false") == "true"


def _keeps_best_metric(sweep: SweepRecord) -> pd.Series:
    is_picked = sweep.config["options"]["pick"] == "best" and can_pick(sweep)
    return _network_setting(sweep, "patience", "null").str.isdigit() | is_picked


def _network_setting(sweep: SweepRecord, key: str, default: str) -> pd.Series:
    """Each trial's value of one of the network's keys. A user's own parameter of that name does not count."""
    trials, is_network = sweep.recorded, sweep.config["objective"]["kind"] == "mlp"
    return trials[key].astype(str) if is_network and key in trials else pd.Series(default, trials.index)
