"""Values that can be typed, as opposed to objects that only Python can give."""

from typing import Any

MOST_ITEMS = 20  # a longer list is data, not a setting


def is_plain(value: Any) -> bool:
    if type(value) is dict:
        return all(type(name) is str for name in value) and is_plain(list(value.values()))
    if type(value) in (list, tuple):
        return len(value) <= MOST_ITEMS and all(map(is_plain, value))
    return type(value) in (bool, int, float, str, type(None))
