"""Choosing Hydra's config groups from the arguments: the recipe, the study, and any of the user's own."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from experiments.core.run_keys import RUN_KEYS
from experiments.hydra.composition import OWN_STUDY, Composed, Composer, read_study
from experiments.hydra.overrides import DELETED, Assignment, is_hydra_setting, quoted, to_assignment
from experiments.objectives.mlp.parameters import NETWORK_KEYS
from mlpcore.errors import InputError, did_you_mean


class GroupSelection:
    """Sorts the arguments into those that choose config files and those that set keys, and composes the files.

    Attributes:
        groups: the names of the config groups.
        assignments: each override by its key or group. Those from a study's grid come first.
    """

    def __init__(self, composer: Composer, arguments: Sequence[str | Assignment]) -> None:
        hydra_settings = [one for one in arguments if isinstance(one, str) and is_hydra_setting(one)]
        self.composer = replace(composer, overrides=hydra_settings)
        self.groups = self.composer.groups()
        self.assignments = self._parsed([one for one in arguments if one not in hydra_settings])

    def compose_shared(self) -> Composed:
        """Compose the files that every configuration shares, and add any grid in them to `assignments`."""
        composed = self.compose({})
        if grid := composed.hydra["sweeper"].get("params"):
            from_grid = self._parsed(sweeper_params_as_overrides(grid))
            self.assignments = from_grid | self.assignments
            if any(name in self.groups for name in from_grid):
                composed = self.compose({})
        return composed

    def compose(self, choices: dict[str, str]) -> Composed:
        """Compose with the fixed groups, and with `choices` for the swept ones."""
        fixed = {name: one.value for name, one in self.assignments.items() if name in self.groups and not one.swept}
        return self.composer.compose([self._override(*choice) for choice in (fixed | choices).items()])

    def swept_groups(self) -> dict[str, list[str]]:
        return {name: one.value for name, one in self.assignments.items() if one.swept and name in self.groups}

    def _override(self, group: str, option: Any) -> str:
        spelling = self.assignments[group].spelling or group
        return f"~{spelling.lstrip('+~')}" if option in (None, DELETED) else f"{spelling}={quoted(option)}"

    def _parsed(self, arguments: Sequence[str | Assignment]) -> dict[str, Assignment]:
        assignments = {}
        for argument in arguments:
            one = to_assignment(argument, self.composer.options) if isinstance(argument, str) else argument
            one = one._replace(name=one.name.lstrip("+"), spelling=one.spelling or one.name)  # a + may come from Python
            if one.name.partition("/")[0] in self.groups:
                one = self._checked(one)
                self.groups = list(dict.fromkeys([*self.groups, one.name]))  # it may be a subgroup
            elif "@" in one.spelling:
                raise InputError(f"{one.spelling} names a package, which only a config group has. Leave out the @.")
            assignments[one.name] = one
        return assignments

    def _checked(self, one: Assignment) -> Assignment:
        """Refuse a bad choice for a group, in fewer words than Hydra would."""
        name, known = one.name, self.composer.options(one.name)
        if name in RUN_KEYS or name in NETWORK_KEYS:
            raise InputError(
                f"Hydra takes the folder {name} beside your config files for a config group, so it hides the key.\n"
                "Keep the config files in a folder of their own."
            )
        if name == "study" and one.swept:
            raise InputError("study takes one value, and cannot be swept. Run the command once for each.")
        if name == "study" and (content := read_study(one.value)) is not None:
            self.composer = replace(self.composer, study_file=content)
            return one._replace(value=OWN_STUDY)
        for option in one.value if one.swept and isinstance(one.value, list) else [one.value]:
            if option not in (*known, None, DELETED):
                raise InputError(
                    f"There is no {name} {option}.{did_you_mean(option, known)}\n{name} takes {', '.join(known)}."
                )
        return one


def sweeper_params_as_overrides(params: dict[str, Any]) -> list[str]:
    """The overrides that hydra.sweeper.params stands for."""
    lines = []
    for name, values in params.items():
        if isinstance(values, list):
            raise InputError(
                f"hydra.sweeper.params gives {name} as a list, which Hydra takes for one value.\n"
                f'Write it as on the command line: {name}: 1,2 or, for lists, {name}: "[64,32],[20]".'
            )
        if isinstance(values, dict):  # as hydra.sweeper.params.a.b=1,2 makes it
            lines += [f"{name}.{line}" for line in sweeper_params_as_overrides(values)]
        else:
            lines.append(f"{name}={'null' if values is None else values}")
    return lines
