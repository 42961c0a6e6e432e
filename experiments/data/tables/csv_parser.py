"""CSV parsing with pandas, in chunks, into columns that are each either plain numbers or text."""

import io
import operator
import re
import warnings
from collections.abc import Iterator
from functools import reduce

import numpy as np
import pandas as pd

from experiments.data.tables.categorical import as_categories
from experiments.data.tables.csv_layout import Layout, plain_name, rows, start_of_line
from mlpcore.arrays import Array
from mlpcore.errors import InputError

CHUNK_CELLS = 2**20


class _TextFromLine(io.TextIOBase):
    """A file object that reads a string from a given line on. A StringIO would hold a copy, four times the size."""

    def __init__(self, text: str, line: int) -> None:
        self.text, self.at = text, start_of_line(text, line)

    def read(self, size: int | None = -1) -> str:
        start, self.at = self.at, self.at + size if size and size > 0 else len(self.text)
        return self.text[start : self.at]


def parse(text: str, layout: Layout, mark: str | None, as_text: set[str], what: str) -> pd.DataFrame:
    """Parse a delimited text into the form of `Sheet.cells`.

    Args:
        text: the file's complete text.
        layout: from `csv_layout.find_layout`.
        mark: the decimal mark, "." or ",", or None if it is not known.
        as_text: the `plain_name` of each column that must stay text even if it holds numbers.
        what: the name of the file in error messages.
    """
    names = column_names((layout.header or [])[: layout.width], layout.width, what)
    point = "," if mark == "," and layout.separator != "," else "."
    # In a file with semicolons or decimal commas, 1.234 may mean 1234, so it is kept as text for `to_numbers`.
    fractions_are_safe = mark == point or (mark is None and layout.separator != ";")
    fraction = rf"(\{point}\d*)?" if fractions_are_safe else ""
    # An empty cell, or a number that loses nothing as a float: no leading zero, and at most 15 integer digits.
    plain_number = re.compile(rf"([-+]?(0|[1-9]\d{{0,14}}){fraction}([eE][-+]?\d+)?)?")
    texts = {
        name
        for at, name in enumerate(names)
        if plain_name(name) in as_text
        or not all(plain_number.fullmatch(row.cells[at]) for row in layout.sample if at < len(row.cells))
    }
    first_line, chunk_rows = layout.sample[0].line, CHUNK_CELLS // layout.width + 1

    def read(chosen: list[str] | None = None) -> pd.DataFrame:
        with warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.ParserWarning)
            chunks = pd.read_csv(
                _TextFromLine(text, first_line), sep=layout.separator, names=names, index_col=False, decimal=point,
                dtype=dict.fromkeys(texts, object), skipinitialspace=True, skip_blank_lines=False,
                keep_default_na=False, na_values=[""],
                usecols=chosen, chunksize=chunk_rows, low_memory=False,
            )  # fmt: skip
            return _concatenate(chunks, text.count("\n") + 1)

    try:
        cells = read()
    except (pd.errors.ParserError, pd.errors.ParserWarning):
        _check_widths(text, layout, what)
        cells = read(names)  # the extra cells are all empty, and naming the columns drops them
    # A column that was numeric in the sample may have text further down. It is read again, as text.
    late_texts = [name for name in names if name not in texts and cells[name].dtype.kind not in "iuf"]
    if late_texts:
        texts.update(late_texts)
        cells[late_texts] = read(late_texts)
    cells = pd.DataFrame(
        {name: as_categories(cells[name]) if name in texts else cells[name] for name in names}, copy=False
    )
    cells.index += first_line + 1
    blanks = (cells[name] == "" if name in texts else cells[name].isna() for name in reversed(names))
    last_is_blank = next(blanks)
    empty = reduce(operator.and_, blanks, last_is_blank)
    may_be_short = (last_is_blank & ~empty).any()  # pandas silently pads a short row
    may_be_long = (  # pandas 2 silently cuts a long row that starts a chunk
        pd.__version__.startswith("2.")
        and len(cells) > chunk_rows
        and text.count(layout.separator, start_of_line(text, first_line)) > (layout.width - 1) * (~empty).sum()
    )
    if may_be_short or may_be_long:
        _check_widths(text, layout, what)
    return cells[~empty] if empty.any() else cells


def _concatenate(chunks: Iterator[pd.DataFrame], max_rows: int) -> pd.DataFrame:
    """Concatenate chunks by copying each into place as it is read. `pd.concat` would hold every cell twice."""
    first = next(chunks)
    columns: dict[str, Array] = {}
    n_rows = len(first)
    for chunk in chunks:
        for name, cells in chunk.items():
            if name not in columns:
                columns[name] = np.resize(first[name].to_numpy(), max_rows)
            kinds = columns[name].dtype, cells.dtype
            kind = np.result_type(*kinds) if all(one.kind in "iuf" for one in kinds) else object
            columns[name] = columns[name].astype(kind, copy=False)
            columns[name][n_rows : n_rows + len(chunk)] = cells
        n_rows += len(chunk)
    joined = {name: pd.Series(cells[:n_rows], dtype=cells.dtype, copy=False) for name, cells in columns.items()}
    return pd.DataFrame(joined, copy=False) if joined else first


def _check_widths(text: str, layout: Layout, what: str) -> None:
    """Raise at the first row that has too few cells, or has content beyond the last column."""
    min_cells = min(layout.width, max(len(row.cells) for row in layout.sample))
    if layout.header:
        min_cells = min(min_cells, max(at + 1 for at, name in enumerate(layout.header) if name))
    for line, _, cells in rows(text, layout.separator):
        if line >= layout.sample[0].line and (len(cells) < min_cells or any(cells[layout.width :])):
            raise InputError(
                f"{what}, line {line + 1}: {len(cells)} cells, where the table has {layout.width} columns.\n"
                f"Complete or remove that line, and put quotes round any cell that holds a {layout.separator!r}."
            )


def column_names(header: list[str], width: int, what: str) -> list[str]:
    """Return `width` unique column names. A blank name becomes "Unnamed: 3"; without a header, columns count from 1."""
    names = [" ".join(name.split()) for name in header]
    blank = [at for at, name in enumerate(names) if not name]
    for at in blank:
        names[at] = f"Unnamed: {at}"
        while names.count(names[at]) > 1:  # an index that was saved, read as a column, and saved again
            names[at] += ".1"
    names += [str(at + 1) for at in range(len(names), width)]
    duplicated = pd.Index(names).duplicated()
    if duplicated.any():
        raise InputError(f"{what} has two columns named {names[duplicated.argmax()]!r}. Rename or remove one.")
    return names
