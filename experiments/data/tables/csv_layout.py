"""Where the table lies in a text: its separator, its header, and its first row of data."""

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from experiments.data.tables.number_parsing import is_missing, is_number
from mlpcore.errors import InputError

TITLE_ROWS = 12
SEPARATORS = ("\t", ";", "|", ",")  # on a tie the first wins, since commas also turn up inside numbers
COMMENT = re.compile(r"(#+|%+|//) *")


class CsvRow(NamedTuple):
    line: int  # where it starts, from 0
    end: int  # the line after its last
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
    sample: list[CsvRow]  # the first rows of data
    numeric: list[int]  # the columns that hold mostly numbers
    commented: bool = False  # whether a comment mark was taken off the header

    @property
    def notes(self) -> list[str]:
        """What the user should know of it."""
        notes = [f"skipped what stands above the table: {self.title[:40]!r}"] if self.title else []
        if self.commented:
            notes.append("skipped the comment mark before the header")
        if self.header is None:
            notes.append(f"found no header, so the columns are named 1 to {self.width}")
        return notes


def plain_name(name: str) -> str:
    """The form in which names and categories are matched: case, spacing and a full stop make no difference."""
    return re.sub(r"(?<=\w)\.$", "", " ".join(unicodedata.normalize("NFKC", name).split()).casefold())


def uncommented(name: str) -> str:
    """A name without the comment mark before it."""
    return name[mark.end() :] if (mark := COMMENT.match(name)) else name


def unaligned(text: str) -> str:
    """Where tabs only line the columns up, so that rows differ in length but not in content, one tab for each run."""
    if "\t\t" not in text and "\n\t" not in text:
        return text
    shapes = set()
    for line in text.split("\n"):
        cells = line.rstrip().split("\t")
        if (filled := sum(bool(cell.strip()) for cell in cells)) > 1 and not COMMENT.match(line):
            shapes.add((filled, len(cells)))
            if filled != min(shapes)[0] or filled != max(shapes)[0]:
                return text
    return re.sub(r"(?m)^[ \t]+|(?<=\t)[ \t]+", "", text) if len(shapes) > 1 else text


def start_of_line(text: str, line: int) -> int:
    """Where it lies in the text. Lines count from 0."""
    at = 0
    for _ in range(line):
        at = text.index("\n", at) + 1
    return at


