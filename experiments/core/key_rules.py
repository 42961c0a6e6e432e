"""The rules for those run keys whose values are more than a number or a word."""

import re
from collections.abc import Mapping
from typing import Any

from mlpcore import keys

SECONDS_IN = {"": 1, "s": 1, "m": 60, "min": 60, "h": 3600, "d": 86400}
THRESHOLD_SCORES = ("f1", "balanced_acc")


def as_list(value: Any) -> list[Any]:
    """One value counts as a list of one."""
    return list(value) if isinstance(value, list | tuple) else [value]


def _seconds(value: Any) -> float:
    if not (found := re.fullmatch(r"(.*?) ?(s|m|min|h|d|)", str(value).strip().lower())):
        raise ValueError
    seconds: float = keys.POSITIVE.parse(found[1]) * SECONDS_IN[found[2]]
    return seconds


def _by_name(value: Any) -> dict[str, Any]:
    if not isinstance(value, Mapping) or not value:
        raise ValueError
    return {str(name): item for name, item in value.items()}


def _bounds(value: Any) -> dict[str, float]:
    any_number = keys.number("", lambda _: True)
    bounds = {keys.one_of("min", "max").parse(end): any_number.parse(at) for end, at in _by_name(value).items()}
    if len(bounds) == 2 and bounds["min"] > bounds["max"]:
        raise ValueError
    return bounds


def _devices(value: Any) -> str | tuple[int, ...]:
    if str(value).lower() == "all":
        return "all"
    if not isinstance(value, list | tuple) or not value:  # gpus=2 could mean two of them, or the third
        raise ValueError
    return tuple(dict.fromkeys(map(keys.whole("", lambda index: index >= 0).parse, value)))


def _threshold(value: Any) -> Any:
    return value if value in THRESHOLD_SCORES else keys.number("", lambda at: 0 < at < 1).parse(value)


NAMES = keys.Rule("a list of names such as [a,b]", lambda value: tuple(map(keys.text("").parse, as_list(value))))
DURATION = keys.Rule("seconds, or a time such as 90s, 30m or 8h", _seconds)
THRESHOLD = keys.Rule("f1, balanced_acc, or a probability between 0 and 1", _threshold, THRESHOLD_SCORES)
DEVICES = keys.Rule("a list such as [0,1], or all", _devices, ("all",))
COMBINATIONS = keys.Rule(
    "a list such as [{lr:0.01,depth:3},{lr:0.1}]", lambda value: tuple(map(_by_name, as_list(value)))
)
CONDITIONS = keys.Rule(
    "a condition for each key, such as {momentum:{optimizer:sgd}}",
    lambda value: {key: _by_name(needs) for key, needs in _by_name(value).items()},
)
BOUNDS = keys.Rule(
    "a min or a max for each score, such as {ms:{max:5}}",
    lambda value: {score: _bounds(bounds) for score, bounds in _by_name(value).items()},
)
