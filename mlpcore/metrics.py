"""Classification and regression metrics. They apply to any model, not only to networks."""

import numpy as np

from mlpcore.arrays import Array
from mlpcore.errors import InputError, did_you_mean

FOR_CLASSES = ("acc", "balanced_acc", "auc", "f1", "log_loss")
FOR_REGRESSION = ("rmse", "mae", "r2")
LOWER_IS_BETTER = ("log_loss", "rmse", "mae")
NEED_PROBABILITIES = ("auc", "log_loss")


def choose(name: str | None, regression: bool) -> str:
    """Validate a metric's name, or choose the default metric.

    Args:
        name: the metric that was asked for, or None.
        regression: whether the task is a regression.

    Returns:
        `name` or, if it is None, "rmse" for a regression and "acc" for classification.

    Raises:
        InputError: if the metric is unknown or does not suit the task.
    """
    known = FOR_REGRESSION if regression else FOR_CLASSES
    if name is None:
        return known[0]
    if name not in known:
        task = "a regression" if regression else "classes"
        raise InputError(
            f"metric={name} does not score {task}.{did_you_mean(name, known)}\n"
            f"For {task}, metric takes {', '.join(known)}."
        )
    return name


def positive_class(labels: Array) -> int:
    """Choose the positive class of a binary task.

    Args:
        labels: (rows,) class indices, 0 or 1.

    Returns:
        1 (the class that sorts second: 1, yes, true), unless class 0 has under a third of the rows, and then 0.
    """
    return int(np.mean(labels == 0) >= 1 / 3)


def score(name: str, labels: Array, predictions: Array, probabilities: Array, positive: int = 1) -> float:
    """Compute one metric, as scikit-learn defines it.

    With more than two classes, f1 and auc are one-vs-rest macro averages over the classes that occur in `labels`.

    Args:
        name: one of `FOR_CLASSES` or `FOR_REGRESSION`.
        labels: (rows,) the true class indices, or a regression's true values.
        predictions: (rows,) the predicted class indices or values.
        probabilities: (rows, classes). For a regression it has no columns.
        positive: the positive class of a binary f1.

    Returns:
        The score. Higher is better, except for the metrics in `LOWER_IS_BETTER`.

    Example:
        >>> labels = np.array([0, 0, 1, 1])
        >>> probabilities = np.array([[0.9, 0.1], [0.4, 0.6], [0.3, 0.7], [0.2, 0.8]])
        >>> score("acc", labels, probabilities.argmax(axis=1), probabilities)
        0.75
        >>> score("auc", labels, probabilities.argmax(axis=1), probabilities)
        1.0
    """
    from sklearn import metrics  # imported here to save start-up time

    if name == "auc":
        return _auc(labels, probabilities)
    if name == "log_loss":
        return float(metrics.log_loss(labels, probabilities, labels=np.arange(probabilities.shape[1])))
    if name == "balanced_acc":  # equals `balanced_accuracy_score`, which warns if a predicted class has no rows
        return float(metrics.recall_score(labels, predictions, labels=np.unique(labels), average="macro"))
    if name == "f1":
        classes = [positive] if probabilities.shape[1] == 2 else np.unique(labels)
        return float(metrics.f1_score(labels, predictions, labels=classes, average="macro", zero_division=0))
    plain = {
        "acc": metrics.accuracy_score,
        "rmse": metrics.root_mean_squared_error,
        "mae": metrics.mean_absolute_error,
        "r2": metrics.r2_score,
    }
    if name == "r2" and len(labels) < 2:
        raise InputError("metric=r2 needs two rows in every split. Hold out more rows, or use metric=rmse.")
    return float(plain[name](labels, predictions))


def _auc(labels: Array, probabilities: Array) -> float:
    from sklearn.metrics import roc_auc_score  # imported here to save start-up time

    present = np.unique(labels)
    if len(present) < 2:
        raise InputError("metric=auc needs two classes in every split. Use fewer folds, or metric=log_loss.")
    classes = [1] if probabilities.shape[1] == 2 else present
    return float(np.mean([roc_auc_score(labels == at, probabilities[:, at]) for at in classes]))
