"""Whole numbers that number the rows, and measure nothing.

Measurements repeat by chance: n of them, a typical gap g apart, have about n / 3g repeats. Serial numbers have next
to none, whatever they are called and whichever rows were deleted.
"""

import re

import numpy as np

from mlpcore.arrays import Array

FEW = 12
SAVED_INDEX = re.compile(r"unnamed: ?\d+(\.\d+)*|level_\d|__index_level_\d__|\.\.\.\d+")
SERIAL_NAME = re.compile(r"index|idx|(row|record|serial|s[lr]?)\W?_? ?(number|num|no|nr)?\.?|no\.?|nr\.?|#")
SURE_FROM = 10  # repeats that chance would give
SURE_IN_ORDER_FROM = 5


def numbers_rows(name: str, values: Array) -> bool:
    """Whether a column's whole numbers, given in the order of the file, are surely row numbers or ids."""
    n, distinct = len(values), np.unique(values)
    repeats = n - len(distinct)
    if SAVED_INDEX.fullmatch(name.casefold()) and (len(distinct) > FEW or not repeats):
        return True
    if len(distinct) <= FEW:
        return False
    if SERIAL_NAME.fullmatch(name.casefold()) and (repeats <= n / 20 or _counts_up(values)):
        return True
    gaps = np.diff(distinct)
    if not repeats and gaps.max() == 1 and (distinct[0] <= 1 or values[0] == distinct[0]):
        return True
    if _are_years(values) or (np.ptp(gaps) == 0 and gaps[0] > 1):  # even steps, such as doses, can be a design
        return False
    by_chance = n / (3 * np.median(gaps))
    return bool(by_chance >= (SURE_IN_ORDER_FROM if _in_order(values) else SURE_FROM) and repeats <= by_chance / 8)


def doubt(values: Array) -> str | None:
    """Why whole numbers that `numbers_rows` let pass may be ids all the same."""
    n, distinct = len(values), len(np.unique(values))
    if distinct <= FEW or (_are_years(values) and distinct < n):
        return None
    if _in_order(values):
        return "follows the order of the rows"
    if _counts_up(values) and distinct > 31:
        return "counts up from row to row"
    if distinct == n > 50 and values.min() >= 1e5 and len(f"{values.min():.0f}") == len(f"{values.max():.0f}"):
        return "has a different long number in every row"
    return None


def _in_order(values: Array) -> bool:
    """Rising or falling, but for the odd row that was moved."""
    steps = np.diff(values)
    return bool(min((steps > 0).sum(), (steps < 0).sum()) <= np.count_nonzero(steps) / 50)


def _are_years(values: Array) -> bool:
    return bool(values.min() >= 1700 and values.max() <= 2100)


def _counts_up(values: Array) -> bool:
    return bool(np.mean(np.diff(values) == 1) >= 0.8)
