"""Cloning, checking and refitting a user's scikit-learn estimator.

Every sweep imports this module. scikit-learn and pandas are slow to import, so the functions import them.
"""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from experiments.data.raw_data import RawData
from experiments.objectives.sklearn.trainer import EstimatorTrainer
from mlpcore.errors import InputError

# A pipeline with one of these steps picks or encodes a table's columns itself.
COLUMN_STEPS = ("ColumnTransformer", "FunctionTransformer", "OneHotEncoder", "OrdinalEncoder", "TargetEncoder")


def is_estimator(target: Any) -> bool:
    """Whether an object or a class has scikit-learn's estimator interface."""
    return hasattr(target, "get_params") and hasattr(target, "fit")


def instantiate(target: Any) -> Any:
    """An estimator as it is, or an instance of a class with its default parameters."""
    return target() if isinstance(target, type) else target


def configured_clone(target: Any, parameters: dict[str, Any], seed: int) -> Any:
    """An unfitted copy with these parameters. Each `random_state` in it is the seed, unless `parameters` sets it."""
    from sklearn.base import clone

    estimator = clone(instantiate(target)).set_params(**clone(parameters, safe=False))
    states = [name for name in estimator.get_params() if name.rpartition("__")[2] == "random_state"]
    return estimator.set_params(**{name: seed for name in states if name not in parameters})


def takes_raw_columns(estimator: Any) -> bool:
    """Whether the estimator should get a table's columns as they are, instead of encoded as numbers.

    It should if some step picks or encodes columns, or if the first step of a pipeline is a custom transformer.
    """
    first = estimator.steps[0][1] if len(getattr(estimator, "steps", ())) > 1 else None
    is_custom = is_estimator(first) and not type(first).__module__.startswith(("sklearn.", "imblearn."))
    return is_custom or any(type(part).__name__ in COLUMN_STEPS for part in _nested_estimators(estimator))


def with_imputer(estimator: Any) -> Any:
    """Put a median imputer before the estimator, unless it handles missing values itself."""
    from sklearn.impute import SimpleImputer
    from sklearn.pipeline import Pipeline

    parts = _nested_estimators(estimator)
    steps = [part for part in parts if not hasattr(part, "steps")]
    if any(type(part).__name__.endswith("Imputer") for part in parts) or all(map(_allows_missing, steps)):
        return estimator
    return Pipeline([("fill", SimpleImputer(strategy="median", keep_empty_features=True)), ("model", estimator)])


def check_suits_task(estimator: Any, name: str, regression: bool, measure: str) -> None:
    """Raise InputError if the estimator is for the other task, or cannot give what the metric `measure` needs."""
    from sklearn.base import is_classifier, is_regressor

    if not hasattr(estimator, "predict"):
        raise InputError(f"{name} has no predict, so it cannot be scored. End it with a classifier or a regressor.")
    is_for_other_task = is_classifier if regression else is_regressor
    if hasattr(estimator, "__sklearn_tags__") and is_for_other_task(estimator):
        found, wanted = ("a regression", "classification") if regression else ("classes", "regression")
        raise InputError(f"{name} is for {wanted}, and the label was read as {found}. Use another, or task={wanted}.")
    can_rank = measure == "auc" and hasattr(estimator, "decision_function")
    if measure in ("auc", "log_loss") and not (hasattr(estimator, "predict_proba") or can_rank):
        raise InputError(f"metric={measure} needs probabilities, and {name} gives none. Use another metric.")


def fit_for_user(estimator: Any, trainer: EstimatorTrainer, source: RawData) -> Any:
    """Fit the estimator on all but the test rows. The result takes new rows in the form in which the data came."""
    import pandas as pd
    from sklearn.pipeline import Pipeline
    from sklearn.preprocessing import FunctionTransformer

    from experiments.data.new_rows import features_of

    rows = np.arange(source.n_fit)
    columns = source.table.get("columns", [])
    has_dates = bool(source.table.get("dates"))
    if not has_dates and (source.frame is not None or not columns):
        return trainer.fit(estimator, rows)
    if not has_dates and all(column.categories is None for column in columns):
        named = pd.DataFrame(source.raw.astype(float), columns=[column.name for column in columns])
        return replace(trainer, features=named).fit(estimator, rows)
    encoder = FunctionTransformer(partial(features_of, table=source.table, n_features=source.raw.shape[1]))
    return Pipeline([("encode", encoder), ("model", trainer.fit(estimator, rows))])


def _nested_estimators(estimator: Any) -> list[Any]:
    return [estimator, *filter(is_estimator, estimator.get_params().values())]


def _allows_missing(estimator: Any) -> bool:
    return hasattr(estimator, "__sklearn_tags__") and estimator.__sklearn_tags__().input_tags.allow_nan
