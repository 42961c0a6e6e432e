"""Removal of the lines of a CSV that are not data: comments, repeated headers, rows of types or units, and totals.

Only totals with too few cells to be parsed are removed here. `summary_rows.py` finds the others after parsing.
"""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from experiments.data.tables import csv_layout
from experiments.data.tables.csv_layout import COMMENT, CsvRow, Layout, plain_name, start_of_line, strip_comment_mark
from experiments.data.tables.number_parsing import is_missing, is_number
from experiments.data.tables.summary_rows import TOTAL_WORD
from mlpcore.errors import InputError

MAX_EXTRA_HEADERS = 3  # rows of types or units below the column names
TYPE_NAME = re.compile(  # such as float64, or R's <dbl>
    r"<?(u?int(eger)?\d*|float\d*|double|dbl|real|num(eric|ber)?|decimal|continuous|discrete|nominal|ordinal|text"
    r"|categor(y|ical)|factor|fct|str(ing)?|chr|(var)?char(acter)?|object|bool(ean)?|lgl|date(time)?|class|meta"
    r"|ignore)>?",
    re.IGNORECASE,
)
ORANGE_ROLES = ("class", "meta", "ignore", "weight")  # the third header row of the Orange toolkit's files
# About a million characters, up to the end of a line. Case-folding the text in one piece could fill the memory.
BLOCK = re.compile(r"(?s:.{1,1000000})[^\n]*\n?")
HORIZONTAL_RULE = re.compile(r":?[-–—=_+]+:?")  # such as Markdown's :---:


def blank_non_data_lines(text: str, layout: Layout, what: str) -> tuple[str, Layout, list[str]]:
    """Empty the lines that are not data. They are not deleted, so the other lines keep their numbers.

    Args:
        text: the file's complete text.
        layout: from `csv_layout.find_layout`, with at least one row in its sample.
        what: the name of the file in error messages.

    Returns:
        The new text, its layout, and notes on what was skipped.
    """
    extra = _extra_headers(layout)
    skipped: dict[str, list[CsvRow]] = defaultdict(list)
    if extra:
        skipped["a further header, as of types or units"] = extra
    start = layout.sample[len(extra)].line
    # A repeated header is searched for by its longest name, which is the least likely to occur in the data.
    words = [name for name in _header_names(layout.header or [""]) if not is_number(name)]
    name = max(words, key=len, default=None)
    rows_to_check: Iterable[CsvRow] = ()
    if _may_have_non_data_lines(text, start, name):
        rows_to_check = csv_layout.rows(text, layout.separator)
    for row in rows_to_check:
        if row.line < start:
            continue
        if any(row.cells == header.cells for header in extra) or _repeats_header(row, layout, name, what):
            skipped["a repeated header"].append(row)
        elif _is_comment(row, layout):
            skipped["comments"].append(row)
        elif len(row.cells) < layout.width - 1 and TOTAL_WORD.fullmatch(row.cells[0]):
            skipped["totals"].append(row)
    if not skipped:
        return text, layout, []
    lines, notes = text.split("\n"), []
    for kind, found in skipped.items():
        notes.append(f"skipped {kind}: {format_line_numbers([row.line + 1 for row in found])}")
        for row in found:
            lines[row.line : row.end] = [""] * (row.end - row.line)
    return "\n".join(lines), replace(layout, sample=[row for row in layout.sample if lines[row.line]]), notes


def format_line_numbers(numbers: list[int]) -> str:
    """Format line numbers for a note, such as "line 4" or "lines 4, 9, 12 and 2 more"."""
    noun = "lines" if len(numbers) > 1 else "line"
    more = f" and {len(numbers) - 3:,} more" if len(numbers) > 3 else ""
    return f"{noun} {', '.join(map(str, numbers[:3]))}{more}"


def _extra_headers(layout: Layout) -> list[CsvRow]:
    """Return the rows right below the header that describe the columns, such as their types or units."""
    if not layout.header:
        return []
    if len(layout.sample) > 2 and _holds_roles(layout.sample[1], layout.sample[2:]):
        return layout.sample[:2]  # an Orange file has a row of types, which can be any words, then a row of roles
    extra: list[CsvRow] = []
    for at, row in enumerate(layout.sample[:MAX_EXTRA_HEADERS]):
        below = layout.sample[at + 1 :]
        if not below or _is_comment(row, layout) or not _describes_columns(row, below, layout):
            break
        extra.append(row)
    return extra


