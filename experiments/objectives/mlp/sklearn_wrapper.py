"""A saved network as a fitted scikit-learn estimator."""

from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from experiments.data.new_rows import features_of
from experiments.objectives.supervised.threshold import with_threshold
from mlpcore.estimator import MLPClassifier, MLPRegressor
from mlpcore.model import Model


def as_estimator(model: Model) -> Any:
    """A fitted pipeline that takes rows in the form that the sweep got, and predicts labels of the original type.

    Its steps are `columns`, which learns nothing, and `network`. A clone trains one network with the same keys.
    """
    settings = {key: value for key, value in vars(model.network.spec).items() if key != "data"}
    estimator_class = MLPClassifier if model.classes else MLPRegressor
    network = estimator_class(**settings, seed=model.origin["seed"])
    network.model_, network.n_features_in_ = model, model.n_features
    if model.classes:
        values = model.origin.get("class_values", model.classes)
        network.classes_, network.output_order_ = np.unique(values, return_index=True)
    columns = FunctionTransformer(features_of, kw_args={"table": model.origin["table"], "n_features": model.n_features})
    return with_threshold(Pipeline([("columns", columns), ("network", network)]), model.origin)
