"""Opening a sweep's saved winner, a network or an estimator, for the commands that use it."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from experiments.objectives.mlp.predictor import predictor
from experiments.objectives.sklearn.saved_estimator import FILE_NAME, SavedEstimator
from experiments.objectives.sklearn.trainer import answers
from experiments.objectives.supervised.column_importance import Predict
from experiments.objectives.supervised.threshold import decide
from mlpcore.arrays import Array
from mlpcore.errors import InputError
from mlpcore.model import Model


@dataclass(frozen=True)
class Winner:
    """What a saved network and a saved estimator share. `Model` describes the first four attributes.

    Attributes:
        predict: its own answers, before any threshold.
        has_probabilities: whether the scores from `predict` are probabilities.
        network: None for an estimator.
    """

    classes: tuple[str, ...]
    image_shape: tuple[int, ...] | None
    n_features: int
    origin: dict[str, Any]
    predict: Predict
    has_probabilities: bool
    network: Model | None = None

    @classmethod
    def load(cls, path: Path, trusted: Collection[str] = ()) -> "Winner":
        """Open a file from `model_file`. `trusted` names the code that an estimator may run, beyond the usual."""
        if path.suffix != ".skops":
            model = Model.load(path)
            described = model.classes, model.image_shape, model.n_features, model.origin
            return cls(*described, predictor(model), bool(model.classes), model)
        estimator, about = SavedEstimator.load(path, trusted)
        classes, shape, origin = tuple(about["classes"]), about["image_shape"], about["origin"]
        predict = partial(answers, estimator, np.array(origin["class_values"] or classes))
        has_probabilities = hasattr(estimator, "predict_proba")
        return cls(classes, shape and tuple(shape), about["n_features"], origin, predict, has_probabilities)

    @property
    def positive(self) -> int:
        """The class that a threshold is for. A file of an earlier release does not say, and then it is the second."""
        return int(self.origin.get("positive", 1))

    def answers(self, rows: Any) -> tuple[Array, Array]:
        """Like `predict`, with the threshold in `origin` if there is one."""
        predictions, scores = self.predict(rows)
        threshold = self.origin.get("threshold")
        return predictions if threshold is None else decide(scores, self.positive, threshold), scores


def model_file(path: Path) -> Path:
    """The path itself, or the saved winner in a sweep's folder."""
    if path.is_dir():
        if found := [file for file in (path / "best.npz", path / FILE_NAME) if file.is_file()]:
            return found[0]
        raise InputError(
            f"{path} has no best.npz or {FILE_NAME}. Give the folder of a sweep over the network or an estimator.\n"
            "Other code leaves no model, nor does a sweep with across. If saving failed, its findings say why."
        )
    if not path.is_file():
        beside = path.parent / FILE_NAME
        fix = (
            f"That sweep's winner is {beside}." if beside.is_file() else "Give a sweep's folder, such as results/NAME."
        )
        raise InputError(f"There is no model file {path}. {fix}")
    return path
