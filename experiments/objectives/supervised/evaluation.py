"""Evaluating the winner on held-out rows: its score, confusion matrix and worst mistakes, for inspection.json."""

import json
import math
import time
from typing import Any, NamedTuple

import numpy as np

from experiments.data.raw_data import RawData
from experiments.objectives.supervised.column_importance import HeldOut, Predict, column_importance, features_at
from experiments.objectives.supervised.threshold import best_threshold, counts_by_threshold, decide
from mlpcore import metrics
from mlpcore.arrays import Array

MOST_MISTAKES = 24
MOST_POINTS = 2000  # in a regression's scatter plots
COLUMN_SECONDS = 0.5  # of the time that max_time keeps for the report
CURVE_POINTS = 400  # on the ROC and precision-recall curves


class Predictions(NamedTuple):
    """A model's predictions for the test rows or, if the data has none, for rows that were held out to validate.

    Attributes:
        rows: (n,) the indices of those rows in the data.
        predictions: (n,) class numbers, or a regression's values.
        probabilities: (n, classes). For an estimator that gives none, other scores that rank the rows.
    """

    rows: Array
    predictions: Array
    probabilities: Array


def inspect_winner(
    source: RawData,
    final: Predict,
    validated: list[HeldOut],
    measure: str,
    threshold: str | float | None,
    deadline: float = math.inf,
) -> dict[str, Any]:
    """The content of inspection.json: that of `evaluate`, a table's `columns`, and any `decision`.

    Args:
        source: the data.
        final: the model that is saved. It predicts the test rows.
        validated: the winner's models that left out validation rows, each with those rows.
        measure: the metric without its split, such as `auc`.
        threshold: the run key.
        deadline: the columns are left out if they take until then, and more than `COLUMN_SECONDS`.
    """
    tested = [HeldOut(final, np.arange(source.n_fit, len(source.raw)))] if source.n_test else []
    predicted = _predictions(source, tested or validated)
    more: dict[str, Any] = {}
    try:
        more["columns"] = column_importance(source, validated + tested, max(deadline, time.time() + COLUMN_SECONDS))
    except TimeoutError:
        more["columns_left_out"] = True
    if threshold:
        positive = metrics.positive_class(source.labels)
        splits = {"validation": _predictions(source, validated)} if validated else {}
        splits |= {"test": predicted} if tested else {}
        value = threshold
        if isinstance(value, str):
            rows, _, probabilities = splits["validation"]
            value = best_threshold(source.labels[rows] == positive, probabilities[:, positive], value)
        counts = {}  # by split: the true positives, the positive answers and the positive rows
        for split, (rows, _, probabilities) in splits.items():
            picked, present = decide(probabilities, positive, value) == positive, source.labels[rows] == positive
            counts[split] = [int(mask.sum()) for mask in (picked & present, picked, present)]
        more["decision"] = {"threshold": value, "class": source.classes[positive], "counts": counts}
        predicted = predicted._replace(predictions=decide(predicted.probabilities, positive, value))
    return evaluate(source, predicted, measure) | {name: entry for name, entry in more.items() if entry}


def saved_threshold(evaluation: dict[str, Any]) -> dict[str, float]:
    """The entry of a saved model's `origin` that holds its threshold. Empty if it has none."""
    return {"threshold": evaluation["decision"]["threshold"]} if "decision" in evaluation else {}


def unsaved(cause: str | None = None) -> dict[str, bytes]:
    """The files of a winner that could not be saved. Without a `cause`, max_time ran out."""
    return {"inspection.json": json.dumps({"unsaved": cause}).encode()}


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
    wrong, severity = worst_first(labels, predictions, probabilities)
    evaluation["mistakes"] = []
    for index in wrong[:MOST_MISTAKES]:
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


def worst_first(labels: Array, predictions: Array, probabilities: Array) -> tuple[Array, Array]:
    """The indices of the mistakes, worst first, and for every row its answer's probability or the size of its error."""
    wrong, rows = np.flatnonzero(predictions != labels), np.arange(len(labels))
    severity = probabilities[rows, predictions] if probabilities.shape[1] else np.abs(predictions - labels)
    return wrong[np.argsort(-severity[wrong], kind="stable")], severity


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


def _predictions(source: RawData, parts: list[HeldOut]) -> Predictions:
    """Each model's predictions for its own rows, joined."""
    each = [(rows, *predict(features_at(source, rows))) for predict, rows in parts]
    return Predictions(*map(np.concatenate, zip(*each, strict=True)))


def _thresholds(is_positive: Array, scores: Array) -> dict[str, Any]:
    """The true and false positives as the threshold falls. They give the ROC and precision-recall curves."""
    _, hits, false_alarms = counts_by_threshold(is_positive, scores)
    trapezoids = np.diff(false_alarms, prepend=0) * (hits + np.append(0, hits[:-1])) / 2
    kept = np.unique(np.linspace(0, len(hits) - 1, CURVE_POINTS).round().astype(int))
    return {
        "hits": hits[kept].tolist(),
        "false_alarms": false_alarms[kept].tolist(),
        "auc": float(trapezoids.sum() / hits[-1] / false_alarms[-1]),
        "average_precision": float(np.sum(np.diff(hits, prepend=0) * hits / (hits + false_alarms)) / hits[-1]),
    }
