"""What to try for each diagnosis."""

from experiments.analysis.commands import Grid
from mlpcore.keys import as_text


def remedy(cause: str, layer: str, settings: dict[str, str]) -> tuple[str, Grid]:
    """Advice, and the sweep that tests it."""
    rate = float(settings["lr"])
    suited = ["he" if "relu" in settings["act"] else "glorot"]
    if cause == "dead_units" and layer == "output layer":
        fair = {"loss": ["cross_entropy"], "out_act": ["auto"], "target": ["onehot"], "init": ["he"]}
        rates = (
            ["0.001", "0.003", "0.01", "0.03", "0.1"] if settings["optimizer"] == "sgd" else _times(rate, 0.1, 0.3, 1)
        )
        advice = (
            "ReLU was put on the outputs too, so this says nothing about it in hidden layers. For a fair comparison"
        )
        return advice, fair | {"lr": rates}
    return {
        "diverged": (
            "Try lower rates from smaller weights",
            {"init": suited, "lr": _times(min(rate, 0.1), 0.01, 0.1, 0.3)},
        ),
        "dead_units": (
            "Try lower rates, and a leak",
            {"act": ["relu", "leaky_relu"], "init": ["he"], "lr": _times(rate, 0.03, 0.1, 0.3)},
        ),
        "saturated": ("Try smaller weights and lower rates", {"init": suited, "lr": _times(rate, 0.1, 0.3, 1)}),
        "identical_units": ("Start from random weights", {"init": suited}),
        "undertrained": (
            "Train longer or faster",
            {
                "epochs": [settings["epochs"], str(4 * int(settings["epochs"]))],
                "lr": _times(rate, 1, 5),
                "patience": ["null"],
            },
        ),
        "unstable": (
            "Lower the rate, or let it fall",
            {"lr": _times(rate, 0.1, 0.3), "schedule": ["constant", "cosine"]},
        ),
        "overfit": ("Hold the network back", {"weight_decay": ["0.01", "0.1"], "dropout": ["0", "0.3"]}),
    }[cause]


def _times(rate: float, *factors: float) -> list[str]:
    return [as_text(rate if factor == 1 else float(f"{rate * factor:.3g}")) for factor in factors]
