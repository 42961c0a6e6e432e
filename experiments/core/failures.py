"""A sweep's failed trials, grouped by their cause."""

import re
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple

MAX_CAUSES = 40
MAX_NAMED = 50  # trials of each cause
MAX_LOGS = 3  # of each cause
MAX_LOG = 4000  # characters
NUMBER = re.compile(r"0x[\da-f]+|-?[\d.]+(e[-+]?\d+)?")
TERMINAL_CODE = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\)|\(B)|[\x00-\x08\x1b]")


class Failure(NamedTuple):
    """A trial that failed."""

    name: str
    error: str
    log: str


class FailureGroup(NamedTuple):
    """The trials that failed in one way."""

    n_trials: int
    examples: list[Failure]  # the first few
    others: list[str]  # the names of the next


def cause_of(error: str) -> str:
    """An error without its numbers, which differ between trials that fail alike."""
    return NUMBER.sub("#", error)


def by_cause(errors: list[str]) -> list[list[int]]:
    """For each cause, the places of its errors in the list. The commonest cause comes first.

    >>> by_cause(["KeyError: 'a'", "tried 2 GB", "tried 16.5 GB"])
    [[1, 2], [0]]
    """
    places = defaultdict(list)
    for place, error in enumerate(errors):
        places[cause_of(error)].append(place)
    return sorted(places.values(), key=len, reverse=True)[:MAX_CAUSES]


def group_failures(
    errors: list[str], name_at: Callable[[int], str], log_at: Callable[[int], str]
) -> list[FailureGroup]:
    """Group the failed trials. The two functions give a trial's name and log, from its place in `errors`."""
    return [
        FailureGroup(
            len(places),
            [Failure(name_at(place), readable(errors[place]), readable(log_at(place))) for place in places[:MAX_LOGS]],
            [name_at(place) for place in places[MAX_LOGS:MAX_NAMED]],
        )
        for places in by_cause(errors)
    ]


def readable(log: str) -> str:
    r"""The end of a log, where the traceback is. It has no colour codes, and a redrawn line has only its last state.

    >>> readable("10%\r90%\r\n\x1b[1;31mout of memory\x1b[0m")
    '90%\nout of memory'
    """
    lines = TERMINAL_CODE.sub("", log).split("\n")
    text = "\n".join(line.rstrip("\r").rpartition("\r")[2] for line in lines)
    return text if len(text) <= MAX_LOG else f"…{text[-MAX_LOG:]}"
