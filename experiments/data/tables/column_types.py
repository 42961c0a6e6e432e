"""What each column of a table is, and the features that it becomes."""

import re
import shlex
from typing import NamedTuple

import numpy as np
import pandas as pd

from experiments.data.columns import Column
from experiments.data.tables import number_parsing, row_numbers
from experiments.data.tables.categorical import is_text, keys_of, slots_of
from experiments.data.tables.reader import Sheet
from mlpcore.arrays import Array
from mlpcore.errors import InputError

MAX_CATEGORIES = 50
FEW = 12
SAY_WHICH = "Add decimal=point or decimal=comma (--decimal, for predict and report)."
IDENTIFIER = re.compile(r"(?i:(.*[\W_])?(id|uuid|guid)|id[\W_].*)|.*[a-z](Id|ID)")
DATE_NAME = re.compile(r"(.*[\W_])?(date|timestamp|datetime)([\W_].*)?")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    rf"([a-z]+,? )?(\d{{1,4}}[-/.] ?\d{{1,2}}[-/.] ?\d{{1,4}}|\d{{1,2}}\w{{0,2}}\.?[- /]?{_MONTH}[- /,]*\d{{2,4}}"
    rf"|{_MONTH}[- /]\d{{1,2}}\w{{0,2}},?[- /]\d{{2,4}})([ t,].*)?|\d\d?:\d\d(:[\d.]+)?( ?[ap]m)?"
    r"|(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
)


class SetAside(NamedTuple):
    name: str
    reason: str


def interpret(sheet: Sheet, name: str, training: Array) -> Column | SetAside:
    """Decide what a column is. Categories are learnt from the `training` positions alone."""
    cells = sheet.cells[name]
    if is_text(cells):
        counts = cells.value_counts()
        counts = counts[(counts > 0) & ~np.array([number_parsing.is_missing(cell) for cell in counts.index])]
        if counts.empty:
            return SetAside(name, "empty")
        common = counts.iloc[:1000]
        if _share(common, [DATE.fullmatch(cell.casefold()) is not None for cell in common.index]) > 0.8:
            return SetAside(name, "dates")
        are_numbers = [number_parsing.is_number(cell) for cell in common.index]
        numeric = _share(common, are_numbers)
        codes = any(re.fullmatch(r"0\d{2,}", cell) for cell in common.index)  # postcodes and the like
        graded = numeric < 1 and len(counts) <= min(FEW, counts.sum() / 3)  # such as 0, 1, 2, 3+
        if numeric < (0.8 if are_numbers.count(False) <= 5 else 0.95) or codes or graded:
            return _as_categories(cells, training)
    values = to_numbers(sheet, name)
    known = values[~np.isnan(values)]
    if not len(known):
        return SetAside(name, "empty")
    days_or_seconds = ((known > 10_000) & (known < 60_000) | (known > 1e8)).all()  # since 1900, or since 1970
    if (DATE_NAME.fullmatch(name.casefold()) and days_or_seconds) or all(
        DATE.fullmatch(f"{value:.12g}") for value in known[:200]
    ):
        return SetAside(name, "dates")
    if (known == np.rint(known)).all():
        distinct = len(pd.unique(known))
        if IDENTIFIER.fullmatch(name):
            return _as_categories(cells, training) if 3 * distinct <= len(known) else SetAside(name, "identifier")
        if row_numbers.numbers_rows(name, known):
            return SetAside(name, "row numbers")
        if distinct == len(known) > FEW and known.min() >= 1e9:
            return SetAside(name, "identifier")
        if reason := row_numbers.doubt(known):
            sheet.notes.append(f"kept {name}, which {reason}; if it is an id, add {_drop(name)}")
    return Column(name, None)


