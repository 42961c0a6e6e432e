"""CSV sniffing: detection of the separator, of any title above the table, of the header, and of the first data row."""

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

MAX_TITLE_ROWS = 12  # how far down, after any comments, the header is looked for by name
SEPARATORS = ("\t", ";", "|", ",")  # on a tie the first wins, since commas also turn up inside numbers
COMMENT = re.compile(r"(#+|%+|//) *")  # a comment mark, which may also start a value such as #ff0000
COMMENT_LINE = re.compile(r"(#+|%+|//)( |$)")  # a comment mark that stands apart from what follows it


class CsvRow(NamedTuple):
    """One row of a CSV text. A quoted cell can make it span several lines.

    Attributes:
        line: the row's first line, counted from 0.
        end: the line after the row's last.
        cells: the stripped cells.
    """

    line: int
    end: int
    cells: list[str]

    @property
    def filled(self) -> int:
        """The number of cells that are not empty."""
        return sum(map(bool, self.cells))


@dataclass(frozen=True)
class Layout:
    """How a delimited text is laid out.

    Attributes:
        separator: the character between cells.
        header: the column names, or None if there is no header.
        width: the number of columns.
        title: the first line of any text above the table, or "".
        sample: the first rows of data.
        numeric: the indices of the columns that hold mostly numbers.
        commented: whether a comment mark was removed from the header.
    """

    separator: str
    header: list[str] | None
    width: int
    title: str
    sample: list[CsvRow]
    numeric: list[int]
    commented: bool = False

    @property
    def notes(self) -> list[str]:
        """What was skipped or guessed, for the user to check."""
        notes = [f"skipped the text above the table: {self.title[:40]!r}"] if self.title else []
        if self.commented:
            notes.append("skipped the comment mark before the header")
        if self.header is None:
            notes.append(f"found no header, so the columns are named 1 to {self.width}")
        return notes


def plain_name(name: str) -> str:
    """Normalise a column name or category for matching: ignore case, extra spaces and a final full stop.

    Example:
        >>> plain_name("  Sepal   Length.")
        'sepal length'
    """
    return re.sub(r"(?<=\w)\.$", "", " ".join(unicodedata.normalize("NFKC", name).split()).casefold())


def strip_comment_mark(name: str) -> str:
    """Remove any comment mark from the start of a name."""
    mark = COMMENT.match(name)
    return name[mark.end() :] if mark else name


def collapse_alignment_tabs(text: str) -> str:
    """Replace each run of tabs with one tab, if the extra tabs only line the columns up.

    That is so if every row has the same number of filled cells, while the rows differ in their number of tabs.
    """
    if "\t\t" not in text and "\n\t" not in text:
        return text
    filled_counts, cell_counts = set(), set()
    for line in text.split("\n"):
        cells = line.rstrip().split("\t")
        filled = sum(bool(cell.strip()) for cell in cells)
        if filled > 1 and not COMMENT.match(line):
            filled_counts.add(filled)
            cell_counts.add(len(cells))
            if len(filled_counts) > 1:
                return text
    if len(cell_counts) <= 1:
        return text
    return re.sub(r"(?m)^[ \t]+|(?<=\t)[ \t]+", "", text)  # remove white space at the start of a line or after a tab


def start_of_line(text: str, line: int) -> int:
    """Return the offset in `text` at which a line starts. Lines count from 0."""
    at = 0
    for _ in range(line):
        at = text.index("\n", at) + 1
    return at


def rows(text: str, separator: str) -> Iterator[CsvRow]:
    """Split a text into rows lazily, skipping those whose cells are all empty."""
    lines = (line[0] for line in re.finditer(r"[^\n]*\n|[^\n]+", text))
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    line = 0
    for cells in reader:
        row, line = CsvRow(line, reader.line_num, [cell.strip() for cell in cells]), reader.line_num
        if row.filled:
            yield row


