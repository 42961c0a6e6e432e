"""Quoting a command for the user's shell: cmd.exe on Windows, and bash or zsh elsewhere."""

import re
import shlex
import sys
from collections.abc import Iterable

IS_WINDOWS = sys.platform == "win32"


def quote(word: str) -> str:
    """The word as it must be typed, so that a program gets it unchanged."""
    if IS_WINDOWS:
        return _quote_for_cmd(word)
    quoted = shlex.quote(word)
    return f"'{word}'" if quoted.startswith("=") else quoted  # zsh reads =name as the path of a program


def join(words: Iterable[str]) -> str:
    """The line that a user types to run these words."""
    return " ".join(map(quote, words))


def split(line: str) -> list[str]:
    """The inverse of `join`."""
    if not IS_WINDOWS:
        return shlex.split(line)
    return [_unquote_for_cmd(word) for word in re.findall(r'(?:"[^"]*"|[^\s"])+', line)]


def _quote_for_cmd(word: str) -> str:
    """A quote inside quotes is doubled, and so are the backslashes before any quote."""
    if re.fullmatch(r"[\w+=:,./-]+", word):
        return word
    pieces = word.split("%") if word.count("%") > 1 else [word]  # cmd.exe would expand "%NAME%", and not %"NAME"%
    return "%".join('"' + re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", piece) + '"' for piece in pieces)


def _unquote_for_cmd(word: str) -> str:
    pieces = re.findall(r'"((?:[^"]|"")*)"', word)
    return "%".join(re.sub(r'(\\*)\1(?:"(")|\Z)', r"\1\2", piece) for piece in pieces) if pieces else word
