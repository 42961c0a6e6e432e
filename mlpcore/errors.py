"""The error that users are meant to read."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """Something that the user can put right. The message names the cause and the fix."""


def did_you_mean(typed: object, known: Iterable[str]) -> str:
    """A sentence, with a leading space, that offers the nearest spelling; empty if none is near."""
    spellings = {word.casefold(): word for word in known}
    nearest = difflib.get_close_matches(str(typed).casefold(), spellings, n=1)
    return f" Did you mean {spellings[nearest[0]]}?" if nearest else ""
