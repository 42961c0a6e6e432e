"""Detection of summary rows: totals, subtotals and means of the other rows.

A word alone proves nothing, since Total is also a company and mean is a kind of pooling. So the row's numbers, or its
position and blank cells, must also fit.
"""

import re

import numpy as np
import pandas as pd

from experiments.data.tables import number_parsing
from mlpcore.arrays import Array

TOTAL_WORD = re.compile(
    r"(.*\W)?((sub|grand)?totals?|totale|totaal|totalt|sum|summe|suma|somme|gesamt\w*|итого|合计|合計)(\W.*)?",
    re.IGNORECASE,
)
STATISTIC_WORD = re.compile(
    r"(mean|average|avg|mittelwert|moyenne|overall|all|median|std|sd|stdev|std\.? dev|standard deviation|min|max"
    r"|minimum|maximum|count)\W*",
    re.IGNORECASE,
)
MIN_ROWS = 4  # with fewer data rows, a row could equal their sum or mean by chance
MAX_CANDIDATES = 1000  # only the last rows with a summary word are examined
# Only a sample of the numeric columns is summed, to save time on a table of pixels and memory on a very long table.
MAX_COLUMNS = 40
MAX_CELLS = 5_000_000


def find_total_rows(cells: pd.DataFrame, mark: str) -> Array:
    """Find the totals, subtotals and means in a table.

    Args:
        cells: (rows, columns) in the form of `Sheet.cells`.
        mark: the decimal mark of the numbers in text columns.

    Returns:
        (rows,) a mask of the summary rows.
    """
    found = np.zeros(len(cells), bool)
    if len(cells) < 3:
        return found
    cells = _sample_numeric_columns(cells)
    total_counts = _word_counts(cells, TOTAL_WORD)
    says_total = total_counts > 0
    has_unique_word = (total_counts == 1) | (_word_counts(cells, STATISTIC_WORD) == 1)
    has_word = says_total | has_unique_word
    # The first and last rows are candidates even without a word.
    candidates = np.union1d(np.flatnonzero(has_word)[-MAX_CANDIDATES:], [0, len(cells) - 1])
    values, is_text = _numeric_values(cells, candidates, mark)
    data = values[~has_word] if has_word.any() else values
    sums = np.nansum(data, axis=0)
    for previous, at in zip([-1, *candidates], candidates, strict=False):
        row = values[at]
        if not has_word[at]:
            found[at] = _is_unlabelled_sum(row, data[1:] if at == 0 else data[:-1])
            continue
        # A subtotal sums the rows since the previous summary row.
        block_start = previous + 1 if previous >= 0 and has_word[previous] else 0
        block = values[block_start:at]
        adds_up = _matches_sums(row, sums, len(data)) or _matches_sums(row, np.nansum(block, axis=0), len(block))
        if has_unique_word[at] and (at == 0 or has_word[at:].all()):  # at an end of the table, less evidence will do
            follows_summary = at > 0 and found[at - 1]
            odd_text = _has_summary_text(cells, at, has_word, is_text, says_total[at])
            stale_total = says_total[at] and _is_far_beyond(row, data)  # rows were deleted since it was summed
            found[at] = adds_up or follows_summary or odd_text or stale_total or _is_mean(row, data)
        else:
            found[at] = adds_up and says_total[at]
    # A repeated word whose rows do not nearly all add up is a category, and the rows that do add up are coincidences.
    repeated = total_counts > 1
    if repeated.any() and found[repeated].mean() < 0.8:
        found[repeated] = False
    return found


