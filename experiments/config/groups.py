"""The recipe, the study and any other config group that the arguments choose."""

from collections.abc import Sequence
from typing import Any

from hydra.core.config_loader import ConfigLoader

from experiments.config.composing import Composed, compose, groups_of
from experiments.config.overrides import Assignment, assignment
from experiments.core.trial import Settings
from mlpcore.errors import InputError, did_you_mean


class ChosenFiles:
    """The config files that the arguments choose, and the arguments with a study's grid beneath them."""

    def __init__(self, loader: ConfigLoader, arguments: Sequence[str | Assignment]) -> None:
        self.loader, self.groups = loader, groups_of(loader)
        self.hydras = [
            one for one in arguments if isinstance(one, str) and one.lstrip("+~").startswith(("hydra.", "hydra/"))
        ]
        self.chosen = self._parsed([one for one in arguments if one not in self.hydras])
        self.composed = self._compose({})
        if self.composed.grid:
            self.chosen = self._parsed([_grid_line(*entry) for entry in self.composed.grid.items()]) | self.chosen
            self.composed = self._compose({})

    def swept_groups(self) -> dict[str, list[str]]:
        return {name: one.value for name, one in self.chosen.items() if one.swept and name in self.groups}

    def values(self, picks: dict[str, str]) -> Settings:
        return (self._compose(picks) if picks else self.composed).values

    def _compose(self, picks: dict[str, str]) -> Composed:
        fixed = {name: one.value for name, one in self.chosen.items() if name in self.groups and not one.swept}
        return compose(self.loader, self.hydras + [group_override(*pick) for pick in (fixed | picks).items()])

    def _parsed(self, arguments: Sequence[str | Assignment]) -> dict[str, Assignment]:
        parsed = [assignment(one, self.loader) if isinstance(one, str) else one for one in arguments]
        for one in parsed:
            if one.name in self.groups:
                check_group(one, self.loader)
        return {one.name: one for one in parsed}


def group_override(group: str, option: str | None) -> str:
    """Only recipe and study stand in the main file's list of defaults. A user's own groups are appended to it."""
    return f"{'' if group in ('recipe', 'study') else '+'}{group}={option or 'null'}"


def check_group(one: Assignment, loader: ConfigLoader) -> None:
    """Say in our words what Hydra would say at length."""
    if one.swept and one.name == "study":
        raise InputError("study takes one value, and cannot be swept. Run the command once for each.")
    known = loader.get_group_options(one.name)
    for value in one.value if one.swept and isinstance(one.value, list) else [one.value]:
        if value is not None and value not in known:
            raise InputError(
                f"There is no {one.name} {value}.{did_you_mean(value, known)}\n{one.name} takes {', '.join(known)}."
            )


def _grid_line(name: str, values: Any) -> str:
    if isinstance(values, list):
        raise InputError(
            f"The study gives {name} as a YAML list, which Hydra takes for one value.\n"
            f'Write it as on the command line: {name}: 1,2 or, for layers, hidden: "[64,32],[20]".'
        )
    return f"{name}={values}"
