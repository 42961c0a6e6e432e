"""Users' text on a terminal."""

import re


def printable(text: str) -> str:
    """Control characters would let it steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", text)
