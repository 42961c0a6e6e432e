"""How a winner does on rows that it did not learn from, as inspection.json keeps it."""

from typing import Any, NamedTuple

import numpy as np

from experiments.data.raw_data import RawData
from mlpcore import metrics
from mlpcore.arrays import Array

MISTAKES = 24
MOST_POINTS = 2000
CURVE_POINTS = 400


class Predictions(NamedTuple):
    """A model's, for some rows of a source."""

    rows: Array  # (n,) their places: every test row, or, if there are none, rows that were held out to validate
    predictions: Array  # (n,) class numbers, or a regression's values
    probabilities: Array  # (n, classes)


def evaluate(source: RawData, predicted: Predictions, measure: str) -> dict[str, Any]:
    """Plain JSON, from which `inspection_views` draws. A mistake's `index` counts the test rows from 0."""
    rows, predictions, probabilities = predicted
    labels = source.labels[rows]
    seen: dict[str, Any] = {"split": "test" if source.n_test else "validation", "n": len(rows)}
    positive = metrics.positive_class(source.labels)
    if measure == "acc":  # which spares the default sweep the import of scikit-learn
        seen["score"] = float(np.mean(predictions == labels))
    else:
        seen["score"] = metrics.score(measure, labels, predictions, probabilities, positive)
    wrong = np.flatnonzero(predictions != labels)
    badness = probabilities.max(axis=1) if source.classes else np.abs(predictions - labels)
    seen["mistakes"] = [
        {"index": int(at), "label": labels[at].item(), "guess": predictions[at].item()}
        | ({"confidence": float(badness[at])} if source.classes else {})
        | ({"pixels": source.raw[rows[at]].tolist()} if source.image_shape else {})
        for at in wrong[np.argsort(-badness[wrong], kind="stable")][:MISTAKES]
    ]
    if not source.classes:
        shown = np.random.default_rng(0).permutation(len(rows))[:MOST_POINTS]
        points = {"true": labels[shown].tolist(), "predicted": predictions[shown].tolist()}
        return seen | {"target": source.table.get("label", "target"), "points": points}
    pairs, counts = np.unique(np.column_stack([labels, predictions]), axis=0, return_counts=True)
    seen |= {"classes": source.classes, "confusion": np.column_stack([pairs, counts]).tolist()}
    if len(source.classes) == 2 and np.ptp(labels):
        seen["thresholds"] = {"positive": positive, **_thresholds(labels == positive, probabilities[:, positive])}
    return seen


def confusion_of(seen: dict[str, Any]) -> Array:
    """(true class, predicted class) counts."""
    counts = np.zeros((len(seen["classes"]),) * 2, int)
    for label, guess, count in seen["confusion"]:
        counts[label, guess] = count
    return counts


def _thresholds(wanted: Array, scores: Array) -> dict[str, Any]:
    """How many rows are rightly and wrongly picked as the threshold falls. Both curves follow from these."""
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    hits = np.cumsum(wanted[order])[ends]
    false_alarms = ends + 1 - hits
    steps = np.diff(false_alarms, prepend=0) * (hits + np.append(0, hits[:-1])) / 2
    kept = np.unique(np.linspace(0, len(ends) - 1, CURVE_POINTS).round().astype(int))
    return {
        "hits": hits[kept].tolist(),
        "false_alarms": false_alarms[kept].tolist(),
        "auc": float(steps.sum() / hits[-1] / false_alarms[-1]),
        "average_precision": float(np.sum(np.diff(hits, prepend=0) * hits / (ends + 1)) / hits[-1]),
    }
