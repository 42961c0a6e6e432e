"""What else a practitioner would fit to a table, each with its default settings."""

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
    """What a contender may see. It answers with a prediction for each row of `unseen`."""

    features: pd.DataFrame
    labels: pd.Series
    unseen: pd.DataFrame
    regression: bool


def linear(problem: Problem) -> Array:
    model = Ridge() if problem.regression else LogisticRegression(max_iter=2000)
    return _predictions(problem, SimpleImputer(strategy="median"), StandardScaler(), model)


def boosting(problem: Problem) -> Array:
    kind = HistGradientBoostingRegressor if problem.regression else HistGradientBoostingClassifier
    return _predictions(problem, kind(random_state=0))


def realmlp(problem: Problem) -> Array:
    """RealMLP-TD, one network. It encodes text itself, and takes no missing numbers."""
    from pytabkit import RealMLP_TD_Classifier, RealMLP_TD_Regressor

    kind = RealMLP_TD_Regressor if problem.regression else RealMLP_TD_Classifier
    medians = problem.features.median(numeric_only=True)
    texts = list(problem.features.select_dtypes(exclude="number"))
    with warnings.catch_warnings(action="ignore"):
        model = kind(device="cpu", n_threads=1, random_state=0, verbosity=0)
        model.fit(problem.features.fillna(medians), problem.labels, cat_col_names=texts)
        predictions: Array = model.predict(problem.unseen.fillna(medians))
    return predictions


def _predictions(problem: Problem, *steps: Any) -> Array:
    one_hot = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    encoder = make_column_transformer((one_hot, make_column_selector(dtype_exclude="number")), remainder="passthrough")
    predictions: Array = make_pipeline(encoder, *steps).fit(problem.features, problem.labels).predict(problem.unseen)
    return predictions
