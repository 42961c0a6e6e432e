"""Which of a table's columns a model relies on: the score that it loses when one is shuffled among held-out rows."""

import math
import time
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from experiments.data.columns import Column
from experiments.data.raw_data import RawData
from mlpcore.arrays import Array

SHUFFLES = 5
MAX_COLUMNS = 100
MAX_PREDICTIONS = 200_000  # of shuffled rows. Beyond that, a sample of the rows is used
MIN_ROWS = 20  # or groups
MIN_OF_A_CLASS = 5

# From rows of features to (rows,) class numbers or values, and (rows, classes) scores such as probabilities.
Predict = Callable[[Any], tuple[Array, Array]]


class HeldOut(NamedTuple):
    """A model, and the indices of rows that it did not learn from."""

    predict: Predict
    rows: Array


def features_at(source: RawData, rows: Array) -> Any:
    """A copy of those rows, in the form that the model takes."""
    return source.raw[rows] if source.frame is None else source.frame.iloc[rows].reset_index(drop=True)


def column_importance(source: RawData, parts: list[HeldOut], deadline: float = math.inf) -> dict[str, Any] | None:
    """Permutation importance, with intervals that allow for the sample of rows and all hold together.

    The score is AUC for two classes, since accuracy hardly moves where one is rare. For more it is accuracy, and for a
    regression R². A column's one-hot features are shuffled together.

    Returns:
        The `measure`, the number of rows `n`, and `losses`: each column's name, loss of score and the two ends of its
        interval, largest loss first. None if the data is no table, or has too many columns or too few rows.

    Raises:
        TimeoutError: if it is not done by `deadline`, in seconds since 1970.
    """
    from experiments.stats.t_intervals import ALPHA, critical_t  # scipy is slow to import, and predict needs none

    columns = _places(source)
    if not 1 < len(columns) <= MAX_COLUMNS:
        return None
    rng = np.random.default_rng(0)
    share = min(1, MAX_PREDICTIONS / (SHUFFLES * len(columns) * sum(len(rows) for _, rows in parts)))
    parts = [HeldOut(predict, rng.permutation(rows)[: int(np.ceil(share * len(rows)))]) for predict, rows in parts]
    all_rows = np.concatenate([rows for _, rows in parts])
    labels = source.labels[all_rows]
    unit_of = np.arange(len(source.raw)) if source.groups is None else np.unique(source.groups, return_inverse=True)[1]
    n_units, measure = len(np.unique(unit_of[all_rows])), {0: "r2", 2: "auc"}.get(len(source.classes), "acc")
    if n_units < MIN_ROWS or not np.ptp(labels) or (measure == "auc" and np.bincount(labels).min() < MIN_OF_A_CLASS):
        return None

    def outputs(predict: Predict, features: Any) -> Array:
        predictions, scores = predict(features)
        return scores[:, 1] if measure == "auc" else predictions

    def shuffled(part: HeldOut, place: Any) -> tuple[Array, Array]:
        """(shuffles, rows) outputs, and the row that gave each its value of the column."""
        donors = rng.permuted(np.tile(part.rows, (SHUFFLES, 1)), axis=1)
        features = features_at(source, np.tile(part.rows, SHUFFLES))
        features[place] = features_at(source, donors.ravel())[place]
        return outputs(part.predict, features).reshape(SHUFFLES, -1), donors

    intact = np.concatenate([outputs(predict, features_at(source, rows)) for predict, rows in parts])
    score, influence = _score(measure, labels, intact)
    n_effective = min(n_units, np.bincount(labels).min()) if measure == "auc" else n_units
    quantile = critical_t(np.array(n_effective - 1.0), ALPHA / 2 / len(columns))
    losses = []
    for name, place in columns.items():
        if time.time() > deadline:
            raise TimeoutError
        each, donors = map(np.hstack, zip(*(shuffled(part, place) for part in parts), strict=True))
        scores, influences = zip(*(_score(measure, labels, one) for one in each), strict=True)
        loss, changes = float(score - np.mean(scores)), influence - np.array(influences)
        own = changes.mean(axis=0)
        if measure == "r2":  # the labels' variance comes from the same rows
            own -= loss * (np.square(labels - labels.mean()) / labels.var() - 1) / len(labels)
        # A row counts twice: where it is predicted, and where it lends its value to another.
        lent = np.bincount(unit_of[donors.ravel()], changes.ravel(), len(unit_of)) / SHUFFLES
        by_unit = np.bincount(unit_of[all_rows], own, len(unit_of)) + lent
        reach = float(quantile * np.sqrt(np.square(by_unit).sum()))
        # Rounding keeps an unused column at exactly 0.
        losses.append((name, *(round(value, 9) + 0.0 for value in (loss, loss - reach, loss + reach))))
    return {"measure": measure, "n": len(labels), "losses": sorted(losses, key=lambda one: -one[1])}


def _places(source: RawData) -> dict[str, Any]:
    """For each column's name, the index that selects its features."""
    if source.frame is not None:
        return {name: name for name in source.frame}
    columns: list[Column] = [] if source.image_shape else source.table.get("columns", [])
    ends = np.cumsum([column.width for column in columns])
    return {column.name: np.s_[:, end - column.width : end] for column, end in zip(columns, ends, strict=True)}


def _score(measure: str, labels: Array, outputs: Array) -> tuple[float, Array]:
    """The score, and each row's (rows,) influence on it. The squares of those add up to the score's variance."""
    if measure != "auc":
        own = (outputs == labels) * 1.0 if measure == "acc" else 1 - np.square(outputs - labels) / labels.var()
        return float(own.mean()), (own - own.mean()) / len(own)
    # DeLong's method: a row's own score is the share of the other class that it is rightly ranked against.
    own = np.zeros(len(labels))
    for label, sign in ((0, -1), (1, 1)):
        others, mine = np.sort(sign * outputs[labels != label]), sign * outputs[labels == label]
        own[labels == label] = (others.searchsorted(mine) + others.searchsorted(mine, "right")) / (2 * len(others))
    return float(own.mean()), (own - own.mean()) / np.bincount(labels)[labels]
