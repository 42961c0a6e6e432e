"""A table file or a DataFrame as named columns, each either plain numbers or text."""

import csv
import io
import re
import warnings
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from experiments.data import numbers
from experiments.data.layout import Layout, find_layout, plain_name, rows
from experiments.data.text import read_text
from mlpcore.errors import InputError, did_you_mean

HEAD = re.compile(r"(?:[^\n]*(?:\n|\Z)){1,300}")
SAMPLE_CELLS = 20_000


@dataclass
class Sheet:
    """A text column is categorical, stripped, and "" where blank. The index is the line, from 1."""

    name: str
    cells: pd.DataFrame
    has_header: bool = True
    decimal: str | None = "."  # the mark, where the file or the user has settled it
    notes: list[str] = field(default_factory=list)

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
) -> Sheet:
    """Read a path or a DataFrame. Columns named in `as_text` keep their spelling even if they are numbers."""
    as_text = {plain_name(name) for name in as_text}
    if isinstance(table, pd.DataFrame):
        return _from_frame(table, as_text)
    text, notes = read_text(table, encoding)
    try:
        head = HEAD.match(text)
        layout = find_layout(head[0] if head else "", {*as_text, *map(plain_name, expected)}, str(table))
        if not layout.sample:
            raise InputError(f"{table} has a header and no rows. It needs a row for each example.")
        sample = (cell for row in layout.sample[: SAMPLE_CELLS // layout.width + 1] for cell in row.cells)
        mark = numbers.MARKS[decimal] if decimal else numbers.decimal_mark(sample)
        cells = _parse(text, layout, mark, as_text, str(table))
    except (csv.Error, pd.errors.ParserError) as error:
        raise InputError(f"{table} cannot be split into cells ({error}).\nLook for an unclosed quote.") from None
    if layout.title:
        notes.append(f"skipped what stands above the table: {layout.title[:40]!r}")
    if layout.header is None:
        notes.append(f"found no header, so the columns are named 1 to {layout.width}")
    return Sheet(str(table), cells, layout.header is not None, mark, notes)


def _parse(text: str, layout: Layout, mark: str | None, as_text: set[str], what: str) -> pd.DataFrame:
    names = _unique((layout.header or [])[: layout.width], layout.width, what)
    point = "," if mark == "," and layout.separator != "," else "."
    # In a file with semicolons or decimal commas, 1.234 may well be a thousand, so pandas must not decide.
    fractions_are_safe = mark == point or (mark is None and layout.separator != ";")
    fraction = rf"(\{point}\d*)?" if fractions_are_safe else ""
    plain = re.compile(rf"([-+]?(0|[1-9]\d{{0,14}}){fraction}([eE][-+]?\d+)?)?")
    texts = {
        name
        for at, name in enumerate(names)
        if plain_name(name) in as_text
        or not all(plain.fullmatch(row.cells[at]) for row in layout.sample if at < len(row.cells))
    }
    first_line = layout.sample[0].line
    content = text.split("\n", first_line)[-1].encode()

    def read(chosen: list[str] | None = None) -> pd.DataFrame:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            return pd.read_csv(
                io.BytesIO(content), sep=layout.separator, names=names, index_col=False, decimal=point,
                dtype=dict.fromkeys(texts, object), skipinitialspace=True, skip_blank_lines=False,
                keep_default_na=False, na_values=[""],
                usecols=chosen,
            )  # fmt: skip

    try:
        cells = read()
    except (pd.errors.ParserError, pd.errors.ParserWarning):
        _check_widths(text, layout, what)
        cells = read(names)  # the extra cells are all empty, and naming the columns drops them
    if surprises := [name for name in names if name not in texts and cells[name].dtype.kind not in "iuf"]:
        texts.update(surprises)
        cells[surprises] = read(surprises)
    cells = pd.DataFrame({name: as_categories(cells[name]) if name in texts else cells[name] for name in names})
    cells.index += first_line + 1
    blank = pd.DataFrame({name: cells[name] == "" if name in texts else cells[name].isna() for name in names})
    empty = blank.all(axis=1)
    if (blank[names[-1]] & ~empty).any():  # pandas pads short rows without a word
        _check_widths(text, layout, what)
    return cells[~empty] if empty.any() else cells


def _check_widths(text: str, layout: Layout, what: str) -> None:
    least = min(layout.width, max(len(row.cells) for row in layout.sample))
    if layout.header:
        least = min(least, max(at + 1 for at, name in enumerate(layout.header) if name))
    for line, cells in rows(text, layout.separator):
        if line >= layout.sample[0].line and (len(cells) < least or any(cells[layout.width :])):
            raise InputError(
                f"{what}, line {line + 1}: {len(cells)} cells, where the table has {layout.width} columns.\n"
                f"Complete or remove that line, and put quotes round any cell that holds a {layout.separator!r}."
            )


def _from_frame(frame: pd.DataFrame, as_text: set[str]) -> Sheet:
    names = _unique([str(name).strip() for name in frame], frame.shape[1], "The DataFrame")
    frame = frame.set_axis(names, axis=1).set_axis(range(1, len(frame) + 1))
    cells = {
        name: column.astype(float)
        if column.dtype.kind in "iuf" and plain_name(name) not in as_text
        else as_categories(column.map(str, na_action="ignore") if column.dtype == object else column)
        for name, column in frame.items()
    }
    return Sheet("the DataFrame", pd.DataFrame(cells))


def as_categories(column: pd.Series) -> pd.Series:
    codes, values = pd.factorize(column)
    merged, spellings = pd.factorize(np.array([*(str(value).strip() for value in values), ""], object))
    return pd.Series(pd.Categorical.from_codes(merged[codes], spellings), column.index, name=column.name)


def _unique(header: list[str], width: int, what: str) -> list[str]:
    names = [" ".join(name.split()) or f"Unnamed: {at}" for at, name in enumerate(header)]
    names += [str(at + 1) for at in range(len(names), width)]
    if twice := [name for name, again in zip(names, pd.Index(names).duplicated(), strict=True) if again]:
        raise InputError(f"{what} has two columns named {twice[0]!r}. Rename or remove one.")
    return names
