"""The network's hyperparameters, each declared once with its default, valid values and help text."""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import Any

from mlpcore import keys
from mlpcore.custom_activations import is_custom
from mlpcore.errors import InputError
from mlpcore.keys import key, one_of

ACTIVATIONS = ("sigmoid", "tanh", "relu", "leaky_relu", "identity", "silu")
SCALED_INITS = ("uniform", "positive", "alternating", "normal", "constant")
INITS = (*SCALED_INITS, "glorot", "he", "lecun", "minstd")
LOSSES = ("half_sse", "sse", "mse", "cross_entropy")
OPTIMIZERS = ("sgd", "momentum", "adam")


def _activation(*words: str) -> keys.Rule:
    """Make a rule that accepts any of `words`, or a user's own function."""
    built_in = one_of(*words)
    allowed = f"{built_in.allowed}, or FILE.py:NAME for your own"
    return keys.Rule(allowed, lambda value: str(value) if is_custom(str(value)) else built_in.parse(value), words)


@dataclass(frozen=True)
class Spec:
    """The hyperparameters of one training run.

    Each attribute is a key, and the last argument of its declaration below describes it. The constructor validates the
    values and converts them to canonical form.

    Raises:
        InputError: if a value is not allowed, or two values conflict.

    Example:
        >>> spec = Spec(lr="0.1", act="ReLU", hidden=[64, 32])
        >>> spec.changes()
        {'lr': 0.1, 'act': 'relu', 'hidden': (64, 32)}
        >>> spec.sizes(n_features=784, n_classes=10)
        (784, 64, 32, 10)
    """

    lr: float = key(0.2, keys.POSITIVE, "learning rate")
    act: str = key("sigmoid", _activation(*ACTIVATIONS), "activation of the hidden layers")
    out_act: str = key(
        "auto",
        _activation("auto", *ACTIVATIONS, "softmax", "quarter"),
        "output activation; for classes, auto is softmax under cross_entropy, else act",
    )
    leak: float = key(0.25, keys.NOT_NEGATIVE, "slope of leaky_relu below zero")
    hidden: tuple[int, ...] = key((20,), keys.WIDTHS, "hidden layers")
    init: str = key("alternating", one_of(*INITS, aliases={"symmetric": "alternating"}), "starting weights")
    init_scale: float = key(0.5, keys.POSITIVE, "the size of the starting weights, for the first five schemes of init")
    loss: str = key("half_sse", one_of(*LOSSES), "loss per example")
    target: str = key(
        "onehot", one_of("onehot", "scalar"), "one output per class, or a single output for the class number"
    )
    epochs: int = key(1, keys.COUNT, "passes over the training rows")
    batch: int = key(1, keys.COUNT, "examples per update; gradients are averaged")
    shuffle: bool = key(True, keys.SWITCH, "shuffle the training rows each epoch")
    optimizer: str = key("sgd", one_of(*OPTIMIZERS), "update rule")
    momentum: float = key(0.9, keys.SHARE, "the momentum of optimizer=momentum")
    weight_decay: float = key(0.0, keys.NOT_NEGATIVE, "decoupled decay of weights, not of biases")
    schedule: str = key("constant", one_of("constant", "linear", "cosine", "step"), "how the learning rate decays")
    dropout: float = key(0.0, keys.SHARE, "share of hidden nodes dropped")
    augment: str = key("none", one_of("none", "affine", "elastic"), "distort each image anew each epoch")
    patience: int | None = key(
        None, keys.optional(keys.COUNT), "stop after this many epochs with no better validation score"
    )
    tanh_grad: str = key("exact", one_of("exact", "twice"), "twice takes tanh's slope as 1 - tanh(output)^2")
    update: str = key(
        "together", one_of("together", "output_first"), "output_first sends errors through updated weights"
    )
    data: str = key(
        "mnist", keys.text("mnist, fashion, kmnist, or the path of a table, an IDX folder or an .npz"), "what to learn"
    )
    inputs: str = key(
        "auto",
        one_of("auto", "binary", "unit", "standard", "raw", "robust", "piecewise"),
        "scaling; auto is binary for mnist, unit for images, standard for tables",
    )
    val: float = key(0.1, keys.SHARE, "share of training rows held out; 0 ranks on test")
    engine: str = key("compiled", one_of("compiled", "numpy"), "the fast kernel, or the readable reference")
    dtype: str = key("float32", one_of("float32", "float64"), "precision")
    class_weight: str = key("none", one_of("none", "balanced"), "balanced gives every class an equal share of the loss")
    gain_rate: float = key(0.0, keys.NOT_NEGATIVE, "each input has a gain, which is learnt at this multiple of lr")
    min_rows: int = key(
        1,
        keys.whole("a whole number from 1 to 10,000,000", lambda rows: 1 <= rows <= 10**7),
        "repeat a smaller table until an epoch has this many rows",
    )
    keep_best: bool = key(False, keys.SWITCH, "end with the weights of the epoch with the lowest validation loss")
    train_rows: int | None = key(
        None, keys.optional(keys.COUNT), "train on only this many of the training rows; sweep it for a learning curve"
    )
    monitor: bool = key(False, keys.SWITCH, "record and draw each layer's gradient, and its dead and saturated units")

    def __post_init__(self) -> None:
        keys.canonicalise(self)
        output = self.output_activation
        if self.target == "scalar" and self.loss == "cross_entropy":
            raise InputError("target=scalar has no class probabilities for loss=cross_entropy. Use loss=sse.")
        if self.loss == "cross_entropy" and output not in ("softmax", "sigmoid"):
            raise InputError(
                f"loss=cross_entropy needs probabilities, which out_act={output} does not give.\n"
                "Use out_act=softmax or out_act=sigmoid, or a squared loss: half_sse, sse, mse."
            )
        if self.target == "scalar" and output in ("sigmoid", "tanh", "softmax"):
            raise InputError(
                f"target=scalar must reach every class number, but a {output} output stops at 1.\n"
                "Use out_act=identity, out_act=relu or out_act=leaky_relu."
            )
        if self.patience is not None and self.val == 0:
            raise InputError("patience watches validation rows, and val=0 leaves none. Use val=0.1.")
        if self.keep_best and self.val == 0:
            raise InputError("keep_best watches validation rows, and val=0 leaves none. Use keep_best=false.")

    @property
    def output_activation(self) -> str:
        """The activation of the output layer, with out_act=auto resolved."""
        if self.out_act != "auto":
            return self.out_act
        return "softmax" if self.loss == "cross_entropy" else self.act

    @property
    def activations(self) -> tuple[str, ...]:
        """The activation of each layer, the output layer last."""
        return (self.act,) * len(self.hidden) + (self.output_activation,)

    @property
    def custom_activations(self) -> list[str]:
        """Those of `activations` that are a user's own. Only the numpy engine can run them."""
        return [name for name in dict.fromkeys(self.activations) if is_custom(name)]

    def with_activations(self, rename: Callable[[str], str]) -> "Spec":
        """Return these settings with each of `custom_activations` renamed, and with the engine that they need."""
        if not (names := {name: rename(name) for name in self.custom_activations}):
            return self
        act, out_act = (names.get(name, name) for name in (self.act, self.out_act))
        return replace(self, act=act, out_act=out_act, engine="numpy")

    def for_regression(self) -> "Spec":
        """Adapt these settings to a numeric target: one linear output, and a squared loss.

        loss=cross_entropy becomes half_sse, which is the cross-entropy of normally distributed errors.
        Under a squared loss, out_act=auto becomes quarter, z / 4, which is as steep as the middle of a sigmoid.
        Learning rates that suit the default classifier then suit a regression too. With identity they would overshoot.
        """
        if self.out_act not in ("auto", "identity", "quarter"):
            raise InputError(f"out_act={self.out_act} cannot reach every value of a regression. Use out_act=auto.")
        if self.class_weight != "none":
            raise InputError(f"class_weight={self.class_weight} weights classes, and a regression has none. Remove it.")
        loss, automatic = ("half_sse", "identity") if self.loss == "cross_entropy" else (self.loss, "quarter")
        return replace(self, target="scalar", out_act=automatic if self.out_act == "auto" else self.out_act, loss=loss)

    def sizes(self, n_features: int, n_classes: int) -> tuple[int, ...]:
        """Return the number of inputs, then the width of each layer. `n_classes` is 0 for a regression."""
        return (n_features, *self.hidden, 1 if self.target == "scalar" or not n_classes else n_classes)

    def n_parameters(self, n_features: int, n_classes: int) -> int:
        """Count the weights and biases."""
        return sum((n_in + 1) * n_out for n_in, n_out in pairwise(self.sizes(n_features, n_classes)))

    def changes(self) -> dict[str, Any]:
        """Return the keys that differ from their defaults, with their values."""
        return {name: value for name, value in vars(self).items() if value != DEFAULTS[name]}

    def effective(self) -> "Spec":
        """Return equivalent settings, with out_act resolved and each key that has no effect reset to its default."""
        has_effect = {
            "act": bool(self.hidden),
            "dropout": bool(self.hidden),
            "update": bool(self.hidden),
            "leak": "leaky_relu" in self.activations,
            "tanh_grad": "tanh" in self.activations,
            "init_scale": self.init in SCALED_INITS,
            "momentum": self.optimizer == "momentum",
        }
        resets = {name: DEFAULTS[name] for name, used in has_effect.items() if not used}
        return replace(self, out_act=self.output_activation, **resets)


DEFAULTS: dict[str, Any] = {declared.name: declared.default for declared in fields(Spec)}
