"""Rows that sum up the others. A word alone proves nothing: Total is a company, and mean a kind of pooling."""

import re

import numpy as np
import pandas as pd

from experiments.data.tables import number_parsing
from mlpcore.arrays import Array

TOTAL = re.compile(
    r"(.*\W)?((sub|grand)?totals?|totale|totaal|totalt|sum|summe|suma|somme|gesamt\w*|итого|合计|合計)(\W.*)?",
    re.IGNORECASE,
)
STATISTIC = re.compile(
    r"(mean|average|avg|mittelwert|moyenne|overall|all|median|std|sd|stdev|std\.? dev|standard deviation|min|max"
    r"|minimum|maximum|count)\W*",
    re.IGNORECASE,
)
FEWEST_ROWS = 4  # that arithmetic needs to be evidence
MOST_TOTALS = 1000
ENOUGH_COLUMNS = 40  # of plain numbers; a table of pixels is not summed in full
ENOUGH_CELLS = 5_000_000  # nor is a very long one, whose copies would fill the memory


def total_rows(cells: pd.DataFrame, mark: str) -> Array:
    """Mark the totals, subtotals and means in a `Sheet`'s cells. `mark` is the decimal mark of numbers in text."""
    found = np.zeros(len(cells), bool)
    if len(cells) < 3:
        return found
    plain_columns = cells.columns[cells.dtypes != "category"]
    enough = min(ENOUGH_COLUMNS, ENOUGH_CELLS // len(cells) + 1)
    cells = cells.drop(columns=plain_columns.difference(plain_columns[:: len(plain_columns) // enough + 1]))
    times = _times_worded(cells, TOTAL)
    totals, alone = times > 0, (times == 1) | (_times_worded(cells, STATISTIC) == 1)
    worded = totals | alone
    suspects = np.union1d(np.flatnonzero(worded)[-MOST_TOTALS:], [0, len(cells) - 1])
    values, is_text = _numbers(cells, suspects, mark)
    plain = values[~worded] if worded.any() else values
    sums = np.nansum(plain, axis=0)
    for before, at in zip([-1, *suspects], suspects, strict=False):
        row = values[at]
        if not worded[at]:
            found[at] = _is_sum(row, plain[1:] if at == 0 else plain[:-1])
            continue
        block = values[before + 1 if before >= 0 and worded[before] else 0 : at]
        adds_up = _agrees(row, sums, len(plain)) or _agrees(row, np.nansum(block, axis=0), len(block))
        if alone[at] and (at == 0 or worded[at:].all()):  # at an end of the table, less evidence will do
            follows_one = at > 0 and found[at - 1]
            bare = _is_bare(cells, at, worded, is_text, totals[at])
            stale = totals[at] and _is_far_beyond(row, plain)  # rows were deleted since it was summed
            found[at] = adds_up or follows_one or bare or stale or _is_mean(row, plain)
        else:
            found[at] = adds_up and totals[at]
    if (repeated := times > 1).any() and found[repeated].mean() < 0.8:  # a category, of which some add up by chance
        found[repeated] = False
    return found


def _times_worded(cells: pd.DataFrame, words: re.Pattern[str]) -> Array:
    """For each row with such a word, how often its column has that cell; 0 for the others, and if it is common."""
    times = np.zeros(len(cells), int)
    for _, column in cells.select_dtypes("category").items():
        fits = [len(cell) < 40 and bool(words.fullmatch(cell)) for cell in column.cat.categories.tolist()]
        counts = np.bincount(column.cat.codes, minlength=len(fits)) * fits
        times = np.maximum(times, np.where(3 * counts <= len(cells), counts, 0)[column.cat.codes])
    return times


def _numbers(cells: pd.DataFrame, suspects: Array, mark: str) -> tuple[Array, Array]:
    """(rows, columns) with NaN for what is no number, and which columns have no number in any suspect row."""
    values = np.full(cells.shape, np.nan, order="F")
    for at, (_, column) in enumerate(cells.items()):
        if column.dtype != "category":
            values[:, at] = column
        elif any(map(number_parsing.is_number, column.iloc[suspects])):
            parsed = [number_parsing.parse(cell, mark) for cell in column.cat.categories.tolist()]
            values[:, at] = np.array(parsed, float)[column.cat.codes]
    values[np.isinf(values)] = np.nan
    return values, np.asarray(np.isnan(values[suspects]).all(axis=0))


def _agrees(row: Array, sums: Array, n_rows: int) -> bool:
    """Whether half of the row's numbers, zeros apart, are these sums."""
    given = np.abs(row) > 0
    return n_rows > 1 and bool(given.any()) and np.isclose(row, sums, rtol=0.002, atol=0)[given].mean() >= 0.5


def _is_sum(row: Array, others: Array) -> bool:
    """With no word to say so, a sum must also be far beyond any value of its column."""
    enough = len(others) >= FEWEST_ROWS
    return enough and _is_far_beyond(row, others) and _agrees(row, np.nansum(others, axis=0), len(others))


def _is_far_beyond(row: Array, others: Array) -> bool:
    """Whether half of the row's numbers, zeros apart, are over twice as large as any other in their column."""
    given = np.abs(row) > 0
    beyond = np.abs(row) > 2 * np.fmax.reduce(np.abs(others), axis=0, initial=0)
    return bool(given.any() and beyond[given].mean() >= 0.5)


def _is_mean(row: Array, others: Array) -> bool:
    table = pd.DataFrame(others)
    spread = table.std().to_numpy()
    given = ~np.isnan(row) & (spread > 0)
    places = [len(np.format_float_positional(value).partition(".")[2]) for value in row]
    rounding = np.clip(0.51 * 0.1 ** np.array(places), 1e-5 * spread, 0.1 * spread)
    near = np.abs(row - table.mean().to_numpy()) <= rounding
    return len(others) >= FEWEST_ROWS and bool(given.any()) and near[given].mean() >= 0.5


def _is_bare(cells: pd.DataFrame, at: int, worded: Array, is_text: Array, is_total: bool) -> bool:
    """Whether the row lacks the text that every other has, or says "total" where every other has a number."""
    texts = cells.loc[:, is_text].select_dtypes("category")
    row, others = texts.iloc[at], texts[~worded]
    if is_total and any(
        cell and others[name].iloc[:100].map(number_parsing.is_number).all() for name, cell in row.items()
    ):
        return True
    return bool((row != "").sum() == 1 and ((row == "") & (others != "").all()).any())
