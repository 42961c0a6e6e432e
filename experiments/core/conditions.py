"""The keys `when` and `skip`: where a key applies, and which combinations are never trained."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

Match = dict[str, list[Any]]  # it holds where each of these keys has one of its listed values


@dataclass(frozen=True)
class Conditions:
    """The conditions and exclusions of a space.

    Attributes:
        when: for each conditional key, where it applies. A key comes after those that its condition names.
        skip: the combinations that are never trained.
        fixed: the values of the keys that are not swept, since a condition may name those too.

    Example:
        >>> conditions = Conditions(when={"momentum": {"optimizer": ["sgd"]}})
        >>> conditions.inactive({"optimizer": "adam", "momentum": 0.9})
        ['momentum']
    """

    when: dict[str, Match] = field(default_factory=dict)
    skip: list[Match] = field(default_factory=list)
    fixed: dict[str, Any] = field(default_factory=dict)

    def inactive(self, point: Mapping[str, Any]) -> list[str]:
        """The keys that do not apply at a point. A key that depends on one of those does not apply either."""
        values, inactive = {**self.fixed, **point}, []
        for key, match in self.when.items():
            if not _holds(match, values):
                inactive.append(key)
                values.pop(key, None)
        return inactive

    def names(self, key: str) -> bool:
        """Whether any condition or exclusion depends on the key's value."""
        return any(key in match for match in (*self.when.values(), *self.skip))

    def skips(self, point: Mapping[str, Any]) -> bool:
        """Whether the point is excluded. It must have only the keys that apply."""
        return any(_holds(match, {**self.fixed, **point}) for match in self.skip)


def as_conditions(grids: list[Match], default: Callable[[str, Match], Any]) -> tuple[dict[str, Match], list[Match]]:
    """The `when` and `skip` under which a grid of all the values holds just the points of these grids.

    One key that every grid has tells the families apart, as `model` does. A key applies only to the families that have
    it. Where a family has it in some grids only, it has its `default` in the others.

    Example:
        >>> grids = [{"kernel": ["linear"], "C": [1]}, {"kernel": ["rbf"], "C": [1, 9], "gamma": [2, 3]}]
        >>> as_conditions(grids, default=lambda key, grid: None)
        ({'gamma': {'kernel': ['rbf']}}, [{'kernel': ['linear'], 'C': [9]}])
    """
    shared = [key for key in grids[0] if all(key in grid for grid in grids)]
    options = {key: _families(grids, key) for key in shared} or {"": [grids]}
    selector = min(options, key=lambda key: sum(len(_union(one)) - len(grid) for one in options[key] for grid in one))
    families = [
        [{key: grid.get(key) or [default(key, grid)] for key in _union(family)} for grid in family]
        for family in options[selector]
    ]
    filled = [grid for family in families for grid in family]
    values = _union(filled)
    when = {
        key: {selector: [family[0][selector][0] for family in families if key in family[0]]}
        for key in values
        if not all(key in grid for grid in filled)
    }
    order = sorted(values, key=lambda key: key != selector)
    return when, list(_outside(filled, {key: values[key] for key in order}))


def _union(grids: list[Match]) -> Match:
    union: Match = {}
    for key, value in ((name, one) for grid in grids for name in grid for one in grid[name]):
        if value not in union.setdefault(key, []):
            union[key].append(value)
    return union


def _families(grids: list[Match], key: str) -> list[list[Match]]:
    """For each value of the key, the grids that have it, narrowed to that value."""
    return [[grid | {key: [value]} for grid in grids if value in grid[key]] for value in _union(grids)[key]]


def _outside(grids: list[Match], values: Match) -> Iterator[Match]:
    """Matches that cover the combinations of `values` which none of the grids has."""
    if not grids:
        yield {}
    elif key := next((key for key in values if key in grids[0]), None):
        by_holders: dict[tuple[bool, ...], list[Any]] = {}
        for value in values[key]:
            by_holders.setdefault(tuple(value in grid[key] for grid in grids), []).append(value)
        rest = {other: values[other] for other in values if other != key}
        for holders, alike in by_holders.items():
            narrowed = {key: alike} if len(by_holders) > 1 else {}
            yield from (narrowed | match for match in _outside(list(compress(grids, holders)), rest))


def _holds(match: Match, values: Mapping[str, Any]) -> bool:
    return all(key in values and values[key] in wanted for key, wanted in match.items())
