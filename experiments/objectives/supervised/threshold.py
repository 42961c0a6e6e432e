"""The decision threshold of two classes: choosing one on validation rows, and applying it."""

from typing import Any

import numpy as np

from mlpcore.arrays import Array


def decide(probabilities: Array, positive: int, threshold: float) -> Array:
    """(rows,) class numbers: `positive` where its column of the (rows, 2) probabilities reaches the threshold."""
    return np.where(probabilities[:, positive] >= threshold, positive, 1 - positive)


def with_threshold(fitted: Any, origin: dict[str, Any]) -> Any:
    """A fitted scikit-learn classifier that decides by the threshold in a saved model's `origin`, if that has one."""
    if "threshold" not in origin:
        return fitted
    from sklearn.model_selection import FixedThresholdClassifier  # slow to import

    positive = origin["class_values"][origin["positive"]]
    wrapped = FixedThresholdClassifier(fitted, threshold=origin["threshold"], pos_label=positive)
    wrapped.estimator_ = fitted
    return wrapped


def counts_by_threshold(is_positive: Array, scores: Array) -> tuple[Array, Array, Array]:
    """The distinct scores from the highest down, and the true and false positives with each as the threshold."""
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))  # the last row of each run of equal scores
    hits = np.cumsum(is_positive[order])[ends]
    return scores[order][ends], hits, ends + 1 - hits


def best_threshold(is_positive: Array, scores: Array, measure: str) -> float:
    """The shortest number that gives these rows their best `f1` or `balanced_acc`.

    Example:
        >>> best_threshold(np.array([True, False, True, False]), np.array([0.4, 0.3, 0.234, 0.1]), "f1")
        0.2
    """
    levels, hits, false_alarms = counts_by_threshold(is_positive, scores.astype(float))
    if measure == "f1":
        best = np.argmax(hits / (hits + false_alarms + hits[-1]))
    else:
        best = np.argmax(hits / max(hits[-1], 1) - false_alarms / max(false_alarms[-1], 1))
    low, high = np.append(levels, 0)[best + 1], levels[best]
    rounded = (float(f"{(low + high) / 2:.{digits}g}") for digits in range(1, 17))
    return next((value for value in rounded if low < value < high), float(high))
