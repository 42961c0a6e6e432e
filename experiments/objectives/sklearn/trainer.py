"""Fitting a scikit-learn estimator in a worker, and scoring it as the network is scored."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from experiments.core.trainer import Trainer, TrialContext
from experiments.core.trial import FinishedTrial, Result, Trial
from experiments.data.raw_data import RawData
from experiments.data.splits import Splitter
from mlpcore import metrics
from mlpcore.arrays import Array


@dataclass(frozen=True)
class EstimatorTrainer(Trainer):
    """Fits an estimator on each seed's training rows, and scores it on the validation and test rows.

    Attributes:
        make: builds a trial's unfitted estimator.
        features: (rows, features) an array or a DataFrame, with the test rows last.
        labels: (rows,) class numbers, or a regression's values.
        classes: (classes,) the label that the estimator sees for each class number. Empty for a regression.
        splitter: chooses each seed's validation rows.
        measure: the metric without its split, such as `auc`.
    """

    make: Callable[[Trial], Any]
    features: Any
    labels: Array
    classes: Array
    splitter: Splitter
    measure: str

    @classmethod
    def on(cls, source: RawData, make: Callable[[Trial], Any], splitter: Splitter, measure: str) -> "EstimatorTrainer":
        """A trainer for the rows of `source`. It uses the original DataFrame if the source kept one."""
        features = source.raw if source.frame is None else source.frame
        return cls(make, features, source.labels, np.array(source.class_values or source.classes), splitter, measure)

    def run(self, trial: Trial, context: TrialContext) -> FinishedTrial:
        held = self.splitter.held(trial.seed)
        estimator = self.make(trial)
        began = time.perf_counter()
        self.fit(estimator, np.flatnonzero(self.splitter.training(trial.seed)))
        seconds = time.perf_counter() - began
        splits = {"val": np.flatnonzero(held), "test": np.arange(len(held), len(self.labels))}
        scores = {f"{name}_{self.measure}": self._score(estimator, rows) for name, rows in splits.items() if len(rows)}
        finite = np.isfinite(list(scores.values())).all()
        return FinishedTrial(trial, Result(scores if finite else {}, seconds=seconds))

    def warm_up(self, trial: Trial, context: TrialContext) -> None:
        import sklearn.metrics  # noqa: F401  (slow to import)

        self.make(trial)

    def fit(self, estimator: Any, rows: Array) -> Any:
        """Fit the estimator on the rows with these indices, and return it."""
        labels = self.labels[rows]
        return estimator.fit(self._features(rows), self.classes[labels] if len(self.classes) else labels)

    def _features(self, rows: Array) -> Any:
        return self.features.iloc[rows] if hasattr(self.features, "iloc") else self.features[rows].astype(float)

    def _score(self, estimator: Any, rows: Array) -> float:
        features, labels = self._features(rows), self.labels[rows]
        class_scores = np.zeros((len(rows), len(self.classes)))
        if not len(self.classes):
            predictions = np.ravel(estimator.predict(features))
        elif self.measure in metrics.NEED_PROBABILITIES:
            class_scores[:, _class_numbers(self.classes, estimator.classes_)] = _class_scores(estimator, features)
            predictions = class_scores.argmax(axis=1)
        else:
            predictions = _class_numbers(self.classes, estimator.predict(features))
        if not (np.isfinite(predictions).all() and np.isfinite(class_scores).all()):
            return np.nan
        return metrics.score(self.measure, labels, predictions, class_scores, metrics.positive_class(self.labels))


def answers(estimator: Any, classes: Array, features: Any) -> tuple[Array, Array]:
    """(rows,) class numbers or values, and (rows, classes) scores. `classes` has the estimator's label for each."""
    features = features.astype(float) if isinstance(features, np.ndarray) else features
    predictions = np.ravel(estimator.predict(features))
    if not len(classes):
        return predictions, np.zeros((len(predictions), 0))
    predictions = _class_numbers(classes, predictions)
    scores = np.eye(len(classes))[predictions]
    if hasattr(estimator, "predict_proba") or (len(classes) == 2 and hasattr(estimator, "decision_function")):
        scores[:, _class_numbers(classes, estimator.classes_)] = _class_scores(estimator, features)
    return predictions, scores


def _class_numbers(classes: Array, labels: Array) -> Array:
    number = {name: index for index, name in enumerate(classes.tolist())}
    return np.array([number[name] for name in np.ravel(labels).tolist()], int)


def _class_scores(estimator: Any, features: Any) -> Any:
    """(rows, classes) probabilities, or else the decision function, which is enough for AUC."""
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(features)
    distances = estimator.decision_function(features)
    return np.column_stack([-distances, distances]) if distances.ndim == 1 else distances
