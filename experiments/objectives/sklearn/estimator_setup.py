"""What there is to know about a user's estimator: how to set it up, and what it can be given."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from experiments.data.raw_data import RawData
from experiments.objectives.sklearn.trainer import EstimatorTrainer
from mlpcore.errors import InputError

FOR_COLUMNS = ("ColumnTransformer", "FunctionTransformer", "OneHotEncoder", "OrdinalEncoder", "TargetEncoder")


def is_estimator(target: Any) -> bool:
    return hasattr(target, "get_params") and hasattr(target, "fit")


def instantiate(target: Any) -> Any:
    return target() if isinstance(target, type) else target


def configured_clone(target: Any, parameters: dict[str, Any], seed: int) -> Any:
    """A fresh copy. Each `random_state` in it is the seed, unless `parameters` sets it."""
    from sklearn.base import clone

    estimator = clone(instantiate(target)).set_params(**clone(parameters, safe=False))
    states = [name for name in estimator.get_params() if name.rpartition("__")[2] == "random_state"]
    return estimator.set_params(**{name: seed for name in states if name not in parameters})


def takes_raw_columns(estimator: Any) -> bool:
    """Whether some step picks or encodes columns, or the first is one that scikit-learn did not write."""
    first = estimator.steps[0][1] if len(getattr(estimator, "steps", ())) > 1 else None
    foreign = is_estimator(first) and not type(first).__module__.startswith(("sklearn.", "imblearn."))
    return foreign or any(type(part).__name__ in FOR_COLUMNS for part in _parts(estimator))


def with_imputer(estimator: Any) -> Any:
    """With medians in place of missing numbers, unless it deals with those itself."""
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import Pipeline

    parts = _parts(estimator)
    steps = [part for part in parts if not hasattr(part, "steps")]
    if any(type(part).__name__.endswith("Imputer") for part in parts) or all(map(_allows_missing, steps)):
        return estimator
    return Pipeline([("fill", SimpleImputer(strategy="median", keep_empty_features=True)), ("model", estimator)])


def check_suits_task(estimator: Any, name: str, regression: bool, measure: str) -> None:
    from sklearn.base import is_classifier, is_regressor

    if not hasattr(estimator, "predict"):
        raise InputError(f"{name} has no predict, so it cannot be scored. End it with a classifier or a regressor.")
    if hasattr(estimator, "__sklearn_tags__") and (is_classifier if regression else is_regressor)(estimator):
        found, wanted = ("a regression", "classification") if regression else ("classes", "regression")
        raise InputError(f"{name} is for {wanted}, and the label was read as {found}. Use another, or task={wanted}.")
    ranks = measure == "auc" and hasattr(estimator, "decision_function")
    if measure in ("auc", "log_loss") and not (hasattr(estimator, "predict_proba") or ranks):
        raise InputError(f"metric={measure} needs probabilities, and {name} gives none. Use another metric.")


def fit_for_user(estimator: Any, trainer: EstimatorTrainer, source: RawData) -> Any:
    """Fitted on every row but the test rows, and taking new rows in the form in which the data came."""
    import pandas as pd
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import FunctionTransformer

    from experiments.data.new_rows import features_of

    rows, columns = np.arange(source.n_fit), source.table.get("columns")
    if source.frame is not None or not columns:
        return trainer.fit(estimator, rows)
    if all(column.categories is None for column in columns):
        named = pd.DataFrame(source.raw.astype(float), columns=[column.name for column in columns])
        return replace(trainer, features=named).fit(estimator, rows)
    encoder = FunctionTransformer(partial(features_of, table=source.table, n_features=source.raw.shape[1]))
    return Pipeline([("encode", encoder), ("model", trainer.fit(estimator, rows))])


def _parts(estimator: Any) -> list[Any]:
    return [estimator, *filter(is_estimator, estimator.get_params().values())]


def _allows_missing(estimator: Any) -> bool:
    return hasattr(estimator, "__sklearn_tags__") and estimator.__sklearn_tags__().input_tags.allow_nan
