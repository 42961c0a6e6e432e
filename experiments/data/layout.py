"""Where the table lies in a text: its separator, its header, and its first row of data."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from experiments.data.numbers import is_missing, is_number
from mlpcore.errors import InputError

TITLE_ROWS = 12
SEPARATORS = ("\t", ";", "|", ",")  # on a tie the first wins, since commas also turn up inside numbers


class Row(NamedTuple):
    line: int  # where it starts, from 0
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str] | None
    width: int
    title: str  # what stands above the table
    sample: list[Row]  # the first rows of data


def plain_name(name: str) -> str:
    """The form in which names and categories are matched: case, spacing and a full stop make no difference."""
    return re.sub(r"(?<=\w)\.$", "", " ".join(unicodedata.normalize("NFKC", name).split()).casefold())


def rows(text: str, separator: str) -> Iterator[Row]:
    """The rows that hold anything."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 0
    for cells in reader:
        row, line = Row(line, [cell.strip() for cell in cells]), reader.line_num
        if row.filled:
            yield row


def find_layout(head: str, expected: Collection[str], what: str) -> Layout:
    """`head` is the start of the text, and `expected` the plain names of columns that are asked for."""
    separator, width, found = _split(head)
    if not found:
        raise InputError(f"{what} is empty. It needs a row for each example.")
    later = [row.cells for row in found[(len(found) + 1) // 2 :] if len(row.cells) == width]
    columns = [[cell for cell in column if not is_missing(cell)] for column in zip(*later, strict=True)]
    numeric = [at for at, cells in enumerate(columns) if 2 * sum(map(is_number, cells[:20])) > len(cells[:20])]
    used = sum(map(bool, columns))

    def has_words_over_numbers(row: Row) -> bool:
        cells = [row.cells[at] for at in numeric if at < len(row.cells)]
        return any(not is_missing(cell) and not is_number(cell) for cell in cells)

    def is_title(row: Row, following: Row) -> bool:
        if row.filled == 1 < max(used, following.filled) or len(row.cells) < width - 1:
            return True
        if row.cells[0].startswith("#") and len(row.cells) != width:
            return True
        return following.filled > row.filled and has_words_over_numbers(following)

    named = _named_row(found, expected)
    top = named or 0
    while named is None and top + 1 < len(found) and is_title(found[top], found[top + 1]):
        top += 1
    first, rest = found[top], found[top + 1 :]
    title = next((cell for row in found[:top] for cell in row.cells if cell), "")
    by_number = bool(expected) and all(name.isdigit() for name in expected)  # so there is no header to be had
    by_look = has_words_over_numbers(first) or (not by_number and _stands_out(first.cells, rest, numeric))
    if named is None and not by_look and not _counts_from_zero(first.cells):
        return Layout(separator, None, width, title, found[top:])
    header = _widened(first, rest, width, what)
    return Layout(separator, header, len(header), title, rest)


def _named_row(found: list[Row], expected: Collection[str]) -> int | None:
    """An early row that holds an expected name which is not also a value, or nothing but expected names."""
    for at, row in enumerate(found[:TITLE_ROWS]):
        names = [plain_name(cell) for cell in row.cells if cell]
        if at == 0 and len(set(names)) == len(names) > 1 and set(names) <= set(expected):
            return at
        for name in (name for name in names if name in expected and not is_number(name)):
            if at == 0 or not any(name in map(plain_name, other.cells) for other in found[at + 1 : at + 30]):
                return at if row.filled > 1 else None
    return None


def _widened(header: Row, rest: list[Row], width: int, what: str) -> list[str]:
    short = width - len(header.cells)
    if short <= 0 or not any(cell for row in rest for cell in row.cells[len(header.cells) :]):
        return header.cells + [""] * short
    if short == 1 and len({row.cells[0] for row in rest}) == len(rest):  # R's row names
        return ["", *header.cells]
    raise InputError(
        f"{what}: the header on line {header.line + 1} has {len(header.cells)} names, but rows have {width} cells.\n"
        "Name every column, and put quotes round any cell that holds the separator, such as a decimal comma."
    )


def _counts_from_zero(first: list[str]) -> bool:
    """pandas's names for unnamed columns."""
    counting = [cell for cell in first if cell.isdigit()]
    return len(counting) >= max(2, len(first) - 1) and counting == list(map(str, range(len(counting))))


def _split(head: str) -> tuple[str, int, list[Row]]:
    """The separator that gives the most rows one width."""
    options: list[tuple[int, str, int, list[Row]]] = []
    for separator in (*SEPARATORS, " "):
        found = list(rows(head, separator))
        widths = Counter(len(row.cells) for row in reversed(found) if len(row.cells) > 1)
        width, agreeing = widths.most_common(1)[0] if widths else (1, 0)
        if separator == " " and 2 * max(option[0] for option in options) > len(found):
            break  # any text has spaces, so they count only where nothing else will do
        options.append((agreeing, separator, width, found))
    return max(options, key=lambda option: option[0])[1:]


def _stands_out(first: list[str], rest: list[Row], numeric: list[int]) -> bool:
    """Whether a row with no words over numbers is a header all the same."""
    texts = [(cell, [row.cells[at] for row in rest if at < len(row.cells)]) for at, cell in enumerate(first)
             if at not in numeric and not is_missing(cell) and not is_number(cell)]  # fmt: skip
    repeating = [(cell, column) for cell, column in texts if 0 < 2 * len(set(column)) <= len(column)]
    if not repeating:
        return not any(map(is_number, first))
    return not any(plain_name(cell) in map(plain_name, column) for cell, column in repeating)
