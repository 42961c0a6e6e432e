"""The network as a scikit-learn classifier and regressor."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state, compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from mlpcore.arrays import Array
from mlpcore.dataset import prepare
from mlpcore.errors import InputError
from mlpcore.model import Model
from mlpcore.spec import DEFAULTS, Spec
from mlpcore.training import train

ENOUGH_EXAMPLES = 10_000
NUMBERS = {"dtype": [np.float64, np.float32], "ensure_all_finite": "allow-nan"}


class _Estimator(BaseEstimator):  # type: ignore[misc]
    def __init__(
        self,
        *,
        lr: float = Spec.lr,
        act: str = Spec.act,
        out_act: str = Spec.out_act,
        leak: float = Spec.leak,
        hidden: int | Sequence[int] = Spec.hidden[0],
        init: str = Spec.init,
        init_scale: float = Spec.init_scale,
        loss: str = Spec.loss,
        target: str = Spec.target,
        epochs: int | None = None,
        batch: int = Spec.batch,
        shuffle: bool = Spec.shuffle,
        optimizer: str = Spec.optimizer,
        momentum: float = Spec.momentum,
        weight_decay: float = Spec.weight_decay,
        schedule: str = Spec.schedule,
        dropout: float = Spec.dropout,
        augment: str = Spec.augment,
        patience: int | None = Spec.patience,
        tanh_grad: str = Spec.tanh_grad,
        update: str = Spec.update,
        inputs: str = Spec.inputs,
        val: float = Spec.val,
        engine: str = Spec.engine,
        dtype: str = Spec.dtype,
        seed: int = 0,
        random_state: Any = None,
        class_weight: str | Mapping[Any, float] | None = Spec.class_weight,
        gain_rate: float = Spec.gain_rate,
        min_rows: int = Spec.min_rows,
        keep_best: bool = Spec.keep_best,
        metric: str | None = None,
    ) -> None:
        # scikit-learn reads the parameters off the signature, and wants them stored untouched.
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True  # a missing cell takes its column's median
        return tags

    def _fit(self, X: Array, labels: Array, classes: tuple[str, ...], class_weights: Array | None = None) -> Self:
        given = self.get_params()
        if given["epochs"] is None:
            given["epochs"] = math.ceil(ENOUGH_EXAMPLES / len(X))
        if given["class_weight"] is None or class_weights is not None:
            given["class_weight"] = "none"
        spec = Spec(**{name: value for name, value in given.items() if name in DEFAULTS})
        side = round(X.shape[1] ** 0.5)
        if spec.augment != "none" and side**2 != X.shape[1]:
            raise InputError(f"augment needs square images, and {X.shape[1]} features are not one.")
        data = prepare(
            X,
            labels,
            n_classes=len(classes),
            val=spec.val if spec.patience or spec.keep_best else 0.0,
            inputs="standard" if spec.inputs == "auto" else spec.inputs,
            dtype=spec.dtype,
            image_shape=None if spec.augment == "none" else (side, side),
        )
        if class_weights is not None:
            data = data.weighted(class_weights)
        seed = given["seed"] if given["random_state"] is None else given["random_state"]
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        network, self.history_ = train(spec, data, int(seed), metric=given["metric"])
        if self.history_.diverged:
            raise InputError(f"Training diverged at lr={spec.lr}. Lower it, or scale the inputs.")
        self.model_ = Model(network, data.scaling, classes)
        return self

    def _outputs(self, X: Any) -> Array:
        check_is_fitted(self, "model_")
        return self.model_.outputs(validate_data(self, X, reset=False, **NUMBERS))


class MLPClassifier(ClassifierMixin, _Estimator):  # type: ignore[misc]
    """Takes the keys of a sweep, with the same defaults, except `data`.

    `epochs=None` makes enough passes to see 10,000 examples: one on MNIST, as in a sweep, and more on a small table.
    `inputs="auto"` standardises. `val` is held out only under `keep_best` or `patience`, which watches `metric`.
    `augment` needs square images. `class_weight` may also map classes to their weights.
    `random_state`, which scikit-learn's tools set, takes the place of `seed` unless it is None.
    After `fit`, `model_` is the network and `history_` its learning curve.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Train on (rows, features) numbers and (rows,) classes of any type."""
        X, y = validate_data(self, X, y, **NUMBERS)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.output_order_ = np.arange(len(self.classes_))  # each class's output; a sweep may sort them otherwise
        weights = None
        if isinstance(self.class_weight, Mapping):
            weights = compute_class_weight(dict(self.class_weight), classes=self.classes_, y=y)
        return self._fit(X, labels, tuple(map(str, self.classes_)), weights)

    def predict(self, X: Any) -> Array:
        """(rows,) each row's class, one of `classes_`."""
        outputs = self._outputs(X)
        return np.asarray(self.classes_[np.argsort(self.output_order_)][self.model_.predictions(outputs)])

    def predict_proba(self, X: Any) -> Array:
        """(rows, classes) shares of 1, in the order of `classes_`."""
        outputs = self._outputs(X)
        return self.model_.probabilities(outputs)[:, self.output_order_]


class MLPRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """Takes the parameters of `MLPClassifier`, and learns one numeric target, which it standardises itself."""

    def fit(self, X: Any, y: Any) -> Self:
        """Train on (rows, features) and (rows,) numbers."""
        X, y = validate_data(self, X, y, y_numeric=True, **NUMBERS)
        return self._fit(X, y, classes=())

    def predict(self, X: Any) -> Array:
        """(rows,) values in the target's units."""
        return self._outputs(X)[:, 0]
