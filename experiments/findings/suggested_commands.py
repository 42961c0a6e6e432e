"""Building a suggested command from a trial's settings, leaving out whatever the recipe or a default implies."""

from dataclasses import dataclass
from typing import Any

from experiments.core.run_keys import OPTION_DEFAULTS, RUN_PREFIX, TABLE_KEYS
from experiments.core.space import INACTIVE
from experiments.findings.carried_conditions import fitted_skip, fitted_when
from experiments.findings.command_syntax import Grid, as_list, format_sweep, with_run_keys
from experiments.findings.short_answer import LINE_WIDTH
from mlpcore.keys import as_text

# The options that a suggestion carries over from the sweep that it follows.
CARRIED = (
    *TABLE_KEYS, "metric", "results", "margin", "scheduler", "timeout", "run.across", "run.compare", "run.test_metric",
)  # fmt: skip
# n_jobs is among these, since more jobs might not fit on the user's GPU.
CARRIED_FOR_CODE = ("objective", "version", "minimize", "n_jobs", "run.pick", "run.per_gpu")
CARRIED_WHOLE = ("run.watch", "run.gpus", "run.require")  # lists and dicts
NO_CELL = ("nan", INACTIVE)  # a table's cell for a key that does not apply, as text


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
        grid, nested = self._with_conditions(grid | changes)
        nested = self._carried_whole(grid) | nested
        grid = {name: values for name, values in grid.items() if values != [implied.get(name)] and name not in nested}
        return format_sweep(grid, self.config, nested)

    def again(self, changes: Grid) -> str | None:
        """The user's own command with these run keys changed. None if the report is no longer on just that sweep."""
        return None if self.config.get("altered") else with_run_keys(self.config, changes)

    def or_shorter(self, command: str, changes: Grid) -> str:
        """`command`, which repeats the whole sweep with `changes`, or else `again` if that is what fits on a line."""
        if len(command) <= LINE_WIDTH or not changes.keys() <= OPTION_DEFAULTS.keys():
            return command
        return min(command, self.again(changes) or command, key=len)

    def _with_conditions(self, grid: Grid) -> tuple[Grid, dict[str, Any]]:
        """The grid without the keys that apply nowhere in it, and what is left of `when` and `skip`."""
        options = self.config["options"]
        conditional = options["when"] or {}
        grid = _unzipped(grid, {key for key in conditional if set(NO_CELL) & set(grid.get(key, ()))})
        for key in conditional.keys() & grid.keys():
            grid[key] = [text for text in dict.fromkeys(grid[key]) if text not in NO_CELL] or self._fixed_value(key)
        when, never = fitted_when(conditional, grid)
        grid = {name: values for name, values in grid.items() if values and name not in never}
        rules = {"run.when": when, "run.skip": fitted_skip(options["skip"], grid, never, when)}
        return grid, {name: rule for name, rule in rules.items() if rule}

    def _fixed_value(self, key: str) -> list[str]:
        """The value that a key has wherever it applies, if it is not swept."""
        recorded = self.config["settings"].get(key, [])
        texts = map(as_text, recorded if isinstance(recorded, list) else [recorded])
        given = self.config["objective"].get("literals", {}).get(key, texts)
        return [] if key in self.config["factors"] else [text for text in given if text != self.defaults.get(key)]

    def _carried_whole(self, grid: Grid) -> dict[str, Any]:
        options = self.config["options"]
        whole = {name: value for name in CARRIED_WHOLE if (value := options[name.removeprefix(RUN_PREFIX)])}
        if others := self.config["other_metrics"]:
            first_minimizes = grid.get("minimize") == ["true"] or self.config["metric"]["minimize"]
            whole["metric"] = [options["metric"], *(metric["title"] for metric in others)]
            whole["minimize"] = [first_minimizes, *(metric["minimize"] for metric in others)]
        return whole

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
        carried["run.dates"] = as_list(options["dates"])
        if options["seeds"] != 1:
            carried["seeds"] = str(options["seeds"])
        return carried


def _unzipped(grid: Grid, keys: set[str]) -> Grid:
    """Take `keys` out of `zip`, since `when` cannot switch off a zipped key. That adds combinations, and loses none."""
    zipped = grid.get("zip", [""])[0].strip("[]").split(",")
    if keys.isdisjoint(zipped):
        return dict(grid)
    if len(rest := [key for key in zipped if key not in keys]) > 1:
        return grid | {"zip": [f"[{','.join(rest)}]"]}
    return {name: list(dict.fromkeys(values)) for name, values in grid.items() if name != "zip"}
