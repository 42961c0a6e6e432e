"""Detection of integer columns that are row numbers or serial ids, as opposed to measurements.

Measurements repeat by chance: n values whose typical gap is g have about n / (3g) repeats. Serial numbers have almost
none, whatever the column is called and whichever rows were deleted.
"""

import re

import numpy as np

from mlpcore.arrays import Array

FEW_VALUES = 12  # this many distinct values or fewer are too few to judge by
# The names that pandas and R give to an index that was saved as a column.
SAVED_INDEX = re.compile(r"unnamed: ?\d+(\.\d+)*|level_\d|__index_level_\d__|\.\.\.\d+")
# Names such as index, row_number, "Sr. No." and #.
SERIAL_NAME = re.compile(r"index|idx|(row|record|serial|s[lr]?)\W?_? ?(number|num|no|nr)?\.?|no\.?|nr\.?|#")
# A lack of repeats is evidence only if chance would have given this many. A sorted column needs less evidence.
MIN_EXPECTED_REPEATS = 10
MIN_EXPECTED_REPEATS_IF_SORTED = 5


def are_row_numbers(name: str, values: Array) -> bool:
    """Whether a column is almost certainly row numbers or ids.

    Args:
        name: the column's name.
        values: (rows,) its integer values, in the order of the file.
    """
    n, distinct = len(values), np.unique(values)
    repeats = n - len(distinct)
    if SAVED_INDEX.fullmatch(name.casefold()) and (len(distinct) > FEW_VALUES or not repeats):
        return True
    if len(distinct) <= FEW_VALUES:
        return False
    if SERIAL_NAME.fullmatch(name.casefold()) and (repeats <= n / 20 or _counts_up(values)):
        return True
    gaps = np.diff(distinct)
    consecutive = not repeats and gaps.max() == 1
    if consecutive and (distinct[0] <= 1 or values[0] == distinct[0]):
        return True
    evenly_spaced = np.ptp(gaps) == 0 and gaps[0] > 1  # such as the doses of a designed experiment
    if _are_years(values) or evenly_spaced:
        return False
    expected_repeats = n / (3 * np.median(gaps))
    needed = MIN_EXPECTED_REPEATS_IF_SORTED if _is_nearly_sorted(values) else MIN_EXPECTED_REPEATS
    return bool(expected_repeats >= needed and repeats <= expected_repeats / 8)


def reason_to_suspect(values: Array) -> str | None:
    """Return why integers that `are_row_numbers` did not flag may still be ids, as a phrase for a note, or None."""
    n, distinct = len(values), len(np.unique(values))
    if distinct <= FEW_VALUES or (_are_years(values) and distinct < n):
        return None
    if _is_nearly_sorted(values):
        return "follows the order of the rows"
    if _counts_up(values) and distinct > 31:  # up to 31 values may be days of the month
        return "counts up from row to row"
    same_length = len(f"{values.min():.0f}") == len(f"{values.max():.0f}")
    if distinct == n > 50 and values.min() >= 1e5 and same_length:
        return "has a different long number in every row"
    return None


def _is_nearly_sorted(values: Array) -> bool:
    """Whether the values only rise or only fall, allowing 2% of the steps to go the other way."""
    steps = np.diff(values)
    return bool(min((steps > 0).sum(), (steps < 0).sum()) <= np.count_nonzero(steps) / 50)


def _are_years(values: Array) -> bool:
    return bool(values.min() >= 1700 and values.max() <= 2100)


def _counts_up(values: Array) -> bool:
    return bool(np.mean(np.diff(values) == 1) >= 0.8)
