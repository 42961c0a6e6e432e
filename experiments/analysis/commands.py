"""What to try next, as commands that can be pasted."""

import re
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from experiments.core.options import OPTION_DEFAULTS
from mlpcore.keys import as_text

Grid = dict[str, list[str]]  # each key's values, as they are typed
CARRIED = ("label", "test_data", "encoding", "decimal", "results", "margin", "scheduler", "timeout")
TEXTS = ("data", "label", "test_data", "results", "scheduler")


@dataclass(frozen=True)
class Commands:
    config: dict[str, Any]  # the sweep's config.yaml
    defaults: dict[str, str]  # of the objective's keys

    def of(self, settings: dict[str, str], changes: Grid) -> str:
        """Repeat a trial's `settings`, with `changes`. Only what differs from the recipe is written."""
        recipe, options = self.config["recipe"], self.config["options"]
        implied = self.defaults | {
            name: as_text(value) for name, value in (recipe.get("sets", {}) | OPTION_DEFAULTS).items()
        }
        carried = {name: as_text(options[name]) for name in CARRIED}
        if options["label"] == "null":  # a column of that name, which is not the default
            implied["label"] = ""
        if options["seeds"] > 1:
            carried["seeds"] = str(options["seeds"])
        if "recipe" in changes:  # each recipe must have its say, so only what was typed is repeated
            settings = {name: value for name, value in settings.items() if name in self.config["overridden"]}
            implied |= dict.fromkeys(self.defaults, "")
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
        return shlex.join([*self.config["program"], "-m", *words])


def around(value: float, whole: bool, upward: bool, allowed: Callable[[float], bool]) -> list[str]:
    """Values that reach past one, or none if no `allowed` one does."""
    factors = (0.5, 1, 2, 4) if upward else (0.25, 0.5, 1, 2)
    near = [round(value * factor) if whole else float(f"{value * factor:.6g}") for factor in factors]
    candidates = [candidate for candidate in dict.fromkeys(near) if allowed(candidate)]
    further = any(candidate > value if upward else candidate < value for candidate in candidates)
    return list(map(as_text, candidates)) if further else []


def _quoted(text: str) -> str:
    """The command quotes paths by itself, but would split one at a comma."""
    return '"' + text.replace('"', '\\"') + '"' if re.search(r"[,'\"]|^null$", text) else text


def _python_call(grid: Grid, in_memory: list[str]) -> str:
    """Data given from Python has no path, so the advice stays in Python."""
    swept = {name: ",".join(values) for name, values in grid.items() if name not in (*TEXTS, *OPTION_DEFAULTS)}
    fixed = {name: name if name in in_memory else repr(values[0]) for name, values in grid.items() if name not in swept}
    fixed |= {name: name for name in in_memory}
    return f"run_sweep({swept!r}, {', '.join(f'{name}={value}' for name, value in fixed.items())})"
