"""Evaluating the winner on held-out rows: its score, confusion matrix and worst mistakes, for inspection.json."""

from typing import Any, NamedTuple

import numpy as np

from experiments.data.raw_data import RawData
from mlpcore import metrics
from mlpcore.arrays import Array

MOST_MISTAKES = 24
MOST_POINTS = 2000  # in a regression's scatter plots
CURVE_POINTS = 400  # on the ROC and precision-recall curves


class Predictions(NamedTuple):
    """A model's predictions for the test rows or, if the data has none, for rows that were held out to validate.

    Attributes:
        rows: (n,) the indices of those rows in the data.
        predictions: (n,) class numbers, or a regression's values.
        probabilities: (n, classes).
    """

    rows: Array
    predictions: Array
    probabilities: Array


def evaluate(source: RawData, predicted: Predictions, measure: str) -> dict[str, Any]:
    """Compare predictions with the labels. `measure` is the metric without its split, such as `auc`.

    Returns:
        The plain JSON from which `figures.py` draws. It always has `split`, `n`, `score` and `mistakes`, where a
        mistake's `index` counts the predicted rows from 0. A regression adds `target` and `points`. A classifier adds
        `classes` and `confusion`, and for two classes `thresholds`.
    """
    rows, predictions, probabilities = predicted
    labels = source.labels[rows]
    evaluation: dict[str, Any] = {"split": "test" if source.n_test else "validation", "n": len(rows)}
    positive = metrics.positive_class(source.labels)
    if measure == "acc":  # computed here, so that the default sweep need not import scikit-learn
        evaluation["score"] = float(np.mean(predictions == labels))
    else:
        evaluation["score"] = metrics.score(measure, labels, predictions, probabilities, positive)
    wrong = np.flatnonzero(predictions != labels)
    severity = probabilities.max(axis=1) if source.classes else np.abs(predictions - labels)
    evaluation["mistakes"] = []
    for index in wrong[np.argsort(-severity[wrong], kind="stable")][:MOST_MISTAKES]:
        mistake = {"index": int(index), "label": labels[index].item(), "guess": predictions[index].item()}
        if source.classes:
            mistake["confidence"] = float(severity[index])
        if source.image_shape:
            mistake["pixels"] = source.raw[rows[index]].tolist()
        evaluation["mistakes"].append(mistake)
    if not source.classes:
        shown = np.random.default_rng(0).permutation(len(rows))[:MOST_POINTS]
        points = {"true": labels[shown].tolist(), "predicted": predictions[shown].tolist()}
        return evaluation | {"target": source.table.get("label", "target"), "points": points}
    pairs, counts = np.unique(np.column_stack([labels, predictions]), axis=0, return_counts=True)
    evaluation |= {"classes": source.classes, "confusion": np.column_stack([pairs, counts]).tolist()}
    if len(source.classes) == 2 and np.ptp(labels):
        evaluation["thresholds"] = {"positive": positive, **_thresholds(labels == positive, probabilities[:, positive])}
    return evaluation


def confusion_of(evaluation: dict[str, Any]) -> Array:
    """The confusion matrix, (true class, predicted class). An evaluation stores only the cells that are not 0.

    Example:
        >>> confusion_of({"classes": ["cat", "dog"], "confusion": [[0, 0, 5], [1, 0, 2], [1, 1, 3]]}).tolist()
        [[5, 0], [2, 3]]
    """
    counts = np.zeros((len(evaluation["classes"]),) * 2, int)
    for label, guess, count in evaluation["confusion"]:
        counts[label, guess] = count
    return counts


def _thresholds(is_positive: Array, scores: Array) -> dict[str, Any]:
    """The true and false positives as the threshold falls. They give the ROC and precision-recall curves."""
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))  # the last row of each run of equal scores
    hits = np.cumsum(is_positive[order])[ends]
    false_alarms = ends + 1 - hits
    trapezoids = np.diff(false_alarms, prepend=0) * (hits + np.append(0, hits[:-1])) / 2
    kept = np.unique(np.linspace(0, len(ends) - 1, CURVE_POINTS).round().astype(int))
    return {
        "hits": hits[kept].tolist(),
        "false_alarms": false_alarms[kept].tolist(),
        "auc": float(trapezoids.sum() / hits[-1] / false_alarms[-1]),
        "average_precision": float(np.sum(np.diff(hits, prepend=0) * hits / (ends + 1)) / hits[-1]),
    }
