"""The keys `when` and `skip`: where a key applies, and which combinations are never trained."""

from collections.abc import Mapping
from dataclasses import dataclass, field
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


def _holds(match: Match, values: Mapping[str, Any]) -> bool:
    return all(key in values and values[key] in wanted for key, wanted in match.items())
