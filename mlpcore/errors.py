"""Exceptions whose messages are written for users, and helpers that word those messages."""

import difflib
from collections.abc import Iterable
from importlib.util import find_spec


class InputError(ValueError):
    """A mistake that the user can correct. The message names the cause and the fix."""


class MissingExtraError(InputError, ImportError):
    """An optional library is not installed."""


def require_extra(module: str, extra: str, purpose: str) -> None:
    """Raise `MissingExtraError` unless an optional library is installed.

    Args:
        module: the library's import name, such as "pyarrow".
        extra: the extra of mlp-sweep that installs it, such as "parquet".
        purpose: what needs the library. It is the subject of the message, such as "Reading a.parquet".
    """
    if find_spec(module) is None:
        raise MissingExtraError(
            f"{purpose} needs {module}, which comes with the extra mlp-sweep[{extra}].\n"
            f'In the project\'s folder, run: python -m pip install ".[{extra}]"'
        )


def did_you_mean(typed: object, known: Iterable[str]) -> str:
    """Suggest the known word that is closest to a mistyped one.

    Args:
        typed: what the user wrote.
        known: the valid words.

    Returns:
        A sentence with a leading space, to append to a message. It is empty if no word is close.

    Example:
        >>> did_you_mean("sigmiod", ["sigmoid", "tanh"])
        ' Did you mean sigmoid?'
    """
    spellings = {word.casefold(): word for word in known}
    nearest = difflib.get_close_matches(str(typed).casefold(), spellings, n=1)
    return f" Did you mean {spellings[nearest[0]]}?" if nearest else ""
