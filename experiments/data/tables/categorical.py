"""Text columns, and which of their spellings mean the same."""

import re

import numpy as np
import pandas as pd

from experiments.data.tables import number_parsing
from experiments.data.tables.csv_layout import plain_name
from mlpcore.arrays import Array

SWITCHES = number_parsing.TRUTH | {"yes": 1.0, "no": 0.0, "t": 1.0, "f": 0.0, "y": 1.0, "n": 0.0, "on": 1.0, "off": 0.0}


def is_text(cells: pd.Series) -> bool:
    """Whether a column of a `Sheet` holds text, as opposed to plain numbers."""
    return isinstance(cells.dtype, pd.CategoricalDtype)


def as_categories(column: pd.Series) -> pd.Series:
    """Any column as a text column: categorical, stripped, and "" where blank."""
    codes, values = pd.factorize(column)
    merged, spellings = pd.factorize(np.array([*(str(value).strip() for value in values), ""], object))
    return pd.Series(pd.Categorical.from_codes(merged[codes], spellings), column.index, name=column.name)


def keys_of(cells: pd.Series) -> pd.Series:
    """Spellings that mean the same are one category, and so are all the ways to leave a cell out."""
    cells = cells if is_text(cells) else as_categories(cells)
    spellings = (re.sub(r"^(-?\d+)\.0+$", r"\1", plain_name(cell)) for cell in cells.cat.categories)
    plain = ["" if number_parsing.is_missing(key) else key for key in spellings]
    codes, keys = pd.factorize(np.array(number_parsing.truths_alike(plain), object))
    return pd.Series(pd.Categorical.from_codes(codes[cells.cat.codes], keys))


def slots_of(keys: list[str], categories: list[str]) -> Array:
    """Each key's place among the learnt categories, or -1. True finds 1 or yes, and 7 finds 007, if only one fits."""
    slots = pd.Index(categories).get_indexer(keys)
    is_switch = {_meaning(category, True) for category in categories if category} == {0, 1}
    learnt = [_meaning(category, is_switch) for category in categories]
    for at in np.flatnonzero(slots < 0):
        if (meaning := _meaning(keys[at], is_switch)) is not None and learnt.count(meaning) == 1:
            slots[at] = learnt.index(meaning)
    return np.asarray(slots)


def _meaning(key: str, is_switch: bool) -> float | None:
    if is_switch and key in SWITCHES:
        return SWITCHES[key]
    return number_parsing.parse(key, number_parsing.decimal_mark([key]) or ".")
