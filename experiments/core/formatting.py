"""Numbers, lists and users' text, written for people to read."""

import re
from collections.abc import Iterable, Mapping


def format_number(value: float, digits: int = 4) -> str:
    """Round to significant digits, and write a large number without an exponent.

    >>> format_number(0.123456), format_number(182_437)
    ('0.1235', '182,400')
    """
    text = f"{value:.{digits}g}"
    return f"{float(text):,.0f}" if 10**digits <= abs(float(text)) < 1e12 else text


def format_duration(seconds: float) -> str:
    """A time as it is typed, in the largest unit that gives a whole number.

    >>> format_duration(7200), format_duration(90)
    ('2h', '90s')
    """
    return next((f"{seconds / n:g}{unit}" for unit, n in (("h", 3600), ("m", 60)) if not seconds % n), f"{seconds:g}s")


def listed(items: Iterable[str], most: int = 5, word: str = "and") -> str:
    """Join items as a sentence does, naming at `most` so many.

    >>> listed(["a", "b", "c", "d"], most=3)
    'a, b and 2 more'
    """
    items = list(items)
    if len(items) > most:
        items[most - 1 :] = [f"{len(items) - most + 1:,} more"]
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} {word} {items[-1]}"


def counted(n: int, noun: str) -> str:
    """A number with its noun, such as "1 trial" or "2,000 trials"."""
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def configuration_name(settings: Mapping[str, object]) -> str:
    """A name such as "lr=0.2 act=tanh"."""
    return " ".join(f"{key}={value}" for key, value in settings.items()) or "this configuration"


def printable(text: str) -> str:
    """Replace control characters with spaces, so that a user's text cannot steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
