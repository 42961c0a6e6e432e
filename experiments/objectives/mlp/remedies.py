"""The changes of hyperparameters that may cure each diagnosis of the network."""

import re
from typing import NamedTuple

from experiments.findings.command_syntax import Grid
from mlpcore.keys import as_text
from mlpcore.spec import SCALED_INITS

FLAT_AT_START = 5  # if a smaller percentage was saturated before training, the starting weights are not to blame
PERCENTAGE = re.compile(r"(\d+)%")  # the evidence of saturation has two: after training, and then before it
# The starting weights under which an activation passes a gradient on at about its own size. A sigmoid has none.
STEADY_INITS = {"relu": "he", "leaky_relu": "he", "silu": "he", "tanh": "glorot", "identity": "glorot"}


class Remedy(NamedTuple):
    """One change that is worth trying.

    Attributes:
        name: what a sentence calls it, such as "a lower learning rate".
        key: the main key that it changes.
        direction: 1 if it raises that key, -1 if it lowers it, and 0 if the key's values are not numbers.
        changes: the values to sweep in order to try it.
    """

    name: str
    key: str
    direction: int
    changes: Grid


def remedies_for(cause: str, layer: str, evidence: str, settings: dict[str, str], regression: bool) -> list[Remedy]:
    """What may cure a trial, with the most promising remedy first.

    Args:
        cause, layer, evidence: the fields of the trial's `Diagnosis`.
        settings: the trial's value for each of the network's keys, as text.
        regression: whether the network predicts a number rather than a class.
    """
    rate, epochs = float(settings["lr"]), int(settings["epochs"])
    suited_init = "he" if "relu" in settings["act"] else "glorot"
    scale_inputs, scale_weights = [], []  # each stays empty if the trial does that already
    if settings["inputs"] == "raw":
        scale_inputs.append(Remedy("standardised inputs", "inputs", 0, {"inputs": ["standard"]}))
    if settings["init"] in SCALED_INITS:
        scale_weights.append(Remedy(f"{suited_init.title()}'s starting weights", "init", 0, {"init": [suited_init]}))

    def lower(*factors: float, start: float = rate) -> Remedy:
        return Remedy("a lower learning rate", "lr", -1, {"lr": _times(start, *factors)})

    match cause:
        case "vanishing_gradients" | "exploding_gradients":
            return [_steady_gradients(settings, regression), *scale_inputs]
        case "dead_units" if layer == "output layer":
            is_sgd = settings["optimizer"] == "sgd"
            rates = ["0.001", "0.003", "0.01", "0.03", "0.1"] if is_sgd else _times(rate, 0.1, 0.3, 1)
            fair = {"loss": ["cross_entropy"], "out_act": ["auto"], "target": ["onehot"], "init": ["he"], "lr": rates}
            return [Remedy("softmax outputs, with ReLU only in the hidden layer", "out_act", 0, fair)]
        case "dead_units":
            return [
                lower(0.03, 0.1, 0.3),
                Remedy("leaky ReLU", "act", 0, {"act": ["relu", "leaky_relu"]}),
                *scale_inputs,
            ]
        case "diverged":
            much_lower = lower(0.01, 0.1, 0.3, start=min(rate, 0.1))
            return [much_lower, *scale_inputs] if regression else [much_lower, *scale_weights, *scale_inputs]
        case "saturated":
            before = PERCENTAGE.findall(evidence)[1:]
            if before and int(before[0]) >= FLAT_AT_START and (scale_weights or scale_inputs):
                return [*scale_weights, *scale_inputs, lower(0.1, 0.3, 1)]
            return [lower(0.03, 0.1, 0.3)]
        case "identical_units":
            return [Remedy("random starting weights", "init", 0, {"init": [suited_init]})]
        case "undertrained":
            longer = {"epochs": [str(epochs), str(4 * epochs)], "patience": ["null"]}
            return [
                Remedy("more epochs", "epochs", 1, longer),
                Remedy("a higher learning rate", "lr", 1, {"lr": _times(rate, 1, 5)}),
            ]
        case "overfit" if settings["train_rows"] != "null":
            rows = [settings["train_rows"], "null"]
            return [Remedy("all the training rows", "train_rows", 1, {"train_rows": rows})]
        case "overfit":
            decay, dropout = float(settings["weight_decay"]), float(settings["dropout"])
            decays = _times(decay, 1, 4) if decay else ["0", "0.1"]
            remedies = [Remedy("more weight decay", "weight_decay", 1, {"weight_decay": decays})]
            if settings["hidden"] != "[]":
                dropouts = [settings["dropout"], f"{dropout + 0.3 * (1 - dropout):.2g}"]
                remedies.append(Remedy("more dropout", "dropout", 1, {"dropout": dropouts}))
            return remedies
        case _:  # unstable
            remedies = [lower(0.1, 0.3)]
            if settings["schedule"] == "constant":
                remedies.append(Remedy("a decaying learning rate", "schedule", 0, {"schedule": ["constant", "cosine"]}))
            return remedies


def _steady_gradients(settings: dict[str, str], regression: bool) -> Remedy:
    """An activation and starting weights that keep the gradient's size from layer to layer, at rates that suit them."""
    sgd_rate = 0.03 if int(settings["batch"]) >= 8 else 0.003
    rate = {"sgd": sgd_rate, "momentum": sgd_rate / 10, "adam": 0.001}[settings["optimizer"]]
    changes = {"lr": _times(rate, 1 / 3, 1, 10 / 3)}
    if not regression:  # under a squared loss, the outputs would be ReLUs too
        changes |= {"loss": ["cross_entropy"], "out_act": ["auto"], "target": ["onehot"]}
    suited_init = STEADY_INITS.get(settings["act"], settings["init"])
    if settings["init"] != suited_init:
        return Remedy(f"{suited_init.title()}'s starting weights", "init", 0, {"init": [suited_init]} | changes)
    if settings["act"] != "relu":
        return Remedy("ReLU with He's starting weights", "act", 0, {"act": ["relu"], "init": ["he"]} | changes)
    widest = max(re.findall(r"\d+", settings["hidden"]), key=int)
    return Remedy("two hidden layers", "hidden", 0, {"hidden": [f"[{widest},{widest}]"]} | changes)


def _times(rate: float, *factors: float) -> list[str]:
    """The multiples of a value as text, rounded to three digits. The value itself stays exact."""
    return [as_text(rate if factor == 1 else float(f"{rate * factor:.3g}")) for factor in factors]
