"""The search space: which keys a sweep varies, and over which values."""

import itertools
import math
import random
from collections import ChainMap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from operator import getitem
from typing import Any

from experiments.core.conditions import Conditions
from experiments.core.limits import MAX_TRIALS

Point = dict[str, Any]  # a value for each swept key and config group

INACTIVE = "–"  # stands in a table for the value of a key that does not apply to that run
MAX_CORNERS = 256  # a space with more has only a sample of them checked


@dataclass(frozen=True)
class Interval:
    """A range that a search draws from. config.yaml stores these fields. With `whole`, only integers are drawn."""

    low: float
    high: float
    log: bool
    whole: bool


@dataclass(frozen=True)
class Space:
    """The swept keys. Every point that a strategy tries comes from `grid` or `point`.

    Attributes:
        values: for each swept key or config group, a list of values or an `Interval`.
        zipped: keys whose values go in step, and so make one factor.
        config_groups: the names in `values` that choose config files, such as `recipe`.
        conditions: where a key applies, and which combinations are left out.

    Example:
        >>> space = Space({"lr": [0.1, 0.2], "batch": [1, 8], "act": ["relu"]}, zipped=("lr", "batch"))
        >>> list(space.factors)
        ['lr/batch', 'act']
        >>> space.grid()
        [{'lr': 0.1, 'batch': 1, 'act': 'relu'}, {'lr': 0.2, 'batch': 8, 'act': 'relu'}]
    """

    values: dict[str, list[Any] | Interval]
    zipped: tuple[str, ...] = ()
    config_groups: tuple[str, ...] = ()
    conditions: Conditions = field(default_factory=Conditions)

    @cached_property
    def factors(self) -> dict[str, list[Point] | Interval]:
        """Each axis of the space. A list has what each of its levels sets: one key, or all the zipped ones."""
        factors: dict[str, list[Point] | Interval] = {}
        for key, values in self.values.items():
            if isinstance(values, Interval):
                factors[key] = values
            elif key in self.zipped:
                columns: list[Any] = [self.values[name] for name in self.zipped]
                steps = zip(*columns, strict=True)
                factors["/".join(self.zipped)] = [dict(zip(self.zipped, step, strict=True)) for step in steps]
            else:
                factors[key] = [{key: value} for value in values]
        return factors

    @property
    def intervals(self) -> list[str]:
        """The keys that have an `Interval`, which only a search can cover."""
        return [key for key, values in self.values.items() if isinstance(values, Interval)]

    @property
    def grid_size(self) -> int:
        """How many combinations the listed values make, before any are skipped."""
        return sum(math.prod(map(len, branch)) for branch in self._branches)

    def grid(self) -> list[Point]:
        """Every combination of the listed values."""
        places = itertools.chain.from_iterable(itertools.product(*branch) for branch in self._branches)
        listed = list(self._listed.values())
        return self._points(map(getitem, listed, place) for place in sorted(itertools.islice(places, MAX_TRIALS)))

    def ablations(self, across: str | None = None) -> list[Point]:
        """The baseline, which has each factor's first level, and then each other level in its place, one at a time.

        All of that is repeated for each level of the factor `across`.
        """
        listed = self._listed
        baseline = {name: levels[0] for name, levels in listed.items()}
        changes = [{name: level} for name, levels in listed.items() if name != across for level in levels[1:]]
        problems = [{across: level} for level in listed[across]] if across else [{}]
        return self._points((baseline | problem | change).values() for problem in problems for change in [{}, *changes])

    def corners(self) -> list[Point]:
        """The grid with each numeric key at its two extremes only. These are enough to check a search's settings."""
        factors = [self._extremes(name) for name in self.factors]
        if math.prod(map(len, factors)) <= MAX_CORNERS:
            return self._points(itertools.product(*factors))
        in_turn = [[levels[n % len(levels)] for levels in factors] for n in range(max(map(len, factors)))]
        choice = random.Random(0).choice
        return self._points(in_turn + [list(map(choice, factors)) for _ in range(MAX_CORNERS - len(in_turn))])

    def point(self, levels: Iterable[Point]) -> Point:
        """Join one level of each factor into a point. It lacks the keys that do not apply there."""
        point = {key: value for level in levels for key, value in level.items()}
        for key in self.conditions.inactive(point):
            point.pop(key, None)
        return point

    @property
    def _listed(self) -> dict[str, list[Point]]:
        return {name: levels for name, levels in self.factors.items() if isinstance(levels, list)}

    @cached_property
    def _branches(self) -> list[list[Sequence[int]]]:
        """For each combination of the factors that `when` depends on, the places of every listed factor's levels.

        A key that does not apply there has one place only. So many model families make a sum of grids, not a product.
        """
        listed, named = self._listed, {key for match in self.conditions.when.values() for key in match}
        deciding = [name for name, levels in listed.items() if named & levels[0].keys()]
        branches: list[list[Sequence[int]]] = []
        for places in itertools.islice(itertools.product(*(range(len(listed[n])) for n in deciding)), MAX_TRIALS + 1):
            chosen = dict(zip(deciding, places, strict=True))
            inactive = self.conditions.inactive(ChainMap(*(listed[name][at] for name, at in chosen.items())))
            free = {name: range(1 if name in inactive else len(levels)) for name, levels in listed.items()}
            branches.append([[chosen[name]] if name in chosen else free[name] for name in listed])
        return branches

    def _points(self, combinations: Iterable[Iterable[Point]]) -> list[Point]:
        points = list(map(self.point, itertools.islice(combinations, MAX_TRIALS)))
        if self.conditions.when:  # points that differed only in a key that does not apply are now the same
            points = list({tuple((key, id(value)) for key, value in one.items()): one for one in points}.values())
        return [point for point in points if not self.conditions.skips(point)]

    def _extremes(self, name: str) -> list[Point]:
        factor = self.factors[name]
        if isinstance(factor, Interval):
            return [{name: int(end) if factor.whole else end} for end in (factor.low, factor.high)]
        values: list[Any] = [level.get(name) for level in factor]
        if all(isinstance(value, int | float) for value in values) and not self.conditions.names(name):
            return [{name: min(values)}, {name: max(values)}]
        return factor
