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
    """The rows that hold anything, comments aside."""
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 0
    for cells in reader:
        row, line = Row(line, [cell.strip() for cell in cells]), reader.line_num
        if row.filled:
            yield row


def find_layout(head: str, expected: Collection[str], what: str) -> Layout:
    """`head` is the start of the text. A row that holds one of the `expected` names is a header."""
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

    top = 0
    while top + 1 < len(found) and is_title(found[top], found[top + 1]):
        top += 1
    first, rest = found[top], found[top + 1 :]
    title = next((cell for row in found[:top] for cell in row.cells if cell), "")
    named = any(plain_name(cell) in expected and not is_number(cell) for cell in first.cells)
    if not (named or has_words_over_numbers(first) or _stands_out(first.cells, rest, numeric)):
        return Layout(separator, None, width, title, found[top:])
    header = first.cells
    if len(header) == width - 1:  # a separator after each row of data, or R's unnamed row names
        header = [*header, ""] if not any(row.cells[-1] for row in rest) else ["", *header]
    return Layout(separator, header, max(width, len(header)), title, rest)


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
    counting = [cell for cell in first if cell.isdigit()]
    if len(counting) >= max(2, len(first) - 1) and counting == list(map(str, range(len(counting)))):
        return True  # pandas's names for unnamed columns
    texts = [(cell, [row.cells[at] for row in rest if at < len(row.cells)]) for at, cell in enumerate(first)
             if at not in numeric and not is_missing(cell) and not is_number(cell)]  # fmt: skip
    repeating = [(cell, column) for cell, column in texts if 0 < 2 * len(set(column)) <= len(column)]
    if not repeating:
        return not any(map(is_number, first))
    return not any(plain_name(cell) in map(plain_name, column) for cell, column in repeating)
