"""What to try next, as commands that can be pasted."""

import contextlib
import re
import shlex
from dataclasses import dataclass
from typing import Any

from experiments.core.options import OPTION_DEFAULTS
from mlpcore.errors import InputError
from mlpcore.keys import as_text
from mlpcore.spec import DEFAULTS, SCALED_INITS, Spec

Grid = dict[str, list[str]]  # each key's values, as they are typed
CARRIED = ("label", "test_data", "encoding", "decimal", "results", "margin", "scheduler")
TEXTS = ("data", "label", "test_data", "results", "scheduler")
EXTENDABLE = ("lr", "hidden", "init_scale", "epochs", "batch", "weight_decay", "dropout", "leak", "patience")


@dataclass(frozen=True)
class Commands:
    config: dict[str, Any]  # the sweep's config.yaml

    def of(self, settings: dict[str, str], changes: Grid) -> str:
        """Repeat a trial's `settings`, with `changes`. Only what differs from the recipe is written."""
        recipe, options = self.config["recipe"], self.config["options"]
        implied = {
            name: as_text(value) for name, value in (DEFAULTS | recipe.get("sets", {}) | OPTION_DEFAULTS).items()
        }
        carried = {name: as_text(options[name]) for name in CARRIED}
        if options["label"] == "null":  # a column of that name, which is not the default
            implied["label"] = ""
        if options["seeds"] > 1:
            carried["seeds"] = str(options["seeds"])
        if "init" in changes and not set(changes["init"]) & set(SCALED_INITS):
            changes = changes | {"init_scale": [implied["init_scale"]]}
        if "recipe" in changes:  # each recipe must have its say, so only what was typed is repeated
            settings = {name: value for name, value in settings.items() if name in self.config["overridden"]}
            implied |= dict.fromkeys(DEFAULTS, "")
        grid = {"recipe": [recipe["name"]]} if recipe else {}
        grid |= {
            name: [value] for name, value in (settings | carried).items() if name in implied and name not in changes
        }
        grid = {name: values for name, values in (grid | changes).items() if values != [implied.get(name)]}
        if self.config["in_memory"]:
            return _python_call(grid, self.config["in_memory"])
        words = (
            f"{name}={','.join(_quoted(v) if name in TEXTS else v for v in values)}" for name, values in grid.items()
        )
        return shlex.join(["python", "-m", "experiments.sweep", "-m", *words])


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


def beyond(key: str, value: float, upward: bool) -> list[str]:
    """Values round one that lies at the edge of its range. Empty if the key can go no further."""
    whole = key in ("hidden", "epochs", "batch", "patience")
    allowed = []
    for factor in (0.5, 1, 2, 4) if upward else (0.25, 0.5, 1, 2):
        candidate: Any = round(value * factor) if whole else float(f"{value * factor:.6g}")
        with contextlib.suppress(InputError):
            Spec(**{key: candidate})
            allowed.append(candidate)
    further = any(candidate > value if upward else candidate < value for candidate in allowed)
    return [as_text(candidate) for candidate in dict.fromkeys(allowed)] if further else []


def _times(rate: float, *factors: float) -> list[str]:
    return [as_text(rate if factor == 1 else float(f"{rate * factor:.3g}")) for factor in factors]


def _quoted(text: str) -> str:
    """The command quotes paths by itself, but would split one at a comma."""
    return '"' + text.replace('"', '\\"') + '"' if re.search(r"[,'\"]|^null$", text) else text


def _python_call(grid: Grid, in_memory: list[str]) -> str:
    """Data given from Python has no path, so the advice stays in Python."""
    swept = {name: ",".join(values) for name, values in grid.items() if name not in (*TEXTS, *OPTION_DEFAULTS)}
    fixed = {name: name if name in in_memory else repr(values[0]) for name, values in grid.items() if name not in swept}
    fixed |= {name: name for name in in_memory}
    return f"run_sweep({swept!r}, {', '.join(f'{name}={value}' for name, value in fixed.items())})"
