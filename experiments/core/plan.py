"""What a sweep is to do, checked and with nothing of Hydra left in it."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from experiments.core.parameters import Parameters
from experiments.core.run_keys import Options
from experiments.core.space import Point, Space
from experiments.core.trial import Settings

IN_MEMORY = "(in memory)"  # stands in settings and tables for an object that was given from Python
PROGRAM = ("python", "-m", "experiments.sweep")
# Of max_time, so much is kept for the start-up and the report. The plots and the page take most of it.
REPORT_SECONDS = {True: 7.0, False: 2.0}  # by the key `report`
REPORT_SHARE, MAX_REPORT_SHARE = 0.01, 0.4


@dataclass(frozen=True)
class Plan:
    """The space, the seeds and the run keys of one sweep, and how the user asked for it.

    Attributes:
        parameters: the keys of the objective.
        options: the run keys.
        space: what is swept.
        settings_at: gives every key's value at a point of the space.
        seeds: those that every configuration gets. seeds=auto adds more.
        objects: by key, the Python objects for which `IN_MEMORY` stands.
        command: what the user typed or called.
        program: the words that begin a suggested command.
        hydra_arguments: the words that end one: the flags and settings of Hydra that the user gave.
        overridden: the keys that the user set, as opposed to a recipe.
        recipe: the recipe's `name` and what it `sets`, which a suggested command need not repeat.
        given: the run keys that were set, by their names in `Options`. The others are at their defaults.
        other_metrics: those that follow the first in `metric`, each with its entry of `minimize`, or None.
        sampler: Optuna's, if one was given as `search`.
        started: when the sweep began, in seconds since 1970.
    """

    parameters: Parameters
    options: Options
    space: Space
    settings_at: Callable[[Point], Settings]
    seeds: list[int]
    objects: dict[str, Any] = field(default_factory=dict)
    command: str = ""
    program: tuple[str, ...] = PROGRAM
    hydra_arguments: tuple[str, ...] = ()
    overridden: list[str] = field(default_factory=list)
    recipe: dict[str, Any] = field(default_factory=dict)
    given: frozenset[str] = frozenset()
    other_metrics: dict[str, bool | None] = field(default_factory=dict)
    sampler: Any = None
    started: float = field(default_factory=time.time)

    @property
    def deadline(self) -> float:
        """When training must end for the sweep to be done by max_time, in seconds since 1970. It may be infinite."""
        if not (allowed := self.options.max_time):
            return math.inf
        for_report = REPORT_SECONDS[self.options.report] + REPORT_SHARE * allowed
        return self.started + allowed - min(for_report, MAX_REPORT_SHARE * allowed)

    @property
    def weighs_several_scores(self) -> bool:
        return bool(self.other_metrics or self.options.require)

    @property
    def prunes(self) -> bool:
        """Whether a search may stop runs that lag. One that lags on one score may lead on another."""
        is_wanted = self.options.search == "bayes" if self.options.prune is None else self.options.prune
        return is_wanted and not self.weighs_several_scores

    def n_final_seeds(self, default: int) -> int:
        """How many seeds a finalist gets: those that the user asked for, or else at least one for each fold."""
        is_chosen = "seed" in self.given or ("seeds" in self.given and self.options.seeds != "auto")
        return len(self.seeds) if is_chosen else max(default, self.options.folds or 1)

    @cached_property
    def points(self) -> list[Point]:
        """Every point of a grid. A search's are not known in advance, so for a search these are the corners."""
        if self.options.search != "grid":
            return self.space.corners()
        return self.space.ablations(self.options.across) if self.options.ablate else self.space.grid()

    @cached_property
    def configurations(self) -> list[Settings]:
        """The settings at each of `points`."""
        return [self.settings_at(point) for point in self.points]

    def tags_at(self, point: Point) -> dict[str, Any]:
        """The cells of trials.csv for the factors that are not single keys. A key that does not apply has None."""
        tags = {group: point.get(group) for group in self.space.config_groups}
        tags |= dict.fromkeys(self.space.conditions.inactive(point))
        if zipped := self.space.zipped:
            tags["/".join(zipped)] = "/".join(self.parameters.format(point[key]) for key in zipped)
        return tags