def find_layout(head: str, expected: Collection[str], what: str) -> Layout:
    """Detect the layout of a delimited text.

    Args:
        head: the first few hundred lines of the text.
        expected: the `plain_name` of each column that the caller expects. They help to recognise the header.
        what: the name of the file in error messages.

    Example:
        >>> layout = find_layout("Plants\\nheight;kind\\n1,5;fern\\n2,5;palm\\n", expected=[], what="plants.csv")
        >>> layout.title, layout.separator, layout.header
        ('Plants', ';', ['height', 'kind'])
    """
    separator, width, found = _detect_separator(head)
    if not found:
        raise InputError(f"{what} is empty. It needs a row for each example.")
    numeric, n_used = _profile_columns(found, width)
    # Columns are asked for by number when the file has no header, so weak signs of one are then ignored.
    by_number = bool(expected) and all(name.isdigit() for name in expected)

    def has_words_over_numbers(row: CsvRow) -> bool:
        cells = [row.cells[at] for at in numeric if at < len(row.cells)]
        return any(not is_missing(cell) and not is_number(cell) for cell in cells)

    def is_title(row: CsvRow, following: CsvRow) -> bool:
        is_lone_cell = row.filled == 1 and max(n_used, following.filled) > 1
        if is_lone_cell or len(row.cells) < width - 1:
            return True
        if COMMENT.match(row.cells[0]) and not is_missing(row.cells[0]):
            # A comment is the header only if it fits the table and the data starts right below it.
            names = _without_comment_mark(row, width, expected).cells
            if len(names) != width or has_words_over_numbers(following) or _is_comment_line(following):
                return True
            if by_number and _is_comment_line(row):
                return True
        return following.filled > row.filled and has_words_over_numbers(following)

    # The table starts at the row with an expected name or, failing that, at the first row that is not a title.
    named = _find_header_by_name(found, width, expected)
    top = named or 0
    while named is None and top + 1 < len(found) and is_title(found[top], found[top + 1]):
        top += 1
    first, rest = _without_comment_mark(found[top], width, expected), found[top + 1 :]
    title = " ".join(filter(None, found[0].cells)) if top else ""
    has_header = (
        named is not None
        or has_words_over_numbers(first)
        or (not by_number and _differs_from_data(first.cells, rest, numeric))
        or _is_pandas_default_header(first.cells)
    )
    if not has_header:
        return Layout(separator, None, width, title, found[top:], numeric)
    header = _fit_header_to_width(first, rest, width, separator, what)
    return Layout(separator, header, len(header), title, rest, numeric, commented=first != found[top])


