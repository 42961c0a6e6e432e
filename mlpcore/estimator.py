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

ENOUGH_EXAMPLES = 10_000  # epochs=None trains until this many examples have been seen
NUMBERS = {"dtype": [np.float64, np.float32], "ensure_all_finite": "allow-nan"}  # arguments of `validate_data`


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
        train_rows: int | None = Spec.train_rows,
        monitor: bool = Spec.monitor,
    ) -> None:
        # scikit-learn finds the parameters in this signature, and requires each to be stored unchanged.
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
            train_rows=spec.train_rows,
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
    """A multilayer perceptron classifier with scikit-learn's interface.

    The parameters are the keys of `Spec`, except `data`, with the same defaults. Only the differences are listed here.

    Args:
        epochs: None makes enough passes to see 10,000 examples. That is one pass on MNIST, as in a sweep, and more on
            a small table.
        inputs: "auto" standardises the features.
        val: validation rows are held out only if `keep_best` or `patience` is set.
        metric: the validation score that `patience` watches.
        augment: needs each row to be a flattened square image.
        class_weight: may also be a mapping from each class to its weight.
        seed: fixes the starting weights and every other random choice of training.
        random_state: overrides `seed` unless it is None. scikit-learn's tools set this parameter.

    Attributes:
        classes_: (classes,) the sorted class labels.
        output_order_: (classes,) the index of each class's output node. A sweep may order classes differently.
        model_: the trained `Model`.
        history_: the `History` of training, with the learning curve.

    Example:
        >>> X, y = [[-2.0], [-1.0], [1.0], [2.0]], ["low", "low", "high", "high"]
        >>> classifier = MLPClassifier(hidden=4, loss="cross_entropy", epochs=20, engine="numpy").fit(X, y)
        >>> classifier.predict([[-3.0], [3.0]]).tolist()
        ['low', 'high']
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Train on (rows, features) numbers `X` and (rows,) class labels `y` of any type."""
        X, y = validate_data(self, X, y, **NUMBERS)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.output_order_ = np.arange(len(self.classes_))
        weights = None
        if isinstance(self.class_weight, Mapping):
            weights = compute_class_weight(dict(self.class_weight), classes=self.classes_, y=y)
        return self._fit(X, labels, tuple(map(str, self.classes_)), weights)

    def predict(self, X: Any) -> Array:
        """Return the (rows,) predicted labels of `X`, each one of `classes_`."""
        outputs = self._outputs(X)
        class_of_output = self.classes_[np.argsort(self.output_order_)]
        return np.asarray(class_of_output[self.model_.predictions(outputs)])

    def predict_proba(self, X: Any) -> Array:
        """Return the (rows, classes) class probabilities of `X`, in the order of `classes_`."""
        outputs = self._outputs(X)
        return self.model_.probabilities(outputs)[:, self.output_order_]


class MLPRegressor(RegressorMixin, _Estimator):  # type: ignore[misc]
    """A multilayer perceptron regressor for one numeric target, with scikit-learn's interface.

    It takes the parameters of `MLPClassifier`. It standardises the target itself.

    Attributes:
        model_: the trained `Model`.
        history_: the `History` of training, with the learning curve.

    Example:
        >>> X, y = [[0.0], [1.0], [2.0], [3.0]], [10.0, 20.0, 30.0, 40.0]
        >>> regressor = MLPRegressor(hidden=[], lr=2, epochs=30, engine="numpy").fit(X, y)
        >>> regressor.predict([[4.0]]).round().tolist()
        [50.0]
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Train on (rows, features) numbers `X` and (rows,) targets `y`."""
        X, y = validate_data(self, X, y, y_numeric=True, **NUMBERS)
        return self._fit(X, y, classes=())

    def predict(self, X: Any) -> Array:
        """Return the (rows,) predictions for `X`, in the target's units."""
        return self._outputs(X)[:, 0]
