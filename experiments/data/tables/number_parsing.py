"""Parsing of numbers as people write them (1,234.5 or 1.234,5, with currency or % signs), and missing-value markers."""

import re
import unicodedata
from collections.abc import Iterable

MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "?", "-", "--", "–", "—", ".", "missing",
     "unknown", "\\n", "#div/0!", "#value!", "#null!", "#num!", "#ref!"]
)  # fmt: skip
TRUE_FALSE = {"true": 1.0, "false": 0.0}
MARKS = {"point": ".", "comma": ","}

# A currency sign before the number, or a currency or percent sign after it. Group 1 keeps a leading + or -.
_UNITS = re.compile(r"^([-+]?) ?[$€£¥₹] ?| ?[$€£¥₹%]$")
_GROUPING = {".": ", '’", ",": ". '’"}  # the thousands separators that go with each decimal mark
_NUMBER_PATTERNS = {
    mark: re.compile(
        r"[-+]?("
        rf"([1-9][0-9]{{0,2}}([{grouping}][0-9]{{2,3}})*[{grouping}][0-9]{{3}}"  # 1,234,567 or the Indian 12,34,567
        r"|[0-9]+)"  # or digits without separators
        rf"(\{mark}[0-9]*)?"  # then an optional fraction
        rf"|\{mark}[0-9]+"  # or a fraction alone, such as .5
        r")([eE][-+]?[0-9]+)?"  # then an optional exponent
        r"|[-+]?(?i:inf|infinity)"
    )
    for mark, grouping in _GROUPING.items()
}


def is_missing(cell: str) -> bool:
    """Whether a stripped cell is empty or is a missing-value marker, such as NA or ?."""
    return cell.casefold() in MISSING


def parse(cell: str, mark: str) -> float | None:
    """Parse a number. Thousands separators and currency or percent signs are dropped, so 40% is 40.

    Args:
        cell: the text.
        mark: the decimal mark, "." or ",".

    Returns:
        The value, or None if the text is not a number with that decimal mark.

    Example:
        >>> parse("$1,234.50", "."), parse("1.234,5 €", ","), parse("(40%)", ".")
        (1234.5, 1234.5, -40.0)
        >>> parse("1,5", ".") is None
        True
    """
    normalised = " ".join(unicodedata.normalize("NFKC", cell).split()).replace("−", "-")
    bare = _UNITS.sub(r"\1", normalised)
    if bare.startswith("(") and bare.endswith(")"):  # accountants write a negative number in parentheses
        bare = "-" + _UNITS.sub(r"\1", bare[1:-1])
    if not _NUMBER_PATTERNS[mark].fullmatch(bare):
        return None
    return float(re.sub(f"[{_GROUPING[mark]}]", "", bare).replace(",", "."))


def is_number(cell: str) -> bool:
    """Whether a cell is a number with either decimal mark."""
    return parse(cell, ".") is not None or parse(cell, ",") is not None


def unify_booleans(values: list[str]) -> list[str]:
    """Rewrite "1" and "0" as "true" and "false" if the lower-case `values` mix the two styles and hold nothing else."""
    words = {"1": "true", "0": "false"}
    distinct = set(values)
    has_words = "true" in distinct or "false" in distinct
    if has_words and distinct <= {"", "1", "0", "true", "false"}:
        return [words.get(value, value) for value in values]
    return values


def decimal_mark(cells: Iterable[str]) -> str | None:
    """Detect the decimal mark.

    Args:
        cells: any texts. Those that are not numbers make no difference.

    Returns:
        "." or ",", whichever makes more of the cells valid numbers. None if it is a tie.

    Example:
        >>> decimal_mark(["1,5", "2"]), decimal_mark(["1,500", "2"])
        (',', None)
    """
    lead_of_point = sum((parse(cell, ".") is not None) - (parse(cell, ",") is not None) for cell in cells)
    if lead_of_point == 0:
        return None
    return "." if lead_of_point > 0 else ","
