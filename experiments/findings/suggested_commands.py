"""What to try next, as commands that can be pasted."""

from dataclasses import dataclass
from typing import Any

from experiments.core.options import OPTION_DEFAULTS, TABLE_KEYS
from experiments.findings.command_syntax import Grid, as_list, spelt
from mlpcore.keys import as_text

CARRIED = (*TABLE_KEYS, "metric", "results", "margin", "scheduler", "timeout")
CARRIED_FOR_CODE = ("objective", "version", "minimize", "n_jobs")  # n_jobs may be all that a GPU holds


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
        carried = {name: as_text(options[name]) for name in CARRIED} | {"drop": as_list(options["drop"])}
        if self.config["objective"]["kind"] != "mlp":
            carried = {name: as_text(options[name]) for name in CARRIED_FOR_CODE} | carried
        if options["label"] == "null":  # a column of that name, which is not the default
            implied["label"] = ""
        if options["seeds"] != 1:
            carried["seeds"] = str(options["seeds"])
        if "recipe" in changes:  # each recipe must have its say, so only what was typed is repeated
            settings = {name: value for name, value in settings.items() if name in self.config["overridden"]}
            implied |= dict.fromkeys(self.defaults, "")
        grid = {"recipe": [recipe["name"]]} if recipe else {"objective": [carried.get("objective", "null")]}
        grid |= {
            name: [value] for name, value in (settings | carried).items() if name in implied and name not in changes
        }
        grid = {name: values for name, values in (grid | changes).items() if values != [implied.get(name)]}
        return spelt(grid, self.config)
