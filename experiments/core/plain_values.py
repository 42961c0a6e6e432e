"""Plain values: those that can be typed on a command line, as opposed to objects that only Python can give."""

import re
from typing import Any

MAX_ITEMS = 20  # a longer list is data, not a setting
# Text that a command line would read as something else: nothing, a boolean, null, a number, a list, a dict or a quote.
READS_AS_OTHER_TYPE = re.compile(
    r"|true|false|null|nan|[-+]?(inf|[\d_.]*\d[\d_.]*(e[-+]?\d+)?)|[\[{\"].*", re.IGNORECASE
)


def is_plain(value: Any) -> bool:
    """Whether it is a number, text, a boolean, None, or a short list or dict of those."""
    if type(value) is dict:
        return all(type(name) is str for name in value) and is_plain(list(value.values()))
    if type(value) in (list, tuple):
        return len(value) <= MAX_ITEMS and all(map(is_plain, value))
    return type(value) in (bool, int, float, str, type(None))


def as_typed(value: Any) -> str:
    """A plain value as it is typed after `key=`.

    >>> print(as_typed([1, 1.0, "1", "relu", None]))
    [1,1.0,"1",relu,null]
    """
    if isinstance(value, list | tuple):
        return f"[{','.join(map(as_typed, value))}]"
    if isinstance(value, dict):
        entries = ",".join(f"{name}:{as_typed(item)}" for name, item in value.items())
        return f"{{{entries}}}"
    if not isinstance(value, str):
        return "null" if value is None else repr(value).lower()
    if re.fullmatch(r"[\w./-]+", value, re.ASCII) and not READS_AS_OTHER_TYPE.fullmatch(value):
        return value
    # Backslashes need doubling only where a quote follows them, the closing one included.
    escaped = re.sub(r'(\\*)("|\Z)', lambda end: end[1] * 2 + (end[2] and '\\"'), value)
    return f'"{escaped}"'


def escape_interpolations(value: Any) -> Any:
    r"""Mark each ${ in a plain value as text, so that resolving the result gives the value back.

    >>> print(escape_interpolations("Hello ${name}"))
    Hello \${name}
    """
    if type(value) is dict:
        return {name: escape_interpolations(item) for name, item in value.items()}
    if type(value) is list:
        return list(map(escape_interpolations, value))
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", value) if isinstance(value, str) else value
