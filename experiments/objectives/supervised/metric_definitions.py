"""The title, default margin and chance level of each metric in `mlpcore.metrics`.

A "measure" is a metric without its split: `auc` is the measure of `val_auc`.
"""

import math

import numpy as np

from experiments.core.formatting import format_number
from experiments.core.metric import Metric
from experiments.data.raw_data import RawData
from mlpcore import metrics
from mlpcore.arrays import Array

TITLES = {
    "acc": "accuracy",
    "balanced_acc": "balanced accuracy",
    "auc": "AUC",
    "f1": "F1",
    "log_loss": "log loss",
    "rmse": "RMSE",
    "mae": "MAE",
    "r2": "R²",
}
SHARES = ("acc", "balanced_acc", "auc", "f1")  # these run from 0 to 1, and are written as percentages
IN_TARGET_UNITS = ("rmse", "mae")
SPLITS = {"val": "validation", "test": "test"}
MARGIN = 0.005  # the default. For an error in the target's units, it is multiplied by the error of guessing


def metric_of(measure: str, split: str, sources: list[RawData], margin: float | None) -> Metric:
    """The `Metric` for `measure` on the rows of `split`, "val" or "test". A `margin` of None asks for the default."""
    if margin is None:
        unit = min(chance(measure, source) for source in sources) if measure in IN_TARGET_UNITS else 1
        margin = float(f"{MARGIN * unit:.2g}")
    return Metric(
        f"{split}_{measure}",
        f"{SPLITS[split]} {TITLES[measure]}",
        minimize=measure in metrics.LOWER_IS_BETTER,
        percent=measure in SHARES,
        margin=margin,
        diverged=chance(measure, sources[0]) if measure in SHARES else None,
    )


def chance(measure: str, source: RawData) -> float:
    """The score of a class drawn at random, or of a constant for a regression. No diverged trial counts as better."""
    if measure == "acc":
        return 1 / len(source.classes)
    if measure == "log_loss":
        return math.log(len(source.classes))
    if measure == "f1":
        return 0.0
    return guess(measure, source, source.labels[: source.n_fit])[1]


def guess(measure: str, source: RawData, labels: Array) -> tuple[str, float]:
    """The best prediction that ignores the features, in words, and its score on `labels`, which is (rows,)."""
    training_labels = source.labels[: source.n_fit]
    if measure == "mae":
        return f"the median, {format_number(np.median(training_labels))}", float(
            np.abs(labels - np.median(training_labels)).mean()
        )
    if not source.classes:
        rmse = math.sqrt(np.square(labels - training_labels.mean()).mean())
        # Later rows can have quite another mean. Random ones have nearly the same, which gives an R² of 0.
        r2 = float(1 - rmse**2 / labels.var()) if source.times is not None and np.ptp(labels) else 0.0
        return f"the mean, {format_number(training_labels.mean())}", rmse if measure == "rmse" else r2
    if measure == "log_loss":
        shares = source.counts.clip(1) / source.n_fit
        return "each class's share of the rows", float(-np.log(shares[labels]).mean())
    if measure == "f1" and len(source.classes) == 2:
        positive = metrics.positive_class(source.labels)
        share = float(np.mean(labels == positive))
        return source.classes[positive], 2 * share / (1 + share)
    commonest = int(source.counts.argmax())
    share = float(np.mean(labels == commonest))
    n_present = len(np.unique(labels))
    scores = {"acc": share, "balanced_acc": 1 / n_present, "auc": 0.5, "f1": 2 * share / (1 + share) / n_present}
    return f"the commonest class, {source.classes[commonest]}", scores[measure]
