"""Column type inference (numeric, categorical, or ignored as dates, ids or free text), and encoding as features."""

import json
import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from experiments.core import shell
from experiments.data.columns import Column
from experiments.data.tables import number_parsing, row_numbers
from experiments.data.tables.categorical import category_indices, is_text, normalised_categories
from experiments.data.tables.reader import Sheet
from mlpcore.arrays import Array
from mlpcore.errors import InputError

MAX_CATEGORIES = 50  # only the commonest categories get a one-hot feature
FEW_VALUES = 12  # a column with this many distinct values or fewer may be a scale, and is too short to look like ids
SAMPLE_VALUES = 1000  # the distinct values of a text column that decide its type and its decimal mark
DECIMAL_ADVICE = "Add decimal=point or decimal=comma (--decimal, for predict and report)."
ID_NAME = re.compile(r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*)|.*[a-z](Id|ID)")  # id, user_id, id_user, userId
DATE_NAME = re.compile(r"(.*[\W_])?(date|timestamp|datetime)([\W_].*)?")
ZERO_PADDED = re.compile(r"0\d{2,}")  # a code, such as the postcode 01234
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    r"([a-z]+,? )?"  # an optional weekday, then one of three forms
    r"(\d{1,4}[-/.] ?\d{1,2}[-/.] ?\d{1,4}"  # 2024-03-01, 1.3.24
    rf"|\d{{1,2}}\w{{0,2}}\.?[- /]?{_MONTH}[- /,]*\d{{2,4}}"  # 1st march 2024
    rf"|{_MONTH}[- /]\d{{1,2}}\w{{0,2}},?[- /]\d{{2,4}})"  # march 1st, 2024
    r"([ t,].*)?"  # then an optional time
    r"|\d\d?:\d\d(:[\d.]+)?( ?[ap]m)?"  # or a time alone: 9:30 pm
    r"|(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"  # or 20240301
)


class IgnoredColumn(NamedTuple):
    """A column that does not become a feature. The `reason`, such as "dates", is shown to the user."""

    name: str
    reason: str


def infer_type(sheet: Sheet, name: str, training: Array) -> Column | IgnoredColumn:
    """Decide whether a column is numeric, categorical or to be ignored.

    Args:
        sheet: the training table. A note is added to it if the column is kept but may be an id.
        name: the column.
        training: the positions of the rows that are not test rows. Categories are learnt from these alone.
    """
    cells = sheet.cells[name]
    if is_text(cells):
        counts = cells.value_counts()
        counts = counts[(counts > 0) & ~np.array([number_parsing.is_missing(cell) for cell in counts.index])]
        if counts.empty:
            return IgnoredColumn(name, "empty")
        if _is_date_text(counts):
            return IgnoredColumn(name, "dates")
        if _is_categorical_text(counts):
            return _learn_categories(cells, training)
    values = to_numbers(sheet, name)
    known = values[~np.isnan(values)]
    if not len(known):
        return IgnoredColumn(name, "empty")
    if _are_date_numbers(name, known):
        return IgnoredColumn(name, "dates")
    if (known == np.rint(known)).all():
        distinct = len(pd.unique(known))
        if ID_NAME.fullmatch(name):
            repeats_often = 3 * distinct <= len(known)  # such as store_id, which is a category
            return _learn_categories(cells, training) if repeats_often else IgnoredColumn(name, "identifier")
        if row_numbers.are_row_numbers(name, known):
            return IgnoredColumn(name, "row numbers")
        if distinct == len(known) > FEW_VALUES and known.min() >= 1e9:  # all different, with ten digits or more
            return IgnoredColumn(name, "identifier")
        if reason := row_numbers.reason_to_suspect(known):
            sheet.notes.append(f"kept {name}, which {reason}; if it is an id, add {list_argument('drop', [name])}")
    return Column(name, None)


