"""Declaring a key once: its default, the values it takes, and their one canonical form."""

import math
from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any

import numpy as np

from mlpcore.errors import InputError, did_you_mean


@dataclass(frozen=True)
class Rule:
    allowed: str
    parse: Callable[[Any], Any]  # gives the canonical value, or raises
    words: tuple[str, ...] = ()


def key(default: Any, rule: Rule, about: str) -> Any:
    return field(default=default, metadata={"rule": rule, "about": about})


def canonical(declared: Field[Any], value: Any) -> Any:
    rule: Rule = declared.metadata["rule"]
    try:
        return rule.parse(value)
    except (ValueError, TypeError, KeyError, OverflowError):
        raise InputError(
            f"{declared.name}={as_text(value)} is not allowed.{did_you_mean(value, rule.words)}\n"
            f"{declared.name} takes {rule.allowed}."
        ) from None


def canonicalise(settings: Any) -> None:
    """Check and rewrite, in place, every key of a frozen dataclass."""
    for declared in fields(settings):
        value = getattr(settings, declared.name)
        if value is not declared.default:
            object.__setattr__(settings, declared.name, canonical(declared, value))


def as_text(value: Any) -> str:
    """A value as it is typed on the command line."""
    if isinstance(value, tuple | list):
        return as_text(value[0]) if len(value) == 1 else f"[{','.join(map(as_text, value))}]"
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def one_of(*words: str, aliases: Mapping[str, str] | None = None) -> Rule:
    def bare(word: object) -> str:
        return str(word).casefold().replace("_", "").replace("-", "").strip()

    known = {bare(word): word for word in words} | dict(aliases or {})
    return Rule(", ".join(words), lambda value: known[bare(value)], words)


def number(allowed: str, accepts: Callable[[float], bool]) -> Rule:
    def parse(value: Any) -> float:
        # Twelve digits make 0.1 + 0.2 and 0.3 one value.
        rounded = float(f"{float(value):.12g}") + 0.0
        if isinstance(value, bool) or not math.isfinite(rounded) or not accepts(rounded):
            raise ValueError
        return rounded

    return Rule(allowed, parse)


def whole(allowed: str, accepts: Callable[[int], bool]) -> Rule:
    def parse(value: Any) -> int:
        if isinstance(value, bool) or int(value) != float(value) or not accepts(int(value)):
            raise ValueError
        return int(value)

    return Rule(allowed, parse)


def optional(rule: Rule) -> Rule:
    return Rule(f"{rule.allowed}, or null", lambda v: None if v is None else rule.parse(v), rule.words)


def text(allowed: str, accepts: Callable[[str], bool] = bool) -> Rule:
    def parse(value: Any) -> str:
        if value is None or isinstance(value, list | tuple | dict) or not accepts(as_text(value)):
            raise ValueError
        return as_text(value)

    return Rule(allowed, parse)


POSITIVE = number("a number above 0", lambda value: value > 0)
NOT_NEGATIVE = number("a number from 0 up", lambda value: value >= 0)
SHARE = number("a number from 0 to below 1", lambda value: 0 <= value < 1)
COUNT = whole("a whole number from 1 up", lambda value: value >= 1)
SWITCH = Rule("true, false", lambda v: {"true": True, "false": False}[str(v).lower()], ("true", "false"))
WIDTHS = Rule(
    "a width from 1 up, a list such as [64,32], or [] for no hidden layer",
    lambda value: tuple(map(COUNT.parse, value if np.iterable(value) and not isinstance(value, str) else [value])),
)
