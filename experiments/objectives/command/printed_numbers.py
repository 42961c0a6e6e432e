"""Finding named numbers in one line of a program's output."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

Numbers = dict[str, float]

# These join the name that follows them, so that "train loss" and "val loss" are two names.
QUALIFIER = r"(?i:train(?:ing)?|val(?:id(?:ation)?)?|dev|eval|test(?:ing)?|best|avg|average|mean|final)"
NAME = rf"(?:{QUALIFIER} ){{0,3}}[A-Za-z_][\w./@-]{{0,80}}"
NUMBER = (
    r"[-+]?(?:\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+/[1-9]\d*|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:nan|inf(?:inity)?))"
)
WRAPPER = r"(?:[\w.]{1,30}\()?"  # as in tensor(0.31) and np.float64(0.31)
ENDING = r"(?:%|m?s)?(?!\w|[.,:/]\d)"  # so that 1.2k, 0,31 and 12:30 are not read in part


class NumberFinder:
    """Reads `NAME=NUMBER`, `NAME: NUMBER` and a table's row of a name and a number. A percentage stays as printed.

    Args:
        wanted: names to find whatever characters they have.

    Example:
        >>> NumberFinder([]).in_text("epoch 3 | train loss: 1.5e-2 | acc=91.2% | right: 9/10")
        {'train loss': 0.015, 'acc': 91.2, 'right': 0.9}
    """

    def __init__(self, wanted: Collection[str]) -> None:
        name = "|".join([*map(re.escape, sorted(wanted)), NAME])
        self.pair = re.compile(rf"""(?<![\w./@-])({name})["']? *[:=]\s*["']?{WRAPPER}({NUMBER}){ENDING}""")
        self.row = re.compile(rf"^[\s│|]*({name})(?: *[│|] *| {{2,}})({NUMBER})%?[\s│|]*$")

    def in_text(self, line: str) -> Numbers:
        return {name: _as_float(text) for name, text in self.pair.findall(line) or self.row.findall(line)}


def in_json(line: str) -> Numbers | None:
    """The numbers in a line that is a JSON object, or None for any other line.

    >>> in_json('{"eval": {"acc": 0.9}, "note": "loss: 3"}')
    {'eval.acc': 0.9}
    """
    if line.startswith("{"):
        with suppress(ValueError, RecursionError, OverflowError):
            return dict(_flattened(json.loads(line), ""))
    return None


def _flattened(values: dict[str, Any], prefix: str) -> Iterator[tuple[str, float]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from _flattened(value, f"{prefix}{name}.")
        elif isinstance(value, int | float):
            yield prefix + name, float(value)
        elif isinstance(value, str) and re.fullmatch(NUMBER, value):
            yield prefix + name, _as_float(value)


def _as_float(text: str) -> float:
    above, _, below = text.replace(",", "").partition("/")
    return float(above) / float(below or 1)
