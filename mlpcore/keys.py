"""Declaration and validation of keys. A key is a named setting, as in lr=0.1.

A key is a dataclass field with a default, a help text and a `Rule`. The rule converts each accepted value to one
canonical form, so that equal settings compare and hash equal however they were typed.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any

import numpy as np

from mlpcore.errors import InputError, did_you_mean


@dataclass(frozen=True)
class Rule:
    """The values that a key accepts.

    Attributes:
        allowed: describes those values in messages, such as "a number above 0".
        parse: returns the canonical form of a value, or raises if the value is not accepted.
        words: the accepted words, if any, from which a correction to a typo is suggested.
    """

    allowed: str
    parse: Callable[[Any], Any]
    words: tuple[str, ...] = ()


def key(default: Any, rule: Rule, about: str) -> Any:
    """Declare a key as a dataclass field.

    Args:
        default: the default value, in canonical form.
        rule: the values that the key accepts.
        about: the key's help text.

    Example:
        >>> @dataclass(frozen=True)
        ... class Settings:
        ...     act: str = key("relu", one_of("relu", "leaky_relu"), "activation")
        ...     __post_init__ = canonicalise
        >>> Settings(act="Leaky-ReLU").act
        'leaky_relu'
    """
    return field(default=default, metadata={"rule": rule, "about": about})


def canonical(declared: Field[Any], value: Any) -> Any:
    """Validate one value of a key.

    Args:
        declared: a dataclass field that was made by `key`.
        value: the value as the user gave it.

    Returns:
        The value in canonical form.

    Raises:
        InputError: if the key's rule does not accept the value.
    """
    rule: Rule = declared.metadata["rule"]
    try:
        return rule.parse(value)
    except (ValueError, TypeError, KeyError, OverflowError):
        raise InputError(
            f"{declared.name}={as_text(value)} is not allowed.{did_you_mean(value, rule.words)}\n"
            f"{declared.name} takes {rule.allowed}."
        ) from None


def canonicalise(settings: Any) -> None:
    """Validate every key of a frozen dataclass, and replace each value in place with its canonical form."""
    for declared in fields(settings):
        value = getattr(settings, declared.name)
        if value is not declared.default:
            object.__setattr__(settings, declared.name, canonical(declared, value))


def as_text(value: Any) -> str:
    """Format a value as it is typed on the command line.

    Example:
        >>> [as_text(value) for value in (0.1 + 0.2, (64, 32), (20,), None, True)]
        ['0.3', '[64,32]', '20', 'null', 'true']
    """
    if isinstance(value, tuple | list):
        return as_text(value[0]) if len(value) == 1 else f"[{','.join(map(as_text, value))}]"
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def one_of(*words: str, aliases: Mapping[str, str] | None = None) -> Rule:
    """Make a rule that accepts any of `words`, ignoring case, hyphens and underscores.

    Args:
        words: the canonical values.
        aliases: maps other accepted names, in lower case without hyphens or underscores, to canonical values.
    """

    def bare(word: object) -> str:
        return str(word).casefold().replace("_", "").replace("-", "").strip()

    known = {bare(word): word for word in words} | dict(aliases or {})
    return Rule(", ".join(words), lambda value: known[bare(value)], words)


def number(allowed: str, accepts: Callable[[float], bool]) -> Rule:
    """Make a rule for finite floats that pass `accepts`. `allowed` describes them in messages."""

    def parse(value: Any) -> float:
        # Rounding to twelve digits makes 0.1 + 0.2 equal 0.3. Adding 0.0 turns -0.0 into 0.0.
        rounded = float(f"{float(value):.12g}") + 0.0
        if isinstance(value, bool) or not math.isfinite(rounded) or not accepts(rounded):
            raise ValueError
        return rounded

    return Rule(allowed, parse)


def whole(allowed: str, accepts: Callable[[int], bool]) -> Rule:
    """Make a rule for integers that pass `accepts`. `allowed` describes them in messages."""

    def parse(value: Any) -> int:
        if isinstance(value, bool) or int(value) != float(value) or not accepts(int(value)):
            raise ValueError
        return int(value)

    return Rule(allowed, parse)


def optional(rule: Rule) -> Rule:
    """Make a rule that accepts None as well as the values of `rule`."""
    return Rule(f"{rule.allowed}, or null", lambda v: None if v is None else rule.parse(v), rule.words)


def text(allowed: str, accepts: Callable[[str], bool] = bool) -> Rule:
    """Make a rule for strings that pass `accepts`. `allowed` describes them in messages."""

    def parse(value: Any) -> str:
        if value is None or isinstance(value, list | tuple | dict) or not accepts(as_text(value)):
            raise ValueError
        return as_text(value)

    return Rule(allowed, parse)


def _parse_widths(value: Any) -> tuple[int, ...]:
    is_sequence = np.iterable(value) and not isinstance(value, str)
    return tuple(map(COUNT.parse, value if is_sequence else [value]))


POSITIVE = number("a number above 0", lambda value: value > 0)
NOT_NEGATIVE = number("a number from 0 up", lambda value: value >= 0)
SHARE = number("a number from 0 to below 1", lambda value: 0 <= value < 1)
COUNT = whole("a whole number from 1 up", lambda value: value >= 1)
SWITCH = Rule("true, false", lambda v: {"true": True, "false": False}[str(v).lower()], ("true", "false"))
WIDTHS = Rule("a width from 1 up, a list such as [64,32], or [] for no hidden layer", _parse_widths)
