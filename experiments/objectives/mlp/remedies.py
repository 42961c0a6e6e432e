"""What to try for each diagnosis."""

import re
from typing import NamedTuple

from experiments.findings.command_syntax import Grid
from mlpcore.keys import as_text
from mlpcore.spec import SCALED_INITS

FLAT_AT_START = 5  # per cent; with less, the starting weights are not to blame


class Lever(NamedTuple):
    """One thing to try. It moves `key` up (+1) or down (-1), or to another word (0), by sweeping `changes`."""

    name: str
    key: str
    direction: int
    changes: Grid


def levers(cause: str, layer: str, evidence: str, settings: dict[str, str], regression: bool) -> list[Lever]:
    """What may cure a trial with these `settings` and this diagnosis."""
    rate, epochs = float(settings["lr"]), int(settings["epochs"])
    suited = "he" if "relu" in settings["act"] else "glorot"
    scaled = [Lever("standardised inputs", "inputs", 0, {"inputs": ["standard"]})] * (settings["inputs"] == "raw")
    smaller = [Lever("weights scaled to the layer", "init", 0, {"init": [suited]})] * (settings["init"] in SCALED_INITS)

    def lower(*factors: float, start: float = rate) -> Lever:
        return Lever("a lower rate", "lr", -1, {"lr": _times(start, *factors)})

    match cause:
        case "dead_units" if layer == "output layer":
            rates = (
                ["0.001", "0.003", "0.01", "0.03", "0.1"]
                if settings["optimizer"] == "sgd"
                else _times(rate, 0.1, 0.3, 1)
            )
            fair = {"loss": ["cross_entropy"], "out_act": ["auto"], "target": ["onehot"], "init": ["he"], "lr": rates}
            return [Lever("softmax outputs, which give ReLU a fair chance in the hidden layer", "out_act", 0, fair)]
        case "dead_units":
            return [lower(0.03, 0.1, 0.3), Lever("a leak", "act", 0, {"act": ["relu", "leaky_relu"]}), *scaled]
        case "diverged":
            return [lower(0.01, 0.1, 0.3, start=min(rate, 0.1)), *smaller * (not regression), *scaled]
        case "saturated":
            start = re.search(r"(\d+)% at the start", evidence)
            if start and int(start[1]) >= FLAT_AT_START and (smaller or scaled):
                return [*smaller, *scaled, lower(0.1, 0.3, 1)]
            return [lower(0.03, 0.1, 0.3)]
        case "identical_units":
            return [Lever("random starting weights", "init", 0, {"init": [suited]})]
        case "undertrained":
            longer = {"epochs": [str(epochs), str(4 * epochs)], "patience": ["null"]}
            return [
                Lever("more epochs", "epochs", 1, longer),
                Lever("a higher rate", "lr", 1, {"lr": _times(rate, 1, 5)}),
            ]
        case "overfit":
            decay, dropout = float(settings["weight_decay"]), float(settings["dropout"])
            decays = _times(decay, 1, 4) if decay else ["0", "0.1"]
            dropouts = [settings["dropout"], f"{dropout + 0.3 * (1 - dropout):.2g}"]
            return [
                Lever("more weight decay", "weight_decay", 1, {"weight_decay": decays}),
                *[Lever("more dropout", "dropout", 1, {"dropout": dropouts})] * (settings["hidden"] != "[]"),
            ]
    falling = [Lever("a falling rate", "schedule", 0, {"schedule": ["constant", "cosine"]})]
    return [lower(0.1, 0.3), *falling * (settings["schedule"] == "constant")]


def _times(rate: float, *factors: float) -> list[str]:
    return [as_text(rate if factor == 1 else float(f"{rate * factor:.3g}")) for factor in factors]
