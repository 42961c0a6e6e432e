"""The scores that a model can be ranked on, for networks and for any other model alike."""

import numpy as np

from mlpcore.arrays import Array
from mlpcore.errors import InputError, did_you_mean

FOR_CLASSES = ("acc", "balanced_acc", "auc", "f1", "log_loss")
FOR_REGRESSION = ("rmse", "mae", "r2")
LOWER_IS_BETTER = ("log_loss", "rmse", "mae")
NEED_PROBABILITIES = ("auc", "log_loss")


def choose(name: str | None, regression: bool) -> str:
    """`name` if it suits the task; for None, the task's usual metric."""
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
    """Of two classes, the one to be found: the second (1, yes, true), unless the first is under a third of all rows."""
    return int(np.mean(labels == 0) >= 1 / 3)


def score(name: str, labels: Array, predictions: Array, probabilities: Array, positive: int = 1) -> float:
    """One metric, as scikit-learn defines it.

    Args:
        name: one of `FOR_CLASSES` or `FOR_REGRESSION`.
        labels: (rows,) the true class numbers, or a regression's true values.
        predictions: (rows,) the same, as predicted.
        probabilities: (rows, classes). A regression has no columns here.
        positive: the class whose `f1` is given, where there are two. With more, `f1` and `auc` are means over the
            classes in `labels`, each against the rest.
    """
    from sklearn import metrics

    if name == "auc":
        return _auc(labels, probabilities)
    if name == "log_loss":
        return float(metrics.log_loss(labels, probabilities, labels=np.arange(probabilities.shape[1])))
    if name == "balanced_acc":  # `balanced_accuracy_score` is this, but warns if a predicted class has no rows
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
    from sklearn.metrics import roc_auc_score

    present = np.unique(labels)
    if len(present) < 2:
        raise InputError("metric=auc needs two classes in every split. Use fewer folds, or metric=log_loss.")
    classes = [1] if probabilities.shape[1] == 2 else present
    return float(np.mean([roc_auc_score(labels == at, probabilities[:, at]) for at in classes]))
