"""Delimited text as columns, each either plain numbers or text."""

import io
import re
import warnings

import pandas as pd

from experiments.data.categories import as_categories
from experiments.data.layout import Layout, plain_name, rows
from mlpcore.errors import InputError


def parse(text: str, layout: Layout, mark: str | None, as_text: set[str], what: str) -> pd.DataFrame:
    """The cells of a `Sheet`. `mark` is the decimal mark, if it is known, and `what` names the file."""
    names = column_names((layout.header or [])[: layout.width], layout.width, what)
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
    for line, _, cells in rows(text, layout.separator):
        if line >= layout.sample[0].line and (len(cells) < least or any(cells[layout.width :])):
            raise InputError(
                f"{what}, line {line + 1}: {len(cells)} cells, where the table has {layout.width} columns.\n"
                f"Complete or remove that line, and put quotes round any cell that holds a {layout.separator!r}."
            )


def column_names(header: list[str], width: int, what: str) -> list[str]:
    """A name for each of `width` columns: its own, or else one that gives its place."""
    names = [" ".join(name.split()) for name in header]
    for at in (at for at, name in enumerate(names) if not name):
        names[at] = f"Unnamed: {at}"
        while names.count(names[at]) > 1:  # an index that was saved, read as a column, and saved again
            names[at] += ".1"
    names += [str(at + 1) for at in range(len(names), width)]
    if twice := [name for name, again in zip(names, pd.Index(names).duplicated(), strict=True) if again]:
        raise InputError(f"{what} has two columns named {twice[0]!r}. Rename or remove one.")
    return names
