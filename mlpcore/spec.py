"""Every hyperparameter, declared once."""

from dataclasses import dataclass, fields, replace
from itertools import pairwise
from typing import Any

from mlpcore import keys
from mlpcore.errors import InputError
from mlpcore.keys import key, one_of

ACTIVATIONS = ("sigmoid", "tanh", "relu", "leaky_relu", "identity", "silu")
SCALED_INITS = ("uniform", "positive", "alternating", "normal", "constant")
INITS = (*SCALED_INITS, "glorot", "he", "lecun", "minstd")
LOSSES = ("half_sse", "sse", "mse", "cross_entropy")
OPTIMIZERS = ("sgd", "momentum", "adam")


@dataclass(frozen=True)
class Spec:
    """What one trial trains. Values are checked and made canonical on construction."""

    lr: float = key(0.2, keys.POSITIVE, "learning rate")
    act: str = key("sigmoid", one_of(*ACTIVATIONS), "activation of the hidden layers")
    out_act: str = key(
        "auto",
        one_of("auto", *ACTIVATIONS, "softmax", "quarter"),
        "output activation; for classes, auto is softmax under cross_entropy, else act",
    )
    leak: float = key(0.25, keys.NOT_NEGATIVE, "slope of leaky_relu below zero")
    hidden: tuple[int, ...] = key((20,), keys.WIDTHS, "hidden layers")
    init: str = key("alternating", one_of(*INITS, aliases={"symmetric": "alternating"}), "starting weights")
    init_scale: float = key(0.5, keys.POSITIVE, "their size, for the first five schemes")
    loss: str = key("half_sse", one_of(*LOSSES), "loss per example")
    target: str = key("onehot", one_of("onehot", "scalar"), "an output per class, or one for its number")
    epochs: int = key(1, keys.COUNT, "passes over the training rows")
    batch: int = key(1, keys.COUNT, "examples per update; gradients are averaged")
    shuffle: bool = key(True, keys.SWITCH, "a new order each epoch")
    optimizer: str = key("sgd", one_of(*OPTIMIZERS), "update rule")
    momentum: float = key(0.9, keys.SHARE, "velocity kept by optimizer=momentum")
    weight_decay: float = key(0.0, keys.NOT_NEGATIVE, "decoupled decay of weights, not of biases")
    schedule: str = key("constant", one_of("constant", "linear", "cosine", "step"), "how the rate falls")
    dropout: float = key(0.0, keys.SHARE, "share of hidden nodes dropped")
    augment: str = key("none", one_of("none", "affine"), "distort each image anew each epoch")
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
        "an epoch goes round a smaller table until it has seen this many rows",
    )
    keep_best: bool = key(False, keys.SWITCH, "end with the weights of the epoch with the lowest validation loss")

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
        if self.out_act != "auto":
            return self.out_act
        return "softmax" if self.loss == "cross_entropy" else self.act

    @property
    def activations(self) -> tuple[str, ...]:
        """One for each layer."""
        return (self.act,) * len(self.hidden) + (self.output_activation,)

    def for_regression(self) -> "Spec":
        """What these settings mean for a numeric target: one linear output, and a squared loss.

        `cross_entropy` becomes `half_sse`, which is the cross-entropy of a normal distribution of errors.
        Under a squared loss, `auto` is `quarter`: a line as steep as a sigmoid's middle, so that the rates that suit
        the default network's classes suit its regressions too. With `identity` they would overshoot.
        """
        if self.out_act not in ("auto", "identity", "quarter"):
            raise InputError(f"out_act={self.out_act} cannot reach every value of a regression. Use out_act=auto.")
        if self.class_weight != "none":
            raise InputError(f"class_weight={self.class_weight} weights classes, and a regression has none. Remove it.")
        loss, automatic = ("half_sse", "identity") if self.loss == "cross_entropy" else (self.loss, "quarter")
        return replace(self, target="scalar", out_act=automatic if self.out_act == "auto" else self.out_act, loss=loss)

    def sizes(self, n_features: int, n_classes: int) -> tuple[int, ...]:
        """The width of the inputs and of each layer. A regression has 0 classes."""
        return (n_features, *self.hidden, 1 if self.target == "scalar" or not n_classes else n_classes)

    def n_parameters(self, n_features: int, n_classes: int) -> int:
        return sum((n_in + 1) * n_out for n_in, n_out in pairwise(self.sizes(n_features, n_classes)))

    def changes(self) -> dict[str, Any]:
        """The keys that differ from their defaults."""
        return {name: value for name, value in vars(self).items() if value != DEFAULTS[name]}

    def effective(self) -> "Spec":
        """The same training, with every key that has no effect on it back at its default."""
        matters = {
            "act": bool(self.hidden),
            "dropout": bool(self.hidden),
            "update": bool(self.hidden),
            "leak": "leaky_relu" in self.activations,
            "tanh_grad": "tanh" in self.activations,
            "init_scale": self.init in SCALED_INITS,
            "momentum": self.optimizer == "momentum",
        }
        idle = {name: DEFAULTS[name] for name, used in matters.items() if not used}
        return replace(self, out_act=self.output_activation, **idle)


DEFAULTS: dict[str, Any] = {declared.name: declared.default for declared in fields(Spec)}
