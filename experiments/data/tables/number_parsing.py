"""Numbers as people write them: 1,234.5 and 1.234,5, with units, and the ways to say that one is missing."""

import re
import unicodedata
from collections.abc import Iterable

MISSING = frozenset(
    ["", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "none", "?", "-", "--", "–", "—", ".", "missing",
     "unknown", "\\n", "#div/0!", "#value!", "#null!", "#num!", "#ref!"]
)  # fmt: skip
TRUTH = {"true": 1.0, "false": 0.0}
MARKS = {"point": ".", "comma": ","}

_UNITS = re.compile(r"^([-+]?) ?[$€£¥₹] ?| ?[$€£¥₹%]$")
_GROUPING = {".": ", '’", ",": ". '’"}
_FORMS = {
    mark: re.compile(
        rf"[-+]?(([1-9][0-9]{{0,2}}([{grouping}][0-9]{{2,3}})*[{grouping}][0-9]{{3}}|[0-9]+)(\{mark}[0-9]*)?"
        rf"|\{mark}[0-9]+)([eE][-+]?[0-9]+)?|[-+]?(?i:inf|infinity)"
    )
    for mark, grouping in _GROUPING.items()
}


def is_missing(cell: str) -> bool:
    return cell.casefold() in MISSING


def parse(cell: str, mark: str) -> float | None:
    """The cell's value with this decimal mark, or None if it is no such number."""
    bare = _UNITS.sub(r"\1", " ".join(unicodedata.normalize("NFKC", cell).split()).replace("−", "-"))
    if bare.startswith("(") and bare.endswith(")"):  # an accountant's minus
        bare = "-" + _UNITS.sub(r"\1", bare[1:-1])
    if not _FORMS[mark].fullmatch(bare):
        return None
    return float(re.sub(f"[{_GROUPING[mark]}]", "", bare).replace(",", "."))


def is_number(cell: str) -> bool:
    return parse(cell, ".") is not None or parse(cell, ",") is not None


def truths_alike(keys: list[str]) -> list[str]:
    """Lower-case keys, with 1 and 0 as true and false if they stand beside those words and nothing else."""
    words = {"1": "true", "0": "false"}
    mixed = {"true", "false"} & set(keys) and set(keys) <= {"", *words, *words.values()}
    return [words.get(key, key) for key in keys] if mixed else keys


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that most of the cells need; None if they read as well with either."""
    lead = sum((parse(cell, ".") is not None) - (parse(cell, ",") is not None) for cell in cells)
    return None if lead == 0 else "." if lead > 0 else ","
