"""Searching, filtering and sorting the list of sweeps."""

import math
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from experiments.core.status import STATES, ListedSweep


def _by_score(entry: ListedSweep) -> tuple[bool, str, float]:
    """Scores of different metrics cannot be compared, so each metric's sweeps stay together."""
    if entry.metric is None or entry.score is None:
        return True, "", math.inf
    return False, entry.metric.title, -entry.metric.sign * entry.score


ORDERS: dict[str, Callable[[ListedSweep], Any]] = {
    "newest": lambda entry: (entry.state != "running", -entry.date),
    "oldest": lambda entry: entry.date,
    "name": lambda entry: entry.name.casefold(),
    "score": _by_score,
    "failures": lambda entry: -entry.progress.n_failed,
}


class ListQuery(NamedTuple):
    """What the form above the list holds. The fields are also the parameters of the page's address."""

    search: str = ""
    state: str = ""  # empty for any
    sort: str = "newest"

    @classmethod
    def of(cls, parameters: Mapping[str, str]) -> "ListQuery":
        state, sort = parameters.get("state", ""), parameters.get("sort", "")
        return cls(parameters.get("search", ""), state if state in STATES else "", sort if sort in ORDERS else "newest")

    def matches(self, entry: ListedSweep) -> bool:
        """Whether the sweep is in that state, and each word is somewhere in its name, its command or its result."""
        text = f"{entry.name} {entry.command} {entry.best} {entry.headline}".casefold()
        return self.state in ("", entry.state) and all(word in text for word in self.search.casefold().split())

    def in_order(self, entries: list[ListedSweep]) -> list[ListedSweep]:
        return sorted(entries, key=ORDERS[self.sort])
