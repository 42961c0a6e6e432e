"""The search space: which keys a sweep varies, and over which values."""

import itertools
import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from experiments.core.limits import MAX_TRIALS

Point = dict[str, Any]  # a value for each swept key and config group

INACTIVE = "–"  # stands in a table for the value of a key that does not apply to that run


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
        """How many points `grid` has, counted without listing them."""
        return math.prod(len(levels) for levels in self.factors.values() if isinstance(levels, list))

    def grid(self) -> list[Point]:
        """Every combination of the listed values."""
        return self._product([levels for levels in self.factors.values() if isinstance(levels, list)])

    def corners(self) -> list[Point]:
        """The grid with each numeric key at its two extremes only. These are enough to check a search's settings."""
        return self._product([self._extremes(name) for name in self.factors])

    def point(self, levels: Iterable[Point]) -> Point:
        """Join one level of each factor into a point."""
        return {key: value for level in levels for key, value in level.items()}

    def _product(self, factors: list[list[Point]]) -> list[Point]:
        return [self.point(levels) for levels in itertools.islice(itertools.product(*factors), MAX_TRIALS)]

    def _extremes(self, name: str) -> list[Point]:
        factor = self.factors[name]
        if isinstance(factor, Interval):
            return [{name: int(end) if factor.whole else end} for end in (factor.low, factor.high)]
        values: list[Any] = [level.get(name) for level in factor]
        if all(isinstance(value, int | float) for value in values):
            return [{name: min(values)}, {name: max(values)}]
        return factor
