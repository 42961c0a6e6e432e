"""What a sweep is to do, with nothing of Hydra left in it."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from experiments.core.limits import MAX_TRIALS
from experiments.core.objective import Objective
from experiments.core.options import Options
from experiments.core.trial import Settings

Choice = dict[str, Any]  # a value for each swept key and config group

IN_MEMORY = "(in memory)"  # stands for an object given from Python
PROGRAM = ("python", "-m", "experiments.sweep")


@dataclass(frozen=True)
class Interval:
    low: float
    high: float
    log: bool
    whole: bool


@dataclass(frozen=True)
class Plan:
    objective: Objective
    options: Options
    space: dict[str, list[Any] | Interval]  # the swept keys and config groups
    settings: Callable[[Choice], Settings]
    seeds: list[int]
    command: str
    program: tuple[str, ...] = PROGRAM  # how suggested commands begin
    carried: tuple[str, ...] = ()  # how they end: Hydra's own flags and settings
    overridden: list[str] = field(default_factory=list)
    groups: list[str] = field(default_factory=list)  # the names in `space` that are no keys of the objective
    recipe: dict[str, Any] = field(default_factory=dict)  # its name and what it sets, to keep commands short
    given: dict[str, Any] = field(default_factory=dict)  # the objects for which IN_MEMORY stands

    @cached_property
    def axes(self) -> dict[str, list[Choice] | Interval]:
        """Each factor, with what its values set. The keys of `zip` make one factor."""
        zipped = self.options.zip or ()
        axes: dict[str, list[Choice] | Interval] = {}
        for name, values in self.space.items():
            if isinstance(values, Interval):
                axes[name] = values
            elif name in zipped:
                columns: list[Any] = [self.space[key] for key in zipped]
                axes["/".join(zipped)] = [dict(zip(zipped, step, strict=True)) for step in zip(*columns, strict=True)]
            else:
                axes[name] = [{name: value} for value in values]
        return axes

    @cached_property
    def choices(self) -> list[Choice]:
        """Every point of a grid. Of a search, the corners, which are enough to check it."""
        values = [self._corners(name) if self.options.search != "grid" else axis for name, axis in self.axes.items()]
        points = itertools.islice(itertools.product(*values), MAX_TRIALS)  # type: ignore[arg-type]
        return [{name: value for part in point for name, value in part.items()} for point in points]

    @cached_property
    def configurations(self) -> list[Settings]:
        return [self.settings(choice) for choice in self.choices]

    def tags(self, choice: Choice) -> dict[str, str]:
        """The columns of the factors that are no keys: config groups, and zipped keys as one."""
        tags = {group: choice[group] for group in self.groups}
        if zipped := self.options.zip:
            tags["/".join(zipped)] = "/".join(self.objective.text(choice[key]) for key in zipped)
        return tags

    def _corners(self, name: str) -> list[Choice]:
        axis = self.axes[name]
        if isinstance(axis, Interval):
            return [{name: int(end) if axis.whole else end} for end in (axis.low, axis.high)]
        values = [choice.get(name) for choice in axis]
        if all(isinstance(value, int | float) for value in values):
            return [{name: min(values)}, {name: max(values)}]  # type: ignore[type-var]
        return axis