def _holds_roles(row: CsvRow, below: list[CsvRow]) -> bool:
    """Whether a row holds only blanks and Orange's roles, none of which is also a value in the column below."""
    roles = {at: cell for at, cell in enumerate(row.cells) if cell}
    unseen = (cell in ORANGE_ROLES and not _occurs_in_column(cell, at, below) for at, cell in roles.items())
    return "" in row.cells and all(unseen)


def _describes_columns(row: CsvRow, below: list[CsvRow], layout: Layout) -> bool:
    """Whether a row below the header is a rule, types or units. A row that shares a text value with the data is not."""
    if all(HORIZONTAL_RULE.fullmatch(cell) for cell in row.cells if cell):
        return True
    filled = {at: cell for at, cell in enumerate(row.cells) if not is_missing(cell)}
    data = [other for other in below[MAX_EXTRA_HEADERS:] if other.cells != row.cells]
    if any(at not in layout.numeric and _occurs_in_column(cell, at, data) for at, cell in filled.items()):
        return False
    if filled and all(TYPE_NAME.fullmatch(cell) for cell in filled.values()):
        return True
    # A row of units has words above the numeric columns. "1" is allowed, as the unit of a dimensionless quantity.
    over_numbers = [cell for at, cell in filled.items() if at in layout.numeric and cell != "1"]
    # Cells such as <5 and 3+ are data. The unit 1/s looks the same, so a minority of such cells is allowed.
    bounds = [cell for cell in over_numbers if re.match(r"[-<>~≤≥= ]*\d", cell)]
    return not any(map(is_number, over_numbers)) and 2 * len(bounds) < len(over_numbers)


def _occurs_in_column(cell: str, at: int, others: list[CsvRow]) -> bool:
    return any(plain_name(other.cells[at]) == plain_name(cell) for other in others if at < len(other.cells))


def _may_have_non_data_lines(text: str, start: int, name: str | None) -> bool:
    """Search quickly from line `start` on, so that a large clean file need not be split into rows in Python."""
    signs = [r'\n[ "]*(#|%|//|(grand |sub)?total)']  # a line that starts like a comment or a total
    if name:
        # The header's name as a complete word. The look-behind comes last so that the search starts with a literal.
        signs.append(rf"{re.escape(name)}(?!\w)(?<!\w{re.escape(name)})")
    blocks = ("\n" + block[0].casefold() for block in BLOCK.finditer(text, start_of_line(text, start)))
    return any(re.search(sign, block) for block in blocks for sign in signs)


def _repeats_header(row: CsvRow, layout: Layout, name: str | None, what: str) -> bool:
    if not layout.header or not name or name not in " ".join(row.cells).casefold():
        return False
    names, own = _header_names(layout.header), _header_names(row.cells)
    if own != names and sorted(own) == sorted(names):
        raise InputError(
            f"{what}, line {row.line + 1}: the header comes again, with its columns in another order.\n"
            "Join the parts by name, as pandas.concat does."
        )
    return own == names


def _header_names(cells: list[str]) -> list[str]:
    return [cell.casefold() for cell in [strip_comment_mark(cells[0]), *cells[1:]] if cell]


def _is_comment(row: CsvRow, layout: Layout) -> bool:
    """Whether a row is a comment. #12, #ff0000 and #N/A can start a row of data, so it must also not fit the table."""
    first = row.cells[0]
    if not COMMENT.match(first) or is_missing(first):
        return False
    over_numbers = [row.cells[at] for at in layout.numeric if at < len(row.cells)]
    words = [cell for cell in over_numbers if not is_missing(cell) and not is_number(cell)]
    starts_numeric_column = 0 in layout.numeric
    mostly_words = 2 * len(words) > len(over_numbers)
    return row.filled == 1 or starts_numeric_column or mostly_words or len(row.cells) < layout.width