def rows(text: str, separator: str) -> Iterator[CsvRow]:
    """The rows that hold anything."""
    lines = (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 0
    for cells in reader:
        row, line = CsvRow(line, reader.line_num, [cell.strip() for cell in cells]), reader.line_num
        if row.filled:
            yield row


def find_layout(head: str, expected: Collection[str], what: str) -> Layout:
    """`head` is the start of the text, and `expected` the plain names of columns that are asked for."""
    separator, width, found = _split(head)
    if not found:
        raise InputError(f"{what} is empty. It needs a row for each example.")
    plain = [row for row in found if not _is_remark(row)] or found
    later = [row.cells for row in plain[(len(plain) + 1) // 2 :] if len(row.cells) == width]
    columns = [[cell for cell in column if not is_missing(cell)] for column in zip(*later, strict=True)]
    numeric = [at for at, cells in enumerate(columns) if 2 * sum(map(is_number, cells[:20])) > len(cells[:20])]
    used = sum(map(bool, columns))
    by_number = bool(expected) and all(name.isdigit() for name in expected)  # so there is no header to be had

    def has_words_over_numbers(row: CsvRow) -> bool:
        cells = [row.cells[at] for at in numeric if at < len(row.cells)]
        return any(not is_missing(cell) and not is_number(cell) for cell in cells)

    def is_title(row: CsvRow, following: CsvRow) -> bool:
        if row.filled == 1 < max(used, following.filled) or len(row.cells) < width - 1:
            return True
        if COMMENT.match(row.cells[0]) and not is_missing(row.cells[0]):
            names = _without_mark(row, width, expected).cells
            if len(names) != width or has_words_over_numbers(following) or _is_remark(following):
                return True
            if by_number and _is_remark(row):
                return True
        return following.filled > row.filled and has_words_over_numbers(following)

    named = _named_row(found, width, expected)
    top = named or 0
    while named is None and top + 1 < len(found) and is_title(found[top], found[top + 1]):
        top += 1
    first, rest = _without_mark(found[top], width, expected), found[top + 1 :]
    title = " ".join(filter(None, found[0].cells)) if top else ""
    by_look = has_words_over_numbers(first) or (not by_number and _stands_out(first.cells, rest, numeric))
    if named is None and not by_look and not _counts_from_zero(first.cells):
        return Layout(separator, None, width, title, found[top:], numeric)
    header = _widened(first, rest, width, separator, what)
    return Layout(separator, header, len(header), title, rest, numeric, first != found[top])


def _is_remark(row: CsvRow) -> bool:
    return re.match(r"(#+|%+|//)( |$)", row.cells[0]) is not None


def _without_mark(row: CsvRow, width: int, expected: Collection[str]) -> CsvRow:
    """A header as numpy.savetxt writes it, without its mark. "#" and "# of rooms" can be names, and stay."""
    first, *others = row.cells
    name = uncommented(first)
    if first and len(others) == width and others[-1] and not re.search(r"\w", first):  # a mark in a cell of its own
        return row._replace(cells=others)
    if plain_name(first) in expected or is_missing(first) or name.casefold().startswith("of "):
        return row
    return row._replace(cells=[name or first, *others])


def _named_row(found: list[CsvRow], width: int, expected: Collection[str]) -> int | None:
    """An early row that holds an expected name which is not also a value, or nothing but expected names."""
    remarks = sum(1 for _ in takewhile(_is_remark, found))
    for at in [*range(remarks, min(len(found), remarks + TITLE_ROWS)), *reversed(range(remarks))]:
        row = found[at]
        cells = _without_mark(row, width, expected).cells
        if _is_remark(row) and len(cells) != width:
            continue
        names = [plain_name(cell) for cell in cells if cell]
        if at == 0 and len(set(names)) == len(names) > 1 and set(names) <= set(expected):
            return at
        for name in (name for name in names if name in expected and not is_number(name)):
            others = (other for other in found[at + 1 : at + 30] if other.cells != row.cells)
            if at == 0 or not any(name in map(plain_name, other.cells) for other in others):
                return at if row.filled > 1 else None
    return None


def _widened(header: CsvRow, rest: list[CsvRow], width: int, separator: str, what: str) -> list[str]:
    short = width - len(header.cells)
    if separator == " " and header.filled > width:
        raise InputError(
            f"{what}: the header on line {header.line + 1} has {header.filled} names, but rows have {width} cells.\n"
            "Put quotes round any name that holds a space."
        )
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


def _split(head: str) -> tuple[str, int, list[CsvRow]]:
    """The separator that gives the most rows one width."""
    options: list[tuple[int, str, int, list[CsvRow]]] = []
    for separator in (*SEPARATORS, " "):
        found = list(rows(head, separator))
        voting = [row for row in found if not _is_remark(row)] or found
        widths = Counter(len(row.cells) for row in reversed(voting) if len(row.cells) > 1)
        width, agreeing = widths.most_common(1)[0] if widths else (1, 0)
        if separator == " " and 2 * max(option[0] for option in options) > len(voting):
            break  # any text has spaces, so they count only where nothing else will do
        options.append((agreeing, separator, width, found))
    return max(options, key=lambda option: option[0])[1:]


def _stands_out(first: list[str], rest: list[CsvRow], numeric: list[int]) -> bool:
    """Whether a row with no words over numbers is a header all the same."""
    texts = [(cell, [row.cells[at] for row in rest if at < len(row.cells)]) for at, cell in enumerate(first)
             if at not in numeric and not is_missing(cell) and not is_number(cell)]  # fmt: skip
    repeating = [(cell, column) for cell, column in texts if 0 < 2 * len(set(column)) <= len(column)]
    if not repeating:
        return not any(map(is_number, first))
    return not any(plain_name(cell) in map(plain_name, column) for cell, column in repeating)