def _profile_columns(found: list[CsvRow], width: int) -> tuple[list[int], int]:
    """Return the indices of the mostly numeric columns, and the number of columns that are not empty.

    Only the second half of the rows is examined, since it is clear of titles and headers.
    """
    uncommented = [row for row in found if not _is_comment_line(row)] or found
    later = [row.cells for row in uncommented[(len(uncommented) + 1) // 2 :] if len(row.cells) == width]
    samples = [[cell for cell in column if not is_missing(cell)][:20] for column in zip(*later, strict=True)]
    numeric = [at for at, cells in enumerate(samples) if 2 * sum(map(is_number, cells)) > len(cells)]
    return numeric, sum(map(bool, samples))


def _is_comment_line(row: CsvRow) -> bool:
    return COMMENT_LINE.match(row.cells[0]) is not None


def _without_comment_mark(row: CsvRow, width: int, expected: Collection[str]) -> CsvRow:
    """Remove the comment mark that numpy.savetxt puts before a header. "#" and "# of rooms" can be names, and stay."""
    first, *others = row.cells
    name = strip_comment_mark(first)
    if first and len(others) == width and others[-1] and not re.search(r"\w", first):  # a mark in a cell of its own
        return row._replace(cells=others)
    if plain_name(first) in expected or is_missing(first) or name.casefold().startswith("of "):
        return row
    return row._replace(cells=[name or first, *others])


def _find_header_by_name(found: list[CsvRow], width: int, expected: Collection[str]) -> int | None:
    """Return the index of an early row that the `expected` names show to be the header, or None."""
    n_comments = sum(1 for _ in takewhile(_is_comment_line, found))
    # Try the rows below any opening comments, and then those comments from the last to the first.
    below_comments = range(n_comments, min(len(found), n_comments + MAX_TITLE_ROWS))
    for at in [*below_comments, *reversed(range(n_comments))]:
        row = found[at]
        cells = _without_comment_mark(row, width, expected).cells
        if _is_comment_line(row) and len(cells) != width:
            continue
        names = [plain_name(cell) for cell in cells if cell]
        if at == 0 and len(set(names)) == len(names) > 1 and set(names) <= set(expected):
            return at  # nothing but expected names, which may even be numbers
        for name in names:
            if name not in expected or is_number(name):
                continue
            # Below the first row, a name that comes again in the next rows is a value, not a column's name.
            others = (other for other in found[at + 1 : at + 30] if other.cells != row.cells)
            if at == 0 or not any(name in map(plain_name, other.cells) for other in others):
                return at if row.filled > 1 else None
    return None


def _fit_header_to_width(header: CsvRow, rest: list[CsvRow], width: int, separator: str, what: str) -> list[str]:
    """Return a name, perhaps empty, for each column. Raise if the header does not fit the rows."""
    n_unnamed = width - len(header.cells)
    if separator == " " and header.filled > width:
        raise InputError(
            f"{what}: the header on line {header.line + 1} has {header.filled} names, but rows have {width} cells.\n"
            "Put quotes round any name that holds a space."
        )
    if n_unnamed <= 0 or not any(cell for row in rest for cell in row.cells[len(header.cells) :]):
        return header.cells + [""] * n_unnamed
    if n_unnamed == 1 and len({row.cells[0] for row in rest}) == len(rest):  # R leaves row names unnamed
        return ["", *header.cells]
    raise InputError(
        f"{what}: the header on line {header.line + 1} has {len(header.cells)} names, but rows have {width} cells.\n"
        "Name every column, and put quotes round any cell that holds the separator, such as a decimal comma."
    )


def _is_pandas_default_header(first: list[str]) -> bool:
    """Whether a row is 0, 1, 2 and so on, which is the header that pandas writes for unnamed columns."""
    counting = [cell for cell in first if cell.isdigit()]
    return len(counting) >= max(2, len(first) - 1) and counting == list(map(str, range(len(counting))))


class _Candidate(NamedTuple):
    n_agreeing: int  # the rows that have the commonest width
    separator: str
    width: int
    rows: list[CsvRow]


def _detect_separator(head: str) -> tuple[str, int, list[CsvRow]]:
    """Return the separator that gives the most rows the same width, with that width and all the rows."""
    candidates: list[_Candidate] = []
    for separator in (*SEPARATORS, " "):
        found = list(rows(head, separator))
        voting = [row for row in found if not _is_comment_line(row)] or found
        widths = Counter(len(row.cells) for row in reversed(voting) if len(row.cells) > 1)  # later rows win a tie
        width, n_agreeing = widths.most_common(1)[0] if widths else (1, 0)
        if separator == " " and 2 * max(candidate.n_agreeing for candidate in candidates) > len(voting):
            break  # any text has spaces, so they count only if no other separator fits most of the rows
        candidates.append(_Candidate(n_agreeing, separator, width, found))
    best = max(candidates, key=lambda candidate: candidate.n_agreeing)
    return best.separator, best.width, best.rows


def _differs_from_data(first: list[str], rest: list[CsvRow], numeric: list[int]) -> bool:
    """Whether a first row is a header although it has no word above a numeric column.

    It is a header if none of its words occurs in the categorical column below it. If the table has no categorical
    column, it is a header if it holds no number.
    """
    categorical = []
    for at, cell in enumerate(first):
        if at in numeric or is_missing(cell) or is_number(cell):
            continue
        column = [row.cells[at] for row in rest if at < len(row.cells)]
        if column and 2 * len(set(column)) <= len(column):  # its values repeat
            categorical.append((cell, column))
    if not categorical:
        return not any(map(is_number, first))
    return not any(plain_name(cell) in map(plain_name, column) for cell, column in categorical)
