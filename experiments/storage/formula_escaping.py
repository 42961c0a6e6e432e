"""Marking a CSV cell with an apostrophe, so that a spreadsheet does not run a user's text as a formula."""

import re

# A cell that starts like a formula and is not just a signed number. It may have apostrophes of its own in front.
FORMULA = re.compile(r"'*(?![-+]?\d*\.?\d+(e[-+]?\d+)?\Z)[-+=@\t\r]")


def escape(cell: object) -> object:
    """Put an apostrophe before text that starts like a formula.

    >>> escape("=1+1"), escape("-0.5")
    ("'=1+1", '-0.5')
    """
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def unescape(cell: str) -> str:
    """The inverse of `escape`."""
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell
