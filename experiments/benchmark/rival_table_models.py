"""The models that `study=tabular` is compared with, each with its default settings."""

import warnings
from typing import Any, NamedTuple

import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from mlpcore.arrays import Array


class Problem(NamedTuple):
    """The training rows and the test features. A contender returns a prediction for each row of `test_features`."""

    features: pd.DataFrame
    labels: pd.Series
    test_features: pd.DataFrame
    regression: bool
    seed: int = 0


def linear(problem: Problem) -> Array:
    model = Ridge() if problem.regression else LogisticRegression(max_iter=2000)
    return _predictions(problem, SimpleImputer(strategy="median"), StandardScaler(), model)


def boosting(problem: Problem) -> Array:
    model_class = HistGradientBoostingRegressor if problem.regression else HistGradientBoostingClassifier
    return _predictions(problem, model_class(random_state=problem.seed))


def catboost(problem: Problem) -> Array:
    from catboost import CatBoostClassifier, CatBoostRegressor  # an optional extra

    model_class = CatBoostRegressor if problem.regression else CatBoostClassifier
    model = model_class(random_seed=problem.seed, thread_count=1, verbose=False, allow_writing_files=False)
    return _predictions(problem, model)


def realmlp(problem: Problem) -> Array:
    """RealMLP-TD, one network. It encodes text itself, and takes no missing numbers."""
    from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor  # an optional extra

    model_class = RealMLP_TD_Regressor if problem.regression else RealMLP_TD_Classifier
    medians = problem.features.median(numeric_only=True)
    text_columns = list(problem.features.select_dtypes(exclude="number"))
    with warnings.catch_warnings(action="ignore"):
        model = model_class(device="cpu", n_threads=1, random_state=problem.seed, verbosity=0)
        model.fit(problem.features.fillna(medians), problem.labels, cat_col_names=text_columns)
        predictions: Array = model.predict(problem.test_features.fillna(medians))
    return predictions


def _predictions(problem: Problem, *steps: Any) -> Array:
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encoder = make_column_transformer((one_hot, make_column_selector(dtype_exclude="number")), remainder="passthrough")
    predictions: Array = (
        make_pipeline(encoder, *steps).fit(problem.features, problem.labels).predict(problem.test_features)
    )
    return predictions
