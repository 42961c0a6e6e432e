"""The network as a scikit-learn classifier."""

import math
from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from mlpcore.arrays import Array
from mlpcore.dataset import prepare
from mlpcore.errors import InputError, require_extra
from mlpcore.model import Model
from mlpcore.spec import DEFAULTS, Spec
from mlpcore.training import train

require_extra("sklearn", "sklearn", "mlpcore.estimator")

from sklearn.base import BaseEstimator, ClassifierMixin  # noqa: E402
from sklearn.utils import check_random_state  # noqa: E402
from sklearn.utils.multiclass import check_classification_targets  # noqa: E402
from sklearn.utils.validation import check_is_fitted, validate_data  # noqa: E402

ENOUGH_EXAMPLES = 10_000


class MLPClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Takes the keys of a sweep, with the same defaults, except `data`.

    `epochs=None` makes enough passes to see 10,000 examples: one on MNIST, as in a sweep, and more on a small table.
    `inputs="auto"` standardises. `val` is held out only under `patience`. `augment` needs square images.
    `random_state`, which scikit-learn's tools set, takes the place of `seed` unless it is None.
    After `fit`, `model_` is the network and `history_` its learning curve.
    """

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
    ) -> None:
        # scikit-learn reads the parameters off the signature, and wants them stored untouched.
        self.__dict__.update({name: value for name, value in locals().items() if name != "self"})

    def fit(self, X: Any, y: Any) -> Self:
        given = self.get_params()
        X, y = validate_data(self, X, y, dtype=[np.float64, np.float32])
        check_classification_targets(y)
        if given["epochs"] is None:
            given["epochs"] = math.ceil(ENOUGH_EXAMPLES / len(y))
        spec = Spec(**{name: value for name, value in given.items() if name in DEFAULTS})
        self.classes_, labels = np.unique(y, return_inverse=True)
        side = round(X.shape[1] ** 0.5)
        if spec.augment != "none" and side**2 != X.shape[1]:
            raise InputError(f"augment needs square images, and {X.shape[1]} features are not one.")
        data = prepare(
            X,
            labels,
            n_classes=len(self.classes_),
            val=spec.val if spec.patience else 0.0,
            inputs="standard" if spec.inputs == "auto" else spec.inputs,
            dtype=spec.dtype,
            image_shape=None if spec.augment == "none" else (side, side),
        )
        seed = given["seed"] if given["random_state"] is None else given["random_state"]
        if not isinstance(seed, int | np.integer):
            seed = check_random_state(seed).randint(2**31 - 1)
        network, self.history_ = train(spec, data, int(seed))
        if self.history_.diverged:
            raise InputError(f"Training diverged at lr={spec.lr}. Lower it, or scale the inputs.")
        self.model_ = Model(network, data.scaling, tuple(map(str, self.classes_)))
        return self

    def predict(self, X: Any) -> Array:
        outputs = self._outputs(X)
        return np.asarray(self.classes_[self.model_.predictions(outputs)])

    def predict_proba(self, X: Any) -> Array:
        outputs = self._outputs(X)
        return self.model_.probabilities(outputs)

    def _outputs(self, X: Any) -> Array:
        check_is_fitted(self, "model_")
        return self.model_.outputs(validate_data(self, X, reset=False, dtype=[np.float64, np.float32]))
