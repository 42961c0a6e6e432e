"""The error that users are meant to read."""

import difflib
from collections.abc import Iterable
from importlib.util import find_spec


class InputError(ValueError):
    """Something that the user can put right. The message names the cause and the fix."""


class MissingExtraError(InputError, ImportError):
    """An optional library is not installed."""


def require_extra(module: str, extra: str, purpose: str) -> None:
    if find_spec(module) is None:
        raise MissingExtraError(
            f"{purpose} needs {module}, which comes with the extra mlp-sweep[{extra}].\n"
            f'In the project\'s folder, run: python -m pip install ".[{extra}]"'
        )


def did_you_mean(typed: object, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest spelling; empty if none is near."""
    spellings = {word.casefold(): word for word in known}
    nearest = difflib.get_close_matches(str(typed).casefold(), spellings, n=1)
    return f" Did you mean {spellings[nearest[0]]}?" if nearest else ""