def _is_date_text(counts: pd.Series) -> bool:
    """Whether most cells are dates or times. `counts` is the column's value counts, commonest first."""
    common = counts.iloc[:SAMPLE_VALUES]
    return _fraction_of_cells(common, [DATE.fullmatch(cell.casefold()) is not None for cell in common.index]) > 0.8


def _is_categorical_text(counts: pd.Series) -> bool:
    """Whether a text column with these value counts holds categories, as opposed to formatted numbers."""
    common = counts.iloc[:SAMPLE_VALUES]
    are_numbers = [number_parsing.is_number(cell) for cell in common.index]
    numeric = _fraction_of_cells(common, are_numbers)
    # A few distinct words among numbers are probably mistakes, which `to_numbers` reports with their line.
    min_numeric = 0.8 if are_numbers.count(False) <= 5 else 0.95
    has_codes = any(ZERO_PADDED.fullmatch(cell) for cell in common.index)
    is_ordinal = numeric < 1 and len(counts) <= min(FEW_VALUES, counts.sum() / 3)  # such as 0, 1, 2, 3+
    return bool(numeric < min_numeric or has_codes or is_ordinal)


def _are_date_numbers(name: str, known: Array) -> bool:
    """Whether a numeric column holds timestamps under a date's name, or numbers such as 20240301."""
    excel_days = (known > 10_000) & (known < 60_000)  # days since 1900
    unix_times = known > 1e8  # seconds, or smaller units, since 1970
    if DATE_NAME.fullmatch(name.casefold()) and (excel_days | unix_times).all():
        return True
    return all(DATE.fullmatch(f"{value:.12g}") for value in known[:200])


def encode(sheet: Sheet, columns: list[Column], order: Array | slice = slice(None)) -> Array:
    """Encode columns as features: numbers as they are, and categories one-hot.

    Args:
        sheet: the table. A note is added to it for each column that has unknown categories.
        columns: the columns to encode, from `infer_type` on the training table.
        order: the positions of the rows to encode.

    Returns:
        (rows, features). A missing number is NaN. A category that was not learnt is all zeros.
    """
    raw = np.zeros((len(sheet.cells.index[order]), sum(column.width for column in columns)))
    at = 0
    for name, categories in columns:
        found = sheet.column(name, "the network's input")
        if categories is None:
            raw[:, at] = to_numbers(sheet, found)[order]
        else:
            values = normalised_categories(sheet.cells[found])
            indices = category_indices(list(values.cat.categories), categories)[values.cat.codes]
            known = np.flatnonzero(indices[order] >= 0)
            raw[known, at + indices[order][known]] = 1
            unknown = indices < 0
            if unknown.any():
                example = str(sheet.cells[found].iloc[np.argmax(unknown)]).removesuffix(".0")
                sheet.notes.append(
                    f"{found}: a category unseen in training in {unknown.sum():,} of the rows, such as {example!r}"
                )
        at += 1 if categories is None else len(categories)
    return raw


def percent_columns(sheet: Sheet, columns: list[Column]) -> list[str]:
    """Return the names of the numeric columns that are written with a percent sign."""
    texts = [name for name, categories in columns if categories is None and is_text(sheet.cells[sheet.find(name)])]
    return [name for name in texts if sheet.cells[sheet.find(name)].cat.categories.str.contains("%").any()]


def to_numbers(sheet: Sheet, name: str, finite: bool = True) -> Array:
    """Convert a column to floats, parsing it if it is text.

    Args:
        sheet: the table.
        name: the column's exact name.
        finite: whether to refuse infinities and values too large for float32.

    Returns:
        (rows,) floats, with NaN for a missing cell.

    Raises:
        InputError: if a cell is not a number, or is ambiguous. The message gives its line.

    Example:
        >>> from experiments.data.tables.reader import read_sheet
        >>> sheet = read_sheet(pd.DataFrame({"price": ["$1,200.50", "n/a", "(3)"]}))
        >>> to_numbers(sheet, "price").tolist()
        [1200.5, nan, -3.0]
    """
    cells = sheet.cells[name]
    values = _parse_text_column(sheet, name) if is_text(cells) else cells.to_numpy(float)
    if finite:
        huge = np.abs(values) > np.finfo(np.float32).max
        if huge.any():
            raise cell_error(sheet, name, huge, "is infinite, or too large.\nCorrect it, or leave the cell empty.")
    return np.asarray(values)