def _sample_numeric_columns(cells: pd.DataFrame) -> pd.DataFrame:
    """Keep every text column, and an evenly spaced sample of the numeric ones."""
    numeric = cells.columns[cells.dtypes != "category"]
    n_wanted = min(MAX_COLUMNS, MAX_CELLS // len(cells) + 1)
    kept = numeric[:: len(numeric) // n_wanted + 1]
    return cells.drop(columns=numeric.difference(kept))


def _word_counts(cells: pd.DataFrame, words: re.Pattern[str]) -> Array:
    """For each row with a cell that matches `words`, count how often that cell occurs in its column.

    Returns:
        (rows,) counts. A row with no such cell has 0. So does a cell that fills over a third of its column, since it
        must be an ordinary category.
    """
    times = np.zeros(len(cells), int)
    for _, column in cells.select_dtypes("category").items():
        fits = [len(cell) < 40 and bool(words.fullmatch(cell)) for cell in column.cat.categories.tolist()]
        counts = np.bincount(column.cat.codes, minlength=len(fits)) * fits
        times = np.maximum(times, np.where(3 * counts <= len(cells), counts, 0)[column.cat.codes])
    return times


def _numeric_values(cells: pd.DataFrame, candidates: Array, mark: str) -> tuple[Array, Array]:
    """Return the cells as (rows, columns) floats or NaN, and a mask of the columns with no number in any candidate."""
    values = np.full(cells.shape, np.nan, order="F")
    for at, (_, column) in enumerate(cells.items()):
        if column.dtype != "category":
            values[:, at] = column
        elif any(map(number_parsing.is_number, column.iloc[candidates])):
            parsed = [number_parsing.parse(cell, mark) for cell in column.cat.categories.tolist()]
            values[:, at] = np.array(parsed, float)[column.cat.codes]
    values[np.isinf(values)] = np.nan
    return values, np.asarray(np.isnan(values[candidates]).all(axis=0))


def _matches_sums(row: Array, sums: Array, n_rows: int) -> bool:
    """Whether at least half of the row's non-zero numbers equal `sums`, which are sums over `n_rows` rows."""
    usable = np.abs(row) > 0
    return n_rows > 1 and bool(usable.any()) and np.isclose(row, sums, rtol=0.002, atol=0)[usable].mean() >= 0.5


def _is_unlabelled_sum(row: Array, others: Array) -> bool:
    """Whether a row with no summary word is a total. It must add up, and also be far larger than the other rows."""
    enough = len(others) >= MIN_ROWS
    return enough and _is_far_beyond(row, others) and _matches_sums(row, np.nansum(others, axis=0), len(others))


def _is_far_beyond(row: Array, others: Array) -> bool:
    """Whether at least half of the row's non-zero numbers are over twice as large as any other in their column."""
    usable = np.abs(row) > 0
    beyond = np.abs(row) > 2 * np.fmax.reduce(np.abs(others), axis=0, initial=0)
    return bool(usable.any() and beyond[usable].mean() >= 0.5)


def _is_mean(row: Array, others: Array) -> bool:
    """Whether at least half of the row's numbers equal their column's mean, to the decimals that they show."""
    table = pd.DataFrame(others)
    spread = table.std().to_numpy()
    usable = ~np.isnan(row) & (spread > 0)
    decimals = [len(np.format_float_positional(value).partition(".")[2]) for value in row]
    # Allow just over half a unit in the last decimal, within limits that the column's standard deviation sets.
    rounding = np.clip(0.51 * 0.1 ** np.array(decimals), 1e-5 * spread, 0.1 * spread)
    near = np.abs(row - table.mean().to_numpy()) <= rounding
    return len(others) >= MIN_ROWS and bool(usable.any()) and near[usable].mean() >= 0.5


def _has_summary_text(cells: pd.DataFrame, at: int, has_word: Array, is_text: Array, says_total: bool) -> bool:
    """Whether row `at` says "total" in a column of numbers, or has one word and lacks text that all data rows have."""
    texts = cells.loc[:, is_text].select_dtypes("category")
    row, others = texts.iloc[at], texts[~has_word]
    if says_total:
        for name, cell in row.items():
            if cell and others[name].iloc[:100].map(number_parsing.is_number).all():
                return True
    always_filled = (others != "").all()
    return bool((row != "").sum() == 1 and ((row == "") & always_filled).any())
