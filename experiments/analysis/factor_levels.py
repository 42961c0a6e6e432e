"""A factor's column as a categorical of text, with its levels in a natural order."""

import re
from collections.abc import Iterable

import numpy as np
import pandas as pd

from mlpcore.arrays import Array

LAYER_WIDTHS = re.compile(r"\d+|\[[\d,]*\]")  # such as 20 and [64,32]


def as_factor(cells: pd.Series, typed_order: Iterable[object] = ()) -> pd.Series:
    """Order numbers by size, layers by depth and width, and anything else as in `typed_order` or as it appears.

    >>> as_factor(pd.Series(["[8,8]", "100", "20"])).cat.categories.tolist()
    ['20', '100', '[8,8]']
    """
    cells = cells.fillna("null")
    position = {value: index for index, value in enumerate(map(str, typed_order))}
    levels = sorted(cells.unique(), key=lambda cell: position.get(cell, len(position)))
    if all(map(LAYER_WIDTHS.fullmatch, levels)):
        levels.sort(key=_depth_and_widths)
    elif (numbers := pd.to_numeric(pd.Series(levels), errors="coerce")).notna().all():
        levels = [levels[index] for index in numbers.argsort(kind="stable")]
    return pd.Series(pd.Categorical(cells, levels), cells.index)


def numeric_values(factor: pd.Series, allow_null: bool = False) -> Array | None:
    """(rows,) the factor as numbers, or None if its levels are not different numbers.

    1 beside 1.0 has no place on a scale. With `allow_null`, "null" becomes NaN.
    """
    levels = factor.cat.categories
    numbers = np.asarray(pd.to_numeric(levels.to_series(), errors="coerce"), float)
    is_allowed = np.isfinite(numbers) | (allow_null & (levels == "null"))
    return numbers[factor.cat.codes] if is_allowed.all() and pd.Index(numbers).is_unique else None


def _depth_and_widths(level: str) -> tuple[int, list[int]]:
    widths = [int(width) for width in re.findall(r"\d+", level)]
    return len(widths), widths