def _parse_text_column(sheet: Sheet, name: str) -> Array:
    """Parse each distinct spelling once, and return the (rows,) values."""
    cells = sheet.cells[name].cat.remove_unused_categories()
    spellings, codes = list(cells.cat.categories), cells.cat.codes.to_numpy()
    written = [cell for cell in spellings if cell not in sheet.exact]
    mark = number_parsing.decimal_mark(written[:SAMPLE_VALUES]) or sheet.decimal

    def read(mark: str) -> list[float | None]:
        return [float(cell) if cell in sheet.exact else _parse_cell(cell, mark) for cell in spellings]

    parsed = read(mark or ".")
    if None in parsed:
        wrong = np.array([value is None for value in parsed])[codes]
        cause = "is not a number like the rest.\nCorrect it, empty the cell, or remove the column."
        raise cell_error(sheet, name, wrong, cause)
    if mark is None:  # without a known decimal mark, both readings must agree
        ambiguous = ~np.isclose(np.array(parsed, float), np.array(read(","), float), rtol=0, atol=0, equal_nan=True)
        if ambiguous.any():
            raise cell_error(sheet, name, ambiguous[codes], f"could be a fraction or thousands.\n{DECIMAL_ADVICE}")
    values = np.array(parsed, float)[codes]
    # Refuse a column that mixes percentages with fractions, such as 40% and 0.4.
    is_percent = np.array(["%" in cell for cell in spellings])[codes]
    is_plain = ~is_percent & (np.abs(values) > 0)
    if (values[is_percent] > 1).any() and is_plain.any() and np.abs(values[is_plain]).max() < 1:
        cause = "has no % sign, unlike other cells. 40% is read as 40.\nWrite them all one way."
        raise cell_error(sheet, name, is_plain, cause)
    return np.asarray(values)


def cell_error(sheet: Sheet, name: str, wrong: Array, cause: str) -> InputError:
    """Make an error that quotes the first cell in the (rows,) mask `wrong`."""
    cells, at = sheet.cells[name], int(np.argmax(wrong))
    return InputError(f"{sheet.name}, line {cells.index[at]}: {str(cells.iloc[at])!r} in column {name} {cause}")


def _parse_cell(cell: str, mark: str) -> float | None:
    if number_parsing.is_missing(cell):
        return np.nan
    return number_parsing.TRUE_FALSE.get(cell.casefold(), number_parsing.parse(cell, mark))


def list_argument(key: str, names: list[str]) -> str:
    """Return the argument that gives these columns to a key such as `drop`, quoted for a shell."""
    if all(re.fullmatch(r"[A-Za-z_][\w.]*", name, re.ASCII) for name in names):
        return shell.quote(f"{key}=[{','.join(names)}]")
    return shell.quote(f"{key}={json.dumps(names, ensure_ascii=False, separators=(',', ':'))}")


def _fraction_of_cells(counts: pd.Series, mask: list[bool]) -> float:
    return float(counts[mask].sum() / counts.sum())


def _learn_categories(cells: pd.Series, training: Array) -> Column | IgnoredColumn:
    """Keep the commonest categories of the training rows, or ignore the column if its values seldom repeat."""
    counts = normalised_categories(cells).iloc[training].value_counts()
    counts = counts[counts > 0].rename(str)
    filled = counts.drop("", errors="ignore")
    if len(filled) > max(4, filled.sum() / 2):
        mostly_phrases = filled.index.str.contains(" ").mean() > 0.5
        return IgnoredColumn(cells.name, "free text" if mostly_phrases else "identifier")
    commonest = sorted(counts.index, key=lambda category: (-counts[category], category))[:MAX_CATEGORIES]
    return Column(cells.name, sorted(commonest))
