"""Lines among the data that are not data: comments, the header again, types or units, and short totals."""

import re
from collections import defaultdict
from dataclasses import replace

from experiments.data.tables.csv_layout import COMMENT, CsvRow, Layout, plain_name, rows, start_of_line, uncommented
from experiments.data.tables.number_parsing import is_missing, is_number
from experiments.data.tables.total_rows import TOTAL
from mlpcore.errors import InputError

MOST_HEADERS = 3  # below the names
TYPE = re.compile(
    r"<?(u?int(eger)?\d*|float\d*|double|dbl|real|num(eric|ber)?|decimal|continuous|discrete|nominal|ordinal|text"
    r"|categor(y|ical)|factor|fct|str(ing)?|chr|(var)?char(acter)?|object|bool(ean)?|lgl|date(time)?|class|meta"
    r"|ignore)>?",
    re.IGNORECASE,
)
ROLES = ("class", "meta", "ignore", "weight")
BLOCK = re.compile(r"(?s:.{1,1000000})[^\n]*\n?")  # whole lines; a copy of the whole text would fill the memory
RULE = re.compile(r":?[-–—=_+]+:?")


def without_clutter(text: str, layout: Layout, what: str) -> tuple[str, Layout, list[str]]:
    """The text with such lines emptied, so that the others keep their numbers; its layout; and notes."""
    extra = _extra_headers(layout)
    skipped: dict[str, list[CsvRow]] = defaultdict(list)
    if extra:
        skipped["a further header, as of types or units"] = extra
    start = layout.sample[len(extra)].line
    name = max((name for name in _names(layout.header or [""]) if not is_number(name)), key=len, default=None)
    for row in rows(text, layout.separator) if _may_be_cluttered(text, start, name) else ():
        if row.line < start:
            continue
        if any(row.cells == header.cells for header in extra) or _repeats_header(row, layout, name, what):
            skipped["a repeated header"].append(row)
        elif _is_comment(row, layout):
            skipped["comments"].append(row)
        elif len(row.cells) < layout.width - 1 and TOTAL.fullmatch(row.cells[0]):
            skipped["totals"].append(row)
    if not skipped:
        return text, layout, []
    lines, notes = text.split("\n"), []
    for kind, found in skipped.items():
        notes.append(f"skipped {kind}: {on_lines([row.line + 1 for row in found])}")
        for row in found:
            lines[row.line : row.end] = [""] * (row.end - row.line)
    return "\n".join(lines), replace(layout, sample=[row for row in layout.sample if lines[row.line]]), notes


def on_lines(numbers: list[int]) -> str:
    """Line numbers for a note."""
    more = f" and {len(numbers) - 3:,} more" if len(numbers) > 3 else ""
    return f"line{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:3]))}{more}"


def _extra_headers(layout: Layout) -> list[CsvRow]:
    if layout.header and len(layout.sample) > 2 and _holds_roles(layout.sample[1], layout.sample[2:]):
        return layout.sample[:2]  # Orange's types, which can be any words, and then its roles
    extra: list[CsvRow] = []
    for at, row in enumerate(layout.sample[:MOST_HEADERS] if layout.header else []):
        below = layout.sample[at + 1 :]
        if not below or _is_comment(row, layout) or not _describes(row, below, layout):
            break
        extra.append(row)
    return extra


def _holds_roles(row: CsvRow, below: list[CsvRow]) -> bool:
    roles = {at: cell for at, cell in enumerate(row.cells) if cell}
    unseen = (cell in ROLES and not _occurs(cell, at, below) for at, cell in roles.items())
    return "" in row.cells and all(unseen)


def _describes(row: CsvRow, below: list[CsvRow], layout: Layout) -> bool:
    """Whether a row under the header says what the columns are. One that shares a value with the data does not."""
    if all(RULE.fullmatch(cell) for cell in row.cells if cell):
        return True
    filled = {at: cell for at, cell in enumerate(row.cells) if not is_missing(cell)}
    data = [other for other in below[MOST_HEADERS:] if other.cells != row.cells]
    if any(at not in layout.numeric and _occurs(cell, at, data) for at, cell in filled.items()):
        return False
    if filled and all(TYPE.fullmatch(cell) for cell in filled.values()):
        return True
    over_numbers = [cell for at, cell in filled.items() if at in layout.numeric and cell != "1"]  # 1 is a unit too
    bounds = [cell for cell in over_numbers if re.match(r"[-<>~≤≥= ]*\d", cell)]  # such as <5 and 3+, but also 1/s
    return not any(map(is_number, over_numbers)) and 2 * len(bounds) < len(over_numbers)


def _occurs(cell: str, at: int, others: list[CsvRow]) -> bool:
    return any(plain_name(other.cells[at]) == plain_name(cell) for other in others if at < len(other.cells))


def _may_be_cluttered(text: str, start: int, name: str | None) -> bool:
    """A quick look from line `start` on, which spares a large clean file the walk through its rows."""
    signs = [r'\n[ "]*(#|%|//|(grand |sub)?total)']
    signs += [rf"{re.escape(name)}(?!\w)(?<!\w{re.escape(name)})"] if name else []
    blocks = ("\n" + block[0].casefold() for block in BLOCK.finditer(text, start_of_line(text, start)))
    return any(re.search(sign, block) for block in blocks for sign in signs)


def _repeats_header(row: CsvRow, layout: Layout, name: str | None, what: str) -> bool:
    if not layout.header or not name or name not in " ".join(row.cells).casefold():
        return False
    names, own = _names(layout.header), _names(row.cells)
    if own != names and sorted(own) == sorted(names):
        raise InputError(
            f"{what}, line {row.line + 1}: the header comes again, with its columns in another order.\n"
            "Join the parts by name, as pandas.concat does."
        )
    return own == names


def _names(cells: list[str]) -> list[str]:
    return [cell.casefold() for cell in [uncommented(cells[0]), *cells[1:]] if cell]


def _is_comment(row: CsvRow, layout: Layout) -> bool:
    """#12, #ff0000 and #N/A can start a row of data, so a comment must also fail to fit the table."""
    first = row.cells[0]
    if not COMMENT.match(first) or is_missing(first):
        return False
    over_numbers = [row.cells[at] for at in layout.numeric if at < len(row.cells)]
    words = [cell for cell in over_numbers if not is_missing(cell) and not is_number(cell)]
    return row.filled == 1 or 0 in layout.numeric or 2 * len(words) > len(over_numbers) or len(row.cells) < layout.width
