"""Building a suggested command from a trial's settings, leaving out whatever the recipe or a default implies."""

from dataclasses import dataclass
from typing import Any

from experiments.core.run_keys import OPTION_DEFAULTS, RUN_PREFIX, TABLE_KEYS
from experiments.findings.command_syntax import Grid, as_list, format_sweep
from mlpcore.keys import as_text

# The options that a suggestion carries over from the sweep that it follows.
CARRIED = (
    *TABLE_KEYS, "metric", "results", "margin", "scheduler", "timeout", "run.across", "run.compare", "run.test_metric",
)  # fmt: skip
CARRIED_FOR_CODE = ("objective", "version", "minimize", "n_jobs")  # more jobs might not fit on the user's GPU


@dataclass(frozen=True)
class Commands:
    """Writes the commands that follow up one sweep.

    Attributes:
        config: the sweep's config.yaml.
        defaults: the default of each of the objective's keys, as text.
    """

    config: dict[str, Any]
    defaults: dict[str, str]

    def repeat(self, settings: dict[str, str], changes: Grid) -> str:
        """The command that repeats a trial's `settings` with `changes`. It omits values that would apply anyway."""
        recipe = self.config["recipe"]
        implied, carried = self._implied_values(), self._carried_options()
        if "recipe" in changes:  # each recipe must set its own values, so only what the user typed is repeated
            settings = {name: value for name, value in settings.items() if name in self.config["overridden"]}
            implied |= dict.fromkeys(self.defaults, "")
        grid = {"recipe": [recipe["name"]]} if recipe else {"objective": [carried.get("objective", "null")]}
        for name, value in (settings | carried).items():
            if name in implied and name not in changes:
                grid[name] = [value]
        grid = {name: values for name, values in (grid | changes).items() if values != [implied.get(name)]}
        return format_sweep(grid, self.config)

    def _implied_values(self) -> dict[str, str]:
        """The value that each key takes if a command does not name it."""
        presets = self.config["recipe"].get("sets", {}) | OPTION_DEFAULTS
        implied = self.defaults | {name: as_text(value) for name, value in presets.items()}
        if self.config["options"]["label"] == "null":  # a column named "null", which must not pass for the default
            implied["label"] = ""
        return implied

    def _carried_options(self) -> dict[str, str]:
        options = self.config["options"]
        names = CARRIED if self.config["objective"]["kind"] == "mlp" else (*CARRIED_FOR_CODE, *CARRIED)
        carried = {name: as_text(options[name.removeprefix(RUN_PREFIX)]) for name in names}
        carried["drop"] = as_list(options["drop"])
        if options["seeds"] != 1:
            carried["seeds"] = str(options["seeds"])
        return carried
