"""A table file or a DataFrame as named columns, each either plain numbers or text."""

import csv
import gzip
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import charset_normalizer
import numpy as np
import pandas as pd

from experiments.data import numbers
from experiments.data.layout import Layout, find_layout, plain_name, rows
from experiments.limits import check_memory, free_memory
from mlpcore.errors import InputError, did_you_mean, require_extra

ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252", "cp1251"]
HEAD = re.compile(r"(?:[^\n]*(?:\n|\Z)){1,300}")
SAMPLE_CELLS = 20_000
MEMORY_PER_BYTE = 8  # of text, while it is parsed and scaled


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
    text, notes = _workbook_text(table) if table.suffix.lower() in (".xlsx", ".xlsm") else _text(table, encoding)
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


def _text(path: Path, encoding: str | None) -> tuple[str, list[str]]:
    fix = "Use fewer rows or columns."
    check_memory(MEMORY_PER_BYTE * path.stat().st_size, str(path), fix)
    content = path.read_bytes()
    try:
        if content.startswith(b"\x1f\x8b"):
            check_memory(MEMORY_PER_BYTE * int.from_bytes(content[-4:], "little"), f"{path}, if it is whole,", fix)
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(free_memory() // MEMORY_PER_BYTE * 2)
            check_memory(MEMORY_PER_BYTE * len(content), str(path), fix)
        guess = None if encoding else charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS).best()
        text = content.decode(encoding or (guess.encoding if guess else "utf_8"))
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError(f"{path} is truncated or damaged. Fetch or save it again.") from None
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{path} cannot be read as text ({error}).\n"
            "Save it as CSV or xlsx, or name its encoding, such as encoding=cp1250."
        ) from None
    if "\0" in text:
        raise InputError(f"{path} is not a text table. Save it as CSV or xlsx, or name its encoding.")
    if re.match(r"\ufeff?\s*<(!doctype|html|\?xml|head)", text, re.IGNORECASE):
        raise InputError(f"{path} is a web page, probably an error page saved as data. Fetch it again.")
    notes = [f"read as {guess.encoding}; encoding= overrides that"] if guess and "cp" in guess.encoding else []
    return text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a"), notes


def _workbook_text(path: Path) -> tuple[str, list[str]]:
    require_extra("openpyxl", "excel", f"Reading {path}")
    try:
        with zipfile.ZipFile(path) as archive:
            check_memory(2 * sum(part.file_size for part in archive.infolist()), str(path), "Use fewer rows.")
        pages = pd.read_excel(path, sheet_name=None, header=None, dtype=object, na_filter=False)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError, SyntaxError):
        raise InputError(f"{path} is damaged, or is not an xlsx workbook. Save it again, or as CSV.") from None
    name = max(pages, key=lambda name: pages[name].size)
    notes = [f"read the largest of {len(pages)} sheets, {name!r}"] if len(pages) > 1 else []
    return pages[name].to_csv(header=False, index=False, sep="\t", lineterminator="\n"), notes


def _parse(text: str, layout: Layout, mark: str | None, as_text: set[str], what: str) -> pd.DataFrame:
    names = _unique((layout.header or [])[: layout.width], layout.width, what)
    point = "," if mark == "," and layout.separator != "," else "."
    # Where the sample settled no mark, 1.234 in a file with semicolons may well be a thousand.
    fraction = "" if (mark != point and layout.separator == ";") or mark == "," != point else rf"(\{point}\d*)?"
    plain = re.compile(rf"([-+]?(0|[1-9]\d{{0,14}}){fraction}([eE][-+]?\d+)?)?")
    texts = {
        name
        for at, name in enumerate(names)
        if plain_name(name) in as_text
        or not all(plain.fullmatch(row.cells[at]) for row in layout.sample if at < len(row.cells))
    }
    first_line = layout.sample[0].line
    content = text.split("\n", first_line)[-1].encode()

    def read(chosen: list[str]) -> pd.DataFrame:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            return pd.read_csv(
                io.BytesIO(content), sep=layout.separator, names=names, index_col=False, decimal=point,
                dtype=dict.fromkeys(texts, object), skipinitialspace=True, skip_blank_lines=False,
                keep_default_na=False, na_values=[""],
                usecols=None if chosen is names else chosen,
            )  # fmt: skip

    try:
        cells = read(names)
    except (pd.errors.ParserError, pd.errors.ParserWarning):
        _check_widths(text, layout, what)
        cells = read(list(names))  # the extra cells are all empty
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
        else as_categories(column)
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
