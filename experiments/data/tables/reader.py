"""A table file or a DataFrame as named columns, each either plain numbers or text."""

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
from experiments.data.tables.csv_layout import find_layout, plain_name, unaligned
from experiments.data.tables.non_data_lines import on_lines, without_clutter
from experiments.data.tables.text_decoding import decode
from experiments.data.tables.total_rows import total_rows
from mlpcore.errors import InputError, did_you_mean

HEAD = re.compile(r"(?:(?:[#%] [^\n]*|[#%]?)\n)*+(?:[^\n]*(?:\n|\Z)){1,300}")  # any preamble, then 300 lines
SAMPLE_CELLS = 20_000


@dataclass
class Sheet:
    """A text column is categorical, stripped, and "" where blank. The index is the line, from 1."""

    name: str
    cells: pd.DataFrame
    has_header: bool = True
    decimal: str | None = "."  # the mark, where the file or the user has settled it
    notes: list[str] = field(default_factory=list)
    exact: Collection[str] = ()  # how the cells that were stored as numbers are spelt, where they stand among text

    def find(self, name: str) -> str | None:
        """The column of that name, whatever its case and spacing."""
        if name in self.cells:
            return name
        return next((str(column) for column in self.cells if plain_name(column) == plain_name(name)), None)

    def column(self, name: str, role: str) -> str:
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
    """Read a path or a DataFrame, without the rows that are not data.

    Args:
        table: a `Path` or a DataFrame.
        as_text: columns that keep their spelling even if they are numbers.
        expected: more names by which to know the header.
        encoding: of a text file; by default it is worked out.
        decimal: "point" or "comma"; by default the cells settle it.
        usual_mark: the decimal mark to take if they do not, such as that of the training table.
        every_row: keep even those that look like totals.
    """
    as_text = {plain_name(name) for name in as_text}
    mark = number_parsing.MARKS[decimal] if decimal else None
    if isinstance(table, pd.DataFrame):
        sheet = _from_frame(table, "the DataFrame", as_text, mark)
    else:
        sheet = _from_file(table, as_text, {*as_text, *map(plain_name, expected)}, encoding, mark, usual_mark)
    if not every_row and (totals := total_rows(sheet.cells, sheet.decimal or ".")).any():
        sheet.notes.append(f"skipped totals or means of the other rows: {on_lines(list(sheet.cells.index[totals]))}")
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
        text, exact = page.to_csv(header=False, index=False, sep="\t", lineterminator="\n"), _stored_numbers(page)
    else:
        text, notes = decode(content, suffix, encoding, what)
        text = excel_parquet_arff.arff_as_csv(text, what) if excel_parquet_arff.ARFF.match(text) else unaligned(text)
    del content
    try:
        head = HEAD.match(text)
        layout = find_layout(head[0] if head else "", expected, what)
        if layout.sample:
            text, layout, skipped = without_clutter(text, layout, what)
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
    cells = {
        name: column.astype(float)
        if column.dtype.kind in "iuf" and plain_name(name) not in as_text
        else as_categories(column.map(str, na_action="ignore") if column.dtype == object else column)
        for name, column in frame.items()
    }
    table = pd.DataFrame(cells)
    return Sheet(what, table, decimal=mark or ".", exact=_stored_numbers(frame.loc[:, table.dtypes == "category"]))


def _stored_numbers(frame: pd.DataFrame) -> set[str]:
    columns = (column for _, column in frame.items() if column.dtype.kind in "fO" and column.dtype != "str")
    return {str(cell) for column in columns for cell in column if isinstance(cell, float) and math.isfinite(cell)}
