"""`read_sheet`, which reads a table file or a DataFrame into named columns of plain numbers or text."""

import csv
import math
import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from experiments.data.decompression import unpack
from experiments.data.tables import csv_parser, excel_parquet_arff, number_parsing
from experiments.data.tables.categorical import as_categories
from experiments.data.tables.csv_layout import collapse_alignment_tabs, find_layout, plain_name
from experiments.data.tables.non_data_lines import blank_non_data_lines, format_line_numbers
from experiments.data.tables.summary_rows import find_total_rows
from experiments.data.tables.text_decoding import decode
from mlpcore.errors import InputError, did_you_mean

# The part of a text from which its layout is detected: any opening comments or blank lines, then 300 lines.
HEAD = re.compile(r"(?:(?:[#%] [^\n]*|[#%]?)\n)*+(?:[^\n]*(?:\n|\Z)){1,300}")
SAMPLE_CELLS = 20_000  # the cells from which the decimal mark is detected


@dataclass
class Sheet:
    """A table that has been read, before the types of its columns are inferred.

    Attributes:
        name: the name of the table in messages, usually its path.
        cells: (rows, columns). A column is either numeric or text. A text column is categorical, with stripped strings
            and "" for a blank. The index is each row's line number, counted from 1.
        has_header: whether the table named its columns. If not, they are named "1", "2" and so on.
        decimal: the decimal mark, "." or ",". It is None if neither the file nor the user has settled it.
        notes: what was guessed or skipped, for the user to check. Later steps append to it.
        exact: the text of the cells that a workbook or DataFrame stored as floats among text. Python wrote that
            text, so `decimal` does not apply to it.
    """

    name: str
    cells: pd.DataFrame
    has_header: bool = True
    decimal: str | None = "."
    notes: list[str] = field(default_factory=list)
    exact: Collection[str] = ()

    def find(self, name: str) -> str | None:
        """Return the exact name of the column that matches `name`, ignoring case and spacing, or None."""
        if name in self.cells:
            return name
        return next((str(column) for column in self.cells if plain_name(column) == plain_name(name)), None)

    def column(self, name: str, role: str) -> str:
        """Like `find`, but raise if there is no such column. `role`, such as "the label", goes in the message."""
        if (found := self.find(name)) is None:
            names = list(self.cells)
            raise InputError(
                f"{self.name} has no column {name!r} for {role}.{did_you_mean(name, names)}\n"
                f"Its columns are {', '.join(names[:15])}{', ...' if len(names) > 15 else ''}."
            )
        return found


def read_sheet(
    table: Any,
    as_text: Collection[str] = (),
    expected: Collection[str] = (),
    encoding: str | None = None,
    decimal: str | None = None,
    usual_mark: str | None = None,
    every_row: bool = False,
) -> Sheet:
    """Read a table, skipping the rows that are not data, such as titles, comments and totals.

    Args:
        table: a `Path` or a DataFrame.
        as_text: columns that stay text even if they hold numbers. Their names also help to recognise the header.
        expected: more column names that help to recognise the header.
        encoding: a text file's encoding. By default it is detected.
        decimal: "point" or "comma". By default it is detected from the cells.
        usual_mark: the decimal mark to use if the cells do not settle it, such as the training table's.
        every_row: whether to keep the rows that look like totals.

    Returns:
        The columns, with notes on what was skipped or guessed.

    Example:
        >>> frame = pd.DataFrame({"City": ["Oslo", " Rome", "Lima", "Total"], "Sales": [1, 2, 4, 7]})
        >>> sheet = read_sheet(frame)
        >>> sheet.cells[sheet.find("city")].tolist()
        ['Oslo', 'Rome', 'Lima']
        >>> sheet.notes
        ['skipped totals or means of the other rows: line 4']
    """
    as_text = {plain_name(name) for name in as_text}
    mark = number_parsing.MARKS[decimal] if decimal else None
    if isinstance(table, pd.DataFrame):
        sheet = _from_frame(table, "the DataFrame", as_text, mark)
    else:
        sheet = _from_file(table, as_text, {*as_text, *map(plain_name, expected)}, encoding, mark, usual_mark)
    if every_row:
        return sheet
    totals = find_total_rows(sheet.cells, sheet.decimal or ".")
    if totals.any():
        lines = format_line_numbers(list(sheet.cells.index[totals]))
        sheet.notes.append(f"skipped totals or means of the other rows: {lines}")
        sheet.cells = sheet.cells[~totals]
    return sheet


def _from_file(
    path: Path, as_text: set[str], expected: set[str], encoding: str | None, mark: str | None, usual_mark: str | None
) -> Sheet:
    what = str(path)
    suffix, content = unpack(path)
    exact: set[str] = set()
    if suffix in (".parquet", ".pq", ".parq"):
        return _from_frame(excel_parquet_arff.read_parquet(content, what), what, as_text, mark)
    if suffix in (".xlsx", ".xlsm"):
        page, notes = excel_parquet_arff.read_workbook(content, what)
        # A worksheet can have titles and extra headers too, so it takes the same route as a CSV.
        text = page.to_csv(header=False, index=False, sep="\t", lineterminator="\n")
        exact = _stored_numbers(page)
    else:
        text, notes = decode(content, suffix, encoding, what)
        if excel_parquet_arff.ARFF.match(text):
            text = excel_parquet_arff.arff_as_csv(text, what)
        else:
            text = collapse_alignment_tabs(text)
    del content  # free the bytes before parsing
    try:
        head = HEAD.match(text)
        layout = find_layout(head[0] if head else "", expected, what)
        if layout.sample:
            text, layout, skipped = blank_non_data_lines(text, layout, what)
            notes += skipped
        if not layout.sample:
            raise InputError(f"{what} has a header and no rows. It needs a row for each example.")
        sample = (cell for row in layout.sample[: SAMPLE_CELLS // layout.width + 1] for cell in row.cells)
        mark = mark or number_parsing.decimal_mark(cell for cell in sample if cell not in exact)
        mark = mark or (usual_mark if layout.separator != "," else None)
        cells = csv_parser.parse(text, layout, mark, as_text, what)
    except (csv.Error, pd.errors.ParserError) as error:
        raise InputError(f"{what} cannot be split into cells ({error}).\nLook for an unclosed quote.") from None
    return Sheet(what, cells, layout.header is not None, mark, [*layout.notes, *notes], exact)


def _from_frame(frame: pd.DataFrame, what: str, as_text: set[str], mark: str | None) -> Sheet:
    names = csv_parser.column_names([str(name).strip() for name in frame], frame.shape[1], what)
    frame = frame.set_axis(names, axis=1).set_axis(range(1, len(frame) + 1))
    cells = {}
    for name, column in frame.items():
        if column.dtype.kind in "iuf" and plain_name(name) not in as_text:
            cells[name] = column.astype(float)
        elif column.dtype == object:
            cells[name] = as_categories(column.map(str, na_action="ignore"))
        else:
            cells[name] = as_categories(column)
    table = pd.DataFrame(cells)
    return Sheet(what, table, decimal=mark or ".", exact=_stored_numbers(frame.loc[:, table.dtypes == "category"]))


def _stored_numbers(frame: pd.DataFrame) -> set[str]:
    """Return the text of every finite float in the frame, for `Sheet.exact`."""
    columns = (column for _, column in frame.items() if column.dtype.kind in "fO" and column.dtype != "str")
    return {str(cell) for column in columns for cell in column if isinstance(cell, float) and math.isfinite(cell)}
