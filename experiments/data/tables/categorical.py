"""Categorical columns: storing text as categories, and matching different spellings of one category."""

import re

import numpy as np
import pandas as pd

from experiments.data.tables import number_parsing
from experiments.data.tables.csv_layout import plain_name
from mlpcore.arrays import Array

BOOLEAN_WORDS = {
    **number_parsing.TRUE_FALSE,
    "yes": 1.0, "no": 0.0, "t": 1.0, "f": 0.0, "y": 1.0, "n": 0.0, "on": 1.0, "off": 0.0,
}  # fmt: skip
INTEGER_AS_FLOAT = re.compile(r"^(-?\d+)\.0+$")  # such as 3.0, which is the same category as 3


def is_text(cells: pd.Series) -> bool:
    """Whether a column of `Sheet.cells` holds text, as opposed to plain numbers."""
    return isinstance(cells.dtype, pd.CategoricalDtype)


def as_categories(column: pd.Series) -> pd.Series:
    """Convert any column to the form of a `Sheet`'s text columns.

    Args:
        column: (rows,) values of any type.

    Returns:
        A categorical Series with the same index and name. Its values are stripped strings, with "" for a missing one.

    Example:
        >>> as_categories(pd.Series([" red", "red ", None, 7])).tolist()
        ['red', 'red', '', '7']
    """
    codes, values = pd.factorize(column)
    # A missing value has the code -1, which selects the "" at the end.
    merged, spellings = pd.factorize(np.array([*(str(value).strip() for value in values), ""], object))
    return pd.Series(pd.Categorical.from_codes(merged[codes], spellings), column.index, name=column.name)


def normalised_categories(cells: pd.Series) -> pd.Series:
    """Return a categorical column in which equivalent spellings are merged, and every missing-value marker is "".

    Example:
        >>> normalised_categories(pd.Series(["Red", "RED", "3.0", "3", "n/a"])).tolist()
        ['red', 'red', '3', '3', '']
    """
    cells = cells if is_text(cells) else as_categories(cells)
    spellings = (INTEGER_AS_FLOAT.sub(r"\1", plain_name(cell)) for cell in cells.cat.categories)
    plain = ["" if number_parsing.is_missing(spelling) else spelling for spelling in spellings]
    codes, categories = pd.factorize(np.array(number_parsing.unify_booleans(plain), object))
    return pd.Series(pd.Categorical.from_codes(codes[cells.cat.codes], categories))


def category_indices(values: list[str], categories: list[str]) -> Array:
    """Return the index of each normalised value among the learnt `categories`, or -1 if it has none.

    A value with no exact match takes the category with the same meaning, if there is exactly one.
    So "true" can match "1" or "yes", and "7" can match "007".
    """
    indices = pd.Index(categories).get_indexer(values)
    is_boolean = {_as_number(category, is_boolean=True) for category in categories if category} == {0, 1}
    learnt = [_as_number(category, is_boolean) for category in categories]
    for at in np.flatnonzero(indices < 0):
        number = _as_number(values[at], is_boolean)
        if number is not None and learnt.count(number) == 1:
            indices[at] = learnt.index(number)
    return np.asarray(indices)


def _as_number(category: str, is_boolean: bool) -> float | None:
    if is_boolean and category in BOOLEAN_WORDS:
        return BOOLEAN_WORDS[category]
    return number_parsing.parse(category, number_parsing.decimal_mark([category]) or ".")