def encode(sheet: Sheet, columns: list[Column], order: Array | slice = slice(None)) -> Array:
    """(rows, features), in that `order`. A missing number is NaN, and a category that training never saw is zeros."""
    raw = np.zeros((len(sheet.cells), sum(column.width for column in columns)))
    at = 0
    for name, categories in columns:
        found = sheet.column(name, "the network's input")
        if categories is None:
            raw[:, at] = to_numbers(sheet, found)[order]
        else:
            keys = keys_of(sheet.cells[found])
            slots = slots_of(list(keys.cat.categories), categories)[keys.cat.codes]
            known = np.flatnonzero(slots[order] >= 0)
            raw[known, at + slots[order][known]] = 1
            if (slots < 0).any():
                example = str(sheet.cells[found].iloc[np.argmax(slots < 0)]).removesuffix(".0")
                sheet.notes.append(
                    f"{found}: no learnt category in {(slots < 0).sum():,} of the rows, such as {example!r}"
                )
        at += 1 if categories is None else len(categories)
    return raw


def in_percent(sheet: Sheet, columns: list[Column]) -> list[str]:
    """The columns of numbers that are written with a percent sign."""
    texts = [name for name, categories in columns if categories is None and is_text(sheet.cells[sheet.find(name)])]
    return [name for name in texts if sheet.cells[sheet.find(name)].cat.categories.str.contains("%").any()]


def to_numbers(sheet: Sheet, name: str, finite: bool = True) -> Array:
    """A column as (rows,) floats, NaN where missing. With `finite`, what float32 cannot hold is refused."""
    cells = sheet.cells[name]

    def refuse(wrong: Array, cause: str) -> InputError:
        at = int(np.argmax(wrong))
        return InputError(f"{sheet.name}, line {cells.index[at]}: {str(cells.iloc[at])!r} in column {name} {cause}")

    if is_text(cells):
        cells = cells.cat.remove_unused_categories()
        spellings, codes = list(cells.cat.categories), cells.cat.codes.to_numpy()
        written = [cell for cell in spellings if cell not in sheet.exact]
        mark = number_parsing.decimal_mark(written[:1000]) or sheet.decimal

        def read(mark: str) -> list[float | None]:
            return [float(cell) if cell in sheet.exact else _number(cell, mark) for cell in spellings]

        parsed = read(mark or ".")
        if None in parsed:
            wrong = np.array([value is None for value in parsed])[codes]
            raise refuse(wrong, "is not a number like the rest.\nCorrect it, empty the cell, or remove the column.")
        if mark is None:
            unsure = ~np.isclose(np.array(parsed, float), np.array(read(","), float), 0, 0, equal_nan=True)
            if unsure.any():
                raise refuse(unsure[codes], f"could be a fraction or thousands.\n{SAY_WHICH}")
        values = np.array(parsed, float)[codes]
        signed = np.array(["%" in cell for cell in spellings])[codes]
        shares = ~signed & (np.abs(values) > 0)
        if (values[signed] > 1).any() and shares.any() and np.abs(values[shares]).max() < 1:
            raise refuse(shares, "stands among percentages, where 40% is read as 40.\nWrite them all one way.")
    else:
        values = cells.to_numpy(float)
    if finite and (huge := np.abs(values) > np.finfo(np.float32).max).any():
        raise refuse(huge, "is infinite, or too large.\nCorrect it, or leave the cell empty.")
    return np.asarray(values)


def _number(cell: str, mark: str) -> float | None:
    if number_parsing.is_missing(cell):
        return np.nan
    return number_parsing.TRUTH.get(cell.casefold(), number_parsing.parse(cell, mark))


def _drop(name: str) -> str:
    """The argument that drops a column, as it is typed in a shell."""
    return f"drop=[{name}]" if re.fullmatch(r"[A-Za-z_][\w.]*", name, re.ASCII) else shlex.quote(f'drop=["{name}"]')


def _share(counts: pd.Series, marks: list[bool]) -> float:
    return float(counts[marks].sum() / counts.sum())


def _as_categories(cells: pd.Series, training: Array) -> Column | SetAside:
    counts = keys_of(cells).iloc[training].value_counts()
    counts = counts[counts > 0].rename(str)
    filled = counts.drop("", errors="ignore")
    if len(filled) > max(4, filled.sum() / 2):
        return SetAside(cells.name, "free text" if filled.index.str.contains(" ").mean() > 0.5 else "identifier")
    commonest = sorted(counts.index, key=lambda key: (-counts[key], key))[:MAX_CATEGORIES]
    return Column(cells.name, sorted(commonest))
