"""What each metric of `mlpcore.metrics` means to a sweep: its words, its margin, and what guessing scores."""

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
SHARES = ("acc", "balanced_acc", "auc", "f1")
IN_TARGET_UNITS = ("rmse", "mae")
SPLITS = {"val": "validation", "test": "test"}
MARGIN = 0.005  # for an error in the target's units, this share of the error of guessing


def metric_of(measure: str, split: str, sources: list[RawData], margin: float | None) -> Metric:
    """`measure` on the rows of `split`. Without a `margin` it gets its usual one."""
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
    """The most that a diverged trial is given: the score of a class drawn at random, or of a regression's mean."""
    if measure == "acc":
        return 1 / len(source.classes)
    if measure == "log_loss":
        return math.log(len(source.classes))
    return 0.0 if measure == "f1" else guess(measure, source, source.labels[: source.n_fit])[1]


def guess(measure: str, source: RawData, labels: Array) -> tuple[str, float]:
    """The best that can be done without the features: what is guessed, and its score on `labels`."""
    known = source.labels[: source.n_fit]
    if measure == "mae":
        return f"the median, {format_number(np.median(known))}", float(np.abs(labels - np.median(known)).mean())
    if not source.classes:
        rmse = math.sqrt(np.square(labels - known.mean()).mean())
        return f"the mean, {format_number(known.mean())}", rmse if measure == "rmse" else 0.0
    if measure == "log_loss":
        shares = source.counts.clip(1) / source.n_fit
        return "each class's share of the rows", float(-np.log(shares[labels]).mean())
    if measure == "f1" and len(source.classes) == 2:
        positive = metrics.positive_class(source.labels)
        share = float(np.mean(labels == positive))
        return source.classes[positive], 2 * share / (1 + share)
    commonest = int(source.counts.argmax())
    share, n_present = float(np.mean(labels == commonest)), len(np.unique(labels))
    scores = {"acc": share, "balanced_acc": 1 / n_present, "auc": 0.5, "f1": 2 * share / (1 + share) / n_present}
    return f"the commonest class, {source.classes[commonest]}", scores[measure]
